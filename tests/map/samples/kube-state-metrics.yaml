# Written from its documented names.
targets:
  - labels: {job: kube-state-metrics, instance: "10.1.0.9:8080"}
    series: |
      kube_pod_info{namespace="shop",pod="cart-7d9f8b6c5d-x2x4z",node="node-1"} 1
      kube_pod_created{namespace="shop",pod="cart-7d9f8b6c5d-x2x4z"} now-9000
      kube_pod_start_time{namespace="shop",pod="cart-7d9f8b6c5d-x2x4z"} now-9000
      kube_pod_status_ready{namespace="shop",pod="cart-7d9f8b6c5d-x2x4z",condition="true"} 0
      kube_pod_container_status_restarts_total{namespace="shop",pod="cart-7d9f8b6c5d-x2x4z",container="app"} 0 then 3
      kube_pod_container_status_last_terminated_reason{namespace="shop",pod="cart-7d9f8b6c5d-x2x4z",container="app",reason="OOMKilled"} 1
      kube_pod_container_status_waiting_reason{namespace="shop",pod="cart-7d9f8b6c5d-x2x4z",container="app",reason="CrashLoopBackOff"} 1
      kube_deployment_spec_replicas{namespace="shop",deployment="cart"} 1
      kube_deployment_status_replicas_available{namespace="shop",deployment="cart"} 0
      kube_deployment_status_condition{namespace="shop",deployment="cart",condition="Progressing",status="false"} 1
      kube_pod_info{namespace="shop",pod="web-5c6d7f8b9-bbbbb",node="node-1"} 1
      kube_pod_created{namespace="shop",pod="web-5c6d7f8b9-bbbbb"} now-9000
      kube_pod_start_time{namespace="shop",pod="web-5c6d7f8b9-bbbbb"} now-9000
      kube_pod_status_ready{namespace="shop",pod="web-5c6d7f8b9-bbbbb",condition="true"} 1
      kube_pod_container_status_restarts_total{namespace="shop",pod="web-5c6d7f8b9-bbbbb",container="app"} 0
      kube_pod_info{namespace="shop",pod="web-5c6d7f8b9-ccccc",node="node-1"} 1
      kube_pod_created{namespace="shop",pod="web-5c6d7f8b9-ccccc"} now-40
      kube_pod_start_time{namespace="shop",pod="web-5c6d7f8b9-ccccc"} now-40
      kube_pod_status_ready{namespace="shop",pod="web-5c6d7f8b9-ccccc",condition="true"} 0
      kube_pod_container_status_restarts_total{namespace="shop",pod="web-5c6d7f8b9-ccccc",container="app"} 0
      kube_pod_container_status_last_terminated_reason{namespace="shop",pod="web-5c6d7f8b9-bbbbb",container="app",reason="OOMKilled"} 1
      kube_deployment_spec_replicas{namespace="shop",deployment="web"} 2
      kube_deployment_status_replicas_available{namespace="shop",deployment="web"} 1
      kube_deployment_spec_replicas{namespace="shop",deployment="parked"} 0
      kube_deployment_status_replicas_available{namespace="shop",deployment="parked"} 0
      kube_pod_info{namespace="shop",pod="backup-29981234-k8w2p",node="node-1"} 1
      kube_pod_created{namespace="shop",pod="backup-29981234-k8w2p"} now-9000
      kube_pod_start_time{namespace="shop",pod="backup-29981234-k8w2p"} now-9000
      kube_pod_status_ready{namespace="shop",pod="backup-29981234-k8w2p",condition="true"} 0
      kube_pod_container_status_restarts_total{namespace="shop",pod="backup-29981234-k8w2p",container="app"} 0
      kube_pod_status_phase{namespace="shop",pod="backup-29981234-k8w2p",phase="Succeeded"} 1
      kube_pod_info{namespace="shop",pod="store-0",node="node-1"} 1
      kube_pod_created{namespace="shop",pod="store-0"} now-9000
      kube_pod_start_time{namespace="shop",pod="store-0"} now-9000
      kube_pod_status_ready{namespace="shop",pod="store-0",condition="true"} 0
      kube_pod_container_status_restarts_total{namespace="shop",pod="store-0",container="app"} 0
      kube_pod_info{namespace="shop",pod="store-1",node="node-1"} 1
      kube_pod_created{namespace="shop",pod="store-1"} now-9000
      kube_pod_start_time{namespace="shop",pod="store-1"} now-9000
      kube_pod_status_ready{namespace="shop",pod="store-1",condition="true"} 0
      kube_pod_container_status_restarts_total{namespace="shop",pod="store-1",container="app"} 0
      kube_pod_status_unschedulable{namespace="shop",pod="store-1"} 1
      kube_pod_container_status_waiting_reason{namespace="shop",pod="store-0",container="app",reason="ImagePullBackOff"} 1
      kube_statefulset_replicas{namespace="shop",statefulset="store"} 3
      kube_statefulset_status_replicas_ready{namespace="shop",statefulset="store"} 1
      kube_daemonset_status_desired_number_scheduled{namespace="kube-system",daemonset="fluent-bit"} 2
      kube_daemonset_status_number_ready{namespace="kube-system",daemonset="fluent-bit"} 2
  - labels: {job: kubelet, instance: "node-1:10250"}
    series: |
      kubelet_volume_stats_capacity_bytes{namespace="shop",persistentvolumeclaim="data-store-0"} 1000
      kubelet_volume_stats_available_bytes{namespace="shop",persistentvolumeclaim="data-store-0"} 50
  # Scraped without honor_labels.
  - labels: {job: ksm, instance: "10.1.0.8:8080", namespace: monitoring, pod: ksm-6f7c8d9b5-zzzzz}
    series: |
      kube_pod_info{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-ddddd",node="node-1"} 1
      kube_pod_created{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-ddddd"} now-9000
      kube_pod_start_time{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-ddddd"} now-9000
      kube_pod_status_ready{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-ddddd",condition="true"} 1
      kube_pod_container_status_restarts_total{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-ddddd",container="app"} 0
      kube_pod_info{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-fffff",node="node-1"} 1
      kube_pod_created{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-fffff"} now-9000
      kube_pod_start_time{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-fffff"} now-9000
      kube_pod_status_ready{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-fffff",condition="true"} 0
      kube_pod_container_status_restarts_total{exported_namespace="shop",exported_pod="mail-6b7c8d9f5-fffff",container="app"} 0
things:
  cart:
    {up: 0, replicas: 0, wanted replicas: 1, stuck rollouts: 1, restarts: 3, oom kills: 3, crash-looping containers: 1,
     unready pods: 1, started: 9000}
  web: {up: 1, replicas: 1, unready pods: 0, oom kills of web-5c6d7f8b9-bbbbb: 0}
  parked: {replicas: 0}
  backup: {restarts: 0}
  store:
    {up: 1, unstartable containers of store-0: 1, unschedulable pods of store-1: 1, disk of data-store-0: 95,
     disk free of data-store-0: 50}
  fluent-bit: {up: 1, replicas: 2}
  mail: {unready pods of mail-6b7c8d9f5-ddddd: 0}
trouble:
  cart: [up, stuck rollouts, oom kills, crash-looping containers, unready pods]
  store: [unstartable containers of store-0, unschedulable pods of store-1, unready pods of store-0,
          unready pods of store-1, disk of data-store-0]
  mail: [unready pods of mail-6b7c8d9f5-fffff]
