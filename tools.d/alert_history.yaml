name: alert_history
description: Which alerts fired in the past hours or overnight, when they began and resolved, grouped into incidents.
needs: prometheus
params:
  since: {type: duration, description: How far back, default: 12h, minimum: 60, maximum: 7776000}
  name: {type: string, description: One alert's name, required: false, entity: alert}
examples:
  - {ask: "What fired overnight?"}
  - {ask: "Any incidents while I was away?"}
  - {ask: "Which alerts went off in the last 24 hours?", params: {since: 24h}}
  - {ask: "Has HostHighLoad been flapping?", params: {name: HostHighLoad}}
  - {ask: "When did KafkaConsumerLag resolve?", params: {name: KafkaConsumerLag}}
  - {ask: "How often did NodeDown fire in the past 7 days?", params: {name: NodeDown, since: 7d}}
  - {ask: "Has NodeDown happened before?", params: {name: NodeDown, since: 30d}}
  - {ask: "Have we seen KafkaConsumerLag before?", params: {name: KafkaConsumerLag, since: 30d}}
  - {ask: "昨晚触发过哪些告警？"}
  - {ask: "过去 6 小时的告警历史", params: {since: 6h}}
  - {ask: "I am starting on call, catch me up. What did I miss?"}
health:
  fired: {warning: {above: 0}}
python: opsagent.tools.builtin.alert_history:alert_history
