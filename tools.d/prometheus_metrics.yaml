name: prometheus_metrics
description: Find Prometheus metric names by keyword.
params:
  search: {type: string}
examples:
  - {ask: "Which metrics are there about redis?", params: {search: redis}}
  - {ask: "Do we have a metric for consumer lag?", params: {search: consumer lag}}
  - {ask: "What is the metric for open connections called?", params: {search: open connections}}
  - {ask: "list metrics matching grpc", params: {search: grpc}}
  - {ask: "Search Prometheus for metric names related to certificates", params: {search: certificates}}
  - {ask: "What does Prometheus collect on network traffic?", params: {search: network traffic}}
  - {ask: "有哪些关于 kafka 的指标？", params: {search: kafka}}
  - {ask: "查找和网络相关的监控指标名称", params: {search: 网络}}
  - {ask: "Name of the gauge or counter for dropped packets in prom?", params: {search: dropped packets}}
  - {ask: "any disk metrics?", params: {search: disk}}
python: opsagent.tools.builtin.prometheus_metrics:prometheus_metrics
