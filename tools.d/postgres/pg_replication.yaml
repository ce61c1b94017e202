name: pg_replication
description: PostgreSQL replication lag of each standby, and slots that nobody reads.
examples:
  - {ask: "postgres replication lag"}
  - {ask: "how far behind is the postgres replica?"}
  - {ask: "is the postgres standby still streaming?"}
  - {ask: "is a replication slot holding back WAL?"}
  - {ask: "postgres 主从延迟多少"}
command:
  - sh
  - ./query.sh
  - |
    WITH wal AS (
      SELECT CASE WHEN pg_is_in_recovery() THEN greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())
        ELSE pg_current_wal_lsn() END AS head
    ), links AS (
      SELECT application_name || coalesce(' at ' || host(client_addr), '') AS name, state,
        head - replay_lsn AS backlog_bytes,
        -- The server forgets the lag of a standby that has caught up.
        coalesce(extract(epoch FROM replay_lag), CASE WHEN replay_lsn >= head THEN 0 END) AS lag_seconds
      FROM pg_stat_replication, wal WHERE state <> 'backup'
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
      'links', (SELECT coalesce(jsonb_agg(links ORDER BY backlog_bytes DESC), '[]') FROM links),
      'slots', (SELECT coalesce(jsonb_agg(s), '[]') FROM (
        SELECT slot_name AS name, 'down (nobody reads this slot)' AS state, head - restart_lsn AS kept_bytes
        FROM pg_replication_slots, wal WHERE NOT active) s))
env: {URL: "${url}", PGUSER: "${url_user}", PGPASSWORD: "${url_password}"}
readings:
  - {<<: &link {each: links, kind: replica}, value: lag_seconds, quantity: replication_lag}
  - {<<: *link, value: backlog_bytes, quantity: replication_backlog}
  - {<<: *link, value: state}
  - {<<: &slot {each: slots, kind: slot}, value: state}
  - {<<: *slot, value: kept_bytes, quantity: wal_kept, optional: true}
health:
  replication_lag: {warning: {above: 30}, critical: {above: 300}}
  replication_backlog: {warning: {above: 1073741824}}
next:
  - {tool: pg_long_queries, reason: a long query can hold up replay, when: trouble}
