name: memory
tool: query_mem_usage
value: used_percent
warning: {above: 90}
critical: {above: 95}
