# Prometheus' mysqld_exporter, for MySQL and MariaDB. Most of its counters have no `_total`.
when: [mysql_up, mysql_global_status_threads_connected]
thing: {type: mysql, aliases: [mysqld, mariadb, mariadbd], port: 3306}
owns: [mysql_, mysqld_]
counters:
  - mysql_global_status_(queries|questions|slow_queries|connections|aborted_.*|bytes_.*|created_tmp_.*|select_.*)
  - mysql_global_status_(table_locks_.*|innodb_(deadlocks|row_lock_(waits|time)|buffer_pool_read(s|_requests)))
look_with: [mysql_locks, mysql_connections, mysql_long_queries, mysql_replication]
quantities:
  up: {promql: "min(mysql_up{$it})"}
  version: {promql: "group(mysql_version_info{$it})", label: version}
  started: {promql: "max(timestamp(mysql_global_status_uptime{$it})) - max(mysql_global_status_uptime{$it})"}
  connections:
    promql: sum(mysql_global_status_threads_connected{$it})
    limit: max(mysql_global_variables_max_connections{$it})
  rejected connections:
    promql: round(sum(increase(mysql_global_status_connection_errors_total{$it,error="max_connections"}[$window])))
  failed logins: {promql: "round(sum(increase(mysql_global_status_aborted_connects{$it}[$window])))", floor: 10}
  active sessions: {promql: "sum(mysql_global_status_threads_running{$it})"}
  # Waits for a row, all through the last minute.
  blocked sessions: {promql: "sum(min_over_time(mysql_global_status_innodb_row_lock_current_waits{$it}[1m]))"}
  deadlocks: {promql: "round(sum(increase(mysql_global_status_innodb_deadlocks{$it}[$window])))"}
  queries: {promql: "sum(rate(mysql_global_status_questions{$it}[$window]))", unit: per_second, worse: neither, words: [qps]}
  slow queries: {promql: "round(sum(increase(mysql_global_status_slow_queries{$it}[$window])))", floor: 5}
  hit ratio:
    promql: >-
      100 - 100 * sum(rate(mysql_global_status_innodb_buffer_pool_reads{$it}[$window]))
      / sum(rate(mysql_global_status_innodb_buffer_pool_read_requests{$it}[$window]))
  lag:
    promql: max(mysql_slave_status_seconds_behind_master{$it} or mysql_slave_status_seconds_behind_source{$it})
    unit: seconds
  broken replication:
    promql: >-
      1 - min(mysql_slave_status_slave_io_running{$it} * mysql_slave_status_slave_sql_running{$it}
      or mysql_slave_status_replica_io_running{$it} * mysql_slave_status_replica_sql_running{$it})
