# Traefik 2 and 3.
when: traefik_entrypoint_requests_total
thing: {type: traefik}
where: 'entrypoint!~"metrics|traefik"'
owns: [traefik_]
parts: {route: entrypoint, status: code}
links: [{when: traefik_service_requests_total, callee: [exported_service, service]}]
quantities:
  requests: {promql: "sum(rate(traefik_entrypoint_requests_total{$it}[$window]))"}
  failures: {promql: 'sum(rate(traefik_entrypoint_requests_total{$it,code=~"5.."}[$window]))'}
  latency: {timer: traefik_entrypoint_request_duration_seconds, where: 'protocol!~"websocket|sse"'}
  connections: {promql: "sum(traefik_open_connections{$it} or traefik_entrypoint_open_connections{$it})", floor: 20}
---
when: traefik_tls_certs_not_after
thing: {type: traefik}
parts: {certificate: cn}
quantities:
  # One that was renewed keeps its series until Traefik restarts.
  certificate: {promql: "max(traefik_tls_certs_not_after{$it}) - time()", per: certificate, whole: true}
---
# What lies behind it: `shop-checkout-80@kubernetes` is checkout in the namespace shop, and `checkout-shop@docker`
# is checkout in the project shop.
when: [traefik_service_requests_total, traefik_service_server_up]
thing:
  name: [exported_service, service]
  patterns:
    - '(?P<name>.+?)(?:-\d+|-https?|-[0-9a-f]{20})?@.+'
    - '(?P<name>.+)@.+'
    - '[^-]+-(?P<name>.+)-(?:\d+|https?|[0-9a-f]{20})@.+'
    - '[^-]+-[^-]+-(?P<name>.+)-(?:\d+|https?|[0-9a-f]{20})@.+'
    - '(?P<name>.+)-[^-]+@docker'
where: 'service!~".*@internal",exported_service!~".*@internal"'
priority: -1
owns: [traefik_]
parts: {status: code}
quantities:
  requests: {promql: "sum(rate(traefik_service_requests_total{$it}[$window]))"}
  failures: {promql: 'sum(rate(traefik_service_requests_total{$it,code=~"5.."}[$window]))'}
  latency: {timer: traefik_service_request_duration_seconds, where: 'protocol!~"websocket|sse"'}
  servers down: {promql: "sum(1 - min by (url) (traefik_service_server_up{$it}))"}
