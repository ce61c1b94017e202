name: pg_connections
description: PostgreSQL connections in use against max_connections, and which clients hold them.
examples:
  - {ask: "how many connections does postgres have?"}
  - {ask: "is postgres running out of connections?"}
  - {ask: "postgres says too many clients already"}
  - {ask: "is postgres up?"}
  - {ask: "why is postgres slow?"}
  - {ask: "postgres 连接数满了吗"}
python: postgres:connections
readings:
  - {<<: &server {subject: postgres, kind: service}, value: connections}
  - {<<: *server, value: max_connections, quantity: connections, statistic: limit}
  - <<: &limit {kind: service, value: used_percent, quantity: connections_used}
    each: used_up
    finding:
      cause: connections_exhausted
      role: cause
      summary: "{name} has used up its connections, with {used} of {limit} ({setting}): {holders}."
      remedy: SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{idle_user}' AND state LIKE 'idle%';
  - {<<: *limit, each: limits, finding: {summary: "{name} uses {used} of {limit} connections ({setting}): {holders}."}}
  - {<<: *server, value: idle_in_transaction}
health:
  connections_used: {warning: {above: 80}, critical: {above: 95}}
next:
  - {tool: pg_locks, reason: whether connections pile up behind a lock, when: trouble}
  - {tool: pg_long_queries, reason: what keeps the connections busy, when: trouble}
