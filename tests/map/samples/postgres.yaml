# Recorded from postgres_exporter 0.11 and PostgreSQL 15, while an open ALTER TABLE held a lock.
targets:
  - labels: {job: postgres-exporter, instance: "db-1:9187"}
    series: |
      pg_database_size_bytes{datname="postgres",server="127.0.0.1:5432"} 7634279
      pg_database_size_bytes{datname="shop",server="127.0.0.1:5432"} 8322407
      pg_locks_count{datname="shop",mode="accessexclusivelock",server="127.0.0.1:5432"} 3
      pg_locks_count{datname="shop",mode="accesssharelock",server="127.0.0.1:5432"} 3
      pg_locks_count{datname="shop",mode="rowexclusivelock",server="127.0.0.1:5432"} 3
      pg_locks_count{datname="shop",mode="sharelock",server="127.0.0.1:5432"} 1
      pg_settings_max_connections{server="127.0.0.1:5432"} 40
      pg_stat_activity_count{datname="shop",server="127.0.0.1:5432",state="active"} 7
      pg_stat_activity_count{datname="shop",server="127.0.0.1:5432",state="idle"} 1
      pg_stat_activity_count{datname="shop",server="127.0.0.1:5432",state="idle in transaction"} 1
      pg_stat_activity_max_tx_duration{datname="shop",server="127.0.0.1:5432",state="active"} 3.502684
      pg_stat_activity_max_tx_duration{datname="shop",server="127.0.0.1:5432",state="idle in transaction"} 138.909825
      pg_stat_archiver_failed_count{server="127.0.0.1:5432"} 0
      pg_stat_database_blks_hit{datid="16387",datname="shop",server="127.0.0.1:5432"} 74044 +62.12
      pg_stat_database_blks_hit{datid="5",datname="postgres",server="127.0.0.1:5432"} 2660 +1.217
      pg_stat_database_blks_read{datid="16387",datname="shop",server="127.0.0.1:5432"} 81
      pg_stat_database_blks_read{datid="5",datname="postgres",server="127.0.0.1:5432"} 73
      pg_stat_database_deadlocks{datid="16387",datname="shop",server="127.0.0.1:5432"} 0
      pg_stat_database_deadlocks{datid="5",datname="postgres",server="127.0.0.1:5432"} 0
      pg_stat_database_temp_bytes{datid="16387",datname="shop",server="127.0.0.1:5432"} 0
      pg_stat_database_temp_bytes{datid="5",datname="postgres",server="127.0.0.1:5432"} 0
      pg_stat_database_tup_returned{datid="16387",datname="shop",server="127.0.0.1:5432"} 47486 +39.37
      pg_stat_database_tup_returned{datid="5",datname="postgres",server="127.0.0.1:5432"} 13175 +14.58
      pg_stat_database_xact_commit{datid="16387",datname="shop",server="127.0.0.1:5432"} 5706 +4.05
      pg_stat_database_xact_commit{datid="5",datname="postgres",server="127.0.0.1:5432"} 36 +0.03333
      pg_stat_database_xact_rollback{datid="16387",datname="shop",server="127.0.0.1:5432"} 157 +0.9833
      pg_stat_database_xact_rollback{datid="5",datname="postgres",server="127.0.0.1:5432"} 0
      pg_static{server="127.0.0.1:5432",short_version="15.18.0",version="PostgreSQL 15.18 (Debian 15.18-0+deb12u1) on x86_64-pc-linux-gnu, compiled by gcc (Debian 12.2.0-14+deb12u1) 12.2.0, 64-bit"} 1
      pg_up 1
  # From the documented names of later versions.
  - labels: {job: reports, instance: "db-2:9187"}
    series: |
      pg_up 1
      pg_postmaster_start_time_seconds now-5000
      pg_replication_lag_seconds 12
      pg_settings_max_connections 100
      pg_stat_activity_count{datname="a",state="active",backend_type="client backend",wait_event_type="Lock"} 4
      pg_stat_activity_count{datname="a",state="idle",backend_type="client backend",wait_event_type="Client"} 91
      pg_stat_activity_count{datname="a",state="active",backend_type="autovacuum worker"} 3
      pg_stat_activity_max_tx_duration{datname="a",state="active",backend_type="autovacuum worker"} 9000
      pg_stat_activity_max_tx_duration{datname="a",state="active",backend_type="client backend"} 20
  - labels: {job: stopped, instance: "db-3:9187"}
    series: |
      pg_up 0
things:
  postgres:
    {up: 1, version: 15.18.0, connections: [9, 40], active sessions: 7, oldest transaction: 138.9, exclusive lock age: 138.9,
     locks: 10, deadlocks: 0, commits: 4.083, rollbacks: 0.983, hit ratio: 100, rows scanned: 53.95, temporary writes: 0,
     failed archivings: 0, database size of shop: 8322407}
  reports: {started: 5000, uptime: 5000, lag: 12, connections: [95, 100], blocked sessions: 4, oldest transaction: 20}
  stopped: {up: 0}
trouble: {postgres: [exclusive lock age], reports: [connections, blocked sessions], stopped: [up]}
