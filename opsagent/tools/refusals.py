"""For packs: a server that turns the connection away has told us something, so the result has a finding."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from opsagent.clients.databases.client import RefusedError
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Result
from opsagent.tools.databases import largest_holders

P = ParamSpec("P")
_SAYS = {
    "connections_exhausted": "has used up its connections, and turns new clients away",
    "own_connection_limit": "allows this account or its database no more connections",
    "busy_script": "is held up by a script, and answers nobody",
    "not_ready": "is starting or stopping, and takes no requests",
    "service_down": "refuses connections, so it is down or listens elsewhere",
    "unreachable": "does not answer from here",
}
# These may be trouble on our side, and so explain nothing.
_SYMPTOMS = ("own_connection_limit", "unreachable")
_REMEDIES = {
    ("postgres", "connections_exhausted"): "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
    " WHERE state = 'idle' AND backend_type = 'client backend';",
    ("redis", "busy_script"): "SCRIPT KILL",
}


def reports_refusal(
    service: str = "", share_used: str = ""
) -> Callable[[Callable[P, object]], Callable[P, object]]:
    """`share_used` is the quantity of a tool that measures connections: to it, a full server is an answer."""

    def decorate(function: Callable[P, object]) -> Callable[P, object]:
        @wraps(function)
        def reporting(*args: P.args, **kwargs: P.kwargs) -> object:
            try:
                return function(*args, **kwargs)
            except RefusedError as error:
                return _result(error, service, share_used)

        return reporting

    return decorate


def _result(error: RefusedError, service: str, share_used: str) -> Result:
    address = f"{error.host}:{error.port}"
    subject = (
        Entity("service", service) if service else Entity("port", str(error.port), Entity("host", error.host))
    )
    summary = f"{f'{service} at {address}' if service else address} {_SAYS[error.cause]}."
    is_full = error.cause == "connections_exhausted"
    if is_full:
        from opsagent.clients.databases.holders import connected_to

        limit = "maxclients" if service == "redis" else "max_connections"
        holders = largest_holders(connected_to(error.host, error.port))
        summary = f"{summary[:-1]} ({limit})" + (f": as seen from here, {holders}." if holders else ".")
    finding = Finding(
        subject,
        error.cause,
        summary,
        "symptom" if error.cause in _SYMPTOMS else "cause",
        evidence=(str(error),),
        remedy=_REMEDIES.get((service, error.cause), ""),
    )
    text = f"{summary} {error}"
    if not (is_full and share_used):
        return Result(text, status="error", findings=[finding])
    return Result(
        text,
        warnings=[f"{service} refused this connection too, so nothing else was read."],
        partial=True,
        named={"used_percent": Reading(subject, share_used, 100, "percent")},
        findings=[finding],
    )
