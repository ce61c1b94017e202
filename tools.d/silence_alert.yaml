name: silence_alert
description: Silence (mute) one alert for a time.
needs: alertmanager
mutates: true
params:
  name: {type: string, description: The alert's name, entity: alert}
  subject: {type: string, description: Only on this host or service, required: false, entity: "host, service, queue, pod, node, mount"}
  where: {type: string, description: "Only with these labels: a=b,c=d", required: false}
  duration: {type: duration, default: 1h, minimum: 1, maximum: 2592000}
  comment: {type: string, description: Why, required: false, allow_empty: true}
examples:
  - {ask: "Silence NodeDown for 2 hours", params: {name: NodeDown, duration: 2h}}
  - {ask: "mute HostHighLoad on mail-2 for 30m", params: {name: HostHighLoad, subject: mail-2, duration: 30m}}
  - {ask: "Snooze KafkaConsumerLag where topic=clicks", params: {name: KafkaConsumerLag, where: topic=clicks}}
  - {ask: "Stop NodeDown paging me", params: {name: NodeDown}}
  - {ask: "把 NodeDown 静默 2 小时", params: {name: NodeDown, duration: 2h}}
  - {ask: "屏蔽 mail-2 上的 HostHighLoad 告警", params: {name: HostHighLoad, subject: mail-2}}
preview: opsagent.tools.builtin.silences:preview_silence
python: opsagent.tools.builtin.silences:silence_alert
