name: query_disk_usage
description: Disk space and inodes of a host, now or on a date.
params:
  path: {type: string, description: Omit for the fullest disk, required: false}
  host: {type: string, description: "Omit for this machine; all ranks every host", required: false}
  date: {type: date, required: false}
  window: {type: duration, description: "For its trend, such as 24h", minimum: 60, maximum: 31622400, required: false}
examples:
  - {ask: "Are we running out of disk space?"}
  - {ask: "How full is /var?", params: {path: /var}}
  - {ask: "room on the root partition", params: {path: /}}
  - {ask: "Do we have enough inodes?"}
  - {ask: "How much storage is free in /srv on app-3?", params: {path: /srv, host: app-3}}
  - {ask: "When will the disk on mail-2 fill up?", params: {host: mail-2}}
  - {ask: "Disk usage of 172.16.4.20 on 2025-03-14", params: {host: 172.16.4.20, date: 2025-03-14}}
  - {ask: "Which server has the fullest filesystem?", params: {host: all}}
  - {ask: "Which of our machines is lowest on disk space?", params: {host: all}}
  - {ask: "磁盘还有多少空间？"}
  - {ask: "app-3的 /srv 分区满了吗？", params: {path: /srv, host: app-3}}
  - {ask: "哪台机器的硬盘快满了？", params: {host: all}}
  - {ask: "df: how much room is there on each drive, volume or mount?"}
  - {ask: "根分区的存储容量还剩多少？", params: {path: /}}
  - {ask: "Why is app-3 slow?", params: {host: app-3}}
  - {ask: "How is app-3 doing? Is it healthy?", params: {host: app-3}}
  - {ask: "app-3 为什么很慢，状态正常吗？", params: {host: app-3}}
  - {ask: "Why is this machine slow?"}
  - {ask: "Is this box healthy? Is everything ok here?"}
  - {ask: "Is this server ok?"}
  - {ask: "Is everything fine on this host?"}
  - {ask: "Health check of app-3", params: {host: app-3}}
  - {ask: "这台机器健康吗？"}
  - {ask: "root fs usage", params: {path: /}}
  - {ask: "根目录满了吗？", params: {path: /}}
  - {ask: "df -h"}
  - {ask: "How fast has the disk on app-3 grown in the last 7 days?", params: {host: app-3, window: 7d}}
health:
  used_percent: {warning: {above: 85}, critical: {above: 95}}
  max_inodes_used_percent: {warning: {above: 85}, critical: {above: 95}}
python: opsagent.tools.builtin.hosts.usage:query_disk_usage
