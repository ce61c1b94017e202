name: pg_locks
description: PostgreSQL sessions blocked by a lock, and the session that holds it.
examples:
  - {ask: "any blocked queries in postgres?"}
  - {ask: "who is holding the lock in postgres?"}
  - {ask: "what is blocking my postgres migration?"}
  - {ask: "why is postgres slow?"}
  - {ask: "postgres 有锁等待吗"}
python: postgres:locks
readings:
  - {subject: postgres, kind: service, value: blocked, quantity: blocked_sessions}
  - <<: &holder {each: holders, subject: "postgres session {pid}", kind: session, optional: true}
    value: blocking_seconds
    quantity: time_blocking_others
    finding: &held
      cause: lock_held
      role: cause
      at: began
      summary: >-
        postgres session {pid} ({user}, {activity}, open for {age}) holds a lock on {locked},
        with {blocking} waiting behind it. Its last query: `{query}`.
      remedy: SELECT pg_terminate_backend({session});
  # Clients that give up quickly never wait long, however long the lock is held.
  - {<<: *holder, value: state, finding: *held}
  - {<<: *holder, value: blocking, quantity: sessions_behind_it}
  - {<<: *holder, value: user, unit: text}
  - {<<: *holder, value: activity}
  - {<<: *holder, value: query, quantity: last_query, unit: text}
health:
  time_blocking_others: {warning: {above: 1}, critical: {above: 60}}
next:
  - {tool: pg_long_queries, reason: how long the transactions have been open, when: trouble}
  - {tool: pg_connections, reason: whether the queue is using up the connections, when: trouble}
