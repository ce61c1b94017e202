name: k8s_describe
description: Show one Kubernetes object's settings, status and events.
params:
  kind: {description: "Such as pod, deployment, node"}
  name: {entity: "pod, deployment, statefulset, service, node"}
  namespace: {required: false}
examples:
  - {ask: "describe pod web-0", params: {kind: pod, name: web-0}}
  - {ask: "describe the checkout deployment in shop", params: {kind: deployment, name: checkout, namespace: shop}}
  - {ask: "what limits and probes does deployment api have?", params: {kind: deployment, name: api}}
  - {ask: "which taints are on node w3?", params: {kind: node, name: w3}}
  - {ask: "查看 pod web-0 的详情", params: {kind: pod, name: web-0}}
  - {ask: "deployment cart 是怎么配置的？", params: {kind: deployment, name: cart}}
python: opsagent.tools.builtin.kubernetes.objects:k8s_describe
