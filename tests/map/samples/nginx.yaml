# Recorded from nginx-prometheus-exporter 0.11.
targets:
  - labels: {job: nginx, instance: "web-1:9113"}
    series: |
      nginx_connections_accepted 3490 +4.433
      nginx_connections_active 1
      nginx_connections_handled 3490 +4.433
      nginx_http_requests_total 3658 +4.633
      nginx_up 1
  # From the VTS module's documented names.
  - labels: {job: edge, instance: "web-2:80"}
    series: |
      nginx_vts_server_requests_total{host="*",code="2xx"} 0 +78
      nginx_vts_server_requests_total{host="*",code="5xx"} 0 +2
      nginx_vts_server_requests_total{host="*",code="total"} 0 +80
      nginx_vts_server_requests_total{host="www",code="2xx"} 0 +78
      nginx_vts_server_requests_total{host="www",code="5xx"} 0 +2
      nginx_vts_server_requests_total{host="www",code="total"} 0 +80
      nginx_vts_upstream_requests_total{upstream="cart",backend="10.0.0.5:80",code="2xx"} 0 +78
  - labels: {job: cart, instance: "10.0.0.5:80"}
things:
  edge: {requests: 80, failures: 2, error ratio: 2.5}
  nginx: {up: 1, requests: 4.633, connections: 1, rejected connections: 0}
  cart: {up: 1}
links: [edge -> cart]
