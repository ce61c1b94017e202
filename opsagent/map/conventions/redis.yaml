# oliver006's redis_exporter.
when: [redis_up, redis_connected_clients]
thing: {type: redis, aliases: [redis-server, valkey], port: 6379}
owns: [redis_]
look_with: [redis_health, redis_slowlog, redis_replication]
quantities:
  up: {promql: "min(redis_up{$it})"}
  version: {promql: "group(redis_instance_info{$it})", label: redis_version}
  started: {promql: "max(redis_start_time_seconds{$it})"}
  connections:
    promql: sum(redis_connected_clients{$it})
    limit: max(redis_config_maxclients{$it} or redis_max_clients{$it})
  memory: {promql: "sum(redis_memory_used_bytes{$it})", limit: "max(redis_memory_max_bytes{$it})", unit: bytes, floor: 1e6}
  hit ratio:
    promql: >-
      100 * sum(rate(redis_keyspace_hits_total{$it}[$window]))
      / sum(rate(redis_keyspace_hits_total{$it}[$window]) + rate(redis_keyspace_misses_total{$it}[$window]))
