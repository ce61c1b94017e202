"""Scrape targets: which are down, since when, and why."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from opsagent.clients.prometheus.batch import ask_all
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.liveness import DOWN, GONE, blindness
from opsagent.clients.prometheus.promql import equals, select
from opsagent.core.errors import ToolError
from opsagent.core.readings import Entity, Gap
from opsagent.map.declaration import Measure
from opsagent.map.reading import Reader
from opsagent.map.records import Labels, Signal, Thing, unowned
from opsagent.map.system import SystemMap

LOOKED_BACK_DAYS = 7
_MOST_DATED = 100
# Finely for the last hours, and coarsely for those that have been down for longer.
_LOOKS = ("2h:10s", "1d:1m", f"{LOOKED_BACK_DAYS}d:5m")


@dataclass
class Target:
    labels: dict[str, str]
    is_up: bool
    sampled: float
    last_up: float | None = None
    never_up: bool = False
    """In the days that were looked at."""
    error: str = ""
    reports_on: Thing | None = None
    """Where it is an exporter that says whether that is up. Then `is_up` is what it says."""

    @property
    def key(self) -> tuple[str, str]:
        return _key(self.labels)


def _key(labels: dict[str, str]) -> tuple[str, str]:
    return labels.get("job", ""), labels.get("instance", "")


def read_targets(reader: Reader, scope: str, now: datetime) -> tuple[list[Target], list[Gap]]:
    """Those that there are, and a gap for each that has gone within the last hour."""
    up, at = select("up", scope), now.timestamp()
    asked = [unowned(query, Measure()) for query in (up, f"timestamp({up})", _left(up))]
    reported = _reported(reader.system)
    found = reader.at([*asked, *reported], at)
    states, times, gone = (found[signal] for signal in asked)
    sampled = {_key(series.labels): series.value for series in times}
    targets = {
        key: Target(series.labels, series.value == 1, sampled.get(key, at))
        for series in sorted(states, key=lambda series: series.value)
        if (key := _key(series.labels))
    }
    if down := [target for target in targets.values() if not target.is_up]:
        _date(reader.prometheus, scope, down[:_MOST_DATED], at)
        _explain(reader.prometheus, down)
    for signal in reported:
        for series in found[signal]:
            if (target := targets.get(_key(series.labels))) and target.is_up:
                target.reports_on, target.is_up = signal.thing, series.value >= 1
    gone = [series for series in gone if _key(series.labels) not in targets]
    gaps = _gone(reader.system, gone, {job for job, _ in targets})
    return list(targets.values()), gaps if targets else [
        *filter(None, [blindness(reader.prometheus, now)]),
        *gaps,
    ]


def unseen(reader: Reader, now: datetime, wanted: Callable[[Labels], bool]) -> list[Gap]:
    """The targets that are down or gone, or that Prometheus is blind, without listing all that are well."""
    queries = ["count by (job) (up)", "up == 0 unless on (job, instance) up == 1", _left("up")]
    asked = [unowned(query, Measure()) for query in queries]
    services = [signal.only("< 1") for signal in _reported(reader.system) if signal.thing.kind == "service"]
    found = reader.at([*asked, *services], now.timestamp())
    jobs, down, gone = (found[signal] for signal in asked)
    gaps = [] if jobs else list(filter(None, [blindness(reader.prometheus, now)]))
    gaps += [Gap(_subject(reader.system, series.labels), DOWN) for series in down if wanted(series.labels)]
    gaps += [
        Gap(reader.system.place(signal.thing, series.labels), "down, as its exporter reports")
        for signal in services
        for series in found[signal]
        if wanted(series.labels)
    ]
    gone = [series for series in gone if wanted(series.labels)]
    return gaps + _gone(reader.system, gone, {series.labels.get("job", "") for series in jobs})


def _reported(system: SystemMap) -> list[Signal]:
    """What each exporter or probe says of the one thing that it watches."""
    return [
        signal.by("job", "instance")
        for thing in system.things
        for signal in thing.signals("up")
        if signal.view.is_of_its_exporter or thing.kind == "endpoint"
    ]


def _left(up: str) -> str:
    return f"last_over_time({up}[1h]) unless on (job, instance) {up}"


def _gone(system: SystemMap, gone: list[Series], jobs: Collection[str]) -> list[Gap]:
    """Pods come and go, so one counts only where it was a host's exporter, or its whole job has gone."""
    gaps = []
    for labels in (series.labels for series in gone):
        subject, is_a_pod = _subject(system, labels), bool({"pod", "kubernetes_pod_name"} & labels.keys())
        if (
            not is_a_pod
            or labels.get("job", "") not in jobs
            or (subject.kind, subject.within) == ("host", None)
        ):
            gaps.append(Gap(subject, GONE))
    return gaps


def _subject(system: SystemMap, labels: Labels) -> Entity:
    thing = system.thing_of(labels)
    return system.place(thing, labels) if thing else Entity("instance", " ".join(_key(labels)[::-1]).strip())


def _date(prometheus: Prometheus, scope: str, down: list[Target], at: float) -> None:
    for look in _LOOKS:
        if undated := {target.key: target for target in down if target.last_up is None}:
            up = select("up", scope, equals("instance", *{instance for _, instance in undated}))
            query = f"max_over_time((timestamp({up}) and {up} == 1)[{look}])"
            for series in ask_all(prometheus, [query], at)[query]:
                if target := undated.get(_key(series.labels)):
                    target.last_up = max(series.value, target.last_up or 0)
    for target in down:
        target.never_up = target.last_up is None


def _explain(prometheus: Prometheus, down: list[Target]) -> None:
    """Only the server that scrapes knows the errors. Mimir has no such endpoint."""
    with suppress(ToolError):
        listed = prometheus.active_targets()
        errors = {_key(one.get("labels") or {}): one.get("lastError", "") for one in listed}
        for target in down:
            target.error = errors.get(target.key, "")
