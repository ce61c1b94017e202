"""What a program's last lines say of why it fails, in the words of common runtimes and database drivers."""

import re
from functools import lru_cache

from opsagent.analysis.kubernetes.problem import first_match
from opsagent.clients.kubernetes.resources import Resource, dig
from opsagent.core.readings import Json
from opsagent.core.text import one_line

SIGNS = {
    "port_conflict": r"address (already )?in use|EADDRINUSE|port \S+ (was|is) already in use|failed to bind to addr",
    "connections_exhausted": r"too many (connections|clients)|max_(user_)?connections\b.*(exceed|reach|active)"
    r"|connection slots are reserved|max number of clients",
    "credentials_rejected": r"access denied for user|authentication failed|WRONGPASS|NOAUTH|ACCESS_REFUSED"
    r"|invalid (password|credentials)|login failed for user",
    "permission_denied": r"permission denied|EACCES|read-only file system|operation not permitted",
    "name_not_resolved": r"no such host|UnknownHost|name resolution|name or service not known|ENOTFOUND|EAI_AGAIN"
    r"|(not|unable to) (resolve|translate) host|DNS resolution failed|host not found|lookup \S+ on \S+:53",
    "dependency_unreachable": r"connection refused|ECONNREFUSED|link failure|no route to host|i/o timeout"
    r"|connect(ion)? timed? ?out|(could not|failed to|unable to|can't|cannot) connect",
}
_SAYS = {
    "port_conflict": "finds its port already in use",
    "connections_exhausted": "is turned away for too many connections",
    "credentials_rejected": "has its credentials rejected",
    "permission_denied": "is denied permission",
    "name_not_resolved": "can't resolve a name in DNS",
    "dependency_unreachable": "can't connect to a dependency",
}
_ROUTINE = re.compile(r"""\b(INFO|DEBUG|TRACE)\b|(level|severity)["=: ]+(info|debug)|^\s+at """)
_SEVERE = re.compile(r"error|exception|fatal|panic|fail|emerg", re.IGNORECASE)
_QUOTE_CHARS = 150


@lru_cache(maxsize=4)  # one log stands for all the pods of a workload
def read(lines: tuple[str, ...]) -> tuple[str | None, str]:
    """The cause that the last telling line gives, and that line. Else the last error, or the last line."""
    telling = [line[:2000] for line in reversed(lines) if line.strip() and not _ROUTINE.search(line[:2000])]
    for line in telling:
        if cause := first_match(SIGNS, line):
            return cause, line
    last = next((line for line in reversed(lines) if line.strip()), "")
    return None, next(filter(_SEVERE.search, telling), last)


def quote(line: str) -> str:
    """A long line from near its sign, which a structured log puts after many fields."""
    sign = re.search("|".join(SIGNS.values()), line, re.IGNORECASE)
    start = max(0, sign.end() + 40 - _QUOTE_CHARS) if sign and len(line) > _QUOTE_CHARS else 0
    return one_line(f"... {line[start:]}" if start else line, _QUOTE_CHARS + 4)


def from_spec(pod: Resource, container: Json, logged: str | None) -> str | None:
    """A cause that the pod's own spec shows, and that what it logged does not contradict."""
    if logged in (None, "name_not_resolved", "dependency_unreachable") and own_dns(pod):
        return "pod_dns"
    others = [one for one in pod.spec["containers"] if one is not container]
    if logged is None and any(_ports(container) & _ports(other) for other in others):
        return "port_conflict"
    return None


def own_dns(pod: Resource) -> str:
    """How a pod bypasses the cluster's DNS, if it does."""
    policy = pod.spec.get("dnsPolicy")
    servers = ", ".join(dig(pod.spec, "dnsConfig", "nameservers") or [])
    if policy not in ("None", "Default"):
        return ""
    return f"dnsPolicy {policy}" + (f", name server {servers}" if servers else "")


def says(cause: str, pod: Resource) -> str:
    return _SAYS.get(cause) or f"does not use the cluster's DNS ({own_dns(pod)})"


def _ports(container: Json) -> set[tuple[int, str]]:
    return {(one["containerPort"], one.get("protocol", "TCP")) for one in container.get("ports") or []}
