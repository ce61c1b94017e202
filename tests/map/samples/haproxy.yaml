# Recorded from HAProxy 2.6 and from haproxy_exporter 0.14. One server of checkout is dead, and all of search.
targets:
  - labels: {job: haproxy, instance: "lb-1:8404"}
    series: |
      haproxy_process_max_connections 200
      haproxy_process_current_connections 1
      haproxy_process_build_info{version="2.6.12-1+deb12u4"} 1
      haproxy_process_start_time_seconds now-20
      haproxy_frontend_current_sessions{proxy="www"} 0
      haproxy_frontend_current_sessions{proxy="stats"} 1
      haproxy_frontend_http_responses_total{proxy="www",code="2xx"} 36 +1.8
      haproxy_frontend_http_responses_total{proxy="stats",code="2xx"} 4 +0.2
      haproxy_frontend_http_responses_total{proxy="www",code="5xx"} 14 +0.7
      haproxy_backend_current_queue{proxy="be_checkout"} 0
      haproxy_backend_current_queue{proxy="search"} 0
      haproxy_backend_current_sessions{proxy="be_checkout"} 0
      haproxy_backend_current_sessions{proxy="search"} 0
      haproxy_backend_connection_errors_total{proxy="be_checkout"} 0
      haproxy_backend_connection_errors_total{proxy="search"} 10 +0.5
      haproxy_backend_status{proxy="be_checkout",state="DOWN"} 0
      haproxy_backend_status{proxy="be_checkout",state="UP"} 1
      haproxy_backend_status{proxy="search",state="DOWN"} 1
      haproxy_backend_status{proxy="search",state="UP"} 0
      haproxy_backend_http_responses_total{proxy="be_checkout",code="2xx"} 36 +1.8
      haproxy_backend_http_responses_total{proxy="search",code="2xx"} 0
      haproxy_backend_http_responses_total{proxy="be_checkout",code="5xx"} 4 +0.2
      haproxy_backend_http_responses_total{proxy="search",code="5xx"} 10 +0.5
      haproxy_backend_response_time_average_seconds{proxy="be_checkout"} 0.002
      haproxy_backend_response_time_average_seconds{proxy="search"} 0
      haproxy_server_status{proxy="be_checkout",server="a",state="DOWN"} 0
      haproxy_server_status{proxy="be_checkout",server="a",state="UP"} 1
      haproxy_server_status{proxy="be_checkout",server="b",state="DOWN"} 1
      haproxy_server_status{proxy="be_checkout",server="b",state="UP"} 0
      haproxy_server_status{proxy="search",server="a",state="DOWN"} 1
      haproxy_server_status{proxy="search",server="a",state="UP"} 0
  - labels: {job: old-lb, instance: "lb-2:9101"}
    series: |
      haproxy_backend_connection_errors_total{backend="be_cart"} 0
      haproxy_backend_connection_errors_total{backend="images"} 10 +0.5
      haproxy_backend_current_queue{backend="be_cart"} 0
      haproxy_backend_current_queue{backend="images"} 0
      haproxy_backend_current_sessions{backend="be_cart"} 0
      haproxy_backend_current_sessions{backend="images"} 0
      haproxy_backend_http_response_time_average_seconds{backend="be_cart"} 0.021
      haproxy_backend_http_response_time_average_seconds{backend="images"} 0
      haproxy_backend_http_responses_total{backend="be_cart",code="2xx"} 36 +1.8
      haproxy_backend_http_responses_total{backend="be_cart",code="5xx"} 4 +0.2
      haproxy_backend_http_responses_total{backend="images",code="2xx"} 0
      haproxy_backend_http_responses_total{backend="images",code="5xx"} 10 +0.5
      haproxy_backend_up{backend="be_cart"} 1
      haproxy_backend_up{backend="images"} 0
      haproxy_frontend_current_sessions{frontend="stats"} 1
      haproxy_frontend_current_sessions{frontend="www"} 0
      haproxy_frontend_http_responses_total{code="2xx",frontend="stats"} 5 +0.2
      haproxy_frontend_http_responses_total{code="2xx",frontend="www"} 36 +1.8
      haproxy_frontend_http_responses_total{code="5xx",frontend="www"} 14 +0.7
      haproxy_server_up{backend="be_cart",server="a"} 1
      haproxy_server_up{backend="be_cart",server="b"} 0
      haproxy_server_up{backend="images",server="a"} 0
      haproxy_up 1
  - labels: {job: checkout, instance: "app-4:80"}
things:
  old-lb: {up: 1, requests: 2.5, failures: 0.7}
  haproxy: {requests: 2.5, error ratio: 28, version: 2.6.12-1+deb12u4, started: 20, connections: [1, 200]}
  checkout: {up: 1, requests: 2, error ratio: 10, latency: 0.002, servers down: 1, queued requests: 0}
  search: {up: 0, error ratio: 100, connection errors: 150}
  cart: {up: 1, latency: 0.021, servers down: 1}
  images: {up: 0}
trouble: {checkout: [servers down], cart: [servers down], search: [up, servers down], images: [up, servers down]}
links: [haproxy -> checkout, haproxy -> search, old-lb -> cart, old-lb -> images]
