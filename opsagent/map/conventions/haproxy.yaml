# HAProxy's own metrics, and those of the older haproxy_exporter, which has `frontend` and `backend` for `proxy`.
when: haproxy_frontend_http_responses_total
thing: {type: haproxy}
where: 'proxy!~"stats|prometheus|metrics",frontend!~"stats|prometheus|metrics"'
owns: [haproxy_]
parts: {route: proxy, status: code}
links: [{when: haproxy_backend_current_sessions, callee: [proxy, backend]}]
quantities:
  requests: {promql: "sum(rate(haproxy_frontend_http_responses_total{$it}[$window]))"}
  failures: {promql: 'sum(rate(haproxy_frontend_http_responses_total{$it,code="5xx"}[$window]))'}
---
# In TCP mode too.
when: haproxy_frontend_current_sessions
thing: {type: haproxy}
owns: [haproxy_]
quantities:
  version: {promql: "group(haproxy_process_build_info{$it})", label: version}
  started: {promql: "max(haproxy_process_start_time_seconds{$it})"}
  connections:
    promql: sum(haproxy_process_current_connections{$it}) or sum(haproxy_frontend_current_sessions{$it})
    limit: max(haproxy_process_max_connections{$it})
    floor: 20
---
when: haproxy_up
thing: {type: haproxy}
quantities:
  up: {promql: "min(haproxy_up{$it})"}
---
# What lies behind it.
when: haproxy_backend_current_sessions
thing:
  name: [proxy, backend]
  patterns: ['(?:be|bk|backend)[-_](?P<name>.+)', '(?P<name>.+)[-_](?:be|backend|servers|pool)']
where: 'proxy!~"stats|prometheus|metrics",backend!~"stats|prometheus|metrics"'
priority: -6
parts: {status: code}
quantities:
  up:
    promql: max(haproxy_backend_status{$it,state="UP"} or haproxy_backend_up{$it})
  requests: {promql: "sum(rate(haproxy_backend_http_responses_total{$it}[$window]))"}
  failures: {promql: 'sum(rate(haproxy_backend_http_responses_total{$it,code="5xx"}[$window]))'}
  # The mean of its last 1,024 requests.
  latency:
    promql: max(haproxy_backend_response_time_average_seconds{$it} or haproxy_backend_http_response_time_average_seconds{$it})
  # One that is drained or in maintenance was taken out on purpose. The older exporter does not tell.
  servers down:
    promql: sum(max by (server) (haproxy_server_status{$it,state="DOWN"} or 1 - haproxy_server_up{$it}))
  queued requests: {promql: "sum(haproxy_backend_current_queue{$it})", floor: 5, words: [queue depth]}
  connection errors:
    promql: round(sum(increase(haproxy_backend_connection_errors_total{$it}[$window])))
    floor: 5
