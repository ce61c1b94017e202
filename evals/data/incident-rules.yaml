# One rule for each alert, whatever its cause, so that none can hint at a culprit.
# Windows and limits are small, so that a fault of a few seconds and a bounded size sets them off.
- alert: HighCPUUsage
  expr: 100 * sum by (instance) (rate(node_cpu_seconds_total{job="node", mode!="idle"}[8s])) > 70
  for: 2s
  labels: {severity: warning}
  annotations: {summary: CPU usage is high}
- alert: MemoryPressure
  expr: |
    (max_over_time(node_memory_MemAvailable_bytes{job="node"}[10m]) - node_memory_MemAvailable_bytes) / 2^20 > 600
  labels: {severity: warning}
  annotations: {summary: Available memory is falling}
- alert: DiskAlmostFull
  expr: 100 * (1 - node_filesystem_avail_bytes{job="node", device="spool"} / node_filesystem_size_bytes) > 85
  labels: {severity: critical}
  annotations: {summary: A filesystem is almost full}
- alert: TargetDown
  expr: 100 * (1 - avg(up)) > 10
  for: 2s
  labels: {severity: critical}
  annotations: {summary: Some scrape targets are down}
- alert: HighErrorRate
  expr: rate(log_errors_total[8s]) > 3
  labels: {severity: critical}
  annotations: {summary: Many errors are being logged}
