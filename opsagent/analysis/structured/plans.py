"""From the metric tool's parameters to signals, and from those to levels.

A name is first one of the map's quantities, and otherwise a metric of the store.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime

from opsagent.analysis.levels import figure
from opsagent.analysis.structured import quantities
from opsagent.analysis.structured.selecting import Selection, Selector
from opsagent.analysis.structured.writing import counts_up, signal_of
from opsagent.clients.prometheus.liveness import blindness
from opsagent.clients.prometheus.promql import Outline, equals
from opsagent.clients.prometheus.sampled import sample_times
from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Entity, Gap
from opsagent.core.text import first_few
from opsagent.map import names
from opsagent.map.meaning import subjects_of
from opsagent.map.reading import USUAL_WINDOW, Level, Reader
from opsagent.map.records import Signal, Thing

_MOMENT_WORDS = {"time", "timestamp", "expiry", "expiration", "expires", "after", "last"}


@dataclass(frozen=True)
class Request:
    name: str
    subject: str
    where: str
    op: str
    quantile: float | None
    """From 0 to 1."""
    of: str
    by: str
    top: int | None
    window: float
    """Seconds, or 0."""
    at: datetime


@dataclass
class Plan:
    signals: list[Signal]
    selection: Selection | None = None
    """Where the name was a metric's."""
    unseen: list[Gap] = field(default_factory=list)


def plan(reader: Reader, request: Request) -> Plan:
    system = reader.system
    selector = Selector(reader.prometheus, system, request.at, request.window)
    given = system.find(request.subject) if request.subject else []
    if request.subject and not given:
        raise system.unknown(request.subject, "service", "host")
    phrase = quantities.read_phrase(system, request.name)
    named = [*phrase.things, *filter(None, [given])]
    subjects = quantities.narrowed(system, named) if named else None
    is_metric = selector.exact(request.name.strip()) and request.name.strip() != "up"
    signals = [] if is_metric else quantities.signals_meant(system, phrase.terms, subjects)
    if signals and not request.of:
        quantile = request.quantile or phrase.quantile
        found = [
            each for signal in signals for each in _as_asked(reader, selector, signal, request, quantile)
        ]
        return Plan(found, unseen=[] if subjects else _hosts_without(reader, signals))
    if len(given) > 1:
        raise InvalidCallError(
            f"{request.subject!r} could be {first_few([thing.entity.label for thing in given], 5)}. Give one of these."
        )
    if signals:
        selection = selector.narrowed(selector.behind(signals[0]), subjects[0] if subjects else None)
    else:
        try:
            selection = selector.choose(request.name, given[0] if given else None)
        except InvalidCallError as error:
            if subjects and quantities.is_a_quantity(system, phrase.terms):
                has = first_few(subjects[0].quantities, 20) or "no quantity in a known convention"
                raise InvalidCallError(
                    f"Nothing gives the {request.name} of {subjects[0].title}. It has {has}."
                ) from error
            raise
    return _of_a_metric(reader, selector, selection, request)


def _as_asked(
    reader: Reader, selector: Selector, signal: Signal, request: Request, quantile: float | None
) -> list[Signal]:
    if signal.quantity == "error ratio" and request.op in ("rate", "increase"):
        signal = signal.thing.signal("failures") or signal
    measure, window = signal.measure, round(request.window or USUAL_WINDOW)
    if measure.timer and measure.timer in reader.system.metrics:
        signal = reader.quantile(signal, quantile) if quantile else replace(signal, statistic="mean")
    elif request.op == "increase" and measure.unit == "per_second":
        counted = replace(measure, unit=None, reading=signal.quantity.replace(" ", "_"))
        signal = replace(
            signal, template=f"{window} * ({signal.template})", measure=counted, statistic="count"
        )
    elif request.op == "ratio" and signal.quantity == "requests":
        signal = signal.thing.signal("error ratio") or signal
    selection = selector.behind(signal) if request.where or request.by else None
    if not selection:
        return [signal]
    selection.subject = signal.thing
    signal = signal.narrowed(*selector.matchers(selection, request.where))
    labels, by_version = _grouping(selector, selection, request.by, signal.thing)
    signal = signal.by(*(label for label in labels if label not in signal.view.keys))
    return _by_version(reader, signal, signal.thing, request.at) if by_version else [signal]


def _grouping(
    selector: Selector, selection: Selection, by: str, thing: Thing | None
) -> tuple[list[str], bool]:
    """The labels, and whether it is by a version that only another metric has."""
    labels, by_version = [], False
    for word in re.findall(r"[^\s,]+", by):
        try:
            labels.append(selector.label(selection, word))
        except InvalidCallError:
            if word != "version" or not (thing and thing.signal("version")):
                raise
            by_version = True
    return labels, by_version


def _by_version(reader: Reader, signal: Signal, thing: Thing, at: datetime) -> list[Signal]:
    instances: dict[str, list[str]] = {}
    for level in reader.levels(thing.signals("version"), at.timestamp())[0]:
        instances.setdefault(level.text, []).append(level.labels.get("instance", ""))
    return [
        replace(signal.narrowed(equals("instance", *its)), thing=thing.part("version", version, thing.where))
        for version, its in instances.items()
    ]


def _hosts_without(reader: Reader, signals: list[Signal]) -> list[Gap]:
    """Every host has a CPU, memory and disks, so one that shows none is unseen."""
    quantity = signals[0].quantity
    return [
        Gap(host.entity, f"no known convention has its {quantity}")
        for host in reader.system.of_kind("host")
        if quantity in ("cpu", "memory", "disk") and host.views and not host.signal(quantity)
    ]


def _of_a_metric(reader: Reader, selector: Selector, selection: Selection, request: Request) -> Plan:
    selection.matchers += selector.matchers(selection, request.where)
    if selection.metric.type == "gauge" and counts_up(reader, selection, request.at.timestamp()):
        selection.metric = replace(selection.metric, type="counter")
    owners = {signal.thing for signal in selector.signals(selection)}
    owner = selection.subject or (owners.pop() if len(owners) == 1 else None)
    labels, by_version = _grouping(selector, selection, request.by, owner)
    signal = signal_of(
        selector,
        selection,
        request.op,
        request.quantile,
        request.of,
        labels,
        bool(request.top) and not by_version,
    )
    if request.top:
        signal = replace(signal, template=f"topk({request.top}, {signal.template})")
    return Plan(
        _by_version(reader, signal, owner, request.at) if owner and by_version else [signal], selection
    )


def read_levels(reader: Reader, found: Plan, at: datetime, window: float) -> tuple[list[Level], list[Gap]]:
    if not (selection := found.selection):
        levels, gaps = reader.levels(found.signals, at.timestamp(), window)
        return levels, [*gaps, *found.unseen]
    levels = []
    for signal, rows in reader.at(found.signals, at.timestamp(), window).items():
        if rows:
            times = sample_times(reader.prometheus, Outline.of(reader.promql(signal, window)), rows)
            subject = signal.thing if signal.thing.kind else selection.subject
            subjects = _subjects(reader, subject, [selection.fixed | row.labels for row in rows])
            signal = _as_distances(signal, selection.name, [row.value for row in rows], at)
            for row, entity, time in zip(rows, subjects, times, strict=True):
                value = row.value - at.timestamp() if signal.measure.reading == "time_left" else row.value
                levels.append(Level(signal, entity, row.labels, value, None, time.timestamp()))
    blind = None if levels else blindness(reader.prometheus, at)
    return levels, [blind] if blind else []


def _as_distances(signal: Signal, metric: str, values: list[float], at: datetime) -> Signal:
    """A Unix time means nothing to a reader, so it is told as a distance from now."""
    if not (
        _MOMENT_WORDS.intersection(names.words_of(metric)) and all(1e9 < value < 5e9 for value in values)
    ):
        return signal
    if "expir" in metric or max(values) > at.timestamp():
        return replace(
            signal, measure=replace(signal.measure, reading="time_left", unit="seconds", worse="lower")
        )
    return replace(signal, measure=replace(signal.measure, unit="timestamp"))


def _subjects(reader: Reader, given: Thing | None, all_labels: list[dict[str, str]]) -> list[Entity]:
    """Services and hosts by the names that the map has for them."""
    system, plain = reader.system, []
    for labels in all_labels:
        labels = {key: text for key, text in labels.items() if key != "quantile"}
        thing = given.whole if given and given.whole.kind == "service" else system.thing_of(labels)
        if thing and thing.kind == "service":
            labels = {key: text for key, text in labels.items() if key not in names.SERVICE_LABELS} | {
                "service": thing.name
            }
        elif thing and thing.kind == "host":
            labels.pop("job", None)
        if host := system.host_of.get(labels.get("instance", "")):
            labels = {key: text for key, text in labels.items() if key != "instance"} | {"host": host}
        if given and given.kind != "service":
            labels.setdefault(given.kind, given.name)
        plain.append(labels)
    subjects = subjects_of(plain)
    if len(set(subjects)) < len(subjects):
        subjects = subjects_of(all_labels)
    return [subject or Entity("", "") for subject in subjects]


def beyond_the_buckets(
    reader: Reader, levels: list[Level], at: datetime, window: float
) -> list[tuple[Level, str]]:
    """A quantile is never above a histogram's last bucket. A mean above it shows that the buckets end too low."""
    timed = {
        level.signal: replace(level.signal, template=level.signal.measure.promql, statistic="mean")
        for level in levels
        if level.signal.measure.timer
        and level.signal.statistic.startswith("p")
        and float(level.signal.statistic[1:]) >= 90
    }
    means = reader.at(timed.values(), at.timestamp(), window)
    found = []
    for level in levels:
        for series in means[timed[level.signal]] if level.signal in timed else ():
            if series.labels == level.labels and series.value > 1.5 * level.value:
                mean = replace(level, signal=timed[level.signal], value=series.value)
                found.append(
                    (mean, f"Its mean is {figure(mean)}, so the slowest requests are far beyond that.")
                )
    return found
