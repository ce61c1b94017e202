# The service graph that Tempo and OpenTelemetry's collector make of traces. Traces may be sampled, so a
# service's own metrics, and a proxy's, come first.
when: traces_service_graph_request_total
thing: {name: [server], namespace: [server_k8s_namespace_name]}
where: 'server!="unknown"'
priority: -3
owns: [traces_service_graph_]
parts: {caller: client}
links:
  - when: traces_service_graph_request_total
    caller: [client]
    caller_namespace: [client_k8s_namespace_name]
    callee: [server]
    callee_namespace: [server_k8s_namespace_name]
quantities:
  requests: {promql: "sum(rate(traces_service_graph_request_total{$it}[$window]))"}
  failures:
    # The counter does not exist before the first failure.
    promql: >-
      sum(rate(traces_service_graph_request_failed_total{$it}[$window]))
      or 0 * sum(rate(traces_service_graph_request_total{$it}[$window]))
  latency: {timer: traces_service_graph_request_server_seconds}
  latency for callers: {timer: traces_service_graph_request_client_seconds}
---
# `user` stands for every caller that sends no trace.
when: traces_service_graph_request_total
thing: {name: [client], namespace: [client_k8s_namespace_name]}
where: 'client!~"user|unknown"'
priority: -3
parts: {callee: server}
quantities:
  outbound latency: {timer: traces_service_graph_request_client_seconds, per: callee}
