# A PromQL template. Text is escaped as a PromQL string, and a duration is spelt as PromQL wants it.
name: error_rate
description: Percentage of a service's HTTP requests that fail with a 5xx.
params:
  service: {type: string, description: Service name}
  window: {type: duration, default: 5m}
examples:
  - {ask: "What is the error rate of checkout?", params: {service: checkout}}
  - {ask: "how many api requests failed in the last hour", params: {service: api, window: 1h}}
  - {ask: "search 服务的错误率是多少？", params: {service: search}}
# A service with requests and no errors gives 0. One with no requests gives no data.
promql: >-
  100 * (sum(rate(http_requests_total{job="{{ service }}", status=~"5.."}[{{ window }}])) or vector(0))
  / sum(rate(http_requests_total{job="{{ service }}"}[{{ window }}]))
