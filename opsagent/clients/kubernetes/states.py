"""An object's state in a few words and readings, as `kubectl get` would show it."""

from dataclasses import dataclass, field

from opsagent.clients.kubernetes.resources import Resource, counted, dig, spell_labels
from opsagent.core.readings import Reading

# The conditions by which kinds that we don't know say that they work.
_WELL = ("Ready", "Available", "Healthy")


@dataclass(frozen=True)
class State:
    words: str
    is_well: bool = True
    figures: dict[str, float | str] = field(default_factory=dict)

    def readings(self, of: Resource) -> dict[str, Reading]:
        return {quantity: Reading(of.entity, quantity, value) for quantity, value in self.figures.items()}


def state(one: Resource) -> State:
    match one.kind:
        case "Pod":
            return _pod(one)
        case "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "ReplicationController":
            ready, wanted = one.replicas
            images = ", ".join(container.get("image", "") for container in one.containers)
            figures: dict[str, float | str] = {
                "replicas_ready": ready,
                "replicas_wanted": wanted,
                "image": images,
            }
            return State(
                f"{ready} of {counted(wanted, 'replica')} ready, image {images}", ready >= wanted, figures
            )
        case "Node":
            word = "Ready" if one.is_ready else "NotReady"
            version = dig(one.status, "nodeInfo", "kubeletVersion")
            words = [word, "cordoned" * bool(one.spec.get("unschedulable")), version]
            return State(", ".join(filter(None, words)), one.is_ready, {"state": word})
        case "Job":
            word = next(filter(one.holds, ("Complete", "Failed", "Suspended")), "Running")
            return State(word, word != "Failed", {"state": word})
    return _other(one)


def _pod(pod: Resource) -> State:
    reasons = [
        dig(status, "state", "waiting", "reason") or dig(status, "state", "terminated", "reason")
        for status in pod.container_statuses
        if not status.get("ready") and not pod.is_done(status)
    ]
    word = pod.status.get("reason") or next((one for one in reasons if one not in (None, "Completed")), None)
    word = "Terminating" if pod.is_leaving else word or pod.status.get("phase", "Pending")
    word = "NotReady" if word == "Running" and not pod.is_ready else word
    node = f", on node {pod.spec['nodeName']}" if pod.spec.get("nodeName") else ""
    is_well = pod.is_ready or pod.status.get("phase") == "Succeeded"
    return State(
        f"{word}, {counted(pod.restarts, 'restart')}{node}",
        is_well,
        {"state": word, "restarts": pod.restarts},
    )


def _other(one: Resource) -> State:
    spec, status = one.spec, one.status
    match one.kind:
        case "Service":
            ports = ", ".join(
                f"{port['port']} to {port.get('targetPort')}" for port in spec.get("ports") or []
            )
            selector = spell_labels(spec.get("selector") or {}) or "none"
            return State(f"{spec.get('type')}, ports {ports or 'none'}, selector {selector}")
        case "Secret" | "ConfigMap":
            keys = [*(one.data.get("data") or {}), *(one.data.get("binaryData") or {})]
            return State(f"with the keys {', '.join(keys)}" if keys else "empty")
        case "Ingress":
            return State(
                "for " + (", ".join(rule.get("host", "*") for rule in spec.get("rules") or []) or "*")
            )
        case "CronJob":
            last = f"last started {status.get('lastScheduleTime', 'never')}"
            return State(f"{spec.get('schedule')}, {'suspended, ' * bool(spec.get('suspend'))}{last}")
        case "HorizontalPodAutoscaler":
            now, least, most = (
                status.get("currentReplicas", 0),
                spec.get("minReplicas", 1),
                spec.get("maxReplicas"),
            )
            return State(f"{counted(now, 'replica')}, between {least} and {most}", figures={"replicas": now})
        case "ResourceQuota":
            hard, used = status.get("hard") or {}, status.get("used") or {}
            return State(", ".join(f"{name} {used.get(name, 0)} of {limit}" for name, limit in hard.items()))
    if (name := next(filter(one.condition, _WELL), None)) and not one.holds(name):
        return State(f"Not{name}", False, {"state": f"Not{name}"})
    if isinstance(phase := status.get("phase"), str):
        size = dig(status, "capacity", "storage") or dig(spec, "capacity", "storage")
        is_well = phase not in ("Pending", "Lost", "Failed")
        return State(f"{phase}, {size}" if size else phase, is_well, {"state": phase})
    if name:
        return State(name, True, {"state": name})
    return State(f"created {one.metadata.get('creationTimestamp', 'at an unknown time')}")
