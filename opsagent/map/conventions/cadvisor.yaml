# cAdvisor, as the kubelet exports it. Each pod also has a total, and a container that only holds its network.
when: [container_memory_working_set_bytes, container_cpu_usage_seconds_total]
thing: {kind: pod, name: [pod], namespace: [namespace], exporter: true, type: cadvisor, aliases: [kubelet]}
where: 'container!="",container!="POD"'
priority: -1
owns: [container_, machine_, cadvisor_]
look_with: [k8s_problems]
quantities:
  cpu:
    promql: sum(rate(container_cpu_usage_seconds_total{$it}[$window]))
    limit: >-
      sum(container_spec_cpu_quota{$it} / container_spec_cpu_period{$it})
      or sum(kube_pod_container_resource_limits{$it,resource="cpu"})
    unit: cores
    floor: 0.1
    bad_above: 70
  throttling:
    promql: >-
      100 * sum(rate(container_cpu_cfs_throttled_periods_total{$it}[$window]))
      / sum(rate(container_cpu_cfs_periods_total{$it}[$window]))
  memory:
    promql: sum(max by (container) (container_memory_working_set_bytes{$it}))
    limit: >-
      sum(max by (container) (container_spec_memory_limit_bytes{$it} > 0))
      or sum(kube_pod_container_resource_limits{$it,resource="memory"})
    unit: bytes
    floor: 20e6
