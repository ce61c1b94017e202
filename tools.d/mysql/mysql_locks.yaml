name: mysql_locks
description: MySQL or MariaDB sessions blocked by a lock, and the session that holds it.
examples:
  - {ask: "any blocked queries in mysql?"}
  - {ask: "who is holding the lock in mariadb?"}
  - {ask: "mysql lock wait timeout exceeded"}
  - {ask: "why is mysql slow?"}
  - {ask: "mysql 有锁等待吗"}
python: mysql:locks
readings:
  - {<<: &server {subject: mysql, kind: service, optional: true}, value: blocked, quantity: blocked_sessions}
  - <<: &holder {each: holders, subject: "mysql session {id}", kind: session, optional: true}
    value: blocking_seconds
    quantity: time_blocking_others
    finding:
      cause: lock_held
      role: cause
      at: began
      summary: >-
        mysql session {id} ({user}, {activity}, open for {age}) {claim} a lock on {locked},
        with {blocking} waiting behind it. Its last query: `{query}`.
      remedy: KILL {id};
  - {<<: *holder, value: blocking, quantity: sessions_behind_it}
  - {<<: *holder, value: user, unit: text}
  - {<<: *holder, value: activity}
  - {<<: *holder, value: query, unit: text}
  - <<: *server
    value: wait_seconds
    quantity: longest_lock_wait
    finding:
      cause: sessions_blocked
      at: waiting_since
      summary: "mysql has sessions blocked by a lock, {blocked} in all, the longest for {wait_seconds} s ({waiting_for}) in `{waiting_query}`."
health:
  time_blocking_others: {warning: {above: 1}, critical: {above: 30}}
  longest_lock_wait: {warning: {above: 1}, critical: {above: 30}}
next:
  - {tool: mysql_long_queries, reason: which transactions have been open longest, when: trouble}
  - {tool: mysql_connections, reason: whether the queue is using up the connections, when: trouble}
