name: mysql_long_queries
description: MySQL or MariaDB queries and open transactions that have been running longest.
params:
  seconds: {type: integer, description: Only those older than this, minimum: 0, default: 5}
examples:
  - {ask: "long running queries in mysql"}
  - {ask: "mariadb queries running for more than 30 seconds", params: {seconds: 30}}
  - {ask: "show the mysql processlist", params: {seconds: 0}}
  - {ask: "why is mysql slow?"}
  - {ask: "mysql 有慢查询吗"}
command:
  - sh
  - ./query.sh
  - |
    SET time_zone = 'SYSTEM';
    WITH sessions AS (
      SELECT id, user, db, command, info, GREATEST(time, COALESCE(TIMESTAMPDIFF(SECOND, trx_started, NOW()), 0)) AS age
      FROM information_schema.processlist LEFT JOIN information_schema.innodb_trx ON trx_mysql_thread_id = id
      WHERE id <> CONNECTION_ID() AND user <> 'system user' AND (command IN ('Query', 'Execute') OR trx_id IS NOT NULL)
    ), old AS (SELECT * FROM sessions WHERE age >= {{ seconds }})
    SELECT JSON_OBJECT('count', COUNT(*)) FROM old
    UNION ALL (
      SELECT JSON_OBJECT('id', id, 'user', user, 'database', db, 'activity', command, 'age_seconds', age,
        'query', LEFT(REGEXP_REPLACE(info, @literal, '?'), 200))
      FROM old ORDER BY age DESC LIMIT 3)
  - --skip-column-names
env: {URL: "${url}", DB_HOST: "${url_host}", DB_PORT: "${url_port}", DB_USER: "${url_user}", MYSQL_PWD: "${url_password}", OPTIONS_FILE: "${options_file}"}
readings:
  - {subject: mysql, kind: service, optional: true, value: count, quantity: long_queries}
  - {<<: &session {subject: "mysql session {id}", kind: session, optional: true}, value: age_seconds, quantity: transaction_age}
  - {<<: *session, value: activity}
  - {<<: *session, value: query, unit: text}
health:
  transaction_age: {warning: {above: 60}, critical: {above: 900}}
next:
  - {tool: mysql_locks, reason: whether they wait for a lock or hold one, when: trouble}
