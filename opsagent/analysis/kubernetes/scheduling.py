"""Why a pod has no node."""

from opsagent.analysis.kubernetes import nodes
from opsagent.analysis.kubernetes.problem import Problem, first_match
from opsagent.analysis.kubernetes.storage import claim_names, pod_claim_problem
from opsagent.clients.kubernetes.resources import (
    Resource,
    dig,
    has_labels,
    selects,
    spell_labels,
    spell_selector,
)
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.readings import Json
from opsagent.core.text import first_few, one_line
from opsagent.language import amounts

_UNSEEN_SECONDS = 20
"""A working scheduler places a pod, or says why it can't, well within this."""
# The scheduler gives each node's first obstacle. These come last, so a node that shows one passed the rest.
_LATE = {
    "resource_claim_unallocated": "cannot allocate all claims|device class .* does not exist",
    "claim_unbound": "unbound immediate|persistent volumes to bind",
    "pod_anti_affinity": "anti-affinity",
    "pod_affinity": "pod affinity",
    "topology_spread": "topology spread",
    "volume_node_conflict": "volume node affinity|PersistentVolume's node affinity|volume zone",
    "insufficient_cpu": "Insufficient cpu",
    "insufficient_memory": "Insufficient memory",
    "insufficient_resources": "Insufficient |Too many pods",
    "host_port_conflict": "free ports",
}
_EARLY = {
    "untolerated_taint": r"untolerated taint \{(?!node(-role)?\.kubernetes\.io)",
    "node_affinity_mismatch": "node affinity/selector",
    "node_cordoned": "were unschedulable",
}
_SAYS = {
    "resource_claim_unallocated": "no node has the devices that its resource claims ask for",
    "claim_unbound": "it waits for a volume to be bound to its claim",
    "pod_anti_affinity": "pod anti-affinity rules out every node that is left",
    "pod_affinity": "no node runs the pods that its pod affinity asks for",
    "topology_spread": "no node meets its topology spread constraints",
    "volume_node_conflict": "its volume can't be used from any node that is left",
    "host_port_conflict": "its host port is taken on every node that is left",
}


def scheduling_problem(snapshot: Snapshot, pod: Resource) -> Problem | None:
    condition, events = pod.condition("PodScheduled"), snapshot.events(pod, "FailedScheduling")
    if pod.spec.get("schedulingGates"):
        return None
    if claim := pod_claim_problem(snapshot, pod) or _resource_claim_problem(snapshot, pod):
        return claim
    if not condition and not events:
        return _unseen(snapshot, pod)
    said = condition.get("message") or (events[0].message if events else "")
    said = said.partition(" preemption:")[0].partition(" no new claims")[0]
    if cause := first_match(_LATE, said):
        problem = Problem(
            pod, cause, f"can't be scheduled: {_SAYS.get(cause) or _shortage(pod, cause, said)}"
        )
        problem.why += f" {', '.join(claim_names(pod))}" * (cause == "claim_unbound")
    elif obstacle := _obstacle(snapshot, pod):
        problem = obstacle
    else:
        cause = first_match(_EARLY, said) if "Node" in snapshot.unread else None
        # Newer schedulers don't name a taint, so it may be the control plane's, and counts last.
        if not cause and "Node" in snapshot.unread and "untolerated taint(s)" in said:
            cause = "untolerated_taint"
        if cause == "node_affinity_mismatch" and not _required_terms(pod):
            cause = "node_selector_mismatch"
        problem = Problem(pod, cause or "unschedulable", f"can't be scheduled: {one_line(said, 250)}")
    problem.evidence.append(f"the scheduler on {pod.ref}: {said or 'PodScheduled is False'}")
    return problem


def _resource_claim_problem(snapshot: Snapshot, pod: Resource) -> Problem | None:
    """The scheduler does not look at a pod until its resource claims exist, and says nothing of it."""
    made = {status["name"] for status in pod.status.get("resourceClaimStatuses") or []}
    for entry in pod.spec.get("resourceClaims") or []:
        is_named = "resourceClaimName" in entry
        kind, what = (
            ("ResourceClaim", "resource claim")
            if is_named
            else ("ResourceClaimTemplate", "resource claim template")
        )
        name = entry.get("resourceClaimName") or entry.get("resourceClaimTemplateName")
        if not name or (not is_named and entry["name"] in made):
            continue
        evidence, confirm = [f"spec.resourceClaims names {name}"], pod.command(f"get {kind.lower()} {name}")
        found = snapshot.find(kind, pod.namespace, name)
        if snapshot.lacks(kind, pod.namespace, name) or (found and found.is_leaving):
            why = f"can't be scheduled: {what} {name} {'is being deleted' if found else 'does not exist'}"
            return Problem(pod, "missing_resource_claim", why, evidence, confirm)
        is_untold = not pod.condition("PodScheduled") and snapshot.age(pod.created) >= _UNSEEN_SECONDS
        if is_untold and not (found and is_named):
            why = f"can't be scheduled, and may be waiting for its {what} {name}"
            return Problem(pod, "unschedulable", why, evidence, confirm)
    return None


def _unseen(snapshot: Snapshot, pod: Resource) -> Problem | None:
    scheduler, age = pod.spec.get("schedulerName", "default-scheduler"), snapshot.age(pod.created)
    shown = f"{pod.ref} has no node, no PodScheduled condition and no FailedScheduling event"
    if scheduler == "default-scheduler" and (lapsed := nodes.lapsed_lease(snapshot, "kube-scheduler")):
        return lapsed
    if age < _UNSEEN_SECONDS:
        return None
    if scheduler != "default-scheduler":
        return Problem(
            pod, "unknown_scheduler", f"can't be scheduled: no scheduler {scheduler} answers", [shown]
        )
    why = (
        f"it seems to be down, since no scheduler has looked at a pod that is {amounts.span(round(age))} old"
    )
    return nodes.part_down("kube-scheduler", why, shown)


def _shortage(pod: Resource, cause: str, said: str) -> str:
    resource = cause.removeprefix("insufficient_")
    if resource == "resources":
        return f"no node has room ({one_line(said, 200)})"
    asked = pod.request(resource)
    amount = amounts.size(asked) if resource == "memory" else amounts.number(asked)
    return f"insufficient {resource} on every node that is left, for a request of {amount}"


def _obstacle(snapshot: Snapshot, pod: Resource) -> Problem | None:
    """From the nodes themselves, since the scheduler's tally also counts nodes that the pod never wanted."""
    if not (wanted := snapshot.all("Node")):
        return None
    selector, terms = pod.spec.get("nodeSelector") or {}, _required_terms(pod)
    if not (wanted := [node for node in wanted if has_labels(selector, node.labels)]):
        # A selector that names a host shows which node is meant, even one that has lost that label.
        host = snapshot.find("Node", "", selector.get("kubernetes.io/hostname", ""))
        if host and _taints(pod, host):
            problem = _tainted(pod, host)
            problem.why += f", which also lacks the labels {spell_labels(selector)}"
            return problem
        why = f"can't be scheduled: no node has the labels of its node selector, {spell_labels(selector)}"
        return Problem(pod, "node_selector_mismatch", why, confirm="kubectl get nodes --show-labels")
    if terms and not (wanted := [node for node in wanted if any(_fits(term, node) for term in terms)]):
        spelt = " or ".join(spell_selector(term) or "an empty term" for term in terms)
        why = f"can't be scheduled: no node meets its node affinity, {spelt}"
        return Problem(pod, "node_affinity_mismatch", why, confirm="kubectl get nodes --show-labels")
    workers = [node for node in wanted if not nodes.is_control_plane(node)]
    # Rules that only exclude can leave the control plane over without anybody having meant it.
    rules = [rule for term in terms for rule in term.get("matchExpressions") or []]
    if rules and not workers and all(rule["operator"] in ("NotIn", "DoesNotExist") for rule in rules):
        why = f"can't be scheduled: its node affinity, {spell_selector(terms[0])}, rules out every worker"
        return Problem(pod, "node_affinity_mismatch", why, confirm="kubectl get nodes --show-labels")
    wanted = workers or wanted
    # Taints that are set on purpose mark nodes that were never meant for this pod.
    if meant := [node for node in wanted if not _taints(pod, node)]:
        if broken := next(filter(None, map(nodes.node_problem, meant)), None):
            return broken
        if not (names := [node.name for node in meant if node.spec.get("unschedulable")]):
            return None
        why = f"can't be scheduled: the nodes that it may use are cordoned ({first_few(names, 3)})"
        return Problem(pod, "node_cordoned", why, confirm=f"kubectl get nodes {' '.join(names[:3])}")
    return _tainted(pod, min(wanted, key=lambda node: bool(node.spec.get("unschedulable"))))


def _tainted(pod: Resource, node: Resource) -> Problem:
    why = f"can't be scheduled: it does not tolerate the taint {_taints(pod, node)[0]} on node {node.name}"
    confirm = f"kubectl get node {node.name} -o jsonpath='{{.spec.taints}}'"
    return Problem(pod, "untolerated_taint", why, confirm=confirm)


def _required_terms(pod: Resource) -> list[Json]:
    required = dig(pod.spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return dig(required, "nodeSelectorTerms") or []


def _fits(term: Json, node: Resource) -> bool:
    """Unlike a label selector, an empty term selects nothing."""
    fields = {"matchExpressions": term.get("matchFields")}
    return any(term.values()) and selects(term, node.labels) and selects(fields, {"metadata.name": node.name})


def _taints(pod: Resource, node: Resource) -> list[str]:
    """Those that keep the pod off, other than the ones by which Kubernetes mirrors a node's state."""
    return [
        f"{taint['key']}={taint.get('value', '')}".removesuffix("=") + f":{taint['effect']}"
        for taint in node.spec.get("taints") or []
        if taint["effect"] != "PreferNoSchedule"
        and not taint["key"].startswith("node.kubernetes.io/")
        and not any(_tolerates(one, taint) for one in pod.spec.get("tolerations") or [])
    ]


def _tolerates(toleration: Json, taint: Json) -> bool:
    same = all(toleration.get(key) in (None, "", taint[key]) for key in ("key", "effect"))
    return same and (
        toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", "")
    )
