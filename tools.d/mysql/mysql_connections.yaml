name: mysql_connections
description: MySQL or MariaDB connections in use against max_connections, and which clients hold them.
examples:
  - {ask: "how many connections does mysql have?"}
  - {ask: "is mariadb running out of connections?"}
  - {ask: "mysql says too many connections"}
  - {ask: "is mysql up?"}
  - {ask: "why is mysql slow?"}
  - {ask: "mysql 连接数满了吗"}
python: mysql:connections
readings:
  - {<<: &server {subject: mysql, kind: service}, value: connections}
  - {<<: *server, value: max_connections, quantity: connections, statistic: limit}
  - <<: &limit {kind: service, value: used_percent, quantity: connections_used}
    each: used_up
    finding:
      cause: connections_exhausted
      role: cause
      summary: "{name} has used up its connections, with {used} of {limit} ({setting}): {holders}."
      remedy: SELECT CONCAT('KILL ', id, ';') FROM information_schema.processlist WHERE user = '{idle_user}' AND command = 'Sleep';
  - {<<: *limit, each: limits, finding: {summary: "{name} uses {used} of {limit} connections ({setting}): {holders}."}}
health:
  connections_used: {warning: {above: 80}, critical: {above: 95}}
next:
  - {tool: mysql_locks, reason: whether connections pile up behind a lock, when: trouble}
  - {tool: mysql_long_queries, reason: what keeps the connections busy, when: trouble}
