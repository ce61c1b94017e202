"""How k8s_problems' time and memory grow from 500 pods to 5,000, on a real API server.

Usage: python -m bench.kubernetes [PODS] [RUNS]

Each figure is the median of whole `opsagent tools run` commands, start-up, kubectl and the server's work included.
Memory is the peak of the command and its kubectl processes together, as proportional set size.
Deployments have ten pods and a service each. One runs out of memory, and must be the only finding.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import psutil

from evals.cluster.control_plane import control_plane
from evals.cluster.kubelet import crashing, pod_status
from evals.cluster.manifests import add_namespace, manifest, service, workload

REPLICAS = 10
# About as much as a real service's container holds.
CONTAINER = {
    "env": [{"name": f"SETTING_{n}", "value": f"value of setting {n}"} for n in range(15)],
    "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "128Mi"}},
    "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
    "livenessProbe": {"httpGet": {"path": "/live", "port": 8080}},
}


def deploy(plane, number):
    """What the controllers would make, written directly, which is several times quicker."""

    def owned_by(owner, made):
        reference = {key: owner["metadata"][key] for key in ("name", "uid")}
        reference |= {"apiVersion": "apps/v1", "kind": owner["kind"], "controller": True}
        return made | {"metadata": made["metadata"] | {"ownerReferences": [reference]}}

    name, does = f"app-{number}", {} if number else crashing(reason="OOMKilled", code=137)
    made = workload(name, replicas=REPLICAS, **CONTAINER)
    made["status"] = {"observedGeneration": 1, "replicas": REPLICAS, "readyReplicas": 0 if does else REPLICAS}
    deployment = plane.create(made, "bench")
    replica_set = plane.create(owned_by(deployment, made | {"kind": "ReplicaSet"}), "bench")
    plane.create(service(name), "bench")
    template = made["spec"]["template"]
    for n in range(REPLICAS):
        pod = manifest("Pod", f"{name}-{n}", template["spec"] | {"nodeName": f"w{n}"})
        pod["metadata"]["labels"] = template["metadata"]["labels"]
        plane.create(owned_by(replica_set, pod | {"status": pod_status(pod, does, "10.244.0.1")}), "bench")


def measure(plane, pods):
    """Seconds, peak MiB, and whether it read every pod and found the one fault."""
    config = plane.folder / "config.yaml"
    config.write_text(json.dumps({"kubernetes": {"kubeconfig": str(plane.kubeconfig)}}))
    argv = [sys.executable, "-m", "opsagent", "--config", config, "tools", "run", "k8s_problems", "--json"]
    env, peak, start = os.environ | {"KUBECACHEDIR": str(plane.folder / "cache")}, 0, time.monotonic()
    with tempfile.TemporaryFile() as output:
        child = psutil.Popen(argv, stdout=output, stdin=subprocess.DEVNULL, env=env)
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_full_info().pss for one in (child, *child.children())))
            time.sleep(0.05)
        seconds = time.monotonic() - start
        output.seek(0)
        step = json.load(output)
    found = [(one["name"], one["cause"]) for one in step["findings"]]
    return seconds, peak / 2**20, found == [("app-0", "oom_killed")] and step["values"]["pods"] == pods


def main(small=500, runs=3):
    figures, made = [], 0
    with control_plane(parts=()) as plane, ThreadPoolExecutor(4) as pool:
        add_namespace(plane, "bench")
        for pods in (small, small * 10):
            list(pool.map(lambda number: deploy(plane, number), range(made, pods // REPLICAS)))
            made = pods // REPLICAS
            seconds, mib, found = zip(*(measure(plane, pods) for _ in range(runs)), strict=True)
            figures.append((median(seconds), median(mib)))
            print(f"{pods:6,} pods {median(seconds):6.2f} s {median(mib):5.0f} MiB  found: {all(found)}")
    slower, larger = (after / before for before, after in zip(*figures, strict=True))
    print(f"10x the pods: {slower:.1f}x the time, {larger:.1f}x the memory")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
