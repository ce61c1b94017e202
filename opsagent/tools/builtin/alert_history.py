"""The `alert_history` tool."""

from dataclasses import replace
from datetime import datetime, timedelta

from opsagent.analysis.alerts.evaluation import AlertingRules
from opsagent.analysis.alerts.history import Firing, read_history
from opsagent.analysis.alerts.incidents import Incident, incidents
from opsagent.analysis.alerts.report import finding, headline
from opsagent.clients.prometheus.client import Prometheus
from opsagent.clients.prometheus.liveness import blindness
from opsagent.core.errors import ToolError, suggest
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import first_few, one_line
from opsagent.language.amounts import span
from opsagent.language.times import parse_duration
from opsagent.map.surroundings import Surroundings
from opsagent.tools.context import Context
from opsagent.tools.gaps import with_gaps
from opsagent.tools.series_report import with_warnings

_LEAD_INCIDENTS, _DETAIL_INCIDENTS, _DETAIL_ALERTS = 3, 30, 6
_NOTABLE_STEP = 60


def alert_history(context: Context, since: str = "12h", name: str = "") -> Result:
    now, seconds, name = context.config.now(), parse_duration(since), name.strip()
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        history = read_history(prometheus, now, seconds)
        fired = [one for one in history.firings if one.alert.is_named(name) or not one.alert.heartbeat]
        kept = [one for one in fired if not name or one.alert.is_named(name)]
        # Quiet means something only of rules that exist and work.
        rules, lacking = AlertingRules([]), "Prometheus has no alerting rules."
        try:
            rules = rules if kept else AlertingRules.read(prometheus)
        except ToolError as error:  # Amazon's and Azure's stores list none
            lacking = f"The alerting rules could not be read. {error}"
        gaps = [] if history.is_alive else list(filter(None, [blindness(prometheus)]))
    known = {*rules.by_name, *(one.alert.entity.name for one in fired)}
    blind = history.blind if history.firings or rules.rules else lacking
    window = f"in the last {span(seconds).removeprefix('1 ')}"
    if kept:
        result = _report(_grouped(context, kept, history.step), now, now - timedelta(seconds=seconds), window)
    elif blind and not fired:
        result = Result(f"Could not check what fired {window}.", status="empty")
    elif name and name.casefold() not in map(str.casefold, known):
        # A misspelt name must not read as a quiet night.
        wider = Call("alert_history", {"since": since}, "all that fired")
        result = Result(
            f"No rule is named {one_line(name, 100)}, and no such alert fired {window}. {suggest(name, known)}",
            status="empty",
            next_calls=[wider],
        )
    else:
        result = _report([], now, now, window, name)
    prometheus.warnings += filter(None, [blind, *rules.failures(name)])
    if kept and history.step > _NOTABLE_STEP:
        prometheus.notes.append(f"Starts are known to within {span(history.step)}.")
    return with_warnings(with_gaps(result, gaps), prometheus)


def _grouped(context: Context, firings: list[Firing], step: int) -> list[Incident]:
    """The worst first, and of equals the newest."""
    services = Surroundings(context.config, context.deadline)
    catalog = services.measured

    def hosts_of(name: str) -> list[str]:
        return service.hosts if (service := catalog.service(name)) else []

    named = [replace(one, alert=one.alert.known_to(catalog)) for one in firings]
    found = incidents(named, services.depends_on, hosts_of, step)
    return sorted(found, key=lambda one: (one.rank, -one.started.timestamp() if one.started else 0))


def _report(found: list[Incident], now: datetime, start: datetime, window: str, name: str = "") -> Result:
    firings = [firing for incident in found for firing in incident.firings]
    still = sum(not one.alert.ended for one in firings)
    named = {
        "fired": Reading(None, "alerts_fired", len(firings), None, "count"),
        "incidents": Reading(None, "incidents", len(found), None, "count"),
        "still_firing": Reading(None, "alerts_still_firing", still, None, "count"),
    }
    if not found:
        lead = f"{one_line(name, 100)} did not fire {window}." if name else f"No alerts fired {window}."
        return Result(lead, named=named)
    shown = found[:_DETAIL_INCIDENTS]
    # What has resolved is the news: `alerts` tells the rest.
    leading = sorted(found, key=lambda one: not one.ended)[:_LEAD_INCIDENTS]
    more = f"; and {len(found) - len(leading)} more" if found[len(leading) :] else ""
    lead = (
        f"{_count(len(firings), 'alert')} fired {window}, in {_count(len(found), 'incident')}, and "
        f"{still or 'none'} {'are' if still > 1 else 'is'} still firing: "
        f"{'; '.join(_story(one, now, start) for one in leading)}{more}."
    )
    details = [line for one in shown for line in _lines(one, now, start)]
    details += [f"... and {len(found) - len(shown)} more incidents"] * (len(found) > len(shown))
    listed = [firing for incident in shown for firing in incident.firings[:_DETAIL_ALERTS]]
    return Result(
        "\n".join([lead, "", *details]),
        named=named,
        readings=[*named.values(), *(reading for one in listed for reading in _readings(one, now))],
        entities=[one for firing in listed for one in (firing.alert.entity, *firing.alert.subjects())],
        findings=[_finding(one, now, start) for one in shown],
        next_calls=[call for one in leading for call in _next_calls(one)][:5],
    )


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _story(incident: Incident, now: datetime, start: datetime) -> str:
    origin, *others = incident.firings
    names = list(dict.fromkeys(headline([one.alert]) for one in others))
    return _told(origin, now, start) + (f", with {first_few(names, 2)}" if names else "")


def _told(firing: Firing, now: datetime, start: datetime) -> str:
    alert = firing.alert

    def clock(moment: datetime) -> str:
        return f"{moment.astimezone(now.tzinfo):%Y-%m-%d %H:%M}"

    began = clock(alert.started) if alert.started else f"before {clock(start)}"
    when = f"from {began} to {clock(alert.ended)}" if alert.ended else f"since {began}"
    lasted = f" ({span(_seconds(firing, now))})" if alert.started else ""
    flapped = f", flapping: it fired {firing.times} times" if firing.times > 1 else ""
    return f"{headline([alert])} {when}{lasted}{flapped}"


def _seconds(firing: Firing, now: datetime) -> int:
    return max(0, round(((firing.alert.ended or now) - (firing.alert.started or now)).total_seconds()))


def _lines(incident: Incident, now: datetime, start: datetime) -> list[str]:
    origin, *others = (
        f"{_told(one, now, start)}, {'resolved' if one.alert.ended else 'still firing'}"
        for one in incident.firings[:_DETAIL_ALERTS]
    )
    rest = len(incident.firings) - _DETAIL_ALERTS
    first = f"- {'Likely origin: ' if others else ''}{origin}"
    return [first, *(f"  {line}" for line in others), *[f"  and {rest} more"] * (rest > 0)]


def _readings(firing: Firing, now: datetime) -> list[Reading]:
    alert = firing.alert
    subject = Entity("alert", alert.entity.name, next(iter(alert.subjects()), None))
    readings = [Reading(subject, "times_fired", firing.times, None, "count", alert.started)]
    if alert.started:
        readings.append(
            Reading(subject, "time_firing", _seconds(firing, now), "seconds", "max", alert.started)
        )
    if alert.ended:
        readings.append(Reading(subject, "alert_state", "resolved", at=alert.ended))
    return readings


def _finding(incident: Incident, now: datetime, start: datetime) -> Finding:
    origin, *others = incident.firings
    state = "resolved" if incident.ended else "still firing"
    return replace(
        finding(origin.alert, now),
        cause="alert_resolved" if incident.ended else "alert_firing",
        summary=f"{_story(incident, now, start)}; {state}.",
        at=incident.started,
        evidence=tuple(_told(one, now, start) for one in others[:_DETAIL_ALERTS]),
        affected=tuple(
            dict.fromkeys(one.label for firing in others[:50] for one in firing.alert.subjects()[:1])
        ),
    )


def _next_calls(incident: Incident) -> list[Call]:
    """About the time that it began. The present says nothing of an alert that has resolved."""
    alert = incident.firings[0].alert
    subject = next((one for one in alert.subjects() if one.kind in ("service", "host")), None)
    if not (subject and alert.started):
        return []
    when, name = alert.started.isoformat(timespec="seconds"), alert.entity.name
    calls = [Call("what_changed", {"subject": subject.name, "around": when}, f"what changed before {name}")]
    if subject.kind == "service":
        calls.append(
            Call("service_health", {"service": subject.name, "at": when}, f"{subject.name} as {name} began")
        )
    return calls
