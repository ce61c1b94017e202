name: pg_connections
description: PostgreSQL connections in use against max_connections, and which clients hold them.
examples:
  - {ask: "how many connections does postgres have?"}
  - {ask: "is postgres running out of connections?"}
  - {ask: "postgres says too many clients already"}
  - {ask: "is postgres up?"}
  - {ask: "why is postgres slow?"}
  - {ask: "postgres 连接数满了吗"}
command:
  - sh
  - ./query.sh
  - |
    WITH sessions AS (SELECT * FROM pg_stat_activity WHERE backend_type = 'client backend')
    SELECT jsonb_build_object(
      'connections', count(*),
      'max_connections', current_setting('max_connections')::int,
      'used_percent', round(100.0 * count(*) / current_setting('max_connections')::int, 1),
      'idle_in_transaction', count(*) FILTER (WHERE state LIKE 'idle in transaction%'),
      'clients', (SELECT jsonb_agg(c) FROM (
        SELECT usename AS user, datname AS database, client_addr AS address, state, count(*) AS connections
        FROM sessions GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC LIMIT 10) c))
    FROM sessions
env: {URL: "${url}", PGUSER: "${url_user}", PGPASSWORD: "${url_password}"}
readings:
  - {<<: &server {subject: postgres, kind: service}, value: connections}
  - {<<: *server, value: max_connections, quantity: connections, statistic: limit}
  - {<<: *server, value: used_percent, quantity: connections_used}
  - {<<: *server, value: idle_in_transaction}
health:
  connections_used: {warning: {above: 80}, critical: {above: 95}}
next:
  - {tool: pg_locks, reason: whether connections pile up behind a lock, when: trouble}
  - {tool: pg_long_queries, reason: what keeps the connections busy, when: trouble}
