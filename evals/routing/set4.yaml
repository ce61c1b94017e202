name: dig
description: DNS lookup.
params:
  name: {type: string}
  type: {type: string, enum: [A, AAAA, MX, TXT, CNAME, NS], default: A}
command: [echo, "{{ name }}. 300 IN {{ type }} 203.0.113.17"]
---
name: ping_host
description: Round-trip time and packet loss to a host.
params:
  host: {type: string}
examples:
  - {ask: "Can we reach core-sw1?", params: {host: core-sw1}}
command: [echo, "{{ host }}: 4 sent, 4 received, avg 1.8 ms"]
---
name: cdn_stats
description: Cache hit ratio, requests and bandwidth at the CDN edge over the past hour, worldwide or for one region.
params:
  region: {type: string, enum: [eu, us, apac], required: false}
command: [echo, "edge {{ region }}: hit ratio 91.4%, 2.1M requests, 640 GB served"]
---
name: cdn_purge
description: Purge a path from the CDN cache.
params:
  path: {type: string}
examples:
  - {ask: "Purge /img/logo.png", params: {path: /img/logo.png}}
command: [echo, "purged {{ path }} from 42 edges"]
mutates: true
---
name: mailq
description: Postfix outbound queue size and deferral reasons.
command: [echo, "312 deferred, 4 active; top reason: 421 rate limited"]
