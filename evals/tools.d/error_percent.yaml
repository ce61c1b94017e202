name: error_percent
description: The percentage of a service's HTTP requests that fail.
params:
  service: {type: string, enum: [api, checkout]}
promql: >-
  100 * sum(rate(http_requests_total{job="{{ service }}", status="500"}[5m]))
  / sum(rate(http_requests_total{job="{{ service }}"}[5m]))
