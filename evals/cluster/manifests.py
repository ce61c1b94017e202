"""Short ways to write API objects."""

import json

from evals.cluster.kubelet import ANNOTATION
from tests.support.services import wait_for


def manifest(kind, name, spec=None, **keys):
    return {"kind": kind, "metadata": {"name": name}, **({"spec": spec} if spec else {}), **keys}


def template(name, does=None, pod=None, **container):
    """`does` is for the stand-in kubelet, `pod` goes into the pod's spec, and the rest into its container."""
    main = {
        "name": "app",
        "image": f"registry.example/{name}:1",
        "ports": [{"name": "http", "containerPort": 8080}],
    }
    return {
        "metadata": {"labels": {"app": name}, "annotations": {ANNOTATION: json.dumps(does)} if does else {}},
        "spec": {"containers": [main | container], "nodeSelector": {"pool": "general"}} | (pod or {}),
    }


def workload(name, does=None, replicas=1, kind="Deployment", pod=None, spec=None, **container):
    keys = {"selector": {"matchLabels": {"app": name}}, "template": template(name, does, pod, **container)}
    return manifest(kind, name, keys | ({} if kind == "DaemonSet" else {"replicas": replicas}) | (spec or {}))


def bare_pod(name, does=None, **keys):
    made = template(name, does, **keys)
    return {"kind": "Pod", "metadata": made["metadata"] | {"name": name}, "spec": made["spec"]}


def job_spec(name, does):
    return {"backoffLimit": 0, "template": template(name, does, {"restartPolicy": "Never"})}


def service(name, selector=None, **port):
    ports = [{"port": 80, "targetPort": 8080} | port]
    return manifest("Service", name, {"selector": selector or {"app": name}, "ports": ports})


def add_namespace(plane, name, labels=None):
    plane.create({"kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}})
    try:
        plane.create(manifest("ServiceAccount", "default"), name)
    except LookupError:
        return  # the controller manager was quicker


def wait_until_ready(plane, namespace, name):
    def is_ready():
        found = plane.request("GET", "Deployment", namespace, name)
        counts = {found["status"].get(key, 0) for key in ("readyReplicas", "updatedReplicas", "replicas")}
        return (
            counts == {found["spec"]["replicas"]}
            and found["status"]["observedGeneration"] == found["metadata"]["generation"]
        )

    wait_for(is_ready, f"{name} in {namespace}", 120)
