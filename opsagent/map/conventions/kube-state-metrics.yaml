# kube-state-metrics. A label that clashes with its scrape target's begins with `exported_`.
when: [kube_pod_info, kube_pod_container_status_restarts_total]
thing:
  kind: pod
  type: kube-state-metrics
  name: [exported_pod, pod]
  namespace: [exported_namespace, namespace]
  exporter: true
priority: -1
owns: [kube_]
look_with: [k8s_problems]
quantities:
  restarts: {promql: "round(sum(increase(kube_pod_container_status_restarts_total{$it}[$window])))", window: 24h}
  oom kills:
    # The reason stays until the next exit, so it counts only with a restart.
    promql: >-
      round(sum(sum by (container, exported_container) (increase(kube_pod_container_status_restarts_total{$it}[$window]))
      and max by (container, exported_container) (kube_pod_container_status_last_terminated_reason{$it,reason="OOMKilled"}) == 1))
      or 0 * sum(kube_pod_container_status_restarts_total{$it})
    window: 15m
  crash-looping containers:
    # Between two crashes a container runs.
    promql: >-
      sum(max_over_time(kube_pod_container_status_waiting_reason{$it,reason="CrashLoopBackOff"}[5m])
      or max_over_time(kube_pod_init_container_status_waiting_reason{$it,reason="CrashLoopBackOff"}[5m]))
      and group(kube_pod_info{$it}) or 0 * group(kube_pod_info{$it})
    floor: 1
    bad_above: 0
    words: [crash loops, crashloopbackoff]
  unstartable containers:
    promql: >-
      sum(kube_pod_container_status_waiting_reason{$it,reason=~".*ImagePull.*|InvalidImageName|.*Container.*Error"})
      or 0 * group(kube_pod_info{$it})
    floor: 1
    bad_above: 0
    words: [image pull errors]
  unready pods:
    # Not one that has ended, is leaving, or is in its first five minutes.
    promql: >-
      1 - max(kube_pod_status_ready{$it,condition="true"} or 0 * kube_pod_info{$it})
      unless max(kube_pod_status_phase{$it,phase=~"Succeeded|Failed"}) == 1
      unless max(kube_pod_deletion_timestamp{$it})
      unless time() - max(kube_pod_created{$it}) < 300
    floor: 1
    bad_above: 0
  unschedulable pods:
    promql: >-
      max(kube_pod_status_unschedulable{$it} and kube_pod_status_unschedulable{$it} offset 3m)
      or 0 * group(kube_pod_info{$it})
    floor: 1
    bad_above: 0
    words: [pending pods]
  started: {promql: "max(kube_pod_start_time{$it})"}
---
# One that is scaled to nothing is not down. A scrape of the program itself says more, so it comes first.
when: kube_deployment_spec_replicas
thing: {name: [deployment], namespace: [exported_namespace, namespace], exporter: true}
priority: -6
owns: [kube_]
look_with: [k8s_problems]
quantities:
  up:
    promql: >-
      clamp_max(max(kube_deployment_status_replicas_available{$it}), 1) and max(kube_deployment_spec_replicas{$it}) > 0
  replicas: {promql: "max(kube_deployment_status_replicas_available{$it})"}
  wanted replicas: {promql: "max(kube_deployment_spec_replicas{$it})", worse: neither, words: [desired replicas]}
  stuck rollouts:
    promql: max(kube_deployment_status_condition{$it,condition="Progressing",status="false"})
    floor: 1
    bad_above: 0
---
when: kube_statefulset_replicas
thing: {name: [statefulset], namespace: [exported_namespace, namespace], exporter: true}
priority: -6
look_with: [k8s_problems]
quantities:
  up: {promql: "clamp_max(max(kube_statefulset_status_replicas_ready{$it}), 1) and max(kube_statefulset_replicas{$it}) > 0"}
  replicas: {promql: "max(kube_statefulset_status_replicas_ready{$it})"}
  wanted replicas: {promql: "max(kube_statefulset_replicas{$it})", worse: neither, words: [desired replicas]}
---
when: kube_daemonset_status_desired_number_scheduled
thing: {name: [daemonset], namespace: [exported_namespace, namespace], exporter: true}
priority: -6
look_with: [k8s_problems]
quantities:
  up:
    promql: >-
      clamp_max(max(kube_daemonset_status_number_ready{$it}), 1)
      and max(kube_daemonset_status_desired_number_scheduled{$it}) > 0
  replicas: {promql: "max(kube_daemonset_status_number_ready{$it})"}
---
# The kubelet's figures for a volume, which belong to the workload that its claim is named after.
when: kubelet_volume_stats_capacity_bytes
thing:
  name: [persistentvolumeclaim]
  patterns: ['[^-]+-(?P<name>.+)-\d+', '(?P<name>.+)-(?:pvc|claim|data|storage|volume)']
  namespace: [namespace]
  exporter: true
priority: -1
owns: [kubelet_]
parts: {volume: persistentvolumeclaim}
quantities:
  disk:
    promql: max(1 - kubelet_volume_stats_available_bytes{$it} / (kubelet_volume_stats_capacity_bytes{$it} > 0))
    unit: ratio
    per: volume
    floor: 5
    bad_above: 90
  disk free: {promql: "min(kubelet_volume_stats_available_bytes{$it})", per: volume}
