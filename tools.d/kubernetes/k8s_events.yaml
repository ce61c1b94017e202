name: k8s_events
description: List recent Kubernetes events, warnings first.
params:
  namespace: {required: false}
  name: {required: false, entity: "deployment, statefulset, service, pod, node"}
  since: {type: time, description: Such as 10m, required: false}
examples:
  - {ask: "any warning events in the cluster?"}
  - {ask: "events in namespace shop", params: {namespace: shop}}
  - {ask: "kubernetes events for checkout", params: {name: checkout}}
  - {ask: "cluster events in the last 10 minutes", params: {since: 10m}}
  - {ask: "shop 命名空间最近有什么事件？", params: {namespace: shop}}
  - {ask: "集群里有告警事件吗？"}
python: opsagent.tools.builtin.kubernetes.events:k8s_events
