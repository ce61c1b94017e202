"""Network policies that shut a service off, or stand between a workload and a service that it calls."""

from collections.abc import Iterator

from opsagent.analysis.kubernetes.problem import Problem
from opsagent.analysis.kubernetes.services import target_port
from opsagent.clients.kubernetes.addresses import Address
from opsagent.clients.kubernetes.resources import Resource, selects
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.readings import Json

_PEERS = {"Ingress": "from", "Egress": "to"}
Port = tuple[int, str]
_DNS_PORT = (53, "UDP")


def policy_problems(
    snapshot: Snapshot, calls: dict[Resource, list[tuple[Address, Resource]]]
) -> Iterator[Problem]:
    if not snapshot.all("NetworkPolicy"):
        return
    for service in snapshot.all("Service"):
        for pod in snapshot.pods(service)[:1]:
            if policy := _blocker(snapshot, "Ingress", pod, None, _targets(service, pod, None)):
                yield _problem(service, policy, "lets no traffic in to its pods", snapshot.behind(service))
    for workload in snapshot.workloads:
        called = calls.get(workload, [])
        for caller in snapshot.pods(workload)[:1]:
            # A workload that calls nothing, and is well, may be sealed on purpose.
            needs_names = called or (caller.status.get("phase") == "Running" and not caller.is_ready)
            if needs_names and (policy := _blocker(snapshot, "Egress", caller, None, [_DNS_PORT])):
                yield _problem(workload, policy, "lets no DNS query out of its pods", [])
            for address, service in called:
                for pod in snapshot.pods(service)[:1]:
                    ports, what = (
                        _targets(service, pod, address.port),
                        f"stops {workload.name} from calling {address}",
                    )
                    if policy := _blocker(snapshot, "Ingress", pod, caller, ports):
                        yield _problem(service, policy, what, [*snapshot.behind(service), workload])
                    elif policy := _blocker(snapshot, "Egress", caller, pod, ports):
                        yield _problem(workload, policy, what, [service])


def _problem(subject: Resource, policy: Resource, what: str, affected: list[Resource]) -> Problem:
    evidence = [f"{policy.ref} selects the pods, and no rule of any policy allows that traffic"]
    why = f"network policy {policy.name} {what}"
    return Problem(
        subject,
        "network_policy_blocks",
        why,
        evidence,
        policy.describe_command,
        [policy, *affected],
        policy.created,
    )


def _targets(service: Resource, pod: Resource, only: int | None) -> list[Port]:
    ports = [one for one in service.spec.get("ports") or [] if only in (None, one["port"])]
    return [(number, one.get("protocol", "TCP")) for one in ports if (number := target_port(one, pod))]


def _blocker(
    snapshot: Snapshot, direction: str, pod: Resource, peer: Resource | None, ports: list[Port]
) -> Resource | None:
    """A policy that isolates the pod, where none allows any of these ports. No peer means any at all."""
    policies = [
        one
        for one in snapshot.all("NetworkPolicy", pod.namespace)
        if direction in (one.spec.get("policyTypes") or ["Ingress"])
        and selects(one.spec.get("podSelector") or {}, pod.labels)
    ]
    for rule in (rule for one in policies for rule in one.spec.get(direction.lower()) or []):
        peers = rule.get(_PEERS[direction])
        is_welcome = (
            not peer or not peers or any(_admits(snapshot, one, pod.namespace, peer) for one in peers)
        )
        allowed = rule.get("ports")
        if is_welcome and (not allowed or any(_opens(one, *port) for one in allowed for port in ports)):
            return None
    return policies[0] if policies and ports else None


def _opens(allowed: Json, port: int, protocol: str) -> bool:
    if allowed.get("protocol", "TCP") != protocol:
        return False
    first = allowed.get("port")
    # A port's name, like a block of addresses below, is given the benefit of the doubt.
    return not isinstance(first, int) or first <= port <= allowed.get("endPort", first)


def _admits(snapshot: Snapshot, allowed: Json, home: str, peer: Resource) -> bool:
    if "ipBlock" in allowed:
        return True
    if "namespaceSelector" in allowed:
        space = snapshot.find("Namespace", "", peer.namespace)
        if space and not selects(allowed["namespaceSelector"], space.labels):
            return False
    elif peer.namespace != home:
        return False
    return selects(allowed.get("podSelector") or {}, peer.labels)
