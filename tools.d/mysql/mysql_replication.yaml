name: mysql_replication
description: Whether a MySQL or MariaDB replica is replicating, and its lag.
examples:
  - {ask: "mysql replication lag"}
  - {ask: "how far behind is the mariadb replica?"}
  - {ask: "is mysql replication broken?"}
  - {ask: "mysql 主从延迟多少"}
command: [sh, ./replication.sh]
env: {URL: "${url}", DB_HOST: "${url_host}", DB_PORT: "${url_port}", DB_USER: "${url_user}", MYSQL_PWD: "${url_password}", OPTIONS_FILE: "${options_file}"}
readings:
  - {<<: &link {subject: "mysql replica of {source}", kind: replica, optional: true}, value: lag_seconds, quantity: replication_lag}
  - {<<: *link, value: state}
health:
  replication_lag: {warning: {above: 30}, critical: {above: 300}}
next:
  - {tool: mysql_locks, reason: a lock can hold up the replica, when: trouble}
