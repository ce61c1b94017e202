# Recorded from mysqld_exporter 0.14 and MariaDB 10.11: two sessions wait for a row, and a replica is stopped.
targets:
  - labels: {job: mysql, instance: "db-4:9104"}
    series: |
      mysql_global_status_aborted_connects 0
      mysql_global_status_connection_errors_total{error="accept"} 0
      mysql_global_status_connection_errors_total{error="internal"} 0
      mysql_global_status_connection_errors_total{error="max_connections"} 0
      mysql_global_status_connection_errors_total{error="peer_address"} 0
      mysql_global_status_connection_errors_total{error="select"} 0
      mysql_global_status_connection_errors_total{error="tcpwrap"} 0
      mysql_global_status_innodb_buffer_pool_read_requests 1672 +10
      mysql_global_status_innodb_buffer_pool_reads 315
      mysql_global_status_innodb_deadlocks 0
      mysql_global_status_innodb_row_lock_current_waits 2
      mysql_global_status_questions 152 +5.8
      mysql_global_status_slow_queries 0
      mysql_global_status_threads_connected 5
      mysql_global_status_threads_running 4
      mysql_global_status_uptime 18
      mysql_global_variables_max_connections 151
      mysql_up 1
      mysql_version_info{innodb_version="",version="10.11.19-MariaDB-0+deb12u1-log",version_comment="Debian 12"} 1
  - labels: {job: mysql, instance: "db-5:9104"}
    series: |
      mysql_global_status_aborted_connects 0
      mysql_global_status_connection_errors_total{error="accept"} 0
      mysql_global_status_connection_errors_total{error="internal"} 0
      mysql_global_status_connection_errors_total{error="max_connections"} 0
      mysql_global_status_connection_errors_total{error="peer_address"} 0
      mysql_global_status_connection_errors_total{error="select"} 0
      mysql_global_status_connection_errors_total{error="tcpwrap"} 0
      mysql_global_status_innodb_buffer_pool_read_requests 1864 +29.7
      mysql_global_status_innodb_buffer_pool_reads 315
      mysql_global_status_innodb_deadlocks 0
      mysql_global_status_innodb_row_lock_current_waits 0
      mysql_global_status_questions 34 +0.9
      mysql_global_status_slow_queries 0
      mysql_global_status_threads_connected 1
      mysql_global_status_threads_running 2
      mysql_global_status_uptime 19
      mysql_global_variables_max_connections 151
      mysql_slave_status_slave_io_running{channel_name="",connection_name="",master_host="127.0.0.1",master_uuid=""} 1
      mysql_slave_status_slave_sql_running{channel_name="",connection_name="",master_host="127.0.0.1",master_uuid=""} 0
      mysql_up 1
      mysql_version_info{innodb_version="",version="10.11.19-MariaDB-0+deb12u1-log",version_comment="Debian 12"} 1
  # From the documented names for MySQL 8.4.
  - labels: {job: ledger, instance: "db-6:9104"}
    series: |
      mysql_up 1
      mysql_slave_status_seconds_behind_source{source_host="db-7"} 40
      mysql_slave_status_replica_io_running{source_host="db-7"} 1
      mysql_slave_status_replica_sql_running{source_host="db-7"} 1
things:
  ledger: {lag: 40, broken replication: 0}
  mysql:
    {up of db-4: 1, version of db-4: 10.11.19-MariaDB-0+deb12u1-log, started of db-4: 18, connections of db-4: [5, 151],
     rejected connections of db-4: 0, failed logins of db-4: 0, active sessions of db-4: 4, blocked sessions of db-4: 2,
     deadlocks of db-4: 0, queries of db-4: 5.8, slow queries of db-4: 0, hit ratio of db-4: 100, broken replication: 1}
trouble: {mysql: [blocked sessions of db-4, broken replication]}
