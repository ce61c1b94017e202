# Written from its documented names.
targets:
  - labels: {source: tempo}
    scraped: false
    series: |
      traces_service_graph_request_total{client="user",server="web"} 0 +10
      traces_service_graph_request_total{client="web",server="orders-db",connection_type="database"} 0 +40
      traces_service_graph_request_failed_total{client="web",server="orders-db",connection_type="database"} 0 +4
      traces_service_graph_request_server_seconds_count{client="user",server="web"} 0 +10
      traces_service_graph_request_server_seconds_sum{client="user",server="web"} 0 +5
      traces_service_graph_request_client_seconds_count{client="web",server="orders-db",connection_type="database"} 0 +40
      traces_service_graph_request_client_seconds_sum{client="web",server="orders-db",connection_type="database"} 0 +4
things:
  web: {requests: 10, error ratio: 0, latency: 0.5, outbound latency of orders-db: 0.1}
  orders-db: {failures: 4, latency for callers: 0.1}
links: [web -> orders-db]
