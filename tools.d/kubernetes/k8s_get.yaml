name: k8s_get
description: List Kubernetes objects of a kind, with their state.
params:
  kind: {description: "Such as pods, deployments, nodes", default: pods}
  name: {required: false, entity: "deployment, statefulset, pod, node"}
  namespace: {required: false}
  selector: {description: Such as app=web, required: false}
examples:
  - {ask: "list the pods in namespace shop", params: {kind: pods, namespace: shop}}
  - {ask: "how many nodes does the cluster have?", params: {kind: nodes}}
  - {ask: "how many replicas does checkout have?", params: {kind: deployments, name: checkout}}
  - {ask: "which image does the api deployment run?", params: {kind: deployments, name: api}}
  - {ask: "kubectl get pods with app=web", params: {kind: pods, selector: app=web}}
  - {ask: "列出 shop 命名空间的 pod", params: {kind: pods, namespace: shop}}
  - {ask: "集群有几个节点？", params: {kind: nodes}}
health:
  not_ready: {warning: {above: 0}}
python: opsagent.tools.builtin.kubernetes.objects:k8s_get
