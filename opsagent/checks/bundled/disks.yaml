name: disks
tool: query_disk_usage
value: used_percent
warning: {above: 85}
critical: {above: 95}
