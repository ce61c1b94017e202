# Istio's standard metrics. The caller's proxy and the callee's each report a call, and one that never arrives
# has only the caller's report. So for each caller, the larger of the two counts is taken.
when: istio_requests_total
thing:
  name: [destination_canonical_service, destination_service_name, destination_workload]
  namespace: [destination_service_namespace, destination_workload_namespace]
where: 'destination_canonical_service!="unknown"'
priority: -1
owns: [istio_]
parts: {version: destination_version, caller: source_workload, status: response_code}
links:
  - when: istio_requests_total
    caller: [source_canonical_service, source_workload]
    caller_namespace: [source_workload_namespace]
    callee: [destination_canonical_service, destination_service_name, destination_workload]
    callee_namespace: [destination_service_namespace, destination_workload_namespace]
quantities:
  requests:
    promql: sum(max by (source_workload) (sum by (source_workload, reporter) (rate(istio_requests_total{$it}[$window]))))
  failures:
    promql: >-
      sum(max by (source_workload) (sum by (source_workload, reporter) (
      rate(istio_requests_total{$it,response_code=~"5..|0"}[$window])
      or rate(istio_requests_total{$it,grpc_response_status=~"2|4|12|13|14|15"}[$window]))))
  latency: {timer: istio_request_duration_milliseconds, where: 'reporter!="source"'}
  network delay:
    promql: >-
      clamp_min(sum(rate(istio_request_duration_milliseconds_sum{$it,reporter="source"}[$window]))
      / sum(rate(istio_request_duration_milliseconds_count{$it,reporter="source"}[$window]))
      - sum(rate(istio_request_duration_milliseconds_sum{$it,reporter!="source"}[$window]))
      / sum(rate(istio_request_duration_milliseconds_count{$it,reporter!="source"}[$window])), 0)
    unit: milliseconds
  latency for callers: {timer: istio_request_duration_milliseconds, where: 'reporter="source"'}
---
when: istio_request_duration_milliseconds_count
thing: {name: [source_canonical_service, source_workload], namespace: [source_workload_namespace]}
where: 'reporter="source",source_workload!="unknown"'
priority: -1
quantities:
  outbound latency: {timer: istio_request_duration_milliseconds}
