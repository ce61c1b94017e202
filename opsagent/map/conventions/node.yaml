# Prometheus' node_exporter.
when: [node_uname_info, node_memory_MemTotal_bytes, 'node_cpu_seconds_total{mode="idle"}', node_filesystem_size_bytes]
thing: {kind: host, type: linux, aliases: [node, nodes], name: [nodename]}
owns: [node_]
counters:
  - node_vmstat_(pg|pswp|oom_kill).*
  - node_netstat_.*_(In|Out|Retrans|Listen|Active|Passive|Syncookies|NoPorts|Rcvbuf|Sndbuf|TCP).*
parts: {mount: mountpoint}
look_with: [top_processes, largest_files]
quantities:
  cpu:
    # As a share of all modes, since one minus the idle rate shows a host that has just started, or just gone,
    # as fully busy. That form remains for stores that keep only the idle mode.
    promql: >-
      100 * clamp_min(
      sum(rate(node_cpu_seconds_total{$it,mode!="idle"}[$window])) / sum(rate(node_cpu_seconds_total{$it}[$window]))
      or 1 - avg(rate(node_cpu_seconds_total{$it,mode="idle"}[$window])), 0)
    unit: percent
    floor: 15
    bad_above: 90
  cores: {promql: 'count(count by (cpu) (node_cpu_seconds_total{$it,mode="idle"}))'}
  load: {promql: "max(node_load1{$it})"}
  load 5m: {promql: "max(node_load5{$it})", worse: neither}
  load 15m: {promql: "max(node_load15{$it})", worse: neither}
  # ZFS gives its cache back down to a floor, but Linux does not count that as available.
  # The label lets `or` keep both terms of the sum, where there is a second.
  memory:
    promql: >-
      100 - 100 * sum(min(node_memory_MemAvailable_bytes{$it})
      or label_replace(max(node_zfs_arc_size{$it} - node_zfs_arc_c_min{$it} > 0), "cache", "zfs", "", ""))
      / max(node_memory_MemTotal_bytes{$it})
    unit: percent
    floor: 10
    bad_above: 90
  memory free:
    promql: >-
      sum(min(node_memory_MemAvailable_bytes{$it})
      or label_replace(max(node_zfs_arc_size{$it} - node_zfs_arc_c_min{$it} > 0), "cache", "zfs", "", ""))
  zfs cache: {promql: "max(node_zfs_arc_size{$it} - node_zfs_arc_c_min{$it} > 0)", unit: bytes, worse: neither, words: [arc]}
  memory total: {promql: "max(node_memory_MemTotal_bytes{$it})"}
  oom kills: {promql: "sum(increase(node_vmstat_oom_kill{$it}[$window]))"}
  disk:
    # As df counts it: root's reserve is neither used nor free.
    promql: >-
      100 - 100 * max(node_filesystem_avail_bytes{$it}) / (max(node_filesystem_size_bytes{$it} > 0)
      - max(node_filesystem_free_bytes{$it} - node_filesystem_avail_bytes{$it} or 0 * node_filesystem_avail_bytes{$it}))
    where: &can_fill 'fstype!~"squashfs|iso9660|udf|erofs|cramfs|fuse.snapfuse|fuse.squashfuse|devtmpfs|ramfs"'
    per: mount
    unit: percent
    floor: 5
    bad_above: 90
  disk free: {promql: "max(node_filesystem_avail_bytes{$it})", where: *can_fill, per: mount}
  disk size: {promql: "max(node_filesystem_size_bytes{$it})", where: *can_fill, per: mount}
  disk taken:
    promql: max(node_filesystem_size_bytes{$it} - (node_filesystem_free_bytes{$it} or node_filesystem_avail_bytes{$it}))
    where: *can_fill
    per: mount
    unit: bytes
    worse: neither
  hung mount:
    promql: max(node_filesystem_device_error{$it})
    # The exporter is refused many a user's or a container's own mount, so only those of the network count.
    where: 'fstype=~"nfs.*|cifs|smb.*|ceph|fuse.glusterfs"'
    per: mount
    bad_above: 0
  inodes:
    promql: 100 * (1 - max(node_filesystem_files_free{$it}) / max(node_filesystem_files{$it} > 0))
    where: *can_fill
    per: mount
  inodes free: {promql: "min(node_filesystem_files_free{$it})", where: *can_fill, per: mount, worse: neither}
  file descriptors: {promql: "max(node_filefd_allocated{$it})", limit: "max(node_filefd_maximum{$it})", floor: 5000}
  tracked connections:
    promql: max(node_nf_conntrack_entries{$it})
    limit: max(node_nf_conntrack_entries_limit{$it})
    floor: 5000
    words: [conntrack]
  started: {promql: "max(node_boot_time_seconds{$it})"}
  version: {promql: "group(node_uname_info{$it})", label: release}
  # After an upgrade the old series lingers beside the new, so each has the time of its sample as its value.
  os: {promql: "max(timestamp(node_os_info{$it}))", label: pretty_name, worse: neither, words: [operating system, distribution]}
  kernel:
    promql: max(label_join(timestamp(node_uname_info{$it}), "kernel", " ", "sysname", "release"))
    label: kernel
    worse: neither
---
# Other agents that report on a host. Nothing of theirs is read, so their hosts are named as unread.
when: [wmi_cpu_time_total, system_n_cpus, collectd_uptime, netdata_system_uptime_seconds_average]
thing: {kind: host}
