name: cpu
tool: query_cpu_usage
value: used_percent
warning: {above: 90}
critical: {above: 98}
notify_after: 3  # one busy second is no reason to wake anyone
