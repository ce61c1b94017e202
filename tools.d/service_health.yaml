name: service_health
description: A service's traffic, error rate, latency and version, against before, and where any trouble is; or every service, worst first.
params:
  service: {type: string, required: false}
  window: {type: duration, default: 5m, minimum: 10}
  at: {type: time, required: false}
examples:
  - {ask: "Is billing healthy?", params: {service: billing}}
  - {ask: "Why is the login service failing?", params: {service: login}}
  - {ask: "What's the error rate of orders?", params: {service: orders}}
  - {ask: "p95 latency of api over the last 30 minutes", params: {service: api, window: 30m}}
  - {ask: "How many requests per second was frontend getting 2 hours ago?", params: {service: frontend, at: 2 hours ago}}
  - {ask: "average response time of orders", params: {service: orders}}
  - {ask: "Which version of inventory is live?", params: {service: inventory}}
  - {ask: "Which service has the most errors?"}
  - {ask: "Why is the site slow?"}
  - {ask: "orders 服务的错误率和延迟是多少？", params: {service: orders}}
  - {ask: "哪些服务有问题？"}
health:
  problems: {critical: {above: 0}}
needs: prometheus
python: opsagent.tools.builtin.services.health:service_health
