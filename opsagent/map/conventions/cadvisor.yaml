# cAdvisor, as the kubelet exports it. Each pod also has a total, and a container that only holds its network.
# A container that has just restarted, or that two jobs scrape, has two series.
when: [container_memory_working_set_bytes, container_cpu_usage_seconds_total]
thing: {kind: pod, name: [pod], namespace: [namespace], exporter: true, local: true, type: cadvisor, aliases: [kubelet]}
where: 'pod!="",container!="",container!="POD"'
priority: -1
owns: [container_, machine_, cadvisor_]
look_with: [k8s_problems]
quantities:
  cpu:
    promql: sum(max by (container) (sum by (container, id, job) (rate(container_cpu_usage_seconds_total{$it}[$window]))))
    # A pod has a limit only if each of its containers has.
    limit: >-
      sum(max by (container) (container_spec_cpu_quota{$it} / container_spec_cpu_period{$it})
      or max by (container) (kube_pod_container_resource_limits{$it,resource="cpu"})
      or Inf * group by (container) (container_cpu_usage_seconds_total{$it}))
    unit: cores
    floor: 0.1
    bad_above: 70
  throttling:
    promql: >-
      100 * max(sum by (container) (rate(container_cpu_cfs_throttled_periods_total{$it}[$window]))
      / sum by (container) (rate(container_cpu_cfs_periods_total{$it}[$window])))
  memory:
    promql: sum(max by (container) (container_memory_working_set_bytes{$it}))
    limit: >-
      sum(max by (container) (container_spec_memory_limit_bytes{$it} > 0)
      or max by (container) (kube_pod_container_resource_limits{$it,resource="memory"})
      or Inf * group by (container) (container_memory_working_set_bytes{$it}))
    unit: bytes
    floor: 20e6
  container memory:
    # Each container is killed at its own limit, however much room the others have.
    promql: >-
      max(max by (container) (container_memory_working_set_bytes{$it})
      / (max by (container) (container_spec_memory_limit_bytes{$it} > 0)
      or max by (container) (kube_pod_container_resource_limits{$it,resource="memory"})))
      and count(group by (container) (container_memory_working_set_bytes{$it})) > 1
    unit: ratio
    floor: 10
    bad_above: 90
---
# On plain Docker. A series with no name is a total, or a systemd unit.
when: [container_memory_working_set_bytes, container_cpu_usage_seconds_total]
thing:
  name: [container_label_com_docker_compose_service, container_label_com_docker_swarm_service_name, name]
  patterns: ['(?P<name>.+)[-_]\d+', '[^-_]+[-_](?P<name>.+)[-_]\d+']
  each: name
  exporter: true
  local: true
where: 'name!="",pod="",container_label_io_kubernetes_pod_name=""'
priority: -1
look_with: [docker_containers]
quantities:
  cpu:
    promql: sum(rate(container_cpu_usage_seconds_total{$it}[$window]))
    limit: sum(container_spec_cpu_quota{$it} / container_spec_cpu_period{$it})
    unit: cores
    floor: 0.1
    bad_above: 70
  throttling:
    promql: >-
      100 * sum(rate(container_cpu_cfs_throttled_periods_total{$it}[$window]))
      / sum(rate(container_cpu_cfs_periods_total{$it}[$window]))
  memory:
    promql: max(container_memory_working_set_bytes{$it})
    limit: max(container_spec_memory_limit_bytes{$it})
    unit: bytes
    floor: 20e6
  oom kills: {promql: "round(sum(increase(container_oom_events_total{$it}[$window])))", window: 15m}
  started: {promql: "max(container_start_time_seconds{$it})"}
