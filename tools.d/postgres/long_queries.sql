WITH long AS (
  SELECT pid, usename AS user, datname AS database, state AS activity, wait_event,
    wait_event_type IS NOT DISTINCT FROM 'Lock' AS is_blocked,
    round(extract(epoch FROM clock_timestamp() - xact_start)::numeric, 1) AS age_seconds, left(query, 4000) AS query,
    row_number() OVER (PARTITION BY wait_event_type IS NOT DISTINCT FROM 'Lock' ORDER BY xact_start) AS rank
  FROM pg_stat_activity
  WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
    AND xact_start <= clock_timestamp() - make_interval(secs => :seconds)
)
SELECT jsonb_build_object(
  'count', count(*),
  'sessions', coalesce(jsonb_agg(to_jsonb(long) - 'rank' ORDER BY rank) FILTER (WHERE rank <= 6), '[]'))
FROM long
