WITH RECURSIVE locks AS (SELECT * FROM pg_locks), waits AS (
  SELECT pid, unnest(pg_blocking_pids(pid)) AS blocker, locktype, datname,
    -- A wait for a row names no table, but the waiter holds a lock on the row's place, or has one to write the table.
    coalesce(relation,
      (SELECT min(relation) FROM locks own WHERE own.pid = l.pid AND own.locktype = 'tuple'),
      (SELECT min(relation) FROM locks own WHERE own.pid = l.pid AND own.mode = 'RowExclusiveLock'
        AND l.locktype = 'transactionid')) AS relation,
    -- pg_locks has waitstart from version 14 on.
    extract(epoch FROM clock_timestamp() - coalesce((to_jsonb(l) ->> 'waitstart')::timestamptz, query_start)) AS waited
  FROM locks l JOIN pg_stat_activity USING (pid) WHERE NOT granted
), chains AS (
  -- A queue is put down to the session at its head, which waits for nobody.
  SELECT pid, blocker AS holder FROM waits WHERE blocker NOT IN (SELECT pid FROM waits)
  UNION SELECT waits.pid, holder FROM waits JOIN chains ON waits.blocker = chains.pid
), holders AS (
  SELECT holder AS pid, count(DISTINCT pid) AS blocking, round(max(waited)::numeric, 1) AS blocking_seconds,
    (array_agg(jsonb_build_object('type', locktype, 'database', datname, 'relation', relation::bigint)
      ORDER BY blocker = holder DESC, waited DESC))[1] AS lock
  FROM chains JOIN waits USING (pid) GROUP BY 1 ORDER BY 3 DESC LIMIT 3
)
SELECT jsonb_build_object(
  'blocked', (SELECT count(DISTINCT pid) FROM waits),
  'holders', (SELECT coalesce(jsonb_agg(h), '[]') FROM (
    SELECT holders.*, coalesce(usename, 'no user') AS user, datname AS database,
      CASE pid WHEN 0 THEN 'a prepared transaction, see pg_prepared_xacts' ELSE coalesce(state, backend_type) END AS activity,
      coalesce(extract(epoch FROM clock_timestamp() - coalesce(xact_start, state_change)), blocking_seconds) AS open_seconds,
      left(query, 4000) AS query
    FROM holders LEFT JOIN pg_stat_activity USING (pid) ORDER BY blocking_seconds DESC) h))
