# oliver006's redis_exporter.
when: [redis_up, redis_connected_clients]
thing: {type: redis, aliases: [redis-server, valkey, valkey-server], port: 6379}
owns: [redis_]
parts: {queue: key, consumer group: group}
look_with: [redis_health, redis_slowlog, redis_replication]
quantities:
  up: {promql: "min(redis_up{$it})"}
  version: {promql: "group(redis_instance_info{$it})", label: redis_version}
  started: {promql: "max(redis_start_time_seconds{$it})"}
  connections:
    promql: sum(redis_connected_clients{$it})
    limit: max(redis_config_maxclients{$it} or redis_max_clients{$it})
  rejected connections: {promql: "round(sum(increase(redis_rejected_connections_total{$it}[$window])))"}
  memory:
    promql: sum(redis_memory_used_bytes{$it})
    limit: &maxmemory max(redis_memory_max_bytes{$it})
    unit: bytes
    floor: 1e6
    may_be_full: true
  unevictable memory:
    # All of it, where the policy evicts nothing, or only keys that expire and hardly any does.
    promql: >-
      sum(redis_memory_used_bytes{$it}) and (
      group(redis_instance_info{$it,maxmemory_policy="noeviction"})
      or group(redis_instance_info{$it,maxmemory_policy=~"volatile.*"})
      and sum(redis_db_keys_expiring{$it}) < 0.1 * sum(redis_db_keys{$it}))
    limit: *maxmemory
    unit: bytes
    floor: 1e6
  out-of-memory errors:
    # The counter does not exist before the first.
    promql: >-
      round(sum(increase(redis_errors_total{$it,err="OOM"}[$window]))) or 0 * sum(redis_memory_used_bytes{$it})
    floor: 1
    bad_above: 0
  refused commands:
    promql: >-
      round(sum(increase(redis_errors_total{$it,err=~"MISCONF|READONLY|NOREPLICAS|CLUSTERDOWN|MASTERDOWN|BUSY"}[$window])))
      or 0 * sum(redis_memory_used_bytes{$it})
    floor: 1
    bad_above: 0
  failed logins:
    promql: >-
      round(sum(increase(redis_errors_total{$it,err=~"NOAUTH|WRONGPASS"}[$window])))
      or 0 * sum(redis_memory_used_bytes{$it})
    floor: 5
  evictions: {promql: "sum(rate(redis_evicted_keys_total{$it}[$window]))"}
  hit ratio:
    promql: >-
      100 * sum(rate(redis_keyspace_hits_total{$it}[$window]))
      / sum(rate(redis_keyspace_hits_total{$it}[$window]) + rate(redis_keyspace_misses_total{$it}[$window]))
  commands:
    promql: sum(rate(redis_commands_processed_total{$it}[$window]))
    unit: per_second
    worse: neither
    words: [ops, operations, command rate]
  busy time:
    # It runs one command at a time.
    promql: sum(rate(redis_commands_duration_seconds_total{$it}[$window]))
    unit: ratio
    floor: 10
    bad_above: 80
  keys: {promql: "sum(redis_db_keys{$it})", worse: neither, words: [key count]}
  failed saves:
    promql: 2 - min(redis_rdb_last_bgsave_status{$it}) - min(redis_aof_last_write_status{$it})
    floor: 1
    bad_above: 0
  broken replication: {promql: "1 - min(redis_master_link_up{$it})"}
  lag: {promql: "max(redis_connected_slave_lag_seconds{$it})", unit: seconds}
  # Of the keys that the exporter is told to check.
  queue depth: {promql: "max(redis_key_size{$it})", per: queue}
  stream lag: {promql: "sum(redis_stream_group_lag{$it})", per: consumer group, floor: 10, words: [lag, consumer lag]}
