# nginx's own exporter reads stub_status, which does not tell which requests fail.
when: nginx_up
thing: {type: nginx, aliases: [openresty]}
owns: [nginx_, nginxexporter_]
counters: ['nginx_connections_(accepted|handled)']
quantities:
  up: {promql: "min(nginx_up{$it})"}
---
when: nginx_http_requests_total
thing: {type: nginx}
quantities:
  requests: {promql: "sum(rate(nginx_http_requests_total{$it}[$window]))"}
  connections: {promql: "sum(nginx_connections_active{$it})", floor: 20}
  rejected connections:
    # It accepts a connection and drops it when worker_connections are used up.
    promql: >-
      round(sum(increase(nginx_connections_accepted{$it}[$window]) - increase(nginx_connections_handled{$it}[$window])))
    bad_above: 2
---
# The VTS module, which adds totals of its own.
when: nginx_vts_server_requests_total
thing: {type: nginx}
where: 'host!="*",code!="total"'
owns: [nginx_vts_]
parts: {route: host, status: code}
links: [{when: nginx_vts_upstream_requests_total, callee: [upstream, backend]}]
quantities:
  requests: {promql: "sum(rate(nginx_vts_server_requests_total{$it}[$window]))"}
  failures: {promql: 'sum(rate(nginx_vts_server_requests_total{$it,code="5xx"}[$window]))'}
