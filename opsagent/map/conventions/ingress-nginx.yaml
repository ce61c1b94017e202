# Kubernetes' ingress-nginx. Its counter of requests has no `_total`.
when: nginx_ingress_controller_requests
thing: {type: ingress-nginx, aliases: [nginx-ingress, ingress]}
owns: [nginx_ingress_controller_]
counters: [nginx_ingress_controller_requests]
parts: {route: ingress, status: status}
links:
  - when: nginx_ingress_controller_requests
    callee: [exported_service, service]
    callee_namespace: [exported_namespace, namespace]
quantities:
  requests: {promql: "sum(rate(nginx_ingress_controller_requests{$it}[$window]))"}
  failures: {promql: 'sum(rate(nginx_ingress_controller_requests{$it,status=~"5.."}[$window]))'}
  # A WebSocket lasts as long as its client likes.
  latency: {timer: nginx_ingress_controller_request_duration_seconds, where: 'status!="101"'}
---
when: nginx_ingress_controller_config_last_reload_successful
thing: {type: ingress-nginx}
owns: [nginx_ingress_controller_]
parts: {certificate: host}
quantities:
  version: {promql: "group(nginx_ingress_controller_build_info{$it})", label: release}
  connections: {promql: 'sum(nginx_ingress_controller_nginx_process_connections{$it,state="active"})', floor: 20}
  failed reloads:
    promql: 1 - min(nginx_ingress_controller_config_last_reload_successful{$it})
    floor: 1
    bad_above: 0
  certificate:
    promql: min(nginx_ingress_controller_ssl_expire_time_seconds{$it,host!="_"}) - time()
    per: certificate
    whole: true
---
# What lies behind it.
when: nginx_ingress_controller_requests
thing: {name: [exported_service, service], namespace: [exported_namespace, namespace]}
where: 'ingress!=""'
priority: -1
parts: {route: path, status: status}
quantities:
  requests: {promql: "sum(rate(nginx_ingress_controller_requests{$it}[$window]))"}
  failures: {promql: 'sum(rate(nginx_ingress_controller_requests{$it,status=~"5.."}[$window]))'}
  latency: {timer: nginx_ingress_controller_request_duration_seconds, where: 'status!="101"'}
