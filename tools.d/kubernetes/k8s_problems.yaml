name: k8s_problems
description: Find what is broken in Kubernetes and why, causes first.
params:
  namespace: {required: false}
  name: {description: "Workload, service, pod or node", required: false, entity: "service, deployment, statefulset, daemonset, pod, node"}
examples:
  - {ask: "why is checkout down?", params: {name: checkout}}
  - {ask: "what is wrong in the cluster?"}
  - {ask: "anything broken in namespace shop?", params: {namespace: shop}}
  - {ask: "which pod is crashing?"}
  - {ask: "why are pods pending in staging?", params: {namespace: staging}}
  - {ask: "why won't the api deployment start?", params: {name: api}}
  - {ask: "is kubernetes healthy?"}
  - {ask: "集群里有什么问题？"}
  - {ask: "cart 的 pod 为什么一直重启？", params: {name: cart}}
health:
  problems: {warning: {above: 0}}
  outages: {critical: {above: 0}}
python: opsagent.tools.builtin.kubernetes.problems:k8s_problems
timeout: 45
