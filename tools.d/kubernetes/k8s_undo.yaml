name: k8s_undo
description: Roll a Kubernetes workload back to its previous revision.
params:
  name: {entity: "deployment, statefulset, daemonset, service"}
  namespace: {required: false}
examples:
  - {ask: "roll back checkout", params: {name: checkout}}
  - {ask: "undo the rollout of api in shop", params: {name: api, namespace: shop}}
  - {ask: "revert the cart deployment", params: {name: cart}}
  - {ask: "put web back on its previous version", params: {name: web}}
  - {ask: "回滚 checkout", params: {name: checkout}}
  - {ask: "把 api 回退到上一个版本", params: {name: api}}
python: opsagent.tools.builtin.kubernetes.changes:k8s_undo
preview: opsagent.tools.builtin.kubernetes.changes:preview_undo
mutates: true
timeout: 60
