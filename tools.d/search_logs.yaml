name: search_logs
description: What the logs of a service, a host or a file say; counts and shows their errors and warnings.
params:
  path: {type: string, description: "File, folder or glob", required: false}
  source: {type: string, description: journald or a configured source, required: false}
  contains: {type: string, description: Plain text to find, required: false}
  since: {type: time, description: Such as 1h, required: false}
  service: {type: string, required: false}
  host: {type: string, required: false}
  by: {type: string, description: "Count by status, path, level, host or a field", required: false}
  show: {type: integer, description: "Whole records to give, newest first", minimum: 0, maximum: 100, required: false}
examples:
  - {ask: "What errors are in /var/log/app.log?", params: {path: /var/log/app.log}}
  - {ask: "Anything bad in the logs in the last hour?", params: {since: 1h}}
  - {ask: "show the logs of orders", params: {service: orders}}
  - {ask: "what has auth logged in the past 20 min", params: {service: auth, since: 20m}}
  - {ask: "log messages from node-3", params: {host: node-3}}
  - {ask: "grep the logs for timeout", params: {contains: timeout}}
  - {ask: "how many 404 lines in access.log", params: {path: access.log, contains: "404"}}
  - {ask: "which URLs give 503 in access.log", params: {path: access.log, contains: "503", by: path}}
  - {ask: "count the lines of access.log by status code", params: {path: access.log, by: status}}
  - {ask: "the latest stack trace in app.log", params: {path: app.log, show: 1}}
  - {ask: "What did the journal log in the past 30 minutes?", params: {source: journald, since: 30m}}
  - ask: Any "connection refused" in Loki since 14:00?
    params: {source: loki, contains: connection refused, since: "14:00"}
  - {ask: 日志里最近1小时有什么报错？, params: {since: 1h}}
  - {ask: 在 orders 的日志里搜索 timeout, params: {service: orders, contains: timeout}}
health:
  errors: {warning: {above: 0}}
  fatal: {critical: {above: 0}}
python: opsagent.tools.builtin.logs:search_logs
timeout: 90
