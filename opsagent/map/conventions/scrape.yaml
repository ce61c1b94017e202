# What Prometheus records of every target, and what client libraries add to every program.
when: up
thing: {scraped: true}
priority: -5
owns: [ALERTS, scrape_, go_, python_, nodejs_, dotnet_, promhttp_, net_conntrack_, otelcol_, prometheus_tsdb_,
       prometheus_sd_, prometheus_target_, prometheus_rule_, prometheus_engine_, prometheus_notifications_,
       prometheus_remote_, prometheus_template_, prometheus_treecache_, prometheus_api_, prometheus_web_]
quantities:
  up: {promql: "min(up{$it})"}
---
when: [process_start_time_seconds, process_resident_memory_bytes, process_open_fds]
thing: {scraped: true}
priority: -4
owns: [process_]
quantities:
  cpu: {promql: "sum(rate(process_cpu_seconds_total{$it}[$window]))", unit: cores, floor: 0.1}
  memory: {promql: "sum(process_resident_memory_bytes{$it})", unit: bytes, floor: 20e6}
  file descriptors: {promql: "max(process_open_fds{$it})", limit: "max(process_max_fds{$it})"}
  started: {promql: "max(process_start_time_seconds{$it})"}
  restarts:
    # VictoriaMetrics counts a series' first sample as a change.
    promql: >-
      sum(changes(process_start_time_seconds{$it}[$window])
      * (stddev_over_time(process_start_time_seconds{$it}[$window]) > bool 0.001))
    window: 24h
    worse: neither
