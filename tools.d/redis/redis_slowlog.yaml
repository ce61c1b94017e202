name: redis_slowlog
description: The slowest commands in Redis's slowlog.
examples:
  - {ask: "show the redis slowlog"}
  - {ask: "which redis commands are slow?"}
  - {ask: "why is redis slow?"}
  - {ask: "redis 有慢命令吗"}
command: [sh, ./query.sh, ./slowlog.awk, SLOWLOG, GET, "128"]
env: {URL: "${url}", DB_HOST: "${url_host}", DB_PORT: "${url_port}", DB_USER: "${url_user}", REDISCLI_AUTH: "${url_password}", CA_FILE: "${ca_file}"}
readings:
  - {subject: redis, kind: service, optional: true, value: entries, quantity: slow_commands}
  - {<<: &command {subject: "redis {command}", kind: command, optional: true}, value: slowest_ms, quantity: duration, statistic: max, time: at}
  - {<<: *command, value: times, quantity: slow_calls}
health:
  duration: {warning: {above: 0.1}, critical: {above: 1}}
next:
  - {tool: redis_health, reason: how loaded it is now, when: trouble}
