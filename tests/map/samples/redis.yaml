# Recorded from redis_exporter 1.45 and Redis 7.0, full of keys that never expire.
targets:
  - labels: {job: redis_exporter, instance: "cache-1:9121"}
    series: |
      redis_aof_last_write_status 1
      redis_commands_duration_seconds_total{cmd="client|setname"} 0.000573 +5.833e-07
      redis_commands_duration_seconds_total{cmd="config|get"} 0.070716 +3.322e-05
      redis_commands_duration_seconds_total{cmd="get"} 0.011556 +1.045e-05
      redis_commands_duration_seconds_total{cmd="info"} 0.087089 +3.045e-05
      redis_commands_duration_seconds_total{cmd="latency|latest"} 0.00363 +3.667e-07
      redis_commands_duration_seconds_total{cmd="llen"} 9.9e-05
      redis_commands_duration_seconds_total{cmd="lpush"} 0.013054
      redis_commands_duration_seconds_total{cmd="lrange"} 0.008279 +4.567e-06
      redis_commands_duration_seconds_total{cmd="rpop"} 0.010486
      redis_commands_duration_seconds_total{cmd="select"} 0.000245 +2.833e-07
      redis_commands_duration_seconds_total{cmd="set"} 0.012564
      redis_commands_duration_seconds_total{cmd="setrange"} 0.014261
      redis_commands_duration_seconds_total{cmd="slowlog|get"} 0.00034 +3.167e-07
      redis_commands_duration_seconds_total{cmd="slowlog|len"} 0.000166 +1.333e-07
      redis_commands_duration_seconds_total{cmd="type"} 0.002744 +3e-07
      redis_commands_processed_total 6769 +4.767
      redis_config_maxclients 100
      redis_connected_clients 5
      redis_db_keys{db="db0"} 21
      redis_db_keys_expiring{db="db0"} 0
      redis_errors_total{err="ERR"} 278 +0.4
      redis_errors_total{err="OOM"} 536 +4.283
      redis_evicted_keys_total 56
      redis_instance_info{maxmemory_policy="volatile-lru",os="Linux 6.1.0 x86_64",process_id="33",redis_build_id="ae4d7c971a948f0",redis_mode="standalone",redis_version="7.0.15",role="master",run_id="856e30eb865ce91fb3fa10a7db4245bdc7cb5ce0",tcp_port="6379"} 1
      redis_key_size{db="db0",key="queue:orders"} 0
      redis_keyspace_hits_total 2034
      redis_keyspace_misses_total 1487 +3.367
      redis_memory_max_bytes 33554432
      redis_memory_used_bytes 33882752
      redis_rdb_last_bgsave_status 1
      redis_rejected_connections_total 0
      redis_start_time_seconds now-911
      redis_up 1
  # From its documented names: a cache at its limit, which is no trouble.
  - labels: {job: sessions, instance: "cache-2:9121"}
    series: |
      redis_up 1
      redis_instance_info{maxmemory_policy="allkeys-lru",redis_version="7.2.4"} 1
      redis_memory_used_bytes 1000000
      redis_memory_max_bytes 1000000
      redis_evicted_keys_total 0 +40
      redis_keyspace_hits_total 0 +90
      redis_keyspace_misses_total 0 +10
      redis_master_link_up 1
      redis_connected_slave_lag_seconds{slave_ip="10.0.0.3"} 1
      redis_stream_group_lag{db="db0",stream="events",group="indexer"} 70
things:
  redis:
    {up: 1, version: 7.0.15, started: 911, connections: [5, 100], rejected connections: 0, memory: [33882752, 33554432],
     unevictable memory: [33882752, 33554432], out-of-memory errors: 1285, refused commands: 0, failed logins: 0,
     hit ratio: 0, commands: 4.767, busy time: 0.00806, keys: 21, failed saves: 0, "queue depth of queue:orders": 0}
  sessions: {memory: [1000000, 1000000], evictions: 40, hit ratio: 90, broken replication: 0, lag: 1, stream lag of indexer: 70}
trouble: {redis: [unevictable memory, out-of-memory errors]}
