name: mysql_replication
description: Whether a MySQL or MariaDB replica is replicating, and its lag.
examples:
  - {ask: "mysql replication lag"}
  - {ask: "how far behind is the mariadb replica?"}
  - {ask: "is mysql replication broken?"}
  - {ask: "mysql 主从延迟多少"}
python: mysql:replication
readings:
  - {<<: &link {each: sources, subject: "mysql replica of {source}", kind: replica, optional: true}, value: lag_seconds, quantity: replication_lag}
  - <<: *link
    value: state
    finding: {cause: replication_broken, role: cause, summary: "The mysql replica of {source} is {state}.", remedy: "START {stopped};"}
health:
  replication_lag: {warning: {above: 30}, critical: {above: 300}}
next:
  - {tool: mysql_locks, reason: a lock can hold up the replica, when: trouble}
