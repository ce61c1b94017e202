name: mysql_connections
description: MySQL or MariaDB connections in use against max_connections, and which clients hold them.
examples:
  - {ask: "how many connections does mysql have?"}
  - {ask: "is mariadb running out of connections?"}
  - {ask: "mysql says too many connections"}
  - {ask: "is mysql up?"}
  - {ask: "why is mysql slow?"}
  - {ask: "mysql 连接数满了吗"}
command:
  - sh
  - ./query.sh
  - |
    # Fails without the PROCESS privilege, where the process list would silently hide other users.
    SELECT COUNT(*) INTO @seen FROM information_schema.innodb_trx;
    SELECT JSON_OBJECT('connections', COUNT(*), 'max_connections', @@max_connections,
      'used_percent', ROUND(100 * COUNT(*) / @@max_connections, 1))
    FROM information_schema.processlist WHERE command <> 'Daemon' AND user <> 'system user';
    SELECT JSON_OBJECT('user', user, 'address', address, 'command', command, 'count', COUNT(*))
    FROM (SELECT user, command, REGEXP_REPLACE(host, ':[0-9]+$', '') AS address FROM information_schema.processlist) p
    GROUP BY user, address, command ORDER BY COUNT(*) DESC LIMIT 10
  - --skip-column-names
env: {URL: "${url}", DB_HOST: "${url_host}", DB_PORT: "${url_port}", DB_USER: "${url_user}", MYSQL_PWD: "${url_password}", OPTIONS_FILE: "${options_file}"}
readings:
  - {<<: &server {subject: mysql, kind: service, optional: true}, value: connections}
  - {<<: *server, value: max_connections, quantity: connections, statistic: limit}
  - {<<: *server, value: used_percent, quantity: connections_used}
health:
  connections_used: {warning: {above: 80}, critical: {above: 95}}
next:
  - {tool: mysql_locks, reason: whether connections pile up behind a lock, when: trouble}
  - {tool: mysql_long_queries, reason: what keeps the connections busy, when: trouble}
