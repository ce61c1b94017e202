name: pg_locks
description: PostgreSQL sessions blocked by a lock, and the session that holds it.
examples:
  - {ask: "any blocked queries in postgres?"}
  - {ask: "who is holding the lock in postgres?"}
  - {ask: "what is blocking my postgres migration?"}
  - {ask: "why is postgres slow?"}
  - {ask: "postgres 有锁等待吗"}
command:
  - sh
  - ./query.sh
  - |
    WITH RECURSIVE waits AS (
      SELECT pid, unnest(pg_blocking_pids(pid)) AS blocker,
        -- pg_locks has waitstart from version 14 on.
        extract(epoch FROM clock_timestamp() - coalesce((to_jsonb(l) ->> 'waitstart')::timestamptz, query_start)) AS waited
      FROM pg_locks l JOIN pg_stat_activity USING (pid) WHERE NOT granted
    ), chains AS (
      -- A queue is put down to the session at its head, which waits for nobody.
      SELECT pid, blocker AS holder FROM waits WHERE blocker NOT IN (SELECT pid FROM waits)
      UNION SELECT waits.pid, holder FROM waits JOIN chains ON waits.blocker = chains.pid
    ), holders AS (
      SELECT holder AS pid, count(DISTINCT pid) AS blocking, round(max(waited)::numeric, 1) AS blocking_seconds
      FROM chains JOIN waits USING (pid) GROUP BY 1 ORDER BY 3 DESC LIMIT 3
    )
    SELECT jsonb_build_object(
      'blocked', (SELECT count(DISTINCT pid) FROM waits),
      'holders', (SELECT coalesce(jsonb_agg(h), '[]') FROM (
        SELECT holders.*, usename AS user, datname AS database,
          CASE pid WHEN 0 THEN 'prepared transaction' ELSE state END AS activity,
          left(regexp_replace(query, :'literal', '?', 'g'), 200) AS query
        FROM holders LEFT JOIN pg_stat_activity USING (pid) ORDER BY blocking_seconds DESC) h))
env: {URL: "${url}", PGUSER: "${url_user}", PGPASSWORD: "${url_password}"}
readings:
  - {subject: postgres, kind: service, value: blocked, quantity: blocked_sessions}
  - {<<: &holder {each: holders, subject: "postgres session {pid}", kind: session}, value: blocking_seconds, quantity: time_blocking_others}
  - {<<: *holder, value: blocking, quantity: sessions_behind_it}
  - {<<: *holder, value: user, unit: text, optional: true}
  - {<<: *holder, value: activity, optional: true}
  - {<<: *holder, value: query, quantity: last_query, unit: text, optional: true}
health:
  time_blocking_others: {warning: {above: 1}, critical: {above: 60}}
next:
  - {tool: pg_long_queries, reason: how long the transactions have been open, when: trouble}
  - {tool: pg_connections, reason: whether the queue is using up the connections, when: trouble}
