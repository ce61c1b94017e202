# Prometheus' blackbox_exporter. A probe's `instance` is what it probes.
when: [probe_success, probe_ssl_earliest_cert_expiry]
thing:
  kind: endpoint
  type: blackbox
  name: [target, instance]
  patterns: ['(?P<name>.+)', '\w+://(?P<name>[^/:]+).*']
  exporter: true
owns: [probe_, blackbox_]
quantities:
  up: {promql: "min(probe_success{$it})"}
  latency: {promql: "max(probe_duration_seconds{$it})", floor: 0.1}
  # A probe that fails on an expired certificate no longer exports its date.
  certificate: {promql: "min(last_over_time(probe_ssl_earliest_cert_expiry{$it}[1d])) - time()"}
  dns time: {promql: "max(probe_dns_lookup_time_seconds{$it})", unit: seconds, floor: 0.1, words: [dns lookup]}
  # 0 where no reply came.
  status code: {promql: "max(probe_http_status_code{$it})", worse: neither, words: [http status, response code]}
