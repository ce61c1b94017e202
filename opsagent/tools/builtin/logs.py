"""The search_logs tool."""

from dataclasses import replace
from datetime import datetime, timedelta

from opsagent.clients.logs import places
from opsagent.clients.logs.search import Search
from opsagent.core.errors import DeniedError, InvalidCallError
from opsagent.core.records import Call, Result
from opsagent.tools.builtin.log_selection import Selection, select
from opsagent.tools.context import Context
from opsagent.tools.logs.report import report

_STORE_WINDOW = timedelta(days=1)


def search_logs(
    context: Context,
    path: str = "",
    source: str = "",
    contains: str = "",
    since: str = "",
    service: str = "",
    host: str = "",
    by: str = "",
    show: int = 0,
) -> Result:
    if path and source:
        raise InvalidCallError("Give either path or source, not both.")
    if "\n" in (contains := contains.strip("\r\n")):
        raise InvalidCallError("Parameter 'contains': must be text from a single line.")
    config, now = context.config, context.config.now()
    start = datetime.fromisoformat(since) if since else None
    if start and start > now:
        raise InvalidCallError(f"Parameter 'since': {start:%Y-%m-%d %H:%M} is in the future.")
    # A path says which log is meant, so the service adds nothing to it.
    service, host = "" if path else service.strip(), host.strip()
    chosen = (
        select(config, context.deadline, service, host, source) if host or not path else Selection([], {})
    )
    if path:
        chosen = replace(chosen, stores={})
    elif not chosen.files and not chosen.stores:
        return _no_log(chosen)
    store_start = start or now.replace(microsecond=0) - _STORE_WINDOW
    # Reading stops a little early, to leave time for the block in hand and for saying what was read.
    deadline = replace(context.deadline, at=context.deadline.at - min(1, context.deadline.remaining / 5))
    window = start if path or chosen.files else store_start
    search = Search(
        config, deadline, contains, window, chosen.hosts, chosen.only_host, by=by.strip(), show=show
    )
    if chosen.stores and not window:
        search.notes.append(f"Stores were searched since {store_start:%Y-%m-%d %H:%M}.")
    names = places.read(chosen, search, store_start, path, context.readable)
    if chosen.unknown and not search.lines and not search.partial and not (contains and chosen.stores):
        raise chosen.unknown
    result = report(search, _label(chosen, names, path), chosen.service or chosen.host)
    asked = {
        "path": path,
        "source": source,
        "service": service,
        "host": host,
        "contains": contains,
        "since": since,
        "by": by,
    }
    return replace(result, next_calls=_next_calls(result, {key: one for key, one in asked.items() if one}))


def _no_log(chosen: Selection) -> Result:
    if chosen.unknown:
        raise chosen.unknown
    if not chosen.service:
        raise DeniedError("No logs may be read. Add a folder to logs.allow in the config.")
    name = chosen.service.name
    return Result(
        f"No log of {name} is known: no file under logs.allow has its name, and logs.sources is empty.\n\n"
        f"Name its files in prometheus.catalog.services.{name}.logs.",
        status="empty",
        entities=[chosen.service],
        next_calls=[
            Call("k8s_logs", {"name": name}, "It may run in Kubernetes"),
            Call("search_logs", {"contains": name}, "What other logs say of it"),
        ],
    )


def _label(chosen: Selection, names: list[str], path: str) -> str:
    whose = " on ".join(one.name for one in (chosen.service, chosen.host) if one)
    if whose and path:
        return f"{names[0]}, for {whose},"
    return f"The log of {whose}" if whose else " with ".join(reversed(names))


def _next_calls(result: Result, asked: dict[str, str]) -> list[Call]:
    if result.status == "empty":
        wider = {"contains": "Without the filter", "host": "On any host", "since": "Further back"}
        if "service" not in asked and "path" not in asked:
            del wider["host"]  # that would be other hosts' logs, not more of this one's
        return [
            Call("search_logs", {name: one for name, one in asked.items() if name != key}, reason)
            for key, reason in wider.items()
            if key in asked
        ]
    calls = []
    for finding in result.findings[:1]:
        name, kind = finding.subject.name, finding.subject.kind
        if finding.role == "cause" and finding.at and kind in ("service", "host"):
            around = {"subject": name, "around": finding.at.isoformat()}
            calls.append(Call("what_changed", around, "What changed when it began"))
        if kind == "service":
            calls.append(Call("service_health", {"service": name}, "Whether its requests suffer"))
    for pod in [one for one in result.entities if one.kind == "pod"][:1]:
        where = {"namespace": pod.within.name} if pod.within else {}
        calls.append(Call("k8s_problems", {"name": pod.name, **where}, "The state of the pod that logs it"))
    return calls
