name: alerts
description: The alerts firing now, worst first.
params:
  name: {type: string, description: One alert's name, required: false, entity: alert}
  host: {type: string, required: false}
  silenced: {type: boolean, default: false}
examples:
  - ask: What alerts are firing?
    params: {}
  - ask: anything paging right now?
    params: {}
  - ask: Why did I just get paged?
    params: {}
  - ask: How many critical alerts do we have?
    params: {}
  - ask: show me what's active in alertmanager
    params: {}
  - ask: Is KafkaConsumerLag still firing?
    params: {name: KafkaConsumerLag}
  - ask: Which hosts have the DiskAlmostFull alert, and since when?
    params: {name: DiskAlmostFull}
  - ask: List the alerts, including silenced ones
    params: {silenced: true}
  - {ask: "Any alerts on app-3?", params: {host: app-3}}
  - {ask: "mail-2 上有什么告警？", params: {host: mail-2}}
  - ask: 现在有哪些告警？
    params: {}
  - ask: 有没有正在触发的严重报警
    params: {}
  - {ask: "Is anything alerting, broken or on fire? Any warnings or incidents?"}
  - {ask: "I am starting on call, catch me up. What did I miss?"}
health:
  firing: {warning: {above: 0}}
  critical: {critical: {above: 0}}
python: opsagent.tools.builtin.alerts:alerts
