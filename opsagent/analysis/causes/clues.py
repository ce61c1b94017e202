"""Turns each kind of evidence into clues, and holds what each is worth."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from opsagent.analysis import levels
from opsagent.analysis.causes.departures import Departure, departure
from opsagent.analysis.causes.ranking import Graph
from opsagent.analysis.causes.records import Clue, Kind
from opsagent.analysis.causes.roles import is_a_store
from opsagent.analysis.health.events import MAJOR, Change
from opsagent.analysis.health.timelines import Timeline
from opsagent.analysis.health.wording import clock, moment
from opsagent.clients.logs.formats import Level
from opsagent.clients.logs.trouble import Trouble
from opsagent.core.readings import Finding
from opsagent.core.records import Step
from opsagent.core.text import one_line
from opsagent.language.amounts import in_unit, percent
from opsagent.map.records import Thing

WEIGHTS: dict[Kind, float] = {
    "outage": 9, "tool": 9, "consumer": 8.5, "limit": 8, "deploy": 7.5, "log": 6.5, "restart": 5.5,
    "network": 6.5, "errors": 6, "latency": 6, "resource": 4.5, "traffic": 4.5, "outbound": 4.5,
    "halt": 4, "lull": 1, "standing": 2.8, "notice": 3,
}  # fmt: skip
"""The most that a clue of each kind weighs. A move weighs less the nearer it is to its series' noise."""
_KINDS: dict[str, Kind] = {
    "error ratio": "errors", "latency": "latency", "latency for callers": "latency", "network delay": "network",
    "requests": "traffic",
    "outbound latency": "outbound", "outbound error ratio": "outbound",
}  # fmt: skip
_CHANGES: dict[str, Kind] = {
    "version_changed": "deploy", "restarted": "restart", "rebooted": "restart", "service_down": "outage",
    "target_down": "outage", "errors_up": "errors", "latency_up": "latency", "traffic_up": "traffic",
    "traffic_down": "lull", "alert_fired": "notice",
}  # fmt: skip
_CAUSE_WORDS = {"errors": "errors", "latency": "latency", "traffic": "traffic"}
_FEWEST_EVENTS = 1
_SILENT_SECONDS = 200
_STAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:Z|[-+]\d\d:\d\d)?"
_RELAYED = (
    r"(?i)\bupstream\b|time[d ]*out|refused|unreachable|unavailable|bad gateway"
    r"|(?:http|status|server.?error)\D{0,25}5\d\d"
)
_ACCESS = r"""HTTP/[\d.]+"? 5\d\d\b"""
"""A line of an access log says only that a request failed."""


def _share(size: float) -> float:
    """Of a kind's weight: a third for a move that is just noticeable, and nearly all for one far beyond doubt."""
    return size / (size + 4)


def departure_of(
    timeline: Timeline, not_before: float = -math.inf, falling: bool = False
) -> Departure | None:
    measure = timeline.signal.measure
    # What is small in itself is large against a small limit.
    floor = min(measure.floor or 0, timeline.limit / 10) if timeline.limit else measure.floor or 0
    falling = falling or measure.worse == "lower"
    found = departure(timeline.points, floor, measure.unit == "percent", falling, not_before)
    if not found or not timeline.rates or timeline.signal.quantity == "requests":
        return found
    since = [rate for time, rate in timeline.rates if time >= found.began and math.isfinite(rate)]
    requests = sum(since) / max(1, len(since)) * (timeline.points[-1][0] - found.began)
    events = requests * found.now / 100 if measure.unit == "percent" else requests
    # A few failures or slow requests are little evidence, however far from the usual they are.
    return replace(found, size=min(found.size, events)) if events >= _FEWEST_EVENTS else None


def of_timeline(
    timeline: Timeline, onset: float | None, end: float, now: datetime, is_down: bool = False
) -> Iterator[Clue]:
    """`onset` is the earliest that the trouble is thought to have begun."""
    signal, (last_time, last) = timeline.signal, timeline.points[-1]
    # The last that was seen of a thing that is down may say why.
    if not is_down and end - last_time > max(_SILENT_SECONDS, 3 * signal.view.interval):
        return
    moved = (departure_of(timeline, onset) if onset else None) or departure_of(timeline)
    level = timeline.level(moved.now if moved else last)
    if levels.is_bad(signal.measure, last, timeline.limit) or levels.finding(level):
        yield _at_a_limit(timeline, moved, now)
    elif moved:
        yield _moved(timeline, moved, now)
    elif signal.quantity == "requests" and (fell := departure_of(timeline, onset or -math.inf, falling=True)):
        clue = _moved(timeline, fell, now)
        yield replace(clue, kind="lull", weight=WEIGHTS["lull"] * (1 - fell.now / fell.before))


def _at_a_limit(timeline: Timeline, moved: Departure | None, now: datetime) -> Clue:
    signal, points = timeline.signal, timeline.points
    is_bad = [levels.is_bad(signal.measure, value, timeline.limit) for _, value in points]
    last_bad = max((place for place, bad in enumerate(is_bad) if bad), default=len(points) - 1)
    level = timeline.level(points[last_bad][1])
    reached = next(
        (
            points[place + 1][0]
            for place in range(last_bad - 1, -1, -1)
            if not any(is_bad[max(0, place - 1) : place + 1])
        ),
        None,
    )
    summary = levels.sentence(level)
    # A certificate's time runs out without a move, and it matters from the moment that it has.
    if signal.measure.reading == "time_left":
        kind: Kind = "limit" if level.value <= 0 else "standing"
        reached = level.sampled + level.value if level.value <= 0 else None
    elif moved:
        kind = "limit"
        summary += f", against {in_unit(moved.before, signal.measure.unit)} before {clock(moved.began, now)}"
        reached = reached if moved.is_gradual else moved.began
    else:
        # It may have crept up for days. But a CPU that was as busy while all was well explains nothing.
        is_spent = max(level.share or 0, level.value if signal.measure.unit == "percent" else 0) >= 99
        kind = "limit" if is_spent and signal.quantity not in ("cpu", "throttling") else "standing"
    finding = Finding(
        timeline.subject,
        levels.cause_word(signal.quantity, signal.measure),
        f"{summary}.",
        "cause",
        moment(reached, now) if reached and kind == "limit" else None,
    )
    return Clue(
        signal.thing,
        kind,
        finding,
        WEIGHTS[kind] * (0.7 + 0.3 * _share(moved.size) if moved else 0.85),
        signal.quantity,
    )


def _moved(timeline: Timeline, moved: Departure, now: datetime) -> Clue:
    signal, unit = timeline.signal, timeline.signal.measure.unit
    kind, rose = _KINDS.get(signal.quantity, "resource"), moved.now > moved.before
    what = levels.title(timeline.level(moved.now)).replace("requests", "request rate")
    summary = f"The {what} of {levels.named(timeline.subject)} {'rose' if rose else 'fell'}"
    summary += f" from {in_unit(moved.before, unit)} to {in_unit(moved.now, unit)}"
    used = moved.now / timeline.limit if timeline.limit else 0
    if timeline.limit:
        summary += f" ({percent(100 * used)} of its limit)"
    summary += f" {'from' if moved.is_gradual else 'at'} about {clock(moved.began, now)}."
    word = _CAUSE_WORDS.get(kind) or levels.reading_name(signal.quantity, signal.measure)
    finding = Finding(
        timeline.subject, f"{word}_{'up' if rose else 'down'}", summary, at=moment(moved.began, now)
    )
    return Clue(
        signal.thing,
        kind,
        finding,
        (WEIGHTS[kind] + 3 * used) * _share(moved.size),
        signal.quantity,
        rise=moved.now - moved.before,
    )


def of_halts(clues: list[Clue], graph: Graph) -> Iterator[Clue]:
    """A service that gets its usual traffic, and no longer passes it on, fails before it makes that call."""
    lulls = {clue.thing: clue for clue in clues if clue.kind == "lull"}
    for callee, lull in lulls.items():
        callers = graph.seen_callers[callee]
        if len(callers) == 1 and callers[0] not in lulls and callers[0].signal("requests"):
            caller = callers[0]
            summary = (
                f"{caller.name} gets its usual traffic, but makes far fewer calls. {lull.finding.summary}"
            )
            finding = Finding(caller.entity, "calls_stopped", summary, "cause", lull.finding.at)
            yield Clue(caller, "halt", finding, WEIGHTS["halt"] * lull.weight / WEIGHTS["lull"])


def of_change(change: Change, now: datetime) -> Clue:
    kind = _CHANGES.get(change.cause, "resource")
    thing = change.thing or Thing(change.subject.kind, change.subject.name)
    weight = WEIGHTS[kind] * (1 if change.weight == MAJOR or kind == "notice" else 0.25 + change.weight / 4)
    # An exporter that is silent takes away our sight of its service, and nothing from its users.
    if thing.kind == "exporter" or change.ended:
        weight /= 2
    finding = Finding(
        change.subject,
        change.cause,
        change.summary,
        "symptom" if change.is_symptom else "change",
        moment(change.at, now),
    )
    return Clue(
        thing,
        kind,
        finding,
        weight,
        "up" if kind == "outage" else change.quantity,
        str(change.before) if kind == "deploy" else "",
    )


def of_trouble(
    thing: Thing, trouble: Trouble, finding: Finding, onset: float, blamed: Thing | None
) -> Clue | None:
    """A kind of log entry counts if it is new, or far more frequent since the onset."""
    if not trouble.since or not (trouble.is_new or trouble.surged_at):
        return None
    weight = WEIGHTS["log"] * trouble.since / (trouble.since + 2)
    age = onset - trouble.first.timestamp() if trouble.first else 0
    if trouble.before and age > _SILENT_SECONDS:
        # Against its own pace since it first came, since the log itself may be young.
        pace = (trouble.rate_since or 0) * age / trouble.before
        weight *= (
            0.9 if pace >= 10 and trouble.since >= 5 * trouble.before else 0.68 if trouble.is_new else 0.4
        )
    if trouble.level == Level.WARNING:
        weight *= 0.6
    elif trouble.level == Level.FATAL:
        weight = max(weight, 0.7 * WEIGHTS["log"])
    if re.search(_ACCESS, trouble.message):
        return Clue(thing, "errors", replace(finding, role="symptom"), 0.6 * weight, "error ratio")
    if trouble.has_stopped:
        weight *= 0.8
    # What it says of a call that failed is a sign of trouble somewhere else.
    if blamed:
        weight *= 0.5
    elif is_relayed(trouble) and not is_a_store(thing):
        weight *= 0.75
    return Clue(thing, "log", finding, weight, points_to=blamed)


def is_relayed(trouble: Trouble) -> bool:
    """It tells of a call that failed, and so of trouble that began somewhere else."""
    return bool(trouble.unreachable or re.search(_RELAYED, trouble.message))


def of_finding(thing: Thing, finding: Finding, place: int) -> Clue:
    """`place` is the finding's among its tool's, which puts the best explanation first."""
    kinds: dict[str, Kind] = {"cause": "tool", "change": "deploy", "symptom": "notice"}
    return Clue(thing, kinds[finding.role], finding, WEIGHTS[kinds[finding.role]] * 0.95**place)


def of_dated_lines(thing: Thing, step: Step, now: datetime) -> Iterator[Clue]:
    """A user's tool that only prints, such as a list of deploys, may still date something just before the onset."""
    if step.status != "ok" or step.findings or any(not reading.inferred for reading in step.readings):
        return
    for line in step.observation.splitlines()[:50]:
        with suppress(ValueError):
            at = datetime.fromisoformat(next(iter(re.findall(_STAMP, line)), ""))
            summary = f"{step.tool}: {one_line(line, 200)}"
            finding = Finding(
                thing.entity,
                "reported",
                summary,
                "change",
                at if at.tzinfo else at.replace(tzinfo=now.tzinfo),
            )
            yield Clue(thing, "deploy", finding, 0.9 * WEIGHTS["deploy"])
