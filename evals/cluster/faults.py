"""Faults to inject, each in its own namespace beside a healthy neighbour, with the finding that it gives."""

from dataclasses import dataclass

from evals.cluster.kubelet import ago, crashing, ended, unready, waiting
from evals.cluster.manifests import add_namespace, bare_pod, job_spec, manifest, service, workload
from evals.cluster.pieces import (
    MOUNTS,
    PROXY,
    api,
    beside_proxy,
    calling,
    claiming,
    failing,
    held_back,
    in_pool,
    ingress,
    killed,
    probe,
    pulling,
    quota,
    scaler,
    webhook,
)

CLUSTER_WIDE = ("PersistentVolume", "StorageClass", "ValidatingWebhookConfiguration")
_REFUSED = "dial tcp 10.244.0.9:{}: connect: connection refused"


@dataclass(frozen=True)
class Fault:
    cause: str
    objects: list
    mentions: str = ""
    subject: str = "Deployment/api"

    def inject(self, plane, namespace):
        add_namespace(plane, namespace)
        for one in (*self.objects, workload("neighbour"), service("neighbour")):
            plane.create(one, "" if one["kind"] in CLUSTER_WIDE else namespace)


def add_odd_nodes(kubelet):
    """Each is a pool of its own, so that only the fault that asks for it meets it."""
    kubelet.add_node("gpu", "gpu", {"taints": [{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}]})
    kubelet.add_node("resting", "resting", {"unschedulable": True})
    for name, kind, status, message in (
        ("silent", "Ready", "Unknown", "Kubelet stopped posting node status."),
        ("stalled", "Ready", "False", "container runtime is down"),
        ("full", "DiskPressure", "True", "kubelet has disk pressure"),
    ):
        conditions = [{"type": kind, "status": status, "message": message, "lastTransitionTime": ago(90)}]
        taints = [{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}] * (name == "full")
        kubelet.add_node(name, name, {"taints": taints}, conditions)


_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_ZONE = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["z9"]}]}]}
_APART = [{"labelSelector": {"matchLabels": {"app": "api"}}, "topologyKey": "kubernetes.io/hostname"}]
_SELECT_API = {"matchLabels": {"app": "api"}}
_NO_VOLUME = [
    "FailedMount",
    'MountVolume.SetUp failed for volume "settings" : configmap "settings" not found',
    4,
]
_NO_ADDRESS = [
    "FailedCreatePodSandBox",
    "Failed to create pod sandbox: no IP addresses available in range set",
    9,
]
_NO_PROGRAM = 'exec: "serve": executable file not found in $PATH'
_FULL = "FATAL: sorry, too many clients already"
_NIGHTLY = {"schedule": "0 3 30 2 *", "suspend": True, "jobTemplate": {"spec": job_spec("nightly", None)}}
_GATE = 'corresponding condition of pod readiness gate "example.com/balancer" does not exist.'
_OWN_CLAIM = {
    "accessModes": ["ReadWriteOnce"],
    "storageClassName": "fast",
    "resources": {"requests": {"storage": "1Gi"}},
}

FAULTS = {
    # The control plane itself refuses or fails to place these.
    "taint": Fault("untolerated_taint", in_pool("gpu", replicas=40), "40 pods"),
    "cordon": Fault("node_cordoned", in_pool("resting"), "resting"),
    "node-selector": Fault("node_selector_mismatch", in_pool("arm"), "pool=arm"),
    "node-affinity": Fault(
        "node_affinity_mismatch", api(pod={"affinity": {"nodeAffinity": {_REQUIRED: _ZONE}}}), "z9"
    ),
    "anti-affinity": Fault(
        "pod_anti_affinity", api(replicas=3, pod={"affinity": {"podAntiAffinity": {_REQUIRED: _APART}}})
    ),
    "cpu": Fault("insufficient_cpu", api(resources={"requests": {"cpu": "64"}}), "64"),
    "memory": Fault("insufficient_memory", api(resources={"requests": {"memory": "1Ti"}}), "1 TiB"),
    "cpu-with-sidecar": Fault(
        "insufficient_cpu",
        api(
            resources={"requests": {"cpu": "1"}},
            pod={
                "initContainers": [
                    PROXY | {"resources": {"requests": {"cpu": "500m"}}},
                    {"name": "warm", "image": "warm:1", "resources": {"requests": {"cpu": "40"}}},
                ]
            },
        ),
        "request of 40.5",
    ),
    "memory-of-pod": Fault(
        "insufficient_memory", api(pod={"resources": {"requests": {"memory": "2Ti"}}}), "2 TiB"
    ),
    "empty-affinity": Fault(
        "node_affinity_mismatch",
        api(pod={"affinity": {"nodeAffinity": {_REQUIRED: {"nodeSelectorTerms": [{}]}}}}),
        "an empty term",
    ),
    "host-port": Fault(
        "host_port_conflict", api(replicas=3, ports=[{"containerPort": 8080, "hostPort": 8080}])
    ),
    "account": Fault("missing_service_account", api(pod={"serviceAccountName": "robot"}), "robot"),
    "priority-class": Fault("create_refused", api(pod={"priorityClassName": "urgent"}), "urgent"),
    "quota": Fault(
        "quota_exceeded",
        [
            quota({"requests.hugepages-2Mi": "2Mi"}, {"requests.hugepages-2Mi": "0"}),
            *api(resources={"limits": {"hugepages-2Mi": "4Mi", "cpu": "1"}}),
        ],
        "team",
    ),
    "service-quota": Fault(
        "quota_exceeded", [quota({"services": "1"}, {"services": "0"}), *api()], "api", "ResourceQuota/team"
    ),
    "webhook": Fault(
        "webhook_unavailable", [webhook("webhook"), *api()], "policy", "ValidatingWebhookConfiguration/policy"
    ),
    "no-resource-claim": Fault(
        "missing_resource_claim",
        api(pod={"resourceClaims": [{"name": "gpu", "resourceClaimName": "shared-gpu"}]}),
        "shared-gpu",
    ),
    "no-claim-template": Fault(
        "missing_resource_claim",
        api(pod={"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}]}),
        "one-gpu",
    ),
    "no-device": Fault(
        "resource_claim_unallocated",
        [
            manifest(
                "ResourceClaim",
                "gpu",
                {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]}},
            ),
            *api(pod={"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}]}),
        ],
    ),
    "no-claim": Fault("missing_claim", api(pod=MOUNTS), "data"),
    "storage-class": Fault("missing_storage_class", claiming("fast"), "fast"),
    "ephemeral-claim": Fault(
        "missing_storage_class",
        api(pod={"volumes": [{"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": _OWN_CLAIM}}}]}),
        "fast",
    ),
    "claim-size": Fault(
        "claim_too_large", claiming("small", has={"capacity": {"storage": "100Mi"}}), "100Mi"
    ),
    "claim-mode": Fault(
        "claim_access_mode", claiming("single", {"accessModes": ["ReadWriteMany"]}, {}), "ReadWriteMany"
    ),
    "claim-selector": Fault(
        "claim_selector_mismatch", claiming("plain", {"selector": {"matchLabels": {"disk": "ssd"}}}, {})
    ),
    "claim-taken": Fault(
        "claim_volume_taken", claiming("held", has={"claimRef": {"namespace": "x", "name": "old"}}), "old"
    ),
    # These are in the objects alone.
    "selector": Fault(
        "selector_mismatch", [*api(), service("api", {"app": "apii"})], "app=api", "Service/api"
    ),
    "target-port": Fault(
        "service_port_mismatch", [*api(), service("api", targetPort=9090)], "9090", "Service/api"
    ),
    "port-name": Fault(
        "service_port_mismatch", [*api(), service("api", targetPort="web")], "web", "Service/api"
    ),
    "protocol": Fault(
        "service_protocol_mismatch", [*api(), service("api", protocol="UDP")], "UDP", "Service/api"
    ),
    "zero": Fault("scaled_to_zero", [*api(replicas=0), service("api")]),
    "address": Fault("wrong_address", api(env=calling("neighbor:80")), "neighbour may be meant"),
    "address-port": Fault("wrong_address", api(env=calling("neighbour:8080")), "only port 80"),
    "policy": Fault(
        "network_policy_blocks",
        [*api(), service("api"), manifest("NetworkPolicy", "shut", {"podSelector": _SELECT_API})],
        "shut",
        "Service/api",
    ),
    "policy-peer": Fault(
        "network_policy_blocks",
        [
            *api(env=calling("neighbour:80")),
            manifest(
                "NetworkPolicy",
                "web-only",
                {
                    "podSelector": {},
                    "ingress": [{"from": [{"podSelector": {"matchLabels": {"app": "web"}}}]}],
                },
            ),
        ],
        "stops api",
        "Service/neighbour",
    ),
    "policy-protocol": Fault(
        "network_policy_blocks",
        [
            *api(env=calling("neighbour:80")),
            manifest(
                "NetworkPolicy",
                "tcp-only",
                {
                    "podSelector": _SELECT_API,
                    "policyTypes": ["Egress"],
                    "egress": [{"ports": [{"port": 53}, {"port": 8080}]}],
                },
            ),
        ],
        "DNS",
    ),
    "ingress-backend": Fault("ingress_backend_missing", [ingress("gone")], "gone", "Ingress/shop"),
    "ingress-class": Fault(
        "ingress_class_missing", [ingress("neighbour", ingressClassName="edge")], "edge", "Ingress/shop"
    ),
    "ingress-tls": Fault(
        "missing_secret", [ingress("neighbour", tls=[{"secretName": "cert"}])], "cert", "Ingress/shop"
    ),
    "headless": Fault(
        "missing_service", api(kind="StatefulSet", spec={"serviceName": "peers"}), "peers", "StatefulSet/api"
    ),
    "suspended": Fault(
        "cron_job_suspended", [manifest("CronJob", "nightly", _NIGHTLY)], "", "CronJob/nightly"
    ),
    "scaler-target": Fault(
        "autoscaler_target_missing", [scaler("gone")], "gone", "HorizontalPodAutoscaler/api"
    ),
    "scaler-metrics": Fault(
        "autoscaler_no_metrics", [*api(), scaler("api")], "", "HorizontalPodAutoscaler/api"
    ),
    "budget": Fault(
        "budget_blocks_eviction",
        [*api(), manifest("PodDisruptionBudget", "api", {"selector": _SELECT_API, "minAvailable": 1})],
        "",
        "PodDisruptionBudget/api",
    ),
    "rollout": Fault("rollout_stuck", api(waiting("ContainerCreating"), spec={"progressDeadlineSeconds": 1})),
    # The stand-in kubelet reports these.
    "kubelet": Fault("kubelet_down", in_pool("silent"), "api", "Node/silent"),
    "runtime": Fault("container_runtime_down", in_pool("stalled"), "api", "Node/stalled"),
    "pressure": Fault("node_pressure", in_pool("full"), "DiskPressure", "Node/full"),
    "image": Fault("image_not_found", pulling("not found"), "registry.example/api:1"),
    "pull-secret": Fault(
        "image_pull_denied", pulling("failed to authorize: 401 Unauthorized"), "no pull secret"
    ),
    "registry": Fault("registry_unreachable", pulling("dial tcp: lookup registry.example: no such host")),
    "secret": Fault(
        "missing_secret",
        api(
            waiting("CreateContainerConfigError", 'secret "psp-keys" not found'),
            envFrom=[{"secretRef": {"name": "psp-keys"}}],
        ),
        "psp-keys",
    ),
    "config-map": Fault(
        "missing_config_map", api(waiting("ContainerCreating", events=[_NO_VOLUME])), "settings"
    ),
    "sandbox": Fault("pod_network_failed", api(waiting("ContainerCreating", events=[_NO_ADDRESS])), "no IP"),
    "command": Fault(
        "bad_command", api(crashing(reason="StartError", code=128, message=_NO_PROGRAM)), "serve"
    ),
    "oom": Fault(
        "oom_killed",
        api(crashing(reason="OOMKilled", code=137), resources={"limits": {"memory": "64Mi"}}),
        "64Mi",
    ),
    "oom-of-pod": Fault(
        "oom_killed",
        api(crashing(reason="OOMKilled", code=137), pod={"resources": {"limits": {"memory": "96Mi"}}}),
        "96Mi",
    ),
    "sidecar": Fault(
        "crash_loop",
        api(beside_proxy(unready(), ended(0)), pod={"initContainers": [PROXY]}),
        "sidecar container proxy",
    ),
    "job-with-sidecar": Fault(
        "job_failed",
        [
            bare_pod(
                "backup",
                beside_proxy(ended(3, "error: no bucket\n"), ended(143)),
                pod={"initContainers": [PROXY], "restartPolicy": "Never"},
            )
        ],
        "container app exits with code 3",
        "Pod/backup",
    ),
    "readiness-gate": Fault(
        "pod_not_ready",
        api(
            held_back(reason="ReadinessGatesNotReady", message=_GATE),
            pod={"readinessGates": [{"conditionType": "example.com/balancer"}]},
        ),
        "example.com/balancer",
    ),
    "crash": Fault(
        "crash_loop", api(crashing("panic: nil map\n"), kind="DaemonSet"), "nil map", "DaemonSet/api"
    ),
    "init": Fault(
        "init_failed",
        api(
            crashing("migration 12 failed\n"),
            pod={"initContainers": [{"name": "migrate", "image": "migrate:1"}]},
        ),
        "migration 12",
    ),
    "job": Fault(
        "job_failed",
        [manifest("Job", "backup", job_spec("backup", ended(3, "error: no bucket\n")))],
        "no bucket",
        "Job/backup",
    ),
    "liveness-port": Fault(
        "probe_wrong_port", api(killed(_REFUSED.format(81)), livenessProbe=probe(81)), "liveness"
    ),
    "liveness-early": Fault(
        "probe_too_early", api(killed(_REFUSED.format(8080)), livenessProbe=probe(periodSeconds=1))
    ),
    "readiness-path": Fault(
        "probe_wrong_path",
        api(failing("HTTP probe failed with statuscode: 404"), readinessProbe=probe()),
        "/healthz",
    ),
    "readiness-protocol": Fault(
        "probe_wrong_protocol", api(failing("malformed HTTP response"), readinessProbe=probe())
    ),
    "readiness": Fault(
        "readiness_probe_failing",
        api(failing("HTTP probe failed with statuscode: 503"), readinessProbe=probe()),
        "503",
    ),
    "port-in-use": Fault("port_conflict", api(crashing("listen tcp :8080: bind: address already in use\n"))),
    "permissions": Fault(
        "permission_denied", api(crashing("open /data/wal: permission denied\n")), "/data/wal"
    ),
    "dns": Fault(
        "pod_dns",
        api(
            crashing("lookup db: no such host\n"),
            pod={"dnsPolicy": "None", "dnsConfig": {"nameservers": ["192.0.2.1"]}},
        ),
        "192.0.2.1",
    ),
    "evicted": Fault(
        "evicted", [bare_pod("api", ended(137) | {"pod": {"reason": "Evicted"}})], "Evicted", "Pod/api"
    ),
    # Here the loud failure is an effect.
    "full-database": Fault(
        "connections_exhausted",
        [
            workload("db", kind="StatefulSet"),
            service("db"),
            *api(crashing(_FULL), env=[{"name": "DB_HOST", "value": "db"}]),
        ],
        "api",
        "StatefulSet/db",
    ),
    "policy-dns": Fault(
        "network_policy_blocks",
        [
            *api(crashing("lookup db: no such host\n")),
            manifest("NetworkPolicy", "sealed", {"podSelector": _SELECT_API, "policyTypes": ["Egress"]}),
        ],
        "DNS",
    ),
    "dependency": Fault(
        "selector_mismatch",
        [
            workload("db"),
            service("db", {"app": "db", "tier": "data"}),
            *api(crashing("dial tcp db:80: connection refused\n"), replicas=3),
        ],
        "tier=data",
        "Service/db",
    ),
}
