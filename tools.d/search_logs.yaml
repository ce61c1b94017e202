name: search_logs
description: Search logs; counts lines and errors, and groups them into patterns.
params:
  path: {type: string, description: "File, folder or glob", required: false}
  source: {type: string, description: journald or a configured source, required: false}
  contains: {type: string, description: Plain text to find, required: false}
  since: {type: time, description: Such as 1h, required: false}
examples:
  - ask: What errors are in /var/log/app.log?
    params: {path: /var/log/app.log}
  - ask: Anything bad in the logs in the last hour?
    params: {since: 1h}
  - ask: How many lines in /var/log/nginx/error.log mention "upstream"?
    params: {path: /var/log/nginx/error.log, contains: upstream}
  - ask: grep the logs for timeout
    params: {contains: timeout}
  - ask: Summarise /var/log/syslog since yesterday
    params: {path: /var/log/syslog, since: yesterday}
  - ask: What did the journal log in the past 30 minutes?
    params: {source: journald, since: 30m}
  - ask: Why does the app keep throwing exceptions? Check its log files
    params: {}
  - ask: Any "connection refused" in Loki since 14:00?
    params: {source: loki, contains: connection refused, since: "14:00"}
  - ask: 日志里最近1小时有什么报错？
    params: {since: 1h}
  - ask: 在 /var/log/app.log 里搜索 timeout
    params: {path: /var/log/app.log, contains: timeout}
  - {ask: "Count the errors and warnings in app.log", params: {path: app.log}}
  - {ask: "How many timeouts does app.log have?", params: {path: app.log, contains: timeout}}
  - {ask: "errors in the systemd journal", params: {source: journald}}
  - {ask: "how many 404 lines in access.log", params: {path: access.log, contains: "404"}}
health:
  errors: {warning: {above: 0}}
  fatal: {critical: {above: 0}}
python: opsagent.tools.builtin.logs:search_logs
timeout: 90
