# Written from its documented names.
targets:
  - labels: {job: orders, instance: "app-10:8080"}
    series: |
      http_server_requests_seconds_count{uri="/orders",status="200"} 0 +9
      http_server_requests_seconds_sum{uri="/orders",status="200"} 0 +1.8
      http_server_requests_seconds_count{uri="/orders",status="500"} 0 +1
      http_server_requests_seconds_sum{uri="/orders",status="500"} 0 +0.2
      http_server_requests_seconds_count{uri="/actuator/health",status="200"} 0 +3
      http_server_requests_seconds_sum{uri="/actuator/health",status="200"} 0 +0.6
      http_client_requests_seconds_count{client_name="stock.shop.svc.cluster.local",status="200"} 0 +3
      http_client_requests_seconds_sum{client_name="stock.shop.svc.cluster.local",status="200"} 0 +0.3
      http_client_requests_seconds_count{client_name="stock.shop.svc.cluster.local",status="IO_ERROR"} 0 +1
      http_client_requests_seconds_sum{client_name="stock.shop.svc.cluster.local",status="IO_ERROR"} 0 +0.1
      hikaricp_connections_active{pool="main"} 10
      hikaricp_connections_max{pool="main"} 10
      hikaricp_connections_pending{pool="main"} 25
      hikaricp_connections_timeout_total{pool="main"} 0 +0.1
      tomcat_threads_busy_threads{name="http-nio-8080"} 40
      tomcat_threads_config_max_threads{name="http-nio-8080"} 200
  # With other labels than the convention asks for, its meaning is guessed.
  - labels: {job: stock, instance: "app-11:8080"}
    series: |
      http_server_requests_seconds_count{outcome="SUCCESS"} 0 +3
      http_server_requests_seconds_sum{outcome="SUCCESS"} 0 +0.3
      http_server_requests_seconds_count{outcome="SERVER_ERROR"} 0 +1
      http_server_requests_seconds_sum{outcome="SERVER_ERROR"} 0 +0.1
things:
  orders:
    {requests: 10, failures: 1, latency: 0.2, outbound latency of stock.shop.svc.cluster.local: 0.1,
     outbound error ratio of stock.shop.svc.cluster.local: 25, pool connections of main: [10, 10], pool waiters of main: 25,
     pool timeouts of main: 30, busy threads: [40, 200]}
  stock: {error ratio: 25}
trouble: {orders: [pool connections of main, pool waiters of main, pool timeouts of main]}
links: [orders -> stock]
