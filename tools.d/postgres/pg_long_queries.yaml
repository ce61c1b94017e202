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
command:
  - sh
  - ./query.sh
  - |
    WITH long AS (
      SELECT pid, usename AS user, datname AS database, state AS activity, wait_event,
        round(extract(epoch FROM clock_timestamp() - xact_start)::numeric, 1) AS age_seconds,
        left(regexp_replace(query, :'literal', '?', 'g'), 200) AS query,
        row_number() OVER (ORDER BY xact_start) AS rank
      FROM pg_stat_activity
      WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
        AND xact_start <= clock_timestamp() - make_interval(secs => {{ seconds }})
    )
    SELECT jsonb_build_object(
      'count', count(*),
      'oldest', coalesce(jsonb_agg(long ORDER BY rank) FILTER (WHERE rank <= 3), '[]'),
      'others', coalesce(jsonb_agg(long ORDER BY rank) FILTER (WHERE rank BETWEEN 4 AND 8), '[]'))
    FROM long
env: {URL: "${url}", PGUSER: "${url_user}", PGPASSWORD: "${url_password}"}
readings:
  - {subject: postgres, kind: service, value: count, quantity: long_queries}
  - {<<: &session {each: oldest, subject: "postgres session {pid}", kind: session}, value: age_seconds, quantity: transaction_age}
  - {<<: *session, value: activity}
  - {<<: *session, value: query, unit: text}
health:
  transaction_age: {warning: {above: 60}, critical: {above: 900}}
next:
  - {tool: pg_locks, reason: whether they wait for a lock or hold one, when: trouble}
