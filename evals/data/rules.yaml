# Prometheus's rules for the fleet. Each fires once, but for InstanceDown.
groups:
  - name: fleet
    rules:
      - alert: DiskAlmostFull
        expr: 100 * (1 - node_filesystem_avail_bytes / node_filesystem_size_bytes) > 90
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.mountpoint }} is over 90% full"}
      - alert: HighMemoryUsage
        expr: 100 * (1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes) > 90
        labels: {severity: warning}
        annotations: {summary: Memory is over 90% used}
      - alert: HighErrorRate
        expr: |
          sum by (job) (rate(http_requests_total{status="500"}[5m]))
            / sum by (job) (rate(http_requests_total[5m])) > 0.05
        labels: {severity: critical}
        annotations: {summary: Over 5% of requests fail}
      - alert: QueueBacklog
        expr: max by (queue) (queue_depth) > 1000
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.queue }} queue is backing up"}
      - alert: ReplicationLag
        expr: pg_replication_lag_seconds > 30
        labels: {severity: warning}
        annotations: {summary: The replica is over 30 seconds behind}
      - alert: InstanceDown
        expr: up == 0
        for: 5m
        labels: {severity: critical}
