# What `opsagent check` judges until there is a file in your own checks.d.
name: cpu
tool: query_cpu_usage
value: used_percent
warning: {above: 90}
critical: {above: 98}
notify_after: 3  # one busy second is no reason to wake anyone
---
name: memory
tool: query_mem_usage
value: used_percent
warning: {above: 90}
critical: {above: 95}
---
name: disks
tool: query_disk_usage
value: used_percent
warning: {above: 85}
critical: {above: 95}
---
name: inodes
tool: query_disk_usage
value: inodes_used_percent
warning: {above: 85}
critical: {above: 95}
