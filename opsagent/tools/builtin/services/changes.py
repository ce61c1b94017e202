"""The what_changed tool."""

from collections.abc import Callable
from functools import partial

from opsagent.analysis.causes.importance import by_importance
from opsagent.analysis.health.events import Change, Scope, find_alerts, find_events
from opsagent.analysis.health.movers import find_other_moves, find_signal_moves
from opsagent.analysis.health.wording import counted, moment, parse_moment
from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.errors import DeadlineError, OpsagentError
from opsagent.core.readings import Finding, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.language.times import parse_duration
from opsagent.map.cache import load_map
from opsagent.map.names import means_all
from opsagent.map.reading import Reader
from opsagent.map.records import Link, Thing
from opsagent.map.surroundings import Surroundings
from opsagent.map.system import SystemMap
from opsagent.tools.context import Context
from opsagent.tools.series_report import with_warnings

_LEAD_CHANGES, _ROWS, _MOST_FINDINGS = 3, 18, 200
_WIDEST_SECONDS = 86400


def what_changed(context: Context, around: str = "", window: str = "1h", subject: str = "") -> Result:
    now, seconds = context.config.now(), parse_duration(window)
    centre, name = parse_moment(around, now), "" if means_all(subject) else subject.strip()
    # A little is kept back, so that what was found in time is told.
    deadline = context.deadline.within(0.9 * context.deadline.remaining)
    with Prometheus(context.config.settings.prometheus, deadline) as prometheus:
        system = load_map(context.config, prometheus, centre, name)
        things = [thing.whole for thing in system.find(name)] if name else []
        if name and not things:
            raise system.unknown(name, "service", "host")
        end = min(now.timestamp(), centre.timestamp() + seconds)
        scope = Scope(
            system, centre.timestamp() - seconds, end, now, _with_neighbours(system, things) or None
        )
        changes, gaps = _gather(prometheus, scope, Surroundings(context.config, deadline, system).calls)
        about = f" for {things[0].name}" if name else ""
        when = f"from {scope.clock(scope.start)} to {scope.clock(scope.end)}"
        if changes:
            result = _report(scope, changes, f"{counted(len(changes), 'change')}{about} {when}.")
        elif not _has_data(prometheus, scope):
            result = Result(
                f"Prometheus has no data{about} {when}, so no change can be told.",
                status="empty",
                partial=True,
            )
        else:
            wider = {
                "window": "24h",
                **({"subject": name} if name else {}),
                **({"around": around} if around else {}),
            }
            result = Result(
                f"No change was found{about} {when}, in versions, restarts, targets, alerts or series.",
                status="empty",
                named={
                    "changes": Reading(things[0].entity if things else None, "changes", 0, statistic="count")
                },
                next_calls=[Call("what_changed", wider, "Look further back")] * (seconds < _WIDEST_SECONDS),
            )
    prometheus.warnings += gaps
    return with_warnings(result, prometheus)


def _with_neighbours(system: SystemMap, things: list[Thing]) -> list[Thing]:
    """A service with its hosts and its exporter, and a host with its services."""
    exporters = [exporter for thing in things for exporter in system.named(thing.exported_by, "exporter")]
    near = (system.on_host(thing) if thing.kind == "host" else system.hosts_of(thing) for thing in things)
    return list(dict.fromkeys([*things, *exporters, *(thing for some in near for thing in some)]))


def _has_data(prometheus: Prometheus, scope: Scope) -> bool:
    signals = [
        signal.sampled
        for thing in scope.things[: None if scope.chosen is None else 1]
        for signal in thing.signals()
    ]
    return any(
        Reader(prometheus, scope.system)
        .over(signals, scope.start, scope.end, max(1, scope.seconds // 4))
        .values()
    )


def _gather(prometheus: Prometheus, scope: Scope, calls: list[Link]) -> tuple[list[Change], list[str]]:
    """Ranked, with a sentence for each kind that could not be read. A large store may refuse just one."""
    looks: dict[str, Callable[[Prometheus], list[Change]]] = {
        "Versions, restarts and outages": lambda client: find_events(Reader(client, scope.system), scope),
        "Alerts": lambda client: find_alerts(Reader(client, scope.system), scope),
        "Services' and hosts' own figures": lambda client: find_signal_moves(
            Reader(client, scope.system), scope
        ),
        "Other gauges": lambda client: find_other_moves(Reader(client, scope.system), scope, counters=False),
        "Other counters": lambda client: find_other_moves(Reader(client, scope.system), scope, counters=True),
    }
    found = dict(
        zip(looks, prometheus.side_by_side([partial(_attempt, look) for look in looks.values()]), strict=True)
    )
    failures = {kind: error for kind, error in found.items() if isinstance(error, OpsagentError)}
    changes = [change for some in found.values() if isinstance(some, list) for change in some]
    if failures and not changes:
        raise min(failures.values(), key=lambda error: isinstance(error, DeadlineError))
    gaps = [
        f"{kind} were not read: {one_line(str(error), 150).rstrip('.')}." for kind, error in failures.items()
    ]
    return by_importance(list(dict.fromkeys(changes)), scope, calls), gaps


def _attempt(look: Callable[[Prometheus], list[Change]], client: Prometheus) -> list[Change] | OpsagentError:
    try:
        return look(client)
    except OpsagentError as error:
        return error


def _report(scope: Scope, changes: list[Change], opening: str) -> Result:
    shown, readings = changes[:_ROWS], []
    for change in shown:
        for statistic, value in (("mean", change.after), ("before", change.before)):
            if change.quantity:
                at = moment(change.at, scope.now)
                readings.append(Reading(change.subject, change.quantity, value, change.unit, statistic, at))
    rows = [change.summary for change in shown[_LEAD_CHANGES:]]
    rows += [f"... and {len(changes) - _ROWS:,} less important ones."] * (len(changes) > _ROWS)
    return Result(
        "\n".join(
            [" ".join([opening, *(change.summary for change in shown[:_LEAD_CHANGES])]), "", *rows]
        ).strip(),
        readings=readings,
        named={"changes": Reading(None, "changes", len(changes), statistic="count")},
        findings=[
            Finding(
                one.subject,
                one.cause,
                one.summary,
                "symptom" if one.is_symptom else "change",
                moment(one.at, scope.now),
            )
            for one in changes[:_MOST_FINDINGS]
        ],
        next_calls=_next_calls(scope, shown),
    )


def _next_calls(scope: Scope, changes: list[Change]) -> list[Call]:
    calls: dict[tuple[str, str], Call] = {}
    for change in changes:
        names = {one.kind: one.name for one in change.subject.lineage}
        since = moment(change.at - 300, scope.now).isoformat(timespec="seconds")
        if (service := change.thing) and service.kind == "service":
            if service not in (scope.chosen or [])[:1]:
                health = Call("service_health", {"service": service.name}, "How it is doing since")
                calls.setdefault(("health", service.name), health)
            logs = Call("search_logs", {"service": service.name, "since": since}, "What it has logged since")
            calls.setdefault(("logs", service.name), logs)
        elif change.cause == "target_down":
            calls.setdefault(("targets", ""), Call("targets", {}, "The scrape error"))
        elif "host" in names and (
            tool := {"cpu_used": "query_cpu_usage", "memory_used": "query_mem_usage"}.get(change.quantity)
        ):
            calls.setdefault((tool, names["host"]), Call(tool, {"host": names["host"]}, "How it is now"))
    return list(calls.values())[:5]
