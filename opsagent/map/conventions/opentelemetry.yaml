# OpenTelemetry's HTTP and RPC metrics from before its stable conventions, which are in milliseconds.
when: http_server_duration_count
parts: {route: http_route, status: http_status_code}
quantities:
  requests: {promql: "sum(rate(http_server_duration_count{$it}[$window]))"}
  failures: {promql: 'sum(rate(http_server_duration_count{$it,http_status_code=~"5.."}[$window]))'}
  latency: {timer: http_server_duration, unit: milliseconds}
---
when: rpc_server_duration_count
parts: {route: rpc_method, status: rpc_grpc_status_code}
quantities:
  requests: {promql: "sum(rate(rpc_server_duration_count{$it}[$window]))"}
  failures: {promql: 'sum(rate(rpc_server_duration_count{$it,rpc_grpc_status_code=~"2|4|12|13|14|15"}[$window]))'}
  latency: {timer: rpc_server_duration, unit: milliseconds}
