name: pg_replication
description: PostgreSQL replication lag of each standby, and slots that nobody reads.
examples:
  - {ask: "postgres replication lag"}
  - {ask: "how far behind is the postgres replica?"}
  - {ask: "is the postgres standby still streaming?"}
  - {ask: "is a replication slot holding back WAL?"}
  - {ask: "postgres 主从延迟多少"}
python: postgres:replication
readings:
  - {<<: &link {each: links, kind: replica}, value: lag_seconds, quantity: replication_lag}
  - {<<: *link, value: backlog_bytes, quantity: replication_backlog}
  - {<<: *link, value: state, finding: {cause: replication_broken, role: cause, summary: "postgres: {name} is {state}."}}
  - <<: &server {subject: postgres, kind: service, optional: true}
    value: replay
    finding:
      cause: replay_paused
      role: cause
      summary: postgres is a standby whose replay is paused, so its data grows stale.
      remedy: SELECT pg_wal_replay_resume();
  - <<: *server
    value: synchronous_commit
    finding:
      cause: no_synchronous_standby
      role: cause
      summary: postgres has too few synchronous standbys connected, so every commit waits.
  - <<: &slot {each: slots, kind: slot}
    value: state
    finding:
      cause: slot_unread
      role: cause
      at: since
      summary: "postgres replication slot {name} is {state}, and keeps {kept} of WAL."
  - {<<: *slot, value: kept_bytes, quantity: wal_kept, optional: true}
  - each: subscriptions
    kind: subscription
    value: state
    finding: {cause: subscription_failing, role: cause, summary: "postgres subscription {name} in {database} is {state}."}
health:
  replication_lag: {warning: {above: 30}, critical: {above: 300}}
  replication_backlog: {warning: {above: 1073741824}}
next:
  - {tool: pg_long_queries, reason: a long query can hold up replay, when: trouble}
