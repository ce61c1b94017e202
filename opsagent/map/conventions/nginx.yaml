# nginx's own exporter reads stub_status, which does not tell which requests fail.
when: nginx_up
thing: {type: nginx}
owns: [nginx_]
counters: ['nginx_connections_(accepted|handled)']
quantities:
  up: {promql: "min(nginx_up{$it})"}
---
when: nginx_http_requests_total
thing: {type: nginx}
quantities:
  requests: {promql: "sum(rate(nginx_http_requests_total{$it}[$window]))"}
  connections: {promql: "sum(nginx_connections_active{$it})"}
---
# The VTS module, which adds totals of its own.
when: nginx_vts_server_requests_total
thing: {type: nginx}
where: 'host!="*",code!="total"'
parts: {route: host, status: code}
quantities:
  requests: {promql: "sum(rate(nginx_vts_server_requests_total{$it}[$window]))"}
  failures: {promql: 'sum(rate(nginx_vts_server_requests_total{$it,code="5xx"}[$window]))'}
