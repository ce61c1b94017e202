name: what_changed
description: What changed around a time - deploys, restarts, targets that went down, alerts that began and the series that moved most.
params:
  subject: {type: string, required: false, entity: "service, host"}
  around: {type: time, required: false}
  window: {type: duration, default: 1h, minimum: 300, maximum: 2678400}
examples:
  - {ask: "What changed?"}
  - {ask: "What changed in billing in the last 3 hours?", params: {subject: billing, window: 3h}}
  - {ask: "Why did node-3 start misbehaving?", params: {subject: node-3}}
  - {ask: "What happened around 14:20?", params: {around: "14:20"}}
  - {ask: "Did anything restart on node-3?", params: {subject: node-3}}
  - {ask: "Was there a new version of api in the past day?", params: {subject: api, window: 1d}}
  - {ask: "anything unusual in the metrics in the last 30 min?", params: {window: 30m}}
  - {ask: "最近一小时有什么变化？"}
  - {ask: "orders 最近重启或者发版了吗？", params: {subject: orders}}
needs: prometheus
python: opsagent.tools.builtin.services.changes:what_changed
