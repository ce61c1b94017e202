"""What a workload's own status shows, and the autoscalers and budgets that govern it."""

from collections.abc import Iterator

from opsagent.analysis.kubernetes import nodes
from opsagent.analysis.kubernetes.pods import is_history
from opsagent.analysis.kubernetes.problem import Problem, Rank
from opsagent.clients.kubernetes.resources import Resource, dig, moment, spell_selector
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.text import one_line

_UNSEEN_SECONDS = 60
_ROLLOUT_SECONDS = 600
"""Kubernetes' own default deadline for a rollout's progress."""
_MISSED = ("FailedNeedsStart", "TooManyMissedTimes", "MissSchedule", "UnparseableSchedule", "FailedCreate")


def shortfall(snapshot: Snapshot, workload: Resource) -> Problem | None:
    """For a workload whose pods gave no reason."""
    if workload.kind in ("Job", "CronJob"):
        jobs = [workload] if workload.kind == "Job" else snapshot.children(workload)
        failed = [job for job in jobs if job.holds("Failed") and not is_history(snapshot, job)]
        if not failed:
            return None
        job = min(failed, key=lambda job: snapshot.age(job.created))
        return _from_condition(workload, "job_failed", f"job {job.name} has failed", job, "Failed")
    ready, wanted = workload.replicas
    if workload.condition("Progressing").get("reason") == "ProgressDeadlineExceeded":
        return _from_condition(workload, "rollout_stuck", "its rollout is stuck", workload, "Progressing")
    if ready >= wanted or workload.is_leaving or workload.spec.get("paused"):
        return None
    pods, age = snapshot.pods(workload), snapshot.age(workload.created)
    if not workload.status.get("observedGeneration") and not workload.status.get("conditions") and not pods:
        if age < _UNSEEN_SECONDS:
            return None
        why = f"it seems to be down, since nothing has acted on {workload.title}"
        problem = nodes.part_down("kube-controller-manager", why, f"{workload.ref} has no status and no pod")
        problem.affected.append(workload)
        return problem
    changes = [moment(one.get("lastTransitionTime")) for one in workload.status.get("conditions") or []]
    moments = filter(None, [workload.created, *changes, *(pod.created for pod in pods)])
    if snapshot.age(max(moments, default=None)) < _ROLLOUT_SECONDS:
        return None
    why, unready = f"only {ready} of its {wanted} pods are ready", [pod for pod in pods if not pod.is_ready]
    return Problem(
        workload, "replicas_unavailable", why, [f"status: {ready} ready of {wanted}"], affected=unready
    )


def _from_condition(subject: Resource, cause: str, what: str, holder: Resource, name: str) -> Problem:
    condition = holder.condition(name)
    said = one_line(f"{condition.get('reason', '')}: {condition.get('message', '')}".strip(": "), 250)
    since = moment(condition.get("lastTransitionTime"))
    evidence = [f"{holder.ref} condition {name}={condition.get('status')}: {said}"]
    return Problem(subject, cause, f"{what} ({said})", evidence, holder.describe_command, since=since)


def scaled_to_zero(snapshot: Snapshot, workload: Resource) -> Problem:
    events = snapshot.events(workload, "ScalingReplicaSet")[:1]
    evidence = ["spec.replicas: 0", *(one.evidence for one in events)]
    confirm = workload.command(f"get {workload.kind.lower()} {workload.name}")
    since = events[0].last if events else None
    return Problem(workload, "scaled_to_zero", "it is scaled to 0 replicas", evidence, confirm, since=since)


def workload_problems(snapshot: Snapshot) -> Iterator[Problem]:
    for one in snapshot.all("StatefulSet"):
        if (name := one.spec.get("serviceName")) and snapshot.lacks("Service", one.namespace, name):
            why = f"its service {name} does not exist, so its pods have no names in DNS"
            confirm = one.command(f"get service {name}")
            yield Problem(
                one, "missing_service", why, [f"spec.serviceName: {name}"], confirm, demoted=Rank.RISK
            )
    for one in snapshot.all("CronJob"):
        last = moment(one.status.get("lastScheduleTime"))
        missed = [event for event in snapshot.events(one, *_MISSED) if not last or event.last > last]
        if one.spec.get("suspend"):
            yield Problem(
                one, "cron_job_suspended", "it is suspended, and starts no job", ["spec.suspend: true"]
            )
        elif missed and snapshot.events(one, "SuccessfulCreate", *_MISSED)[0].reason != "SuccessfulCreate":
            why = f"it did not start its job: {one_line(missed[0].message, 200)}"
            yield Problem(one, "cron_job_missed", why, [missed[0].evidence], since=missed[0].last)
    for one in snapshot.all("HorizontalPodAutoscaler"):
        if problem := _autoscaler(snapshot, one):
            yield problem
    for one in snapshot.all("PodDisruptionBudget"):
        if problem := _budget(one):
            yield problem


def _autoscaler(snapshot: Snapshot, scaler: Resource) -> Problem | None:
    kind, name = (dig(scaler.spec, "scaleTargetRef", key) for key in ("kind", "name"))
    is_gone = kind in ("Deployment", "StatefulSet", "ReplicaSet") and snapshot.lacks(
        kind, scaler.namespace, name
    )
    if is_gone:
        why = f"its target, {kind} {name}, does not exist"
        return Problem(scaler, "autoscaler_target_missing", why, [f"spec.scaleTargetRef: {kind}/{name}"])
    active = scaler.condition("ScalingActive")
    if scaler.condition("AbleToScale").get("reason") == "FailedGetScale":
        what = f"it can't read its target, {kind} {name}"
        problem = _from_condition(scaler, "autoscaler_target_missing", what, scaler, "AbleToScale")
    elif active.get("status") == "False" and active.get("reason") != "ScalingDisabled":
        problem = _from_condition(
            scaler, "autoscaler_no_metrics", f"it can't scale {name}", scaler, "ScalingActive"
        )
    elif (
        scaler.holds("ScalingLimited")
        and scaler.condition("ScalingLimited").get("reason") == "TooManyReplicas"
    ):
        what = f"{name} needs more than its maximum of {scaler.spec.get('maxReplicas')} replicas"
        problem = _from_condition(scaler, "autoscaler_at_maximum", what, scaler, "ScalingLimited")
    else:
        return None
    problem.affected += filter(None, [snapshot.find(kind, scaler.namespace, name)])
    return problem


def _budget(budget: Resource) -> Problem | None:
    status = budget.status
    expected, healthy = status.get("expectedPods", 0), status.get("currentHealthy", 0)
    evidence = [
        f"status: {expected} expected, {healthy} healthy, {status.get('disruptionsAllowed')} may be evicted"
    ]
    if not status.get("observedGeneration"):
        return None
    if not expected and not healthy:
        why = f"its selector {spell_selector(budget.spec.get('selector') or {})} matches no pod, so it protects none"
        return Problem(budget, "budget_selects_nothing", why, evidence)
    # While pods are unwell, holding evictions back is the budget's job.
    if not status.get("disruptionsAllowed") and healthy >= expected:
        why = "it allows no eviction even with every pod healthy, so draining a node will hang"
        return Problem(budget, "budget_blocks_eviction", why, evidence)
    return None
