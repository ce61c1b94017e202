name: inodes
tool: query_disk_usage
value: max_inodes_used_percent
warning: {above: 85}
critical: {above: 95}
