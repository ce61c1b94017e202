# Written from its documented names. They are pushed, so there is no `up`.
targets:
  - labels: {job: shop/web, instance: a1}
    scraped: false
    series: |
      http_server_request_duration_seconds_count{http_route="/",http_response_status_code="200"} 0 +9
      http_server_request_duration_seconds_sum{http_route="/",http_response_status_code="200"} 0 +2.7
      http_server_request_duration_seconds_count{http_route="/",http_response_status_code="503"} 0 +1
      http_server_request_duration_seconds_sum{http_route="/",http_response_status_code="503"} 0 +0.3
      http_client_request_duration_seconds_count{server_address="cart",http_response_status_code="200"} 0 +6
      http_client_request_duration_seconds_sum{server_address="cart",http_response_status_code="200"} 0 +0.6
      http_client_request_duration_seconds_count{server_address="cart",http_response_status_code="404",error_type="404"} 0 +2
      http_client_request_duration_seconds_sum{server_address="cart",http_response_status_code="404",error_type="404"} 0 +0.2
      http_client_request_duration_seconds_count{server_address="cart",error_type="timeout"} 0 +2
      http_client_request_duration_seconds_sum{server_address="cart",error_type="timeout"} 0 +0.2
  - labels: {job: shop/cart, instance: a2}
    scraped: false
    series: |
      http_server_duration_milliseconds_count{http_status_code="200"} 0 +4
      http_server_duration_milliseconds_sum{http_status_code="200"} 0 +320
      http_server_duration_milliseconds_count{http_status_code="500"} 0 +1
      http_server_duration_milliseconds_sum{http_status_code="500"} 0 +80
      http_client_duration_milliseconds_count{net_peer_name="stock",http_status_code="200"} 0 +3
      http_client_duration_milliseconds_sum{net_peer_name="stock",http_status_code="200"} 0 +150
      http_client_duration_milliseconds_count{net_peer_name="stock"} 0 +1
      http_client_duration_milliseconds_sum{net_peer_name="stock"} 0 +50
  - labels: {job: shop/stock, instance: a3}
    scraped: false
    series: |
      http_server_duration_count{http_status_code="200"} 0 +3
      http_server_duration_sum{http_status_code="200"} 0 +120
      http_server_duration_count{http_status_code="500"} 0 +1
      http_server_duration_sum{http_status_code="500"} 0 +40
  - labels: {job: shop/ledger, instance: a4}
    scraped: false
    series: |
      rpc_server_duration_count{rpc_grpc_status_code="0"} 0 +8
      rpc_server_duration_sum{rpc_grpc_status_code="0"} 0 +560
      rpc_server_duration_count{rpc_grpc_status_code="5"} 0 +1
      rpc_server_duration_sum{rpc_grpc_status_code="5"} 0 +70
      rpc_server_duration_count{rpc_grpc_status_code="14"} 0 +1
      rpc_server_duration_sum{rpc_grpc_status_code="14"} 0 +70
things:
  web: {requests: 10, failures: 1, latency: 0.3, outbound error ratio of cart: 20, outbound latency of cart: 0.1}
  cart: {error ratio: 20, latency: 0.08, outbound error ratio of stock: 25, outbound latency of stock: 0.05}
  stock: {error ratio: 25, latency: 0.04}
  ledger: {error ratio: 10, latency: 0.07}
links: [web -> cart, cart -> stock]
