# Optional: what restart, scale and undo need besides. Whoever may patch a workload may run any pod in its
# namespace, so this binds nothing. Grant it one namespace at a time:
#   kubectl -n shop create rolebinding opsagent --clusterrole=opsagent-rollouts --serviceaccount=opsagent:opsagent
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: opsagent-rollouts}
rules:
  - {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [get, patch]}
  - {apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [get, patch]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [list]}
---
# And what cordon needs:
#   kubectl create clusterrolebinding opsagent-cordon --clusterrole=opsagent-cordon --serviceaccount=opsagent:opsagent
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: opsagent-cordon}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
