name: k8s_logs
description: Read a Kubernetes pod's log; counts errors and groups lines into patterns.
params:
  name: {description: Pod or workload, entity: "pod, deployment, statefulset, service"}
  namespace: {required: false}
  container: {required: false}
  previous: {type: boolean, description: The run before the last restart, required: false}
  since: {type: time, description: Such as 1h, required: false}
  pattern: {description: Plain text to find, required: false}
examples:
  - {ask: "logs of pod web-0", params: {name: web-0}}
  - {ask: "show the logs of the checkout pods in shop", params: {name: checkout, namespace: shop}}
  - {ask: "what did the api container log before it crashed?", params: {name: api, previous: "true"}}
  - {ask: "errors in the cart pod's log in the last 10 minutes", params: {name: cart, since: 10m}}
  - {ask: "grep pod web-0 for timeout", params: {name: web-0, pattern: timeout}}
  - {ask: "看一下 pod web-0 的日志", params: {name: web-0}}
  - {ask: "cart 容器崩溃前的日志", params: {name: cart, previous: "true"}}
health:
  errors: {warning: {above: 0}}
  fatal: {critical: {above: 0}}
python: opsagent.tools.builtin.kubernetes.logs:k8s_logs
timeout: 60
