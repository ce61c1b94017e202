name: redis_health
description: Redis memory against maxmemory, clients, evictions, hit ratio and whether it can save.
examples:
  - {ask: "is redis ok?"}
  - {ask: "how much memory is redis using?"}
  - {ask: "is redis evicting keys?"}
  - {ask: "how many clients does redis have?"}
  - {ask: "why is redis slow?"}
  - {ask: "redis 内存满了吗"}
python: redis:health
readings:
  - <<: &server {subject: redis, kind: service, optional: true}
    each: states
    value: state
    finding: {cause: "{cause}", role: cause, at: since, summary: "redis is {state}."}
  - {<<: *server, value: memory_bytes}
  - <<: *server
    value: full.used_percent
    quantity: memory_used
    finding:
      cause: memory_full
      role: cause
      summary: "redis has reached maxmemory, with {full.memory} of {full.limit}, and {full.effect} under {eviction_policy}."
      remedy: CONFIG SET maxmemory {full.room}
  - {<<: *server, value: memory_used_percent}
  - {<<: *server, value: cache_filled_percent}
  - {<<: *server, value: clients}
  - <<: *server
    value: crowded.used_percent
    quantity: clients_used
    finding:
      cause: connections_exhausted
      role: cause
      summary: "redis has used up its connections, with {clients} of {crowded.limit} (maxclients): {crowded.holders}."
      remedy: CONFIG SET maxclients {crowded.room}
  - {<<: *server, value: clients_used_percent}
  - {<<: *server, value: command_rate, unit: per_second}
  - {<<: *server, value: hit_ratio, unit: percent}
  - {<<: *server, value: evicted_keys}
  - {<<: *server, value: rejected_connections}
  - {<<: *server, value: eviction_policy}
  - {<<: *server, value: uptime_seconds}
health:
  memory_used: {warning: {above: 85}, critical: {above: 95}}
  clients_used: {warning: {above: 80}, critical: {above: 95}}
next:
  - {tool: redis_slowlog, reason: which commands were slow, when: trouble}
  - {tool: redis_keys, reason: which keys take the memory, when: trouble}
