"""Changes that happen at a moment: new versions, restarts, targets that went down and alerts that began."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from opsagent.analysis.alerts.subjects import subjects_of
from opsagent.analysis.health import instances
from opsagent.analysis.health.wording import clock
from opsagent.clients.prometheus.batch import ask_all, ask_all_over
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import equals, select
from opsagent.core.readings import Entity
from opsagent.map.records import Catalog, Service

MAJOR, NOTABLE, MINOR = 3, 2, 1
_STEPS, _MOST_TARGETS = 360, 150
_STARTS = {"process_start_time_seconds": "restarted", "node_boot_time_seconds": "rebooted"}


@dataclass(frozen=True)
class Change:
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


@dataclass(frozen=True)
class Scope:
    """Where and when to look."""

    catalog: Catalog
    start: float
    end: float
    now: datetime
    service: Service | None = None
    hosts: list[str] = field(default_factory=list)
    """A service's own, or the one that was asked about."""

    @property
    def seconds(self) -> int:
        return int(self.end - self.start)

    @property
    def step(self) -> int:
        return max(15, self.seconds // _STEPS)

    @property
    def machines(self) -> str | None:
        """The matcher for the hosts' node_exporters. None where they have none."""
        if not (self.service or self.hosts):
            return ""
        found = [one for one in self.catalog.machines if self.catalog.hosts[one] in self.hosts]
        return equals("instance", *found) if found else None

    @property
    def own(self) -> str:
        if self.service:
            return self.service.scope or equals("job", self.service.name)
        return equals("instance", *self.catalog.instances_on(self.hosts[0])) if self.hosts else ""

    @property
    def matchers(self) -> list[str]:
        """Alternatives."""
        return [self.own, *([self.machines] if self.service and self.machines else [])]

    def holds(self, labels: dict[str, str]) -> bool:
        if not (self.service or self.hosts):
            return True
        service = self.catalog.service_of(labels)
        if self.service and service:
            return service == self.service
        return bool(
            {self.catalog.hosts.get(labels.get("instance", "")), labels.get("node"), labels.get("host")}
            & set(self.hosts)
        )

    def place(self, labels: dict[str, str]) -> tuple[Entity, str]:
        """The target that a series comes from, and how to say it."""
        service, instance = self.catalog.service_of(labels), labels.get("instance", "")
        if not instance:
            entity = service.entity if service else Entity("job", labels.get("job", ""))
            return entity, entity.name
        entity = self.catalog.place(instance, service)
        return entity, f"{service.name if service else labels.get('job', 'a target')} on {entity.name}"

    def clock(self, time: float) -> str:
        return clock(time, self.now)


def find_events(prometheus: Prometheus, scope: Scope) -> list[Change]:
    """First which targets have any, and then the timelines of just those."""
    catalog, over = scope.catalog, f"{scope.seconds + 300}s"
    builds = instances.version_queries(catalog, scope.own, over)
    places = [(name, matcher) for matcher in scope.matchers for name in instances.liveness_metrics(catalog)]
    flaps = {f"changes({select(*place)}[{over}]) > 0": place for place in places}
    starts = {
        f"max_over_time({select(name, matcher)}[{over}]) >= {scope.start:.0f}": name
        for name in _STARTS.keys() & catalog.metrics.keys()
        for matcher in scope.matchers
    }
    answers = ask_all(prometheus, [*builds, *flaps, *starts], scope.end)
    mixed = [
        series
        for found in instances.by_service(catalog, answers, builds).values()
        if len(instances.instances_by_version(catalog, found)) > 1
        for series in found
    ]

    def among(found: list[Series]) -> str:
        return equals("instance", *sorted({one.labels.get("instance", "") for one in found})[:_MOST_TARGETS])

    builds = (
        instances.version_queries(catalog, ",".join(filter(None, [scope.own, among(mixed)]))) if mixed else []
    )
    states = [select(*place, among(answers[query])) for query, place in flaps.items() if answers[query]]
    alerts = 'ALERTS{alertstate="firing"}'
    # Only those that were not firing all along.
    steps = f"count_over_time(({alerts})[{over}:{scope.step}s] @ {scope.end:.0f})"
    alerts += f" unless ({steps} >= {(scope.seconds + 300) // scope.step})"
    timelines = ask_all_over(
        prometheus, [*builds, *states, alerts], scope.start - scope.step, scope.end, scope.step
    )
    started = [(name, series) for query, name in starts.items() for series in answers[query]]
    deploys = list(_deploys(scope, instances.by_service(catalog, timelines, builds), started))
    return [
        *deploys,
        *(
            one
            for one in _restarts(scope, started)
            if not any(_is_same_event(scope, one, other) for other in deploys)
        ),
        *(change for query in states for series in timelines[query] for change in _outages(scope, series)),
        *(
            change
            for series in timelines[alerts]
            if scope.holds(series.labels)
            for change in _alerts(scope, series)
        ),
    ]


def _is_same_event(scope: Scope, one: Change, other: Change) -> bool:
    return one.subject == other.subject and abs(one.at - other.at) <= 2 * scope.step + 120


def _deploys(
    scope: Scope, by_service: dict[str, list[Series]], started: list[tuple[str, Series]]
) -> Iterator[Change]:
    """A version that appears on an instance, or a new instance with a version that its service did not have."""
    catalog = scope.catalog
    for found in by_service.values():
        by_target = instances.telling_versions(catalog, found)
        first = min((one.points[0][0] for its in by_target.values() for one in its), default=0)
        at_first = [
            instances.version_in(catalog, one)
            for its in by_target.values()
            for one in its
            if one.points[0][0] == first
        ]
        for its in by_target.values():
            runs = sorted(
                (time, instances.version_in(catalog, one))
                for one in its
                for time in _beginnings(one, scope.step)
            )
            previous = at_first[0] if runs[0][1] not in at_first else runs[0][1]
            for time, version in runs:
                if time > first and version != previous:
                    entity, name = scope.place(its[0].labels)
                    # The process's start is exact, where a scrape is late.
                    exact = [
                        one.value
                        for _, one in started
                        if scope.place(one.labels)[0] == entity and abs(one.value - time) <= scope.step + 120
                    ]
                    at = exact[0] if exact else time
                    summary = f"{name} went from version {previous} to {version} at {scope.clock(at)}."
                    yield Change(
                        entity, "version_changed", at, MAJOR, summary, False, "version", previous, version
                    )
                previous = version


def _beginnings(series: Series, step: int) -> list[float]:
    """Its first time, and each after a gap."""
    times = [time for time, _ in series.points]
    return [times[0], *(after for before, after in pairwise(times) if after - before > 1.5 * step)]


def _restarts(scope: Scope, started: list[tuple[str, Series]]) -> Iterator[Change]:
    for metric, series in started:
        if series.value <= scope.end:
            entity, name = scope.place(series.labels)
            name = entity.name if _STARTS[metric] == "rebooted" else name
            yield Change(
                entity,
                _STARTS[metric],
                series.value,
                MAJOR,
                f"{name} {_STARTS[metric]} at {scope.clock(series.value)}.",
            )


def _outages(scope: Scope, series: Series) -> Iterator[Change]:
    entity, name = scope.place(series.labels)
    turns = [(time, value) for (_, before), (time, value) in pairwise(series.points) if value != before]
    falls = [time for time, value in turns if value == 0]
    is_scrape = series.labels.get("__name__") == "up"
    if falls:
        summary = f"{name} {'could no longer be scraped from' if is_scrape else 'went down at'} {scope.clock(falls[0])}"
        summary += f" ({len(falls)} times in all)" * (len(falls) > 1)
        summary += f", and was back at {scope.clock(turns[-1][0])}." if series.value else "."
        yield Change(
            entity,
            "target_down" if is_scrape else "service_down",
            falls[0],
            MAJOR,
            summary,
            False,
            "up",
            1,
            0,
        )
    elif turns:
        summary = f"{name} came back up at {scope.clock(turns[0][0])}."
        yield Change(entity, "target_up", turns[0][0], NOTABLE, summary, False, "up", 0, 1)


def _alerts(scope: Scope, series: Series) -> Iterator[Change]:
    # A gap of a few minutes is Prometheus restarting, or the alert flapping: no news either way.
    began = [time for time in _beginnings(series, max(scope.step, 200)) if time > scope.start]
    service, name = scope.catalog.service_of(series.labels), series.labels.get("alertname", "")
    about = [
        *subjects_of(series.labels, scope.catalog.service_label),
        *([service.entity] if service else []),
    ][:1]
    for time in began[:1]:
        where = "".join(f" on {one.label}" for one in about)
        ended = f", until {scope.clock(series.points[-1][0])}" * (
            series.points[-1][0] < scope.end - scope.step - 200
        )
        summary = f"The alert {name}{where} began to fire at {scope.clock(time)}{ended}."
        yield Change(
            Entity("alert", name, about[0] if about else None), "alert_fired", time, NOTABLE, summary, True
        )
