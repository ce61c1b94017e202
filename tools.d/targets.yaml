name: targets
description: Which scrape targets are down, since when and with what error, and how many are up.
params:
  job: {type: string, required: false, entity: "job, service, host"}
  state: {type: string, enum: [down, up, all], default: down, description: Which to list}
examples:
  - {ask: "Are all targets up?"}
  - {ask: "Is anything down?"}
  - {ask: "Why can't Prometheus scrape that exporter?"}
  - {ask: "How many instances of api are up?", params: {job: api}}
  - {ask: "Since when has the kafka exporter been unreachable?", params: {job: kafka}}
  - {ask: "list every scrape target", params: {state: all}}
  - {ask: "有哪些采集目标挂了？"}
  - {ask: "api 的实例都在线吗？", params: {job: api}}
health:
  down: {critical: {above: 0}}
needs: prometheus
python: opsagent.tools.builtin.services.targets:targets
