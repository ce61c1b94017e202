name: k8s_pods
description: List pods in a Kubernetes namespace with status and restart counts.
params:
  namespace: {type: string, default: default}
examples:
  - {ask: "Show the pods in staging", params: {namespace: staging}}
  - {ask: "Is anything crashing in kube-system?", params: {namespace: kube-system}}
command: [echo, "{{ namespace }}: api-7d9f Running 0 restarts; worker-5c2a CrashLoopBackOff 14 restarts"]
---
name: rollout_restart
description: Rolling restart of a deployment.
params:
  deployment: {type: string}
  namespace: {type: string, default: default}
examples:
  - {ask: "Restart the frontend deployment", params: {deployment: frontend}}
command: [echo, "deployment.apps/{{ deployment }} restarted in {{ namespace }}"]
mutates: true
---
name: cert_expiry
description: Days until the TLS certificate of a domain expires.
params:
  domain: {type: string}
command: [echo, "{{ domain }}: issuer R11, expires in 23 days"]
---
name: oncall
description: Who is on call.
command: [echo, "primary: Mira Osei; secondary: Tom Lind; handover Monday 09:00"]
