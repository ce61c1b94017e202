# Recorded from Traefik 3.7, with one of two servers dead.
targets:
  - labels: {job: traefik, instance: "lb-3:8082"}
    series: |
      traefik_entrypoint_request_duration_seconds_bucket{code="200",entrypoint="web",method="GET",protocol="http",le="0.1"} 36 +1.8
      traefik_entrypoint_request_duration_seconds_bucket{code="200",entrypoint="web",method="GET",protocol="http",le="0.3"} 36 +1.8
      traefik_entrypoint_request_duration_seconds_bucket{code="200",entrypoint="web",method="GET",protocol="http",le="1.2"} 36 +1.8
      traefik_entrypoint_request_duration_seconds_bucket{code="200",entrypoint="web",method="GET",protocol="http",le="5"} 36 +1.8
      traefik_entrypoint_request_duration_seconds_bucket{code="200",entrypoint="web",method="GET",protocol="http",le="+Inf"} 36 +1.8
      traefik_entrypoint_request_duration_seconds_sum{code="200",entrypoint="web",method="GET",protocol="http"} 0.792178217 +0.03831
      traefik_entrypoint_request_duration_seconds_count{code="200",entrypoint="web",method="GET",protocol="http"} 36 +1.8
      traefik_entrypoint_request_duration_seconds_bucket{code="500",entrypoint="web",method="GET",protocol="http",le="0.1"} 4 +0.2
      traefik_entrypoint_request_duration_seconds_bucket{code="500",entrypoint="web",method="GET",protocol="http",le="0.3"} 4 +0.2
      traefik_entrypoint_request_duration_seconds_bucket{code="500",entrypoint="web",method="GET",protocol="http",le="1.2"} 4 +0.2
      traefik_entrypoint_request_duration_seconds_bucket{code="500",entrypoint="web",method="GET",protocol="http",le="5"} 4 +0.2
      traefik_entrypoint_request_duration_seconds_bucket{code="500",entrypoint="web",method="GET",protocol="http",le="+Inf"} 4 +0.2
      traefik_entrypoint_request_duration_seconds_sum{code="500",entrypoint="web",method="GET",protocol="http"} 0.08410673 +0.004201
      traefik_entrypoint_request_duration_seconds_count{code="500",entrypoint="web",method="GET",protocol="http"} 4 +0.2
      traefik_entrypoint_requests_total{code="200",entrypoint="web",method="GET",protocol="http"} 36 +1.8
      traefik_entrypoint_requests_total{code="500",entrypoint="web",method="GET",protocol="http"} 4 +0.2
      traefik_open_connections{entrypoint="metrics",protocol="TCP"} 1
      traefik_open_connections{entrypoint="web",protocol="TCP"} 0
      traefik_service_request_duration_seconds_bucket{code="200",method="GET",protocol="http",service="shop-checkout-80@file",le="0.1"} 36 +1.8
      traefik_service_request_duration_seconds_bucket{code="200",method="GET",protocol="http",service="shop-checkout-80@file",le="0.3"} 36 +1.8
      traefik_service_request_duration_seconds_bucket{code="200",method="GET",protocol="http",service="shop-checkout-80@file",le="1.2"} 36 +1.8
      traefik_service_request_duration_seconds_bucket{code="200",method="GET",protocol="http",service="shop-checkout-80@file",le="5"} 36 +1.8
      traefik_service_request_duration_seconds_bucket{code="200",method="GET",protocol="http",service="shop-checkout-80@file",le="+Inf"} 36 +1.8
      traefik_service_request_duration_seconds_sum{code="200",method="GET",protocol="http",service="shop-checkout-80@file"} 0.788426296 +0.03811
      traefik_service_request_duration_seconds_count{code="200",method="GET",protocol="http",service="shop-checkout-80@file"} 36 +1.8
      traefik_service_request_duration_seconds_bucket{code="500",method="GET",protocol="http",service="shop-checkout-80@file",le="0.1"} 4 +0.2
      traefik_service_request_duration_seconds_bucket{code="500",method="GET",protocol="http",service="shop-checkout-80@file",le="0.3"} 4 +0.2
      traefik_service_request_duration_seconds_bucket{code="500",method="GET",protocol="http",service="shop-checkout-80@file",le="1.2"} 4 +0.2
      traefik_service_request_duration_seconds_bucket{code="500",method="GET",protocol="http",service="shop-checkout-80@file",le="5"} 4 +0.2
      traefik_service_request_duration_seconds_bucket{code="500",method="GET",protocol="http",service="shop-checkout-80@file",le="+Inf"} 4 +0.2
      traefik_service_request_duration_seconds_sum{code="500",method="GET",protocol="http",service="shop-checkout-80@file"} 0.083976726 +0.004193
      traefik_service_request_duration_seconds_count{code="500",method="GET",protocol="http",service="shop-checkout-80@file"} 4 +0.2
      traefik_service_requests_total{code="200",method="GET",protocol="http",service="shop-checkout-80@file"} 36 +1.8
      traefik_service_requests_total{code="500",method="GET",protocol="http",service="shop-checkout-80@file"} 4 +0.2
      traefik_service_server_up{service="shop-checkout-80@file",url="http://10.0.0.158:80"} 1
      traefik_service_server_up{service="shop-checkout-80@file",url="http://10.0.0.36:80"} 0
  # From its documented names.
  - labels: {job: traefik, instance: "lb-3:8082"}
    series: |
      traefik_tls_certs_not_after{cn="shop.example.com",serial="1"} now-100
      traefik_tls_certs_not_after{cn="shop.example.com",serial="2"} now+4000000
      traefik_service_requests_total{code="200",service="blog-checkout-80@kubernetes"} 0 +7
      traefik_service_requests_total{code="200",service="api@internal"} 0 +1
things:
  traefik: {requests: 2, failures: 0.2, latency: 0.02126, connections: 0, certificate of shop.example.com: 4000000}
  shop-checkout: {requests: 2, error ratio: 10, latency: 0.02115, servers down: 1}
  blog-checkout: {requests: 7}
trouble: {shop-checkout: [servers down]}
links: [traefik -> shop-checkout, traefik -> blog-checkout]
