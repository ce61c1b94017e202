name: redis_health
description: Redis memory against maxmemory, clients, evictions, hit ratio and whether it can save.
examples:
  - {ask: "is redis ok?"}
  - {ask: "how much memory is redis using?"}
  - {ask: "is redis evicting keys?"}
  - {ask: "how many clients does redis have?"}
  - {ask: "why is redis slow?"}
  - {ask: "redis 内存满了吗"}
command: [sh, ./query.sh, ./health.awk, INFO]
env: {URL: "${url}", DB_HOST: "${url_host}", DB_PORT: "${url_port}", DB_USER: "${url_user}", REDISCLI_AUTH: "${url_password}", CA_FILE: "${ca_file}"}
readings:
  - {pattern: '^(?P<quantity>\w+): (?P<value>.+)$', subject: redis, kind: service}
health:
  memory_used: {warning: {above: 85}, critical: {above: 95}}
  clients_used: {warning: {above: 80}, critical: {above: 95}}
next:
  - {tool: redis_slowlog, reason: which commands were slow, when: trouble}
