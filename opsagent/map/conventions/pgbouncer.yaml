# The pgbouncer exporters of prometheus-community and of Spreaker.
when: [pgbouncer_up, pgbouncer_pools_client_active_connections]
thing: {type: pgbouncer, port: 6432}
where: 'database!="pgbouncer"'
owns: [pgbouncer_]
parts: {database: database}
look_with: [pg_locks, pg_long_queries]
quantities:
  up: {promql: "min(pgbouncer_up{$it})"}
  connections:
    promql: sum(pgbouncer_pools_client_active_connections{$it} + pgbouncer_pools_client_waiting_connections{$it})
    limit: max(pgbouncer_config_max_client_connections{$it} or pgbouncer_config_max_client_conn{$it})
  active sessions: {promql: "sum(pgbouncer_pools_server_active_connections{$it})"}
  # A pool is there to make clients wait for a moment. These have waited all through the last minute.
  pool waiters: {promql: "sum(min_over_time(pgbouncer_pools_client_waiting_connections{$it}[1m]))", per: database}
  longest wait:
    promql: max(pgbouncer_pools_client_maxwait_seconds{$it})
    per: database
    unit: seconds
    floor: 1
    bad_above: 5
