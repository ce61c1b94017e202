name: cert_expiry
description: Days until a domain's TLS certificate expires.
params:
  domain: {type: string, description: Domain name}
examples:
  - {ask: "When does the certificate of www.example.org expire?", params: {domain: www.example.org}}
  - {ask: "Check TLS on mail.example.org", params: {domain: mail.example.org}}
http: {url: "${EVAL_SITE}/certs/{{ domain }}"}
