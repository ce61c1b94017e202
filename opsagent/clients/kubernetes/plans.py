"""The changes that may be made to a cluster, each as the arguments for kubectl and a test of the outcome."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from opsagent.clients.kubernetes import lookup
from opsagent.clients.kubernetes.kubectl import Kubectl, resource_name, scope_flag
from opsagent.clients.kubernetes.resources import Resource, counted, dig
from opsagent.core.errors import InvalidCallError, ToolError
from opsagent.core.readings import Json

_ROLLED = ("Deployment", "StatefulSet", "DaemonSet")
_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


@dataclass(frozen=True)
class Change:
    target: Resource
    what: str
    """Such as "scale Deployment checkout in shop from 2 to 5 replicas"."""
    arguments: list[str]
    took_effect: Callable[[Resource], bool]
    note: str = ""
    rests_on: Callable[[Resource], object] = lambda target: None
    """The part of the target that was planned from. Where it has changed since, so has what the change does."""

    def still_fits(self, target: Resource) -> bool:
        same_object = target.metadata.get("uid") == self.target.metadata.get("uid")
        return same_object and self.rests_on(target) == self.rests_on(self.target)


def address(target: Resource) -> list[str]:
    return [
        f"{resource_name(target.kind)}/{target.name}",
        *[scope_flag(target.namespace)] * bool(target.namespace),
    ]


def _patch(target: Resource, spec: Json) -> list[str]:
    return ["patch", *address(target), "--type=merge", f"--patch={json.dumps({'spec': spec})}"]


def _rolled(kubectl: Kubectl, name: str, namespace: str) -> Resource:
    target = lookup.locate(kubectl, _ROLLED, name, namespace)
    if target.spec.get("paused"):
        raise InvalidCallError(f"{target.title} is paused, so it would not roll out. Resume it first.")
    return target


def _held_back(target: Resource) -> str:
    strategy = target.spec.get("updateStrategy")
    if dig(strategy, "type") == "OnDelete":
        return "Its update strategy is OnDelete, so a pod is replaced only when somebody deletes it."
    kept = dig(strategy, "rollingUpdate", "partition")
    return f"Its partition keeps its first {counted(kept, 'pod')} from being replaced." if kept else ""


def restart(kubectl: Kubectl, name: str, namespace: str = "") -> Change:
    target, now = _rolled(kubectl, name, namespace), datetime.now(UTC).isoformat(timespec="milliseconds")
    if dig(target.spec, "updateStrategy", "type") == "OnDelete":
        raise InvalidCallError(f"{target.title} would not restart. {_held_back(target)}")
    # The patch that `kubectl rollout restart` sends. That command has no dry run.
    arguments = _patch(target, {"template": {"metadata": {"annotations": {_RESTARTED_AT: now}}}})
    what = f"restart the {counted(target.replicas[1], 'pod')} of {target.title}"
    return Change(
        target,
        what,
        arguments,
        lambda after: dig(after.template, "metadata", "annotations", _RESTARTED_AT) == now,
        _held_back(target),
        _rollout,
    )


def _rollout(target: Resource) -> object:
    return target.template, target.spec.get("paused"), target.spec.get("updateStrategy")


def scale(kubectl: Kubectl, name: str, replicas: int, namespace: str = "") -> Change:
    target = lookup.locate(kubectl, ("Deployment", "StatefulSet"), name, namespace)
    what = f"scale {target.title} from {target.replicas[1]} to {counted(replicas, 'replica')}"
    try:
        scalers = kubectl.get(resource_name("HorizontalPodAutoscaler"), scope_flag(target.namespace))
        rivals = [one.name for one in scalers if dig(one.spec, "scaleTargetRef", "name") == target.name]
        note = f"Autoscaler {rivals[0]} also sets this number, and may change it back." if rivals else ""
    except ToolError:
        note = "Could not check whether an autoscaler also sets this number."
    # No --current-replicas: with it, kubectl needs more rights than to patch the scale.
    return Change(
        target,
        what,
        ["scale", *address(target), f"--replicas={replicas}"],
        lambda after: after.replicas[1] == replicas,
        note,
        lambda before: before.replicas[1],
    )


def undo(kubectl: Kubectl, name: str, namespace: str = "") -> Change:
    target = _rolled(kubectl, name, namespace)
    kind = "replicasets.apps" if target.kind == "Deployment" else "controllerrevisions.apps"
    revisions = {
        int(
            one.data.get("revision")
            or dig(one.metadata, "annotations", "deployment.kubernetes.io/revision")
            or 0
        ): one
        for one in kubectl.get(kind, scope_flag(target.namespace))
        if one.controller == (target.kind, target.name)
    }
    if len(revisions) < 2:
        raise InvalidCallError(f"{target.title} has no earlier revision to go back to.")
    number = sorted(revisions)[-2]
    earlier = Resource(target.kind, revisions[number].data.get("data") or revisions[number].data)
    what = (
        f"roll {target.title} back to revision {number}, from image {_images(target)} to {_images(earlier)}"
    )
    arguments = ["rollout", "undo", *address(target), f"--to-revision={number}"]
    return Change(
        target, what, arguments, lambda after: after.template != target.template, _held_back(target), _rollout
    )


def _images(workload: Resource) -> str:
    return ", ".join(one.get("image", "") for one in workload.containers)


def cordon(kubectl: Kubectl, name: str) -> Change:
    node = lookup.locate(kubectl, ("Node",), name, "")
    note = (
        "It is already cordoned."
        if node.spec.get("unschedulable")
        else "Its pods stay; no new ones will go there."
    )
    arguments = _patch(node, {"unschedulable": True})
    return Change(
        node, f"cordon {node.title}", arguments, lambda after: bool(after.spec.get("unschedulable")), note
    )
