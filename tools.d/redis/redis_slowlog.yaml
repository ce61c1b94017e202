name: redis_slowlog
description: The slowest commands in Redis's slowlog.
examples:
  - {ask: "show the redis slowlog"}
  - {ask: "which redis commands are slow?"}
  - {ask: "why is redis slow?"}
  - {ask: "redis 有慢命令吗"}
python: redis:slowlog
readings:
  - {subject: redis, kind: service, value: entries, quantity: slow_commands}
  - <<: &command {each: recent, subject: "redis {command}", kind: command}
    value: slowest_ms
    quantity: duration
    statistic: max
    time: at
    finding:
      cause: slow_command
      role: cause
      at: first_at
      summary: "redis {command} took up to {slowest_ms} ms, while every other client waited. It is in the slow log {times} times in the last hour."
  - {<<: *command, value: times, quantity: slow_calls}
  # What was slow over an hour ago is shown, and is no trouble now.
  - {<<: *command, each: earlier, value: slowest_ms, quantity: earlier_duration, statistic: max, time: at}
health:
  duration: {warning: {above: 0.1}, critical: {above: 1}}
next:
  - {tool: redis_health, reason: how loaded it is now, when: trouble}
