name: mysql_locks
description: MySQL or MariaDB sessions blocked by a lock, and the session that holds it.
examples:
  - {ask: "any blocked queries in mysql?"}
  - {ask: "who is holding the lock in mariadb?"}
  - {ask: "mysql lock wait timeout exceeded"}
  - {ask: "why is mysql slow?"}
  - {ask: "mysql 有锁等待吗"}
command:
  - sh
  - ./query.sh
  - |
    # InnoDB's times are in the zone of the server's machine.
    SET time_zone = 'SYSTEM';
    SELECT JSON_OBJECT('blocked', COUNT(*), 'wait_seconds', MAX(waited)) FROM (
      SELECT TIMESTAMPDIFF(SECOND, trx_wait_started, NOW()) AS waited
      FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'
      UNION ALL SELECT time FROM information_schema.processlist WHERE state LIKE 'Waiting for %lock') w;
    SELECT JSON_OBJECT('id', holder.trx_mysql_thread_id, 'user', MAX(p.user), 'activity', MAX(p.command),
      'blocking', COUNT(DISTINCT waiter.trx_id),
      'blocking_seconds', TIMESTAMPDIFF(SECOND, MIN(waiter.trx_wait_started), NOW()),
      'query', LEFT(REGEXP_REPLACE(MAX(p.info), @literal, '?'), 200))
    FROM (
      /*M! SELECT requesting_trx_id AS waiting, blocking_trx_id AS holding FROM information_schema.innodb_lock_waits */
      /*!80000 SELECT requesting_engine_transaction_id AS waiting, blocking_engine_transaction_id AS holding
        FROM performance_schema.data_lock_waits */) waits
    JOIN information_schema.innodb_trx waiter ON waiter.trx_id = waiting
    JOIN information_schema.innodb_trx holder ON holder.trx_id = holding
      AND holder.trx_state <> 'LOCK WAIT' AND holder.trx_lock_structs > 0
    LEFT JOIN information_schema.processlist p ON p.id = holder.trx_mysql_thread_id
    GROUP BY holder.trx_mysql_thread_id ORDER BY MIN(waiter.trx_wait_started) LIMIT 3
  - --skip-column-names
env: {URL: "${url}", DB_HOST: "${url_host}", DB_PORT: "${url_port}", DB_USER: "${url_user}", MYSQL_PWD: "${url_password}", OPTIONS_FILE: "${options_file}"}
readings:
  - {<<: &server {subject: mysql, kind: service, optional: true}, value: blocked, quantity: blocked_sessions}
  - {<<: &holder {subject: "mysql session {id}", kind: session, optional: true}, value: blocking_seconds, quantity: time_blocking_others}
  - {<<: *holder, value: blocking, quantity: sessions_behind_it}
  - {<<: *holder, value: user, unit: text}
  - {<<: *holder, value: activity}
  - {<<: *holder, value: query, unit: text}
  - {<<: *server, value: wait_seconds, quantity: longest_lock_wait}
health:
  time_blocking_others: {warning: {above: 1}, critical: {above: 30}}
  longest_lock_wait: {warning: {above: 1}, critical: {above: 30}}
next:
  - {tool: mysql_long_queries, reason: which transactions have been open longest, when: trouble}
  - {tool: mysql_connections, reason: whether the queue is using up the connections, when: trouble}
