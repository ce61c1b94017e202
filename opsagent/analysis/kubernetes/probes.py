"""Why a probe fails: it is aimed wrongly, it comes too soon, or the program is really unwell."""

import re

from opsagent.analysis.kubernetes.problem import Problem
from opsagent.clients.kubernetes.events import ClusterEvent
from opsagent.clients.kubernetes.resources import Resource
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.readings import Json
from opsagent.core.text import one_line

_KINDS = ("liveness", "readiness", "startup")
_HANDLERS = {"httpGet": "HTTP", "grpc": "gRPC", "tcpSocket": "TCP"}
_NO_ANSWER = r"refused|failed to connect|timeout|deadline exceeded|did not complete"
_OTHER_PROTOCOL = (
    r"malformed HTTP|HTTP response to HTTPS|TLS handshake|server preface|frame too large|Unimplemented"
)
_SHORT_SECONDS = 30
"""What a probe allows by default. Less than this has been chosen."""


def failures(snapshot: Snapshot, pod: Resource, container: str, kind: str) -> list[ClusterEvent]:
    found = snapshot.events(pod, "Unhealthy")
    return [one for one in found if one.container in ("", container) and one.message.lower().startswith(kind)]


def allowance(probe: Json) -> int:
    """Seconds from a container's start until the probe gives up on it."""
    tries = probe.get("periodSeconds", 10) * probe.get("failureThreshold", 3)
    return int(probe.get("initialDelaySeconds", 0) + tries)


def probe_ports(container: Json) -> list[int | str]:
    return [port for kind in _KINDS if (port := _aim(container, kind)[1])]


def _aim(container: Json, kind: str) -> tuple[str, int | str | None]:
    """A probe's protocol, and its port: as a number, unless it is a name that the container lacks."""
    probe = container.get(f"{kind}Probe") or {}
    handler = next((key for key in _HANDLERS if key in probe), None)
    if not handler:
        return "", None
    named = {one.get("name"): one["containerPort"] for one in container.get("ports") or []}
    return _HANDLERS[handler], named.get(probe[handler].get("port"), probe[handler].get("port"))


def misaimed(pod: Resource, container: Json, kind: str, said: str) -> Problem | None:
    protocol, port = _aim(container, kind)
    if not port:
        return None
    probe = f"the {kind} probe of container {container['name']}"
    others = [_aim(container, other) for other in _KINDS if other != kind]
    own = [one["containerPort"] for one in container.get("ports") or []]
    known = {one["containerPort"] for each in pod.containers for one in each.get("ports") or []}
    is_silent = not said or re.search(_NO_ANSWER, said)
    if isinstance(port, str) or (own and port not in known and is_silent):
        why = f"{probe} uses port {port}, but the container declares {', '.join(map(str, own)) or 'none'}"
        return Problem(pod, "probe_wrong_port", why)
    # A port that takes connections, and that another probe speaks to in another way.
    rivals = [other for other, same in others if same == port and other != protocol]
    is_dropped = rivals and protocol != "TCP" and re.search(r"EOF|reset by peer|broken", said)
    is_disputed = {protocol, *rivals} >= {"HTTP", "gRPC"} and said and "refused" not in said
    if is_dropped or is_disputed or re.search(_OTHER_PROTOCOL, said):
        spoken = container[f"{kind}Probe"].get("httpGet", {}).get("scheme", protocol)
        return Problem(
            pod, "probe_wrong_protocol", f"{probe} speaks {spoken}, the wrong protocol for port {port}"
        )
    if "statuscode: 404" in said:
        path = container[f"{kind}Probe"].get("httpGet", {}).get("path", "/")
        return Problem(pod, "probe_wrong_path", f"{probe} asks for the path {path}, which answers 404")
    return None


def killing_problem(pod: Resource, container: Json, kind: str, said: str, lived: float) -> Problem:
    """Of a container that a liveness or startup probe ended after `lived` seconds."""
    probe = f"the {kind} probe of container {container['name']}"
    allowed = allowance(container[f"{kind}Probe"])
    died_starting = lived <= allowed + pod.spec.get("terminationGracePeriodSeconds", 30) + _SHORT_SECONDS
    is_guarded = kind == "liveness" and "startupProbe" in container
    if not (problem := misaimed(pod, container, kind, said)):
        if died_starting and not is_guarded and allowed <= _SHORT_SECONDS and re.search(_NO_ANSWER, said):
            why = f"{probe} gives up within {allowed} seconds, too early for it to have started"
            problem = Problem(pod, "probe_too_early", why)
        else:
            problem = Problem(pod, "liveness_probe_failing", f"{probe} fails ({one_line(said, 160)})")
    problem.why = f"is killed again and again: {problem.why}"
    return problem
