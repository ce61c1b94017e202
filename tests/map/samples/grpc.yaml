# Written from its documented names.
targets:
  - labels: {job: cart, instance: "app-6:9090"}
    series: |
      grpc_server_handled_total{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary",grpc_code="OK"} 0 +16
      grpc_server_handled_total{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary",grpc_code="NotFound"} 0 +2
      grpc_server_handled_total{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary",grpc_code="Unavailable"} 0 +2
      grpc_server_handled_total{grpc_service="grpc.health.v1.Health",grpc_code="OK"} 0 +5
      grpc_server_handling_seconds_count{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary"} 0 +20
      grpc_server_handling_seconds_sum{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary"} 0 +1
      grpc_server_handling_seconds_count{grpc_service="shop.v1.CartService",grpc_type="server_stream"} 0 +1
      grpc_server_handling_seconds_sum{grpc_service="shop.v1.CartService",grpc_type="server_stream"} 0 +60
  - labels: {job: web, instance: "app-7:9090"}
    series: |
      grpc_client_handled_total{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary",grpc_code="OK"} 0 +15
      grpc_client_handled_total{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary",grpc_code="DEADLINE_EXCEEDED"} 0 +5
      grpc_client_handling_seconds_count{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary"} 0 +20
      grpc_client_handling_seconds_sum{grpc_service="shop.v1.CartService",grpc_method="Get",grpc_type="unary"} 0 +1.2
things:
  cart: {requests: 20, failures: 2, latency: 0.05}
  web: {outbound error ratio of shop.v1.CartService: 25, outbound latency of shop.v1.CartService: 0.06}
links: [web -> cart]
