# prometheus-community's windows_exporter. Its 0.29 renamed several metrics, and both names are read, the new first.
when: [windows_os_hostname, windows_cs_hostname, 'windows_cpu_time_total{mode="idle"}', windows_logical_disk_size_bytes,
       windows_memory_physical_total_bytes, windows_cs_physical_memory_bytes]
thing: {kind: host, type: windows, aliases: [wmi], name: [hostname]}
owns: [windows_]
parts: {mount: volume}
quantities:
  cpu:
    # The modes dpc and interrupt are a part of privileged.
    promql: >-
      100 * sum(rate(windows_cpu_time_total{$it,mode=~"user|privileged"}[$window]))
      / sum(rate(windows_cpu_time_total{$it,mode=~"user|privileged|idle"}[$window]))
      or 100 * clamp_min(1 - avg(rate(windows_cpu_time_total{$it,mode="idle"}[$window])), 0)
    unit: percent
    floor: 15
    bad_above: 90
  cores: {promql: 'count(count by (core) (windows_cpu_time_total{$it,mode="idle"}))'}
  memory:
    promql: >-
      100 - 100 * min(windows_memory_available_bytes{$it} or windows_memory_physical_free_bytes{$it}
      or windows_os_physical_memory_free_bytes{$it})
      / max(windows_memory_physical_total_bytes{$it} or windows_cs_physical_memory_bytes{$it})
    unit: percent
    floor: 10
    bad_above: 90
  memory free:
    promql: >-
      min(windows_memory_available_bytes{$it} or windows_memory_physical_free_bytes{$it}
      or windows_os_physical_memory_free_bytes{$it})
  memory total: {promql: "max(windows_memory_physical_total_bytes{$it} or windows_cs_physical_memory_bytes{$it})"}
  disk:
    promql: 100 - 100 * max(windows_logical_disk_free_bytes{$it}) / max(windows_logical_disk_size_bytes{$it} > 0)
    # Those without a letter are for booting and recovery, and are nearly full by design.
    where: &can_fill 'volume!~"HarddiskVolume.*|_Total"'
    per: mount
    unit: percent
    floor: 5
    bad_above: 90
  disk free: {promql: "max(windows_logical_disk_free_bytes{$it})", where: *can_fill, per: mount}
  disk size: {promql: "max(windows_logical_disk_size_bytes{$it})", where: *can_fill, per: mount}
  disk taken:
    promql: max(windows_logical_disk_size_bytes{$it} - windows_logical_disk_free_bytes{$it})
    where: *can_fill
    per: mount
    unit: bytes
    worse: neither
  started:
    promql: >-
      max(windows_system_boot_time_timestamp{$it} or windows_system_boot_time_timestamp_seconds{$it}
      or windows_system_system_up_time{$it})
  version: {promql: "group(windows_os_info{$it})", label: version}
  os: {promql: "max(timestamp(windows_os_info{$it}))", label: product, worse: neither, words: [operating system]}
  kernel: {promql: "max(timestamp(windows_os_info{$it}))", label: version, worse: neither}
