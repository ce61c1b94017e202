name: k8s_scale
description: Set how many replicas a Kubernetes workload has.
params:
  name: {entity: "deployment, statefulset, service"}
  replicas: {type: integer, minimum: 0, maximum: 10000}
  namespace: {required: false}
examples:
  - {ask: "scale checkout to 5 replicas", params: {name: checkout, replicas: "5"}}
  - {ask: "scale api in shop down to 0", params: {name: api, namespace: shop, replicas: "0"}}
  - {ask: "run 3 pods of cart", params: {name: cart, replicas: "3"}}
  - {ask: "set the replicas of web to 2", params: {name: web, replicas: "2"}}
  - {ask: "把 checkout 扩容到 5 个副本", params: {name: checkout, replicas: "5"}}
  - {ask: "把 api 缩容到 1 个", params: {name: api, replicas: "1"}}
python: opsagent.tools.builtin.kubernetes.changes:k8s_scale
preview: opsagent.tools.builtin.kubernetes.changes:preview_scale
mutates: true
timeout: 60
