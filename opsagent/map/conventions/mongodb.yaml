# Percona's mongodb_exporter, under its present names and its older ones.
when: [mongodb_up, mongodb_ss_connections]
thing: {type: mongodb, aliases: [mongo, mongod], port: 27017}
owns: [mongodb_, collector_scrape_]
counters: ['mongodb_ss_(opcounters|opLatencies_(latency|ops)|asserts)']
quantities:
  up: {promql: "min(mongodb_up{$it})"}
  version: {promql: "group(mongodb_version_info{$it})", label: mongodb}
  started: {promql: "max(timestamp(mongodb_ss_uptime{$it})) - max(mongodb_ss_uptime{$it})"}
  connections:
    promql: sum(mongodb_ss_connections{$it,conn_type="current"}) or sum(mongodb_connections{$it,state="current"})
    limit: >-
      sum(mongodb_ss_connections{$it,conn_type=~"current|available"})
      or sum(mongodb_connections{$it,state=~"current|available"})
  memory: {promql: "1048576 * max(mongodb_ss_mem_resident{$it})", unit: bytes, floor: 100e6}
  operations:
    promql: sum(rate(mongodb_ss_opcounters{$it}[$window])) or sum(rate(mongodb_op_counters_total{$it}[$window]))
    unit: per_second
    worse: neither
    words: [ops, queries]
  operation time:
    promql: >-
      sum(rate(mongodb_ss_opLatencies_latency{$it,op_type=~"reads|writes"}[$window]))
      / sum(rate(mongodb_ss_opLatencies_ops{$it,op_type=~"reads|writes"}[$window]))
    unit: microseconds
    floor: 0.005
    words: [latency]
  blocked sessions: {promql: 'sum(min_over_time(mongodb_ss_globalLock_currentQueue{$it,count_type="total"}[1m]))'}
  lag:
    promql: >-
      max(mongodb_rs_members_optimeDate{$it,member_state="PRIMARY"})
      - min(mongodb_rs_members_optimeDate{$it,member_state="SECONDARY"})
    unit: milliseconds
  members down: {promql: "sum(1 - mongodb_rs_members_health{$it})", floor: 1, bad_above: 0}
