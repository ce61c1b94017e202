# Written from its documented names.
targets:
  - labels: {job: pgbouncer, instance: "db-9:9127"}
    series: |
      pgbouncer_up 1
      pgbouncer_config_max_client_connections 100
      pgbouncer_pools_client_active_connections{database="shop",user="app"} 20
      pgbouncer_pools_client_waiting_connections{database="shop",user="app"} 15
      pgbouncer_pools_server_active_connections{database="shop",user="app"} 20
      pgbouncer_pools_client_maxwait_seconds{database="shop",user="app"} 8
      pgbouncer_pools_client_active_connections{database="pgbouncer",user="pgbouncer"} 1
      pgbouncer_pools_client_waiting_connections{database="pgbouncer",user="pgbouncer"} 0
things:
  pgbouncer: {up: 1, connections: [35, 100], active sessions: 20, pool waiters of shop: 15, longest wait of shop: 8}
trouble: {pgbouncer: [pool waiters of shop, longest wait of shop]}
