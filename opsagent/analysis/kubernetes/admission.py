"""Why an object was never made: quotas, accounts, policies and webhooks."""

import re
from collections.abc import Iterator
from functools import cache

from opsagent.analysis.kubernetes.problem import Problem, Rank, first_match
from opsagent.clients.kubernetes.inquiry import Inquiry
from opsagent.clients.kubernetes.resources import Resource, dig, moment, quantity, selects
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.clients.kubernetes.survey import WEBHOOKS
from opsagent.core.text import first_few, one_line

_REFUSALS = {
    "quota_exceeded": "exceeded quota",
    "quota_needs_resources": "failed quota",
    "missing_service_account": r"serviceaccount \S+ not found",
    "pod_security": "violates PodSecurity",
    "webhook_unavailable": "failed calling webhook",
    "admission_denied": "denied (the )?request",
    "limit_range": r"(maximum|minimum) \S+ usage per|limit to request ratio",
}


def refusals(snapshot: Snapshot) -> Iterator[Problem]:
    """Of each controller that is short of pods. An old refusal on one that has them all is no problem."""
    for kind in ("ReplicaSet", "StatefulSet", "DaemonSet", "Job"):
        for maker in snapshot.all(kind):
            condition, events = maker.condition("ReplicaFailure"), snapshot.events(maker, "FailedCreate")
            if not (condition or events) or not _is_short(snapshot, maker):
                continue
            made = snapshot.events(maker, "SuccessfulCreate")
            if not condition and made and made[0].last > events[0].last:
                continue
            said = events[0].message if events else condition.get("message", "")
            if problem := _refusal(snapshot, snapshot.workload(maker), said):
                problem.evidence.append(
                    events[0].evidence if events else f"{maker.ref} ReplicaFailure: {said}"
                )
                problem.affected += dict.fromkeys([snapshot.workload(maker), maker])
                problem.since = moment(condition.get("lastTransitionTime"))
                yield problem


def _is_short(snapshot: Snapshot, maker: Resource) -> bool:
    live = sum(not pod.is_finished and not pod.is_leaving for pod in snapshot.pods(maker))
    if maker.kind == "Job":
        return not (live or maker.holds("Complete") or maker.holds("Failed") or maker.spec.get("suspend"))
    return live < maker.replicas[1]


def _refusal(snapshot: Snapshot, workload: Resource, said: str) -> Problem | None:
    cause = first_match(_REFUSALS, said) or "create_refused"
    why, confirm = one_line(said.rpartition("is forbidden: ")[2], 250), ""
    if account := re.search(r'serviceaccount "([\w.-]+)" not found', said):
        if snapshot.find("ServiceAccount", workload.namespace, account[1]):
            return None
        why = f"service account {account[1]} does not exist"
        confirm = workload.command(f"get serviceaccount {account[1]}")
    elif quota := re.search(r"(?:exceeded|failed) quota: ([\w.-]+)", said):
        confirm = workload.command(f"describe resourcequota {quota[1]}")
    elif hook := re.search(r'failed calling webhook "([^"]+)"', said):
        for holder in (one for kind in WEBHOOKS for one in snapshot.all(kind)):
            if any(one["name"] == hook[1] for one in holder.data.get("webhooks") or []):
                ending = one_line(said.rpartition(": ")[2], 150)
                why = f"webhook {hook[1]} can't be called ({ending}), so {workload.title} can't create pods"
                return Problem(holder, cause, why)
    return Problem(workload, cause, f"it can't create pods: {why}", confirm=confirm)


def quota_problems(snapshot: Snapshot) -> Iterator[Problem]:
    """A refused service leaves no event, so it is told from a full quota and a workload that lacks one."""
    for quota in snapshot.all("ResourceQuota"):
        hard, used = quota.status.get("hard") or {}, quota.status.get("used") or {}
        for name, limit in hard.items():
            spare = quantity(limit) - quantity(used.get(name))
            state = f"its quota on {name} is {'exceeded' if spare < 0 else 'used up'}, at {used.get(name)} of {limit}"
            evidence = [f"status.used.{name}: {used.get(name)}", f"status.hard.{name}: {limit}"]
            is_full = spare <= 0 < quantity(limit)
            if (
                is_full
                and name in ("services", "count/services")
                and (left := _unserved(snapshot, quota.namespace))
            ):
                why = f"{state}, and {first_few([one.name for one in left], 3)} can get no Service"
                yield Problem(quota, "quota_exceeded", why, evidence, affected=left)
            elif spare < 0:
                yield Problem(
                    quota,
                    "quota_exceeded",
                    f"{state}, so the next will be refused",
                    evidence,
                    demoted=Rank.RISK,
                )


def _unserved(snapshot: Snapshot, namespace: str) -> list[Resource]:
    if "Service" in snapshot.unread:
        return []
    servers = [*snapshot.all("Deployment", namespace), *snapshot.all("StatefulSet", namespace)]
    return [
        one
        for one in servers
        if one not in snapshot.services_of and any(container.get("ports") for container in one.containers)
    ]


def webhook_problems(snapshot: Snapshot, inquiry: Inquiry) -> Iterator[Problem]:
    is_served = cache(inquiry.is_served)
    spaces = [one for one in snapshot.all("Namespace") if snapshot.covers(one.name)]
    for holder in (one for kind in WEBHOOKS for one in snapshot.all(kind)):
        for hook in holder.data.get("webhooks") or []:
            service = dig(hook, "clientConfig", "service")
            if not service:
                continue
            applies = any(selects(hook.get("namespaceSelector") or {}, one.labels) for one in spaces)
            if applies and (only := hook.get("objectSelector")):
                applies = any(
                    selects(only, one.labels) for one in (*snapshot.workloads, *snapshot.all("Pod"))
                )
            namespace, name = service["namespace"], service["name"]
            if (applies or snapshot.covers(namespace)) and is_served(namespace, name) is False:
                blocks = hook.get("failurePolicy") != "Ignore"
                yield Problem(
                    holder,
                    "webhook_unavailable",
                    f"webhook {hook['name']} calls service {name} in {namespace}, which is missing or has no ready "
                    f"pod, so the requests that it covers {'are refused' if blocks else 'go unchecked'}",
                    [f"clientConfig.service: {namespace}/{name}; failurePolicy: {hook.get('failurePolicy')}"],
                    f"kubectl -n {namespace} get endpointslices -l kubernetes.io/service-name={name}",
                    demoted=Rank.SUSPECT if blocks else Rank.RISK,
                )
