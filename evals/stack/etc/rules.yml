# The windows are short, so that a fault fires within two minutes.
groups:
  - name: shop
    rules:
      - alert: CheckoutHighErrorRate
        expr: sum by (job) (rate(http_requests_total{job="checkout",status=~"5.."}[1m])) / sum by (job) (rate(http_requests_total{job="checkout"}[1m])) > 0.05
        for: 20s
        labels: {severity: critical}
        annotations: {summary: "{{ $value | humanizePercentage }} of checkout's requests fail"}
      - alert: CheckoutHighLatency
        expr: histogram_quantile(0.95, sum by (job, le) (rate(http_request_duration_seconds_bucket{job="checkout"}[1m]))) > 1
        for: 20s
        labels: {severity: warning}
        annotations: {summary: "checkout's p95 latency is {{ $value | humanizeDuration }}"}
      - alert: SiteProbeFailing
        expr: avg_over_time(probe_success[2m]) < 0.85
        for: 20s
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} fails its probe"}
      - alert: OrderQueueBacklog
        expr: redis_key_size{key="queue:orders"} > 30
        for: 20s
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} orders are waiting"}
  - name: infrastructure
    rules:
      - alert: TargetDown
        expr: up == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.job }} at {{ $labels.instance }} cannot be scraped"}
      - alert: DiskSpaceLow
        expr: node_filesystem_avail_bytes{mountpoint!="/"} / node_filesystem_size_bytes < 0.3
        for: 20s
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.mountpoint }} has {{ $value | humanizePercentage }} free"}
      - alert: CertificateExpiresSoon
        expr: probe_ssl_earliest_cert_expiry - time() < 14 * 86400
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The certificate of {{ $labels.instance }} expires within two weeks"}
      - alert: Watchdog
        expr: vector(1)
        labels: {severity: none}
        annotations: {summary: "Always firing, to show that alerting works"}
