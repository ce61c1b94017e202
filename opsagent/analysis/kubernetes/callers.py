"""Why a workload that runs can't reach what it calls: a wrong address, or its own DNS settings."""

from collections.abc import Iterator
from difflib import get_close_matches

from opsagent.analysis.kubernetes import testimony
from opsagent.analysis.kubernetes.problem import Problem, Rank, first_match
from opsagent.clients.kubernetes.addresses import Address, addresses
from opsagent.clients.kubernetes.inquiry import Inquiry
from opsagent.clients.kubernetes.resources import Resource
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.text import one_line

_UNREACHED = ("name_not_resolved", "dependency_unreachable")


def caller_problems(snapshot: Snapshot, inquiry: Inquiry) -> Iterator[Problem]:
    for workload in snapshot.workloads:
        pods = [pod for pod in snapshot.pods(workload) if pod.status.get("phase") == "Running"]
        if not pods:
            continue
        for address in addresses(snapshot, workload):
            if problem := _address_problem(snapshot, inquiry, workload, pods[0], address):
                problem.evidence.insert(
                    0, f"env {address.variable} of container {address.container}: {address}"
                )
                problem.confirm = workload.command("get services")
                problem.affected += pods if problem.subject is workload else [workload]
                yield problem
        # Only pods that have shown that they need names in the cluster: DNS servers bypass it on purpose.
        if (setting := testimony.own_dns(pods[0])) and pods[0].is_ready:
            lines = inquiry.log(pods[0], pods[0].containers[0]["name"])[-100:]
            failed = [
                line for line in lines if first_match(testimony.SIGNS, line[:2000]) == "name_not_resolved"
            ]
            if failed:
                why = f"it can't resolve names, and does not use the cluster's DNS ({setting})"
                evidence = [setting, f"log: {one_line(inquiry.masked(failed[-1]), 400)}"]
                yield Problem(
                    workload, "pod_dns", why, evidence, pods[0].command(f"logs {pods[0].name}"), pods
                )


def _address_problem(
    snapshot: Snapshot, inquiry: Inquiry, workload: Resource, pod: Resource, address: Address
) -> Problem | None:
    points = f"its variable {address.variable} points to {address}"
    name = address.service_name(snapshot, workload.namespace)
    if name and (service := snapshot.find("Service", *name)):
        ports = [one["port"] for one in service.spec.get("ports") or []]
        # A headless or external name leads straight to a host, on any port.
        is_direct = service.spec.get("clusterIP") == "None" or service.spec.get("type") == "ExternalName"
        if not address.port or address.port in ports or is_direct:
            return None
        why = f"{points}, but service {service.name} has only port {', '.join(map(str, ports))}"
        return Problem(workload, "wrong_address", why, affected=[service])
    is_gone = name and (snapshot.lacks("Service", *name) or snapshot.lacks("Namespace", "", name[0]))
    if name and is_gone:
        for kind in ("Deployment", "StatefulSet"):
            if (server := snapshot.find(kind, *name)) and server not in snapshot.services_of:
                return Problem(
                    server, "missing_service", f"it has no Service, though {workload.name} calls {address}"
                )
    meant = _meant(snapshot, workload.namespace, address.variable, name[1] if name else "")
    if not is_gone and not meant:
        return None
    # An address that leads nowhere may be of an optional part, so it takes a second sign.
    logged = [
        line
        for line in inquiry.log(pod, address.container)
        if address.host in line and first_match(testimony.SIGNS, line[:2000]) in _UNREACHED
    ]
    if not logged and not (is_gone and meant):
        return None
    why = f"{points}, which {'is no service' if is_gone else 'it fails to reach'}"
    why += f"; service {meant} may be meant" if meant else ""
    evidence = [f"log: {one_line(inquiry.masked(line), 400)}" for line in logged[-1:]]
    return Problem(workload, "wrong_address", why, evidence, demoted=None if logged else Rank.SYMPTOM)


def _meant(snapshot: Snapshot, namespace: str, variable: str, host: str) -> str | None:
    """The service that the host nearly spells, or that the variable is named after."""
    names = [one.name for one in snapshot.all("Service", namespace)]
    stem = variable.rpartition("_")[0].replace("_", "").lower()
    near = get_close_matches(host, names, 1, 0.85) if host else []
    return next(iter(near), None) or next((name for name in names if name.replace("-", "") == stem), None)
