# Written from its documented names. gRPC fails with HTTP 200, and only the caller sees a call that never arrives.
targets:
  - labels: {job: envoy-stats, instance: "10.1.0.4:15090"}
    series: |
      istio_requests_total{reporter="source",source_workload="web",source_workload_namespace="shop",destination_canonical_service="pay",destination_service_namespace="shop",response_code="200",grpc_response_status="0"} 0 +12
      istio_requests_total{reporter="source",source_workload="web",source_workload_namespace="shop",destination_canonical_service="pay",destination_service_namespace="shop",response_code="200",grpc_response_status="14"} 0 +8
      istio_requests_total{reporter="destination",source_workload="web",source_workload_namespace="shop",destination_canonical_service="pay",destination_service_namespace="shop",response_code="200",grpc_response_status="0"} 0 +12
      istio_requests_total{reporter="destination",source_workload="web",source_workload_namespace="shop",destination_canonical_service="pay",destination_service_namespace="shop",response_code="200",grpc_response_status="14"} 0 +8
      istio_requests_total{reporter="source",source_workload="web",source_workload_namespace="shop",destination_canonical_service="cart",destination_service_namespace="shop",response_code="200"} 0 +15
      istio_requests_total{reporter="destination",source_workload="web",source_workload_namespace="shop",destination_canonical_service="cart",destination_service_namespace="shop",response_code="200"} 0 +15
      istio_requests_total{reporter="source",source_workload="web",source_workload_namespace="shop",destination_canonical_service="cart",destination_service_namespace="shop",response_code="503"} 0 +5
      istio_request_duration_milliseconds_count{reporter="source",source_workload="web",source_workload_namespace="shop",destination_canonical_service="cart",destination_service_namespace="shop"} 0 +20
      istio_request_duration_milliseconds_sum{reporter="source",source_workload="web",source_workload_namespace="shop",destination_canonical_service="cart",destination_service_namespace="shop"} 0 +6000
      istio_request_duration_milliseconds_count{reporter="destination",source_workload="web",source_workload_namespace="shop",destination_canonical_service="cart",destination_service_namespace="shop"} 0 +15
      istio_request_duration_milliseconds_sum{reporter="destination",source_workload="web",source_workload_namespace="shop",destination_canonical_service="cart",destination_service_namespace="shop"} 0 +300
things:
  pay: {requests: 20, failures: 8, error ratio: 40}
  cart: {requests: 20, error ratio: 25, latency: 0.02, latency for callers: 0.3, network delay: 0.28}
  web: {outbound latency: 0.3}
  envoy-stats: {up: 1}
links: [web -> pay, web -> cart]
