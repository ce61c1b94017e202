"""Nodes, and the parts of the control plane."""

import re
from collections.abc import Iterator

from opsagent.analysis.kubernetes.problem import Problem
from opsagent.clients.kubernetes.resources import Resource, moment
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.text import one_line
from opsagent.language import amounts

RUNTIME_DOWN = r"container runtime is down|(containerd|crio|cri-dockerd|docker)\.sock|PLEG is not healthy"
_PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")
_PARTS = {"kube-scheduler": "scheduler_down", "kube-controller-manager": "controller_manager_down"}


def is_down(node: Resource) -> bool:
    return node.condition("Ready").get("status") in ("False", "Unknown")


def is_control_plane(node: Resource) -> bool:
    roles = {key.removeprefix("node-role.kubernetes.io/") for key in node.labels}
    return bool({"control-plane", "master"} & {*roles, node.labels.get("kubernetes.io/role")})


def node_problem(node: Resource) -> Problem | None:
    if is_down(node):
        condition = node.condition("Ready")
        if condition["status"] == "Unknown":
            cause, why = (
                "kubelet_down",
                "its kubelet has stopped reporting, so it or the machine is down or cut off",
            )
        elif re.search(RUNTIME_DOWN, condition.get("message", "")):
            cause, why = "container_runtime_down", "its container runtime is down"
        else:
            cause, why = "node_not_ready", f"it is not ready: {one_line(condition.get('message', ''), 200)}"
    elif pressure := next(filter(node.holds, _PRESSURES), None):
        condition, cause, why = node.condition(pressure), "node_pressure", f"it reports {pressure}"
    else:
        return None
    shown = f"condition {condition['type']}={condition['status']}: {condition.get('message', '')}"
    return Problem(node, cause, why.rstrip(": "), [shown], since=moment(condition.get("lastTransitionTime")))


def part_down(name: str, why: str, evidence: str) -> Problem:
    confirm = f"kubectl -n kube-system get lease {name} -o yaml"
    return Problem(Resource.named("Component", name), _PARTS[name], why, [evidence], confirm)


def lapsed_lease(snapshot: Snapshot, name: str) -> Problem | None:
    """A part of the control plane renews its lease every few seconds."""
    lease = snapshot.find("Lease", "kube-system", name)
    if not lease or not (renewed := moment(lease.spec.get("renewTime"))):
        return None
    # The API servers' own leases give the cluster's time, so a wrong clock here raises no alarm.
    clocks = [one for one in snapshot.all("Lease") if "apiserver.kubernetes.io/identity" in one.labels]
    now = max(filter(None, (moment(one.spec.get("renewTime")) for one in clocks)), default=snapshot.now)
    silent = (now - renewed).total_seconds()
    if silent <= lease.spec.get("leaseDurationSeconds", 15):
        return None
    why = f"it is down, and has not renewed its lease for {amounts.span(round(silent))}"
    problem = part_down(name, why, f"Lease/{name} spec.renewTime: {lease.spec['renewTime']}")
    problem.since = renewed
    return problem


def control_plane_problems(snapshot: Snapshot) -> Iterator[Problem]:
    yield from filter(None, (lapsed_lease(snapshot, name) for name in _PARTS))
