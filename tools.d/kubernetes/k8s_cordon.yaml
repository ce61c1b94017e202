name: k8s_cordon
description: Cordon a Kubernetes node, so that it gets no new pods.
params:
  name: {entity: node}
examples:
  - {ask: "cordon node w3", params: {name: w3}}
  - {ask: "stop scheduling pods on worker-2", params: {name: worker-2}}
  - {ask: "mark w1 unschedulable", params: {name: w1}}
  - {ask: "kubectl cordon gpu-1", params: {name: gpu-1}}
  - {ask: "封锁节点 w3", params: {name: w3}}
  - {ask: "禁止往 w1 调度 pod", params: {name: w1}}
python: opsagent.tools.builtin.kubernetes.changes:k8s_cordon
preview: opsagent.tools.builtin.kubernetes.changes:preview_cordon
mutates: true
timeout: 60
