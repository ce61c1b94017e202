name: pg_long_queries
description: PostgreSQL queries and open transactions that have been running longest.
params:
  seconds: {type: integer, description: Only those older than this, minimum: 0, default: 5}
examples:
  - {ask: "long running queries in postgres"}
  - {ask: "postgres queries running for more than 30 seconds", params: {seconds: 30}}
  - {ask: "any postgres session idle in transaction?"}
  - {ask: "why is postgres slow?"}
  - {ask: "postgres 有慢查询吗"}
python: postgres:long_queries
readings:
  - {subject: postgres, kind: service, value: count, quantity: long_queries}
  - <<: &session {each: oldest, subject: "postgres session {pid}", kind: session, optional: true}
    value: age_seconds
    quantity: transaction_age
    finding:
      cause: long_transaction
      role: cause
      at: began
      summary: "postgres session {pid} ({user}, {activity}) has been in one transaction for {age}. Its last query: `{query}`."
      remedy: SELECT pg_terminate_backend({pid});
  - {<<: *session, value: activity}
  - {<<: *session, value: query, unit: text}
  # One that waits for a lock is held up by another, and is no cause.
  - {<<: *session, each: waiting, value: age_seconds, quantity: transaction_age}
  - {<<: *session, each: waiting, value: query, unit: text}
health:
  transaction_age: {warning: {above: 60}, critical: {above: 900}}
next:
  - {tool: pg_locks, reason: whether they wait for a lock or hold one, when: trouble}
