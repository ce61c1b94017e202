# One rule for each of the bundled runbooks.
groups:
  - name: node
    rules:
      - alert: TargetDown
        expr: up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer scrapes."}
      - alert: DiskFilling
        expr: 100 * (1 - node_filesystem_avail_bytes{fstype=~"ext.|xfs|btrfs|zfs"} / node_filesystem_size_bytes) > 90
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.mountpoint }} is over 90% full."}
      - alert: HighCPU
        expr: 100 * (1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[1m]))) > 85
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "The CPU has been over 85% busy for two minutes."}
      - alert: MemoryPressure
        expr: 100 * (1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes) > 90
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Over 90% of memory is in use."}
