# go-grpc-prometheus, and the libraries for Java and Python that copy it. Only the codes that blame the server
# are failures, as OpenTelemetry's conventions list them.
when: 'grpc_server_handled_total{grpc_code!=""}'
where: 'grpc_service!~"grpc.(health|reflection).*"'
parts: {route: grpc_method, status: grpc_code}
quantities:
  requests: {promql: "sum(rate(grpc_server_handled_total{$it}[$window]))"}
  failures:
    promql: >-
      sum(rate(grpc_server_handled_total{$it,
      grpc_code=~"(?i)unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss"}[$window]))
  # A stream lasts as long as its client likes.
  latency: {timer: grpc_server_handling_seconds, where: 'grpc_type!~"(?i).*stream.*"'}
---
when: 'grpc_client_handled_total{grpc_code!=""}'
where: 'grpc_service!~"grpc.(health|reflection).*"'
parts: {callee: grpc_service}
links: [{when: grpc_client_handled_total, callee: [grpc_service], callee_pattern: '.*\.(?P<name>\w+)'}]
quantities:
  outbound latency: {timer: grpc_client_handling_seconds, where: 'grpc_type!~"(?i).*stream.*"', per: callee}
  outbound error ratio:
    promql: >-
      100 * (sum(rate(grpc_client_handled_total{$it,
      grpc_code=~"(?i)unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss"}[$window]))
      or 0 * sum(rate(grpc_client_handled_total{$it}[$window]))) / sum(rate(grpc_client_handled_total{$it}[$window]))
    per: callee
