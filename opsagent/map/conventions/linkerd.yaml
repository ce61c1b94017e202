# Linkerd's proxy. What comes in is a workload's own traffic, and what goes out is its calls to others.
when: 'response_latency_ms_count{direction="inbound"}'
thing:
  type: linkerd-proxy
  name: [deployment, statefulset, daemonset, workload_name, app]
  namespace: [namespace]
  exporter: true
# Probes and scrapes reach the proxy itself on port 4191.
where: 'direction="inbound",target_port!="4191",route_name!="probe"'
priority: -1
owns: [request_total, response_total, response_latency_ms, route_request_, route_response_, route_actual_,
       inbound_http_, inbound_tcp_, outbound_http_, outbound_grpc_, outbound_tcp_, control_re, identity_cert_, stack_]
parts: {status: status_code}
quantities:
  requests: {promql: "sum(rate(response_total{$it}[$window]))"}
  failures: {promql: 'sum(rate(response_total{$it,classification="failure"}[$window]))'}
  latency: {timer: response_latency_ms}
---
when: 'response_latency_ms_count{direction="outbound"}'
thing:
  name: [deployment, statefulset, daemonset, workload_name, app]
  namespace: [namespace]
  exporter: true
where: 'direction="outbound"'
priority: -1
parts: {callee: dst_service}
links:
  - when: response_total
    where: 'direction="outbound"'
    caller: [deployment, statefulset, daemonset, workload_name, app]
    caller_namespace: [namespace]
    callee: [dst_deployment, dst_statefulset, dst_service, authority]
    callee_namespace: [dst_namespace]
quantities:
  outbound latency: {timer: response_latency_ms, per: callee}
  outbound error ratio:
    promql: >-
      100 * (sum(rate(response_total{$it,classification="failure"}[$window])) or 0 * sum(rate(response_total{$it}[$window])))
      / sum(rate(response_total{$it}[$window]))
    per: callee
