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
python: mysql:long_queries
readings:
  - {subject: mysql, kind: service, value: count, quantity: long_queries}
  - <<: &session {each: oldest, subject: "mysql session {id}", kind: session, optional: true}
    value: age_seconds
    quantity: transaction_age
    finding:
      cause: long_transaction
      role: cause
      at: began
      summary: "mysql session {id} ({user}, {activity}) has been in one transaction for {age}. Its last query: `{query}`."
      remedy: KILL {id};
  - {<<: *session, value: activity}
  - {<<: *session, value: query, unit: text}
  # One that waits for a lock is held up by another, and is no cause.
  - {<<: *session, each: waiting, value: age_seconds, quantity: transaction_age}
  - {<<: *session, each: waiting, value: query, unit: text}
health:
  transaction_age: {warning: {above: 60}, critical: {above: 900}}
next:
  - {tool: mysql_locks, reason: whether they wait for a lock or hold one, when: trouble}
