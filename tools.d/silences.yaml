name: silences
description: The silences in force, with their ids, authors and end times.
needs: alertmanager
params:
  name: {type: string, description: One alert's name, required: false, entity: alert}
examples:
  - {ask: "Which silences are active?"}
  - {ask: "What is muted, and until when?"}
  - {ask: "Is NodeDown silenced?", params: {name: NodeDown}}
  - {ask: "Who silenced KafkaConsumerLag?", params: {name: KafkaConsumerLag}}
  - {ask: "现在有哪些静默？"}
  - {ask: "NodeDown 被静默了吗？", params: {name: NodeDown}}
python: opsagent.tools.builtin.silences:silences
