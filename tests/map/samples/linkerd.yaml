# Written from its documented names. web is healthy, and its calls fail.
targets:
  - labels: {job: linkerd-proxy, instance: "10.1.0.3:4191", namespace: shop, deployment: web, pod: web-5c6d7f8b9-bbbbb}
    series: |
      request_total{direction="inbound"} 0 +10
      response_total{direction="inbound",target_port="80",classification="success",status_code="200"} 0 +10
      response_total{direction="inbound",target_port="4191",classification="success",status_code="200"} 0 +1
      response_total{direction="outbound",dst_deployment="pay",dst_service="pay",dst_namespace="shop",classification="success",status_code="200"} 0 +10
      response_total{direction="outbound",dst_deployment="pay",dst_service="pay",dst_namespace="shop",classification="failure",status_code="503"} 0 +10
      response_latency_ms_count{direction="inbound",target_port="80"} 0 +10
      response_latency_ms_sum{direction="inbound",target_port="80"} 0 +300
      response_latency_ms_count{direction="outbound",dst_deployment="pay",dst_service="pay",dst_namespace="shop"} 0 +20
      response_latency_ms_sum{direction="outbound",dst_deployment="pay",dst_service="pay",dst_namespace="shop"} 0 +100
  - labels: {job: linkerd-proxy, instance: "10.1.0.2:4191", namespace: shop, deployment: pay, pod: pay-5c6d7f8b9-ccccc}
    series: |
      response_total{direction="inbound",classification="success",status_code="200"} 0 +10
      response_total{direction="inbound",classification="failure",status_code="503"} 0 +10
      response_latency_ms_count{direction="inbound"} 0 +20
      response_latency_ms_sum{direction="inbound"} 0 +80
things:
  web: {requests: 10, error ratio: 0, latency: 0.03, outbound error ratio of pay: 50, outbound latency of pay: 0.005}
  pay: {requests: 20, failures: 10}
links: [web -> pay]
