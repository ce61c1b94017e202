name: risks
description: What will break next, soonest first - disks, memory or connections running out, growing queues, expiring certificates.
needs: prometheus
params:
  within: {type: duration, description: How far ahead, default: 7d, minimum: 60, maximum: 31622400}
  subject: {type: string, description: Omit for the whole fleet, required: false, entity: "host, service, queue, pod, namespace, certificate"}
examples:
  - {ask: "What is about to break?"}
  - {ask: "Will anything run out in the next 3 days?", params: {within: 3d}}
  - {ask: "Are any certificates expiring within 30 days?", params: {within: 30d}}
  - {ask: "Is there a memory leak anywhere?"}
  - {ask: "Any queues that keep growing?"}
  - {ask: "How long until mail-2 runs out of memory?", params: {subject: mail-2}}
  - {ask: "Anything I should worry about before the weekend?"}
  - {ask: "接下来有什么风险？什么快要耗尽了？"}
  - {ask: "30 天内有证书要过期吗？", params: {within: 30d}}
  - {ask: "I am starting on call, catch me up. What did I miss?"}
health:
  risks: {warning: {above: 0}}
  urgent: {critical: {above: 0}}
python: opsagent.tools.builtin.risks:risks
