# Envoy's own statistics. Its timers are in milliseconds, and most of its counters have no `_total`.
when: [envoy_http_downstream_rq_xx, envoy_http_downstream_rq_total]
thing: {type: envoy}
where: 'envoy_http_conn_manager_prefix!="admin"'
owns: [envoy_http_, envoy_cluster_, envoy_listener_, envoy_server_, envoy_runtime_, envoy_filesystem_]
counters: ['envoy_.*_rq(_xx|_completed|_retry|_timeout|_pending_overflow)?', 'envoy_.*_cx_connect_fail']
parts: {route: envoy_http_conn_manager_prefix, status: envoy_response_code_class}
quantities:
  requests: {promql: "sum(rate(envoy_http_downstream_rq_xx{$it}[$window]))"}
  failures: {promql: 'sum(rate(envoy_http_downstream_rq_xx{$it,envoy_response_code_class="5"}[$window]))'}
  latency: {timer: envoy_http_downstream_rq_time, unit: milliseconds}
---
# What lies behind it.
when: envoy_cluster_upstream_rq
thing: {name: [envoy_cluster_name, cluster_name], patterns: ['(?:out|in)bound\|\d+\|[^|]*\|(?P<name>[^.]+).*']}
# Not its own connections to a control plane.
where: 'envoy_cluster_name!~"xds.*|.*_stats|admin.*",cluster_name!~"xds.*|.*_stats|agent|sds-grpc"'
priority: -1
parts: {status: envoy_response_code}
links: [{when: envoy_cluster_upstream_rq, callee: [envoy_cluster_name, cluster_name]}]
quantities:
  requests: {promql: "sum(rate(envoy_cluster_upstream_rq{$it}[$window]))"}
  failures: {promql: 'sum(rate(envoy_cluster_upstream_rq{$it,envoy_response_code=~"5.."}[$window]))'}
  latency: {timer: envoy_cluster_upstream_rq_time, unit: milliseconds}
  servers down: {promql: "max(envoy_cluster_membership_total{$it} - envoy_cluster_membership_healthy{$it})"}
  overflowed requests:
    # Its circuit breaker turned them away.
    promql: round(sum(increase(envoy_cluster_upstream_rq_pending_overflow{$it}[$window])))
    floor: 1
    bad_above: 0
  connection errors: {promql: "round(sum(increase(envoy_cluster_upstream_cx_connect_fail{$it}[$window])))", floor: 5}
---
# One whose listeners' statistics are not kept is judged by what it passes on.
when: envoy_cluster_upstream_rq
thing: {type: envoy}
where: 'envoy_cluster_name!~"xds.*|.*_stats|admin.*",cluster_name!~"xds.*|.*_stats|agent|sds-grpc"'
priority: -2
parts: {route: envoy_cluster_name, status: envoy_response_code}
quantities:
  requests: {promql: "sum(rate(envoy_cluster_upstream_rq{$it}[$window]))"}
  failures: {promql: 'sum(rate(envoy_cluster_upstream_rq{$it,envoy_response_code=~"5.."}[$window]))'}
  latency: {timer: envoy_cluster_upstream_rq_time, unit: milliseconds}
