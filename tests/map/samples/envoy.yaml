# Written from its documented names.
targets:
  - labels: {job: edge, instance: "lb-4:9901"}
    series: |
      envoy_http_downstream_rq_xx{envoy_http_conn_manager_prefix="ingress_http",envoy_response_code_class="2"} 0 +95
      envoy_http_downstream_rq_xx{envoy_http_conn_manager_prefix="ingress_http",envoy_response_code_class="5"} 0 +5
      envoy_http_downstream_rq_xx{envoy_http_conn_manager_prefix="admin",envoy_response_code_class="2"} 0 +9
      envoy_http_downstream_rq_time_count{envoy_http_conn_manager_prefix="ingress_http"} 0 +100
      envoy_http_downstream_rq_time_sum{envoy_http_conn_manager_prefix="ingress_http"} 0 +4500
      envoy_cluster_upstream_rq{envoy_cluster_name="images",envoy_response_code="200"} 0 +95
      envoy_cluster_upstream_rq{envoy_cluster_name="images",envoy_response_code="503"} 0 +5
      envoy_cluster_upstream_rq_time_count{envoy_cluster_name="images"} 0 +100
      envoy_cluster_upstream_rq_time_sum{envoy_cluster_name="images"} 0 +4000
      envoy_cluster_membership_total{envoy_cluster_name="images"} 3
      envoy_cluster_membership_healthy{envoy_cluster_name="images"} 2
      envoy_cluster_upstream_rq_pending_overflow{envoy_cluster_name="images"} 8
      envoy_cluster_upstream_cx_connect_fail{envoy_cluster_name="images"} 0 +1
  # An Istio sidecar, which is no proxy in front of anything.
  - labels: {job: reviews, instance: "10.1.0.20:15020"}
    series: |
      envoy_cluster_upstream_rq{cluster_name="xds-grpc",response_code="200"} 0 +1
things:
  reviews: {requests: null}
  edge: {requests: 100, failures: 5, latency: 0.045}
  images: {requests: 100, error ratio: 5, latency: 0.04, servers down: 1, overflowed requests: 0, connection errors: 300}
trouble: {images: [servers down]}
links: [edge -> images]
