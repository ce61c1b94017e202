-- The server counts a subscription's errors from version 15 on.
SELECT CASE WHEN to_regclass('pg_stat_subscription_stats') IS NULL
  THEN '(SELECT 0::oid AS subid, 0 AS apply_error_count, 0 AS sync_error_count)'
  ELSE 'pg_stat_subscription_stats' END AS errors \gset
WITH wal AS (
  SELECT CASE WHEN pg_is_in_recovery() THEN greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())
    ELSE pg_current_wal_lsn() END AS head
), links AS (
  -- A receiver such as pg_receivewal only writes, and never replays.
  SELECT application_name || coalesce(' at ' || host(client_addr), '') AS name, state,
    head - coalesce(replay_lsn, write_lsn, sent_lsn) AS backlog_bytes,
    -- The server forgets the lag of a standby that has caught up.
    coalesce(extract(epoch FROM CASE WHEN replay_lsn IS NULL THEN write_lag ELSE replay_lag END),
      CASE WHEN state = 'streaming' AND coalesce(replay_lsn, write_lsn, sent_lsn) + 1048576 >= head THEN 0 END) AS lag_seconds
  FROM (SELECT application_name, client_addr, state, write_lag, replay_lag, replay_lsn - '0/0' AS replay_lsn,
      write_lsn - '0/0' AS write_lsn, sent_lsn - '0/0' AS sent_lsn FROM pg_stat_replication) r,
    (SELECT head - '0/0' AS head FROM wal) w
  WHERE state <> 'backup'
  UNION ALL
  SELECT 'this standby', coalesce((SELECT status FROM pg_stat_wal_receiver), 'down (not streaming)'),
    head - pg_last_wal_replay_lsn(),
    -- The last replayed commit also grows old while the primary is idle, which is no lag.
    CASE WHEN head = pg_last_wal_replay_lsn() AND EXISTS (SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming')
      THEN 0 ELSE extract(epoch FROM now() - pg_last_xact_replay_timestamp()) END
  FROM wal WHERE pg_is_in_recovery()
)
SELECT jsonb_build_object(
  'role', CASE WHEN pg_is_in_recovery() THEN 'standby' ELSE 'primary' END,
  'replay', CASE WHEN NOT pg_is_in_recovery() THEN NULL WHEN pg_is_wal_replay_paused() THEN 'down (paused)' END,
  'synchronous_commit', CASE WHEN NOT pg_is_in_recovery() AND current_setting('synchronous_standby_names') <> ''
    AND current_setting('synchronous_commit') NOT IN ('off', 'local')
    AND (SELECT count(*) FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum'))
      < coalesce(substring(current_setting('synchronous_standby_names') FROM '(\d+)\s*\(')::int, 1)
    THEN 'down (too few standbys)' END,
  'links', (SELECT coalesce(jsonb_agg(links ORDER BY backlog_bytes DESC), '[]') FROM links),
  'slots', (SELECT coalesce(jsonb_agg(s), '[]') FROM (
    SELECT slot_name AS name, head - restart_lsn AS kept_bytes, slot ->> 'inactive_since' AS since,
      CASE WHEN is_lost THEN 'down (invalidated)' ELSE 'down (nobody reads it)' END AS state
    FROM wal, pg_replication_slots r, to_jsonb(r) AS slot,
      LATERAL (SELECT slot ->> 'wal_status' = 'lost' OR slot ->> 'invalidation_reason' IS NOT NULL AS is_lost) lost
    -- A standby's copy of a failover slot is not meant to be read until it is promoted.
    WHERE NOT active AND (is_lost OR NOT (pg_is_in_recovery() AND slot ->> 'synced' IS NOT DISTINCT FROM 'true'))) s),
  'subscriptions', (SELECT coalesce(jsonb_agg(s), '[]') FROM (
    SELECT sub.subname AS name, datname AS database, sub.oid::bigint AS id, subenabled AS is_enabled,
      coalesce(apply_error_count, 0) AS apply_errors, coalesce(sync_error_count, 0) AS sync_errors,
      (SELECT max(extract(epoch FROM now() - backend_start)) FROM pg_stat_subscription worker JOIN pg_stat_activity USING (pid)
        WHERE worker.subid = sub.oid AND relid IS NULL AND received_lsn IS NOT NULL) AS running_seconds
    FROM pg_subscription sub JOIN pg_database d ON d.oid = subdbid LEFT JOIN :errors e ON e.subid = sub.oid
    WHERE NOT pg_is_in_recovery() LIMIT 20) s))
