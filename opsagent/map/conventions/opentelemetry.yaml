# OpenTelemetry's stable HTTP metrics.
when: 'http_server_request_duration_seconds_count{http_response_status_code!=""}'
parts: {route: http_route, status: http_response_status_code}
quantities:
  requests: {promql: "sum(rate(http_server_request_duration_seconds_count{$it}[$window]))"}
  failures:
    promql: sum(rate(http_server_request_duration_seconds_count{$it,http_response_status_code=~"5..|"}[$window]))
  latency: {timer: http_server_request_duration_seconds}
---
# A call that got no reply has no status.
when: 'http_client_request_duration_seconds_count{server_address!=""}'
parts: {callee: server_address}
links: [{when: http_client_request_duration_seconds_count, callee: [server_address]}]
quantities:
  outbound latency: {timer: http_client_request_duration_seconds, per: callee}
  outbound error ratio:
    promql: >-
      100 * (sum(rate(http_client_request_duration_seconds_count{$it,http_response_status_code=~"5.."}[$window])
      or rate(http_client_request_duration_seconds_count{$it,http_response_status_code="",error_type!=""}[$window]))
      or 0 * sum(rate(http_client_request_duration_seconds_count{$it}[$window])))
      / sum(rate(http_client_request_duration_seconds_count{$it}[$window]))
    per: callee
---
# The older ones are in milliseconds, which their names may leave out.
when: 'http_server_duration_milliseconds_count{http_status_code!=""}'
parts: {route: http_route, status: http_status_code}
quantities:
  requests: {promql: "sum(rate(http_server_duration_milliseconds_count{$it}[$window]))"}
  failures: {promql: 'sum(rate(http_server_duration_milliseconds_count{$it,http_status_code=~"5.."}[$window]))'}
  latency: {timer: http_server_duration_milliseconds}
---
when: 'http_server_duration_count{http_status_code!=""}'
parts: {route: http_route, status: http_status_code}
quantities:
  requests: {promql: "sum(rate(http_server_duration_count{$it}[$window]))"}
  failures: {promql: 'sum(rate(http_server_duration_count{$it,http_status_code=~"5.."}[$window]))'}
  latency: {timer: http_server_duration, unit: milliseconds}
---
when: 'http_client_duration_milliseconds_count{net_peer_name!=""}'
parts: {callee: net_peer_name}
links: [{when: http_client_duration_milliseconds_count, callee: [net_peer_name]}]
quantities:
  outbound latency: {timer: http_client_duration_milliseconds, per: callee}
  outbound error ratio:
    promql: >-
      100 * (sum(rate(http_client_duration_milliseconds_count{$it,http_status_code=~"5..|"}[$window]))
      or 0 * sum(rate(http_client_duration_milliseconds_count{$it}[$window])))
      / sum(rate(http_client_duration_milliseconds_count{$it}[$window]))
    per: callee
---
when: 'rpc_server_duration_count{rpc_grpc_status_code!=""}'
parts: {route: rpc_method, status: rpc_grpc_status_code}
quantities:
  requests: {promql: "sum(rate(rpc_server_duration_count{$it}[$window]))"}
  failures: {promql: 'sum(rate(rpc_server_duration_count{$it,rpc_grpc_status_code=~"2|4|12|13|14|15"}[$window]))'}
  latency: {timer: rpc_server_duration, unit: milliseconds}
