# Written from its documented names.
targets:
  - labels: {job: ingress-metrics, instance: "10.1.0.6:10254", namespace: ingress-nginx, service: ingress-nginx-controller-metrics}
    series: |
      nginx_ingress_controller_requests{ingress="shop",exported_namespace="shop",exported_service="web",path="/",status="200"} 0 +18
      nginx_ingress_controller_requests{ingress="shop",exported_namespace="shop",exported_service="web",path="/",status="502"} 0 +2
      nginx_ingress_controller_requests{status="404"} 0 +5
      nginx_ingress_controller_request_duration_seconds_count{ingress="shop",exported_namespace="shop",exported_service="web",path="/",status="200"} 0 +18
      nginx_ingress_controller_request_duration_seconds_sum{ingress="shop",exported_namespace="shop",exported_service="web",path="/",status="200"} 0 +1.8
      nginx_ingress_controller_request_duration_seconds_count{ingress="shop",exported_namespace="shop",exported_service="web",path="/",status="101"} 0 +0.1
      nginx_ingress_controller_request_duration_seconds_sum{ingress="shop",exported_namespace="shop",exported_service="web",path="/",status="101"} 0 +60
      nginx_ingress_controller_config_last_reload_successful 0
      nginx_ingress_controller_build_info{release="v1.11.2"} 1
      nginx_ingress_controller_nginx_process_connections{state="active"} 30
      nginx_ingress_controller_ssl_expire_time_seconds{host="shop.example.com"} now+86400
  # A target with no `service` or `namespace` of its own.
  - labels: {job: internal, instance: "10.1.0.5:10254"}
    series: |
      nginx_ingress_controller_requests{ingress="wiki",namespace="tools",service="wiki",status="200"} 0 +3
things:
  internal: {requests: 3}
  ingress-nginx-controller-metrics:
    {requests: 25, failures: 2, latency: 0.1, version: v1.11.2, connections: 30, failed reloads: 1,
     certificate of shop.example.com: 86400}
  web: {requests: 20, error ratio: 10, latency: 0.1}
  wiki: {requests: 3, error ratio: 0}
trouble: {ingress-nginx-controller-metrics: [failed reloads, certificate of shop.example.com]}
links: [ingress-nginx-controller-metrics -> web, internal -> wiki]
