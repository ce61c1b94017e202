name: k8s_restart
description: Restart the pods of a Kubernetes workload, as a rollout.
params:
  name: {entity: "deployment, statefulset, daemonset, service"}
  namespace: {required: false}
examples:
  - {ask: "restart the checkout deployment", params: {name: checkout}}
  - {ask: "rollout restart api in shop", params: {name: api, namespace: shop}}
  - {ask: "bounce the cart pods", params: {name: cart}}
  - {ask: "restart statefulset db", params: {name: db}}
  - {ask: "重启 checkout 的 deployment", params: {name: checkout}}
  - {ask: "滚动重启 api", params: {name: api}}
python: opsagent.tools.builtin.kubernetes.changes:k8s_restart
preview: opsagent.tools.builtin.kubernetes.changes:preview_restart
mutates: true
timeout: 60
