name: net_http
description: Fetch a URL once; its HTTP status, and the time for DNS, connecting, TLS and the reply.
params:
  url: {pattern: '[!-~]{1,500}', entity: endpoint}
examples:
  - {ask: "is https://shop.example.com up?", params: {url: "https://shop.example.com"}}
  - {ask: "how long does https://example.com/login take to load?", params: {url: "https://example.com/login"}}
  - {ask: "curl http://web-1:8080/health", params: {url: "http://web-1:8080/health"}}
  - {ask: "https://example.com 能打开吗", params: {url: "https://example.com"}}
python: probes:http
readings:
  - {value: status, finding: {cause: http_error}}
  - {value: total_ms, quantity: latency}
  - {value: lookup_ms, quantity: lookup_time}
  - {value: connect_ms, quantity: connect_time}
  - {value: tls_ms, quantity: tls_time, optional: true}
  - {value: wait_ms, quantity: server_time}
  - {value: redirect, unit: text, optional: true}
health:
  latency: {warning: {above: 2}, critical: {above: 10}}
next:
  - {tool: net_http, params: {url: "{redirect}"}, reason: where it redirects to}
timeout: 20
