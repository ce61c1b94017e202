# ncabatoff's process-exporter, which reports on named groups of processes.
when: namedprocess_namegroup_num_procs
thing:
  type: process
  name: [groupname]
  patterns: ['map\[:?(?:.*/)?(?P<name>[^\]/]+)\]', '/(?:\S*/)?(?P<name>[^/\s]+)']
  each: instance
  exporter: true
  local: true
priority: -6
owns: [namedprocess_, process_exporter_]
look_with: [top_processes]
quantities:
  up:
    # One that ran in the last day, but for less than a quarter of it, is a job that has ended.
    promql: >-
      clamp_max(sum(namedprocess_namegroup_num_procs{$it}), 1)
      unless (sum(namedprocess_namegroup_num_procs{$it}) == 0
      and max(avg_over_time(clamp_max(namedprocess_namegroup_num_procs{$it}, 1)[1d:5m])) > 0 < 0.25)
  # A server that forks for each client has more or fewer all the time.
  processes: {promql: "sum(namedprocess_namegroup_num_procs{$it})", worse: neither}
  cpu: {promql: "sum(rate(namedprocess_namegroup_cpu_seconds_total{$it}[$window]))", unit: cores, floor: 0.1}
  memory: {promql: 'sum(namedprocess_namegroup_memory_bytes{$it,memtype="resident"})', unit: bytes, floor: 20e6}
  swap: {promql: 'sum(namedprocess_namegroup_memory_bytes{$it,memtype="swapped"})', unit: bytes, floor: 100e6}
  threads: {promql: "sum(namedprocess_namegroup_num_threads{$it})"}
  file descriptors: {promql: "sum(namedprocess_namegroup_open_filedesc{$it})"}
  file limit use: {promql: "max(namedprocess_namegroup_worst_fd_ratio{$it})", unit: ratio, floor: 10, bad_above: 90}
  disk writes:
    promql: sum(rate(namedprocess_namegroup_write_bytes_total{$it}[$window]))
    unit: bytes_per_second
    floor: 5e6
  started: {promql: "max(namedprocess_namegroup_oldest_start_time_seconds{$it} > 0)"}
  restarts:
    # With no process, the time falls to the year 1. VictoriaMetrics counts a series' first sample as a change.
    promql: >-
      sum((changes(namedprocess_namegroup_oldest_start_time_seconds{$it}[$window])
      - resets(namedprocess_namegroup_oldest_start_time_seconds{$it}[$window]))
      * (stddev_over_time(namedprocess_namegroup_oldest_start_time_seconds{$it}[$window]) > bool 0.001))
    window: 24h
    worse: neither
