# prometheus-community's postgres_exporter.
when: [pg_up, pg_stat_activity_count]
thing: {type: postgres, aliases: [postgresql, pg], port: 5432}
owns: [pg_, postgres_exporter_]
counters:
  - pg_stat_database_(xact|blks|blk|tup|temp|conflicts|deadlocks).*
  - pg_stat_(bgwriter|archiver)_(buffers|checkpoint|maxwritten|archived|failed).*
look_with: [pg_locks, pg_connections, pg_long_queries, pg_replication]
quantities:
  up: {promql: "min(pg_up{$it})"}
  version: {promql: "group(pg_static{$it})", label: short_version}
  started: {promql: "max(pg_postmaster_start_time_seconds{$it})"}
  connections: {promql: "sum(pg_stat_activity_count{$it})", limit: "max(pg_settings_max_connections{$it})"}
  commits: {promql: "sum(rate(pg_stat_database_xact_commit{$it}[$window]))", unit: per_second, worse: neither}
  hit ratio:
    promql: >-
      100 * sum(rate(pg_stat_database_blks_hit{$it}[$window]))
      / sum(rate(pg_stat_database_blks_hit{$it}[$window]) + rate(pg_stat_database_blks_read{$it}[$window]))
  lag: {promql: "max(pg_replication_lag_seconds{$it} or pg_replication_lag{$it})", unit: seconds}
