name: net_dns
description: DNS lookup; what a domain name resolves to, and how fast.
params:
  domain: {pattern: '\w[\w.-]*', entity: "domain, host"}
  record: {enum: [A, AAAA, CNAME, MX, NS, SRV, TXT], required: false}
examples:
  - {ask: "does shop.example.com resolve?", params: {domain: shop.example.com}}
  - {ask: "dns lookup for api.example.com", params: {domain: api.example.com}}
  - {ask: "MX records of example.com", params: {domain: example.com, record: MX}}
  - {ask: "example.com 解析到哪个 IP", params: {domain: example.com}}
python: probes:dns
readings:
  - {value: answer, quantity: dns_answer, unit: text}
  - {value: lookup_ms, quantity: lookup_time}
  - {value: ttl_seconds, optional: true}
health:
  lookup_time: {warning: {above: 1}}
