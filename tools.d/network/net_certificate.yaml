name: net_certificate
description: When a server's TLS certificate expires, and whether it is trusted.
params:
  domain: {pattern: '[\w:][\w.:-]*', entity: "domain, host"}
  port: {type: integer, minimum: 1, maximum: 65535, default: 443}
examples:
  - {ask: "when does the cert of shop.example.com expire?", params: {domain: shop.example.com}}
  - {ask: "is the SSL certificate on example.com valid?", params: {domain: example.com}}
  - {ask: "days left on the TLS cert at mail.example.com port 993", params: {domain: mail.example.com, port: 993}}
  - {ask: "example.com 的证书什么时候过期", params: {domain: example.com}}
python: probes:certificate
readings:
  - value: days_left
    finding: {summary: "{domain}: {expires_first} has {days_left} days left, and expires before the server's own."}
  - {value: expires, quantity: certificate_expiry, unit: text}
  - {value: expires_first, quantity: first_to_expire, unit: text, optional: true}
  - value: verification
    finding: {cause: certificate_invalid, role: cause, summary: "The certificate of {domain} is not valid: its verification {verification}."}
health:
  days_left: {warning: {below: 21}, critical: {below: 7}}
next:
  - {tool: runbook, params: {query: certificate renewal}, reason: how to renew it, when: trouble}
