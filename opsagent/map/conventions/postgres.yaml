# prometheus-community's postgres_exporter.
when: [pg_up, pg_stat_activity_count]
thing: {type: postgres, aliases: [postgresql, pg, postmaster], port: 5432}
owns: [pg_, postgres_exporter_]
counters:
  - pg_stat_database_(xact|blks|blk|tup|temp|conflicts|deadlocks|sessions).*
  - pg_stat_(bgwriter|archiver)_(buffers|checkpoint|maxwritten|archived|failed).*
parts: {database: datname}
look_with: [pg_locks, pg_connections, pg_long_queries, pg_replication]
quantities:
  up: {promql: "min(pg_up{$it})"}
  version: {promql: "group(pg_static{$it})", label: short_version}
  started: {promql: "max(pg_postmaster_start_time_seconds{$it})"}
  connections:
    promql: sum(pg_stat_activity_count{$it,backend_type=~"client backend|"})
    limit: max(pg_settings_max_connections{$it})
  active sessions: {promql: 'sum(pg_stat_activity_count{$it,state="active",backend_type=~"client backend|"})'}
  blocked sessions:
    # Only newer exporters tell what a session waits for. A wait that the last minute did not see is ordinary.
    promql: >-
      sum(pg_stat_activity_count{$it,wait_event_type="Lock"} and pg_stat_activity_count{$it} offset 1m > 0)
      or 0 * sum(pg_stat_activity_count{$it,wait_event_type!=""})
  oldest transaction: {promql: 'max(pg_stat_activity_max_tx_duration{$it,backend_type=~"client backend|"})'}
  exclusive lock age:
    # A transaction that does nothing, in a database where a table is locked against everyone.
    promql: >-
      max(max by (datname) (pg_stat_activity_max_tx_duration{$it,state=~"idle in transaction.*"})
      * (sum by (datname) (pg_locks_count{$it,mode="accessexclusivelock"}) > bool 0))
    unit: seconds
    floor: 10
    bad_above: 30
  locks: {promql: "sum(pg_locks_count{$it})", worse: neither}
  deadlocks: {promql: "round(sum(increase(pg_stat_database_deadlocks{$it}[$window])))"}
  commits:
    promql: sum(rate(pg_stat_database_xact_commit{$it}[$window]))
    unit: per_second
    worse: neither
    words: [transactions, tps, commit rate]
  rollbacks: {promql: "sum(rate(pg_stat_database_xact_rollback{$it}[$window]))", unit: per_second, floor: 1}
  hit ratio:
    promql: >-
      100 * sum(rate(pg_stat_database_blks_hit{$it}[$window]))
      / sum(rate(pg_stat_database_blks_hit{$it}[$window]) + rate(pg_stat_database_blks_read{$it}[$window]))
  rows scanned: {promql: "sum(rate(pg_stat_database_tup_returned{$it}[$window]))", unit: per_second, floor: 1e5}
  temporary writes: {promql: "sum(rate(pg_stat_database_temp_bytes{$it}[$window]))", unit: bytes_per_second, floor: 1e6}
  failed archivings:
    promql: round(sum(increase(pg_stat_archiver_failed_count{$it}[$window])))
    floor: 1
    bad_above: 0
  lag: {promql: "max(pg_replication_lag_seconds{$it} or pg_replication_lag{$it})", unit: seconds}
  database size: {promql: 'max(pg_database_size_bytes{$it,datname!~"template[01]"})', per: database}
