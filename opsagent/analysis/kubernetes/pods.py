"""Gives each unwell pod its one reason, following its life from scheduling to readiness."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from opsagent.analysis.kubernetes import crashes, nodes, starting
from opsagent.analysis.kubernetes.problem import Problem, Rank
from opsagent.analysis.kubernetes.scheduling import scheduling_problem
from opsagent.clients.kubernetes.inquiry import Inquiry
from opsagent.clients.kubernetes.resources import Resource, dig, moment
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.text import one_line
from opsagent.language import amounts

_STUCK_SECONDS = 300


def pod_problems(snapshot: Snapshot, inquiry: Inquiry, first: set[Resource]) -> Iterator[Problem]:
    """`first` holds what was asked about, whose logs are read before the limit on logs is met."""
    pods = [pod for pod in snapshot.all("Pod") if not is_history(snapshot, pod)]
    pods.sort(key=lambda pod: pod not in first)
    inquiry.read_ahead(
        (pod, status["name"], crashes.wants_previous(status))
        for pod in pods
        for status in pod.container_statuses
        if not status.get("ready") and (death := crashes.last_death(pod, status)) is not None
        if death.get("reason") != "OOMKilled"
        if not (node := _node(snapshot, pod)) or not nodes.is_down(node)
    )
    for pod in pods:
        if problem := _explain(snapshot, inquiry, pod):
            problem.affected.insert(0, pod)
            if problem.subject is pod:
                problem.confirm = problem.confirm or pod.describe_command
                problem.since = problem.since or _since(pod, problem)
            yield problem


def is_history(snapshot: Snapshot, resource: Resource) -> bool:
    """A pod or a job that has done its work, or whose failure has since been made good."""
    if resource.status.get("phase") == "Succeeded":
        return True
    lineage = snapshot.lineage(resource)
    job, top = next((one for one in lineage if one.kind == "Job"), None), lineage[-1]
    if not job:
        ready, wanted = top.replicas
        return resource.is_finished and top is not resource and ready >= wanted
    # A cron job may keep none of the jobs that succeeded, only the time of the last.
    succeeded = moment(top.status.get("lastSuccessfulTime"))
    failed = moment(job.condition("Failed").get("lastTransitionTime"))
    if succeeded and failed and succeeded > failed:
        return True
    later = [one for one in snapshot.children(top) if snapshot.age(one.created) < snapshot.age(job.created)]
    return any(one.holds("Complete") for one in (job, *later))


def _node(snapshot: Snapshot, pod: Resource) -> Resource | None:
    return snapshot.find("Node", "", pod.spec.get("nodeName") or "")


def _since(pod: Resource, problem: Problem) -> datetime | None:
    # A pod in a crash loop turns ready and back again, so that condition tells only of its last round.
    turned = (
        None if problem.crashed or pod.is_ready else moment(pod.condition("Ready").get("lastTransitionTime"))
    )
    return turned or (None if pod.is_ready else pod.created)


def _explain(snapshot: Snapshot, inquiry: Inquiry, pod: Resource) -> Problem | None:
    node = _node(snapshot, pod)
    if node and nodes.is_down(node) and not pod.is_finished:
        return nodes.node_problem(node)
    if pod.is_leaving:
        return _terminating(snapshot, pod)
    if pod.status.get("phase") == "Failed" and pod.status.get("reason"):
        said = one_line(f"{pod.status['reason']}: {pod.status.get('message', '')}", 200)
        if node and (pressure := nodes.node_problem(node)):
            return replace(pressure, evidence=[*pressure.evidence, f"{pod.ref} {said}"])
        return Problem(pod, "evicted", f"was ended by its node ({said})", [f"{pod.ref} {said}"])
    if not pod.spec.get("nodeName") and not pod.container_statuses and not pod.is_ready:
        return scheduling_problem(snapshot, pod)
    found = (
        starting.waiting_problem(snapshot, inquiry, pod, status)
        or crashes.crash_problem(snapshot, inquiry, pod, status)
        or crashes.readiness_problem(snapshot, inquiry, pod, status)
        for status in pod.container_statuses
    )
    if problem := min(filter(None, found), key=lambda one: one.rank, default=None):
        return problem
    if pod.status.get("phase") == "Pending":
        return _pending(snapshot, inquiry, pod)
    if not pod.is_finished and not pod.is_ready and (problem := _held_back(snapshot, pod)):
        return problem
    if not pod.is_finished and (problem := starting.missing_reference(snapshot, None, pod)):
        return replace(problem, why=f"is running, but next time it {problem.why}", demoted=Rank.RISK)
    return None


def _pending(snapshot: Snapshot, inquiry: Inquiry, pod: Resource) -> Problem | None:
    has_begun = any(not dig(status, "state", "waiting") for status in pod.container_statuses)
    if not has_begun and (problem := starting.creating_problem(snapshot, inquiry, pod)):
        return problem
    if (age := snapshot.age(pod.created)) < _STUCK_SECONDS:
        return None
    running = [one["name"] for one in pod.container_statuses if dig(one, "state", "running")]
    running = [name for name in running if pod.role(name) == "init"]
    why = f"has been starting for {amounts.span(round(age))}"
    why += f": init container {running[-1]} has not finished" if running else ""
    events = [one.evidence for one in snapshot.events(pod)[:1]]
    return Problem(pod, "stuck_starting", why, [f"{pod.ref} status.phase: Pending", *events])


def _held_back(snapshot: Snapshot, pod: Resource) -> Problem | None:
    """Of a pod that is not ready though its containers are: by a readiness gate, or by the node controller."""
    statuses, ready = pod.status.get("containerStatuses"), pod.condition("Ready")
    if not statuses or not all(one.get("ready") for one in statuses):
        return None
    since, said = moment(ready.get("lastTransitionTime")), ready.get("message") or ready.get("reason")
    evidence = [
        f"{pod.ref} condition Ready={ready.get('status')}: {said or 'its containers were last seen ready'}"
    ]
    # The kubelet always gives a reason. The node controller, which marks the pods of a lost node, gives none.
    if not said and not _node(snapshot, pod):
        why = "it seems to be down, since its pods were marked as not ready without a word from its kubelet"
        node = Resource.named("Node", pod.spec.get("nodeName", ""))
        return Problem(node, "node_not_ready", why, evidence, since=since)
    if snapshot.age(since or pod.created) < _STUCK_SECONDS:
        return None
    why = "is not ready, though its containers are" + (f": {one_line(said, 200)}" if said else "")
    return Problem(pod, "pod_not_ready", why, evidence)


def _terminating(snapshot: Snapshot, pod: Resource) -> Problem | None:
    due = moment(pod.metadata["deletionTimestamp"])
    if snapshot.age(due) < _STUCK_SECONDS:
        return None
    held = ", ".join(pod.metadata.get("finalizers") or [])
    why = "is stuck terminating" + (f", held by the finalizer {held}" if held else "")
    return Problem(pod, "stuck_terminating", why, [f"{pod.ref} deletionTimestamp: {due}"], since=due)
