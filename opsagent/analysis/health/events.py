"""Changes that happen at a moment: new versions, restarts, things that went down and alerts that began."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from opsagent.analysis.health.wording import clock
from opsagent.analysis.levels import named
from opsagent.clients.prometheus.batch import ask_all_over
from opsagent.clients.prometheus.client import Series
from opsagent.core.readings import Entity
from opsagent.map.reading import Found, Reader
from opsagent.map.records import Signal, Thing
from opsagent.map.system import SystemMap

MAJOR, NOTABLE, MINOR = 3, 2, 1
_STEPS, _SCREEN_STEPS = 360, 30


@dataclass(frozen=True)
class Change:
    thing: Thing | None
    subject: Entity
    cause: str
    at: float
    weight: int
    summary: str
    is_symptom: bool = False
    quantity: str = ""
    before: float | str = ""
    after: float | str = ""
    unit: str | None = None
    ended: float | None = None
    """When it came back, if it did."""


@dataclass(frozen=True)
class Scope:
    """Where and when to look."""

    system: SystemMap
    start: float
    end: float
    now: datetime
    chosen: list[Thing] | None = None
    """None for everything."""

    @property
    def things(self) -> list[Thing]:
        return self.system.things if self.chosen is None else self.chosen

    @property
    def seconds(self) -> int:
        return int(self.end - self.start)

    @property
    def step(self) -> int:
        return max(15, self.seconds // _STEPS)

    def signals(self, quantity: str) -> list[Signal]:
        return [signal for thing in self.things for signal in thing.signals(quantity)]

    def clock(self, time: float) -> str:
        return clock(time, self.now)


def find_events(reader: Reader, scope: Scope) -> list[Change]:
    """First which things have any, and then the timelines of just those."""
    over = f"[{scope.seconds + 300}s:{max(60, scope.seconds // _SCREEN_STEPS)}s]"
    versions = {
        replace(signal, template=f"({signal.template}) or max_over_time(({signal.template}){over})"): signal
        for thing in scope.things
        if thing.kind != "exporter" and (signal := thing.signal("version"))
    }
    starts = [signal.only(f">= {scope.start:.0f}") for signal in scope.signals("started")]
    found = reader.at([*versions, *starts], scope.end)
    mixed = [
        signal
        for screened, signal in versions.items()
        if len({series.labels.get(signal.measure.label) for series in found[screened]}) > 1
    ]
    outages = [signal.only("< 1") for signal in scope.signals("up")]
    timelines = reader.over([*mixed, *outages], scope.start - scope.step, scope.end, scope.step)
    restarts = list(_restarts(scope, {signal: found[signal] for signal in starts}))
    deploys = [change for signal in mixed for change in _deploys(scope, signal, timelines[signal], restarts)]
    down = {
        (change.subject, change.cause): change
        for signal in reversed(outages)
        for series in timelines[signal]
        for change in _outage(scope, signal, series)
    }
    alone = [
        restart
        for restart in restarts
        if not any(_is_same_event(scope, restart, deploy) for deploy in deploys)
    ]
    return [*deploys, *alone, *down.values()]


def _is_same_event(scope: Scope, change: Change, other: Change) -> bool:
    return change.subject == other.subject and abs(change.at - other.at) <= 2 * scope.step + 120


def _deploys(scope: Scope, signal: Signal, found: list[Series], restarts: list[Change]) -> Iterator[Change]:
    """A version that appears on an instance, or a new instance with a version that its service did not have."""
    label = signal.measure.label
    runs: dict[Entity, list[tuple[float, str]]] = defaultdict(list)
    for series in found:
        place = scope.system.place(signal.thing, series.labels)
        runs[place] += [(time, series.labels.get(label, "")) for time in _beginnings(series, scope.step)]
    first = min((series.points[0][0] for series in found), default=0)
    at_first = [series.labels.get(label, "") for series in found if series.points[0][0] == first]
    for place, its in runs.items():
        its.sort()
        previous = its[0][1] if its[0][1] in at_first else at_first[0]
        for time, version in its:
            if time > first and version != previous:
                change = Change(
                    signal.thing,
                    place,
                    "version_changed",
                    time,
                    MAJOR,
                    "",
                    False,
                    "version",
                    previous,
                    version,
                )
                # The process's start is exact, where a scrape is late.
                at = next(
                    (restart.at for restart in restarts if _is_same_event(scope, restart, change)), time
                )
                summary = f"{named(place)} went from version {previous} to {version} at {scope.clock(at)}."
                yield replace(change, at=at, summary=summary)
            previous = version


def _beginnings(series: Series, step: int) -> list[float]:
    """Its first time, and each after a gap."""
    times = [time for time, _ in series.points]
    return [times[0], *(after for before, after in pairwise(times) if after - before > 1.5 * step)]


def _restarts(scope: Scope, started: Found) -> Iterator[Change]:
    told = set()
    for signal, found in started.items():
        thing, cause = signal.thing, "rebooted" if signal.thing.kind == "host" else "restarted"
        for series in found:
            place = scope.system.place(thing, series.labels)
            if series.value <= scope.end and named(place) not in told:
                told.add(named(place))
                name = f"The exporter {named(place)}" if thing.kind == "exporter" else named(place)
                weight = MINOR if thing.kind == "exporter" else MAJOR
                yield Change(
                    thing,
                    place,
                    cause,
                    series.value,
                    weight,
                    f"{name} {cause} at {scope.clock(series.value)}.",
                )


def _outage(scope: Scope, signal: Signal, series: Series) -> Iterator[Change]:
    """The series has just the times at which it was down."""
    thing, place = signal.thing, scope.system.place(signal.thing, series.labels)
    member = signal.view.convention.member_label
    if member not in ("", "instance", "pod") and member in series.labels:
        place = Entity("instance", series.labels[member], thing.entity)
    falls = [time for time in _beginnings(series, scope.step) if time >= scope.start]
    last = series.points[-1][0]
    ended = last + scope.step if last < int(scope.end) else None
    is_scrape = "up" in signal.view.convention.anchors
    name = f"The exporter {named(place)}" if thing.kind == "exporter" else named(place)
    cause = "target_down" if is_scrape else "service_down"
    if falls:
        summary = f"{name} {'could no longer be scraped from' if is_scrape else 'went down at'} {scope.clock(falls[0])}"
        if len(falls) > 1:
            summary += f" ({len(falls)} times in all)"
        summary += f", and was back at {scope.clock(ended)}." if ended else "."
        yield Change(thing, place, cause, falls[0], MAJOR, summary, False, "up", 1, 0, ended=ended)
    elif ended:
        summary = f"{name} came back up at {scope.clock(ended)}."
        yield Change(thing, place, "target_up", ended, NOTABLE, summary, False, "up", 0, 1)


def find_alerts(reader: Reader, scope: Scope) -> list[Change]:
    """Those that began to fire."""
    alerts, seconds = 'ALERTS{alertstate="firing"}', scope.seconds + 300
    steps = f"count_over_time(({alerts})[{seconds}s:{scope.step}s] @ {scope.end:.0f})"
    query = f"{alerts} unless ({steps} >= {seconds // scope.step})"
    found = []
    for series in ask_all_over(reader.prometheus, [query], scope.start - scope.step, scope.end, scope.step)[
        query
    ]:
        thing, name = scope.system.thing_of(series.labels), series.labels.get("alertname", "")
        # A gap of a few minutes is Prometheus restarting, or the alert flapping: no news either way.
        began = [time for time in _beginnings(series, max(scope.step, 200)) if time > scope.start]
        if began and (scope.chosen is None or thing in scope.chosen):
            last = series.points[-1][0]
            ended = last if last < scope.end - scope.step - 200 else None
            summary = f"The alert {name}{f' on {thing.name}' if thing else ''} began to fire at {scope.clock(began[0])}"
            summary += f", until {scope.clock(ended)}." if ended else "."
            subject = Entity("alert", name, thing.entity if thing else None)
            found.append(Change(thing, subject, "alert_fired", began[0], NOTABLE, summary, True, ended=ended))
    return found
