"""Learns the map from Prometheus, in a few requests whose replies the server has aggregated."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from functools import partial
from urllib.parse import urlsplit

from opsagent.clients.machine import is_this_machine, machine_name
from opsagent.clients.prometheus.batch import ask_all
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import Outline, by, fill, select
from opsagent.config.loading import Config
from opsagent.map import guessing, names
from opsagent.map.assembly import Assembly
from opsagent.map.declaration import Calls, Convention, Measure, load_conventions
from opsagent.map.metrics import REACH, read_metrics
from opsagent.map.reading import Reader
from opsagent.map.records import EARLIER, LATELY, NOW, Link, Signal, Thing, View
from opsagent.map.settling import settled
from opsagent.map.sightings import Sighting
from opsagent.map.system import SystemMap, fits

_MOST_PARTS, _MOST_LINKS = 200, 20_000
_PRESENT = 10
"""Added to the count of a series' recent samples, to tell it from the marks for LATELY and EARLIER."""


def learn(prometheus: Prometheus, config: Config, at: datetime) -> SystemMap:
    settings = config.settings.prometheus.catalog
    declared, problems = load_conventions(config)
    metrics = read_metrics(prometheus, at, declared)
    labels = set(prometheus.index("labels", at - REACH, at))
    guesses = guessing.Guesses(metrics, declared, settings)
    conventions = [
        found for convention in (*declared, *guesses.by_name) if (found := settled(convention, metrics))
    ]
    sightings = _survey(prometheus, at, [*conventions, *guesses.open], labels, settings.service_label)
    # To Prometheus, localhost is the machine that it runs on.
    here = machine_name() if is_this_machine(urlsplit(prometheus.url).hostname or "") else ""
    assembly = Assembly(list(filter(guesses.accepts, sightings)), declared, settings.service_label, here)
    system = SystemMap(
        at.timestamp(),
        metrics,
        assembly.things,
        host_of=assembly.host_of,
        replica_labels=_replica_labels(labels, sightings),
        service_label=settings.service_label,
        problems=problems,
    )
    reader = Reader(prometheus, system)
    guesses.settle(reader, assembly.examples, labels)
    for thing in system.things:
        thing.views.sort(key=_preference)
    _name_parts(reader)
    # Its indexes are built anew, now that the things are complete.
    system = replace(system)
    system.calls = _links(prometheus, system, labels)
    return system


def _preference(view: View) -> tuple[bool, int]:
    """Requests that tell their failures are worth more than any that do not, unless the user chose those."""
    quantities, priority = view.convention.quantities, view.convention.priority
    return priority <= 0 and "requests" in quantities and "failures" not in quantities, -priority


def _survey(
    prometheus: Prometheus,
    at: datetime,
    conventions: list[Convention],
    labels: set[str],
    service_label: str | None,
) -> list[Sighting]:
    """One series for each convention, thing and instance."""
    scope = [label for choices in names.SCOPE_LABELS.values() for label in choices]
    own = ["job", "instance", service_label or "", *names.SERVICE_LABELS, *names.NAMESPACE_LABELS, *scope]
    asked = []
    for convention in conventions:
        identity = convention.thing
        reported = [*identity.name, *identity.namespace, convention.member_label, *scope]
        if identity.local:
            reported.append("instance")
        for anchor in convention.anchors.values():
            series = fill(anchor, convention.where, "")
            if convention.is_by_label:
                asked.append((convention, False, _glances(series, reported, labels)))
            if not convention.is_by_label or convention.is_exporter:
                kept = (
                    ["job", "instance", *scope] if convention.is_by_label else [*own, *_replica_like(labels)]
                )
                asked.append((convention, True, _glances(series, kept, labels)))
    halves = [
        partial(ask_all, expressions=[query for *_, query in asked[n::2]], at=at.timestamp()) for n in (0, 1)
    ]
    first, second = prometheus.side_by_side(halves)
    answers = first | second
    return [
        _sighting(convention, of_target, row)
        for convention, of_target, query in asked
        for row in answers[query]
    ]


def _glances(series: str, kept: list[str], labels: Collection[str]) -> str:
    """Two glances further back find a thing that has been silent for hours, at little cost."""

    def mark(when: str, value: int) -> str:
        return f"0 * count_over_time({series}{when}) + {value}"

    earlier = [mark(f"[5m] offset {offset}", EARLIER) for offset in ("6h", "23h")]
    if series == "up":  # one series for each target, so a closer look is cheap
        earlier.append(mark("[1d:15m]", EARLIER))
    marks = [f"count_over_time({series}[5m]) + {_PRESENT}", mark("[1h]", LATELY), *earlier]
    return f"topk{by(label for label in kept if label in labels)}(1, {' or '.join(marks)})"


def _sighting(convention: Convention, of_target: bool, row: Series) -> Sighting:
    if row.value < _PRESENT:
        return Sighting(convention, row.labels, of_target, int(row.value))
    return Sighting(convention, row.labels, of_target, NOW, 300 / max(1, row.value - _PRESENT))


def _replica_like(labels: Collection[str]) -> list[str]:
    return sorted(label for label in labels if names.words_of(label)[-1:] == ["replica"])


def _replica_labels(labels: Collection[str], sightings: list[Sighting]) -> list[str]:
    """Those that say so, and those under which one target is scraped twice."""
    found = []
    for label in _replica_like(labels):
        copies = {
            (one.target, one.labels[label])
            for one in sightings
            if label in one.labels and one.target.instance
        }
        if "prometheus" in label or len({target for target, _ in copies}) < len(copies):
            found.append(label)
    return found


def _name_parts(reader: Reader) -> None:
    wanted = {}
    for thing in reader.system.things:
        for view in thing.views:
            for kind, label in view.convention.parts.items():
                measures = view.convention.quantities
                measure = next((one for one in measures.values() if one.per == kind), None)
                if measure := measure or (measures.get("requests") if kind == "route" else None):
                    listing = Measure(where=measure.where, whole=True)
                    template = f"topk({_MOST_PARTS}, group by ({label}) ({_first_selector(measure.promql)}))"
                    wanted[Signal(thing, view, kind, listing, template)] = label
    for signal, found in reader.at(wanted, reader.system.learnt).items():
        if values := {series.labels[wanted[signal]] for series in found if wanted[signal] in series.labels}:
            signal.view.parts[signal.quantity] = sorted(values)


def _first_selector(template: str) -> str:
    return Outline.of(template.replace("$window", "5m")).selectors[0].text


def _links(prometheus: Prometheus, system: SystemMap, labels: Collection[str]) -> list[Link]:
    declared = {
        repr(calls): calls
        for thing in system.things
        for view in thing.views
        for calls in view.convention.links
    }
    scope = [label for choices in names.SCOPE_LABELS.values() for label in choices]
    queries = []
    for calls in declared.values():
        name = calls.when if calls.when in system.metrics else calls.when.removesuffix("_count")
        target = [] if calls.caller and calls.callee else ["job", "instance", *names.NAMESPACE_LABELS]
        kept = [
            *target,
            *calls.caller,
            *calls.callee,
            *calls.caller_namespace,
            *calls.callee_namespace,
            *scope,
        ]
        series = f"count_over_time({select(name, calls.where)}[1h])"
        if name in system.metrics:
            queries.append(
                (calls, f"topk({_MOST_LINKS}, group{by(key for key in kept if key in labels)}({series}))")
            )
    answers = ask_all(prometheus, [query for _, query in queries], system.learnt)
    found: dict[tuple[Thing, Thing], Link] = {}
    for calls, query in queries:
        for row in answers[query]:
            if (ends := _ends(system, calls, row.labels)) and ends[0] is not ends[1]:
                found.setdefault(ends, Link(ends[0].name, ends[1].name, "calls", calls.when))
    return list(found.values())


def _ends(system: SystemMap, calls: Calls, labels: dict[str, str]) -> tuple[Thing, Thing] | None:
    def named(choices: list[str], namespace: list[str], pattern: str = "") -> Thing | None:
        if not choices:
            ends = {*calls.caller, *calls.callee, *calls.callee_namespace}
            return system.thing_of({key: value for key, value in labels.items() if key not in ends})
        scope = {key: labels[label] for key, label in names.scope_labels(labels, namespace).items()}
        for label in choices:
            name = labels.get(label, "")
            if pattern and (match := re.fullmatch(pattern, name)):
                name = match["name"] or ""
            fitting = system.called(name, scope)
            # With no namespace given, a name means the thing in the caller's own.
            if len(fitting) > 1:
                fitting = [thing for thing in fitting if fits(thing.scope, names.scope_of(labels))]
            if len(fitting) == 1:
                return fitting[0]
        return None

    caller = named(calls.caller, calls.caller_namespace)
    callee = named(calls.callee, calls.callee_namespace, calls.callee_pattern)
    return (caller, callee) if caller and callee else None
