name: redis_replication
description: Whether Redis replicas are linked to their primary, and their lag.
examples:
  - {ask: "redis replication lag"}
  - {ask: "is the redis replica in sync?"}
  - {ask: "is the redis master link down?"}
  - {ask: "redis 主从同步正常吗"}
python: redis:replication
readings:
  - {<<: &link {each: links, kind: replica, optional: true}, value: lag_seconds, quantity: replication_lag}
  - {<<: *link, value: backlog_bytes, quantity: replication_backlog}
  - {<<: *link, value: state, finding: {cause: "{cause}", role: cause, at: since, summary: "{name} is {state}."}}
health:
  replication_lag: {warning: {above: 10}, critical: {above: 30}}
next:
  - {tool: redis_health, reason: whether it is short of memory or cannot save, when: trouble}
