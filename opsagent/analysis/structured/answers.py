"""Reads what the metric tool planned, and names each series' subject."""

from dataclasses import replace
from datetime import datetime

from opsagent.analysis.levels import figure
from opsagent.analysis.structured.plans import Plan
from opsagent.clients.prometheus.client import Series
from opsagent.clients.prometheus.liveness import blindness
from opsagent.clients.prometheus.promql import Outline, equals
from opsagent.clients.prometheus.sampled import sample_times
from opsagent.core.readings import Entity, Gap
from opsagent.map import names
from opsagent.map.meaning import subjects_of
from opsagent.map.reading import Level, Reader
from opsagent.map.records import Signal, Thing

_FEW_ROWS = 20
_MOMENT_WORDS = {"time", "timestamp", "expiry", "expiration", "expires", "after", "last"}


def read_levels(reader: Reader, found: Plan, at: datetime, window: float) -> tuple[list[Level], list[Gap]]:
    if not (selection := found.selection):
        levels, gaps = reader.levels(found.signals, at.timestamp(), window)
        return levels, [*gaps, *found.unseen]
    levels = []
    for signal, rows in reader.at(found.signals, at.timestamp(), window).items():
        if rows:
            times = sample_times(reader.prometheus, _behind(reader, signal, rows, window), rows)
            subject = signal.thing if signal.thing.kind else selection.subject
            subjects = _subjects(reader, subject, [selection.fixed | row.labels for row in rows])
            signal = _as_distances(signal, selection.name, [row.value for row in rows], at)
            for row, entity, time in zip(rows, subjects, times, strict=True):
                value = row.value - at.timestamp() if signal.measure.reading == "time_left" else row.value
                levels.append(Level(signal, entity, row.labels, value, None, time.timestamp()))
    blind = None if levels else blindness(reader.prometheus, at)
    return levels, [blind] if blind else []


def _behind(reader: Reader, signal: Signal, rows: list[Series], window: float) -> Outline:
    """The series to date these rows by. A ratio's numerator is a part of its denominator, so that will do."""
    shared = set.intersection(*(set(row.labels) for row in rows)) if len(rows) <= _FEW_ROWS else set()
    matchers = (
        equals(label, *sorted({row.labels[label] for row in rows})) for label in sorted(shared - {"__name__"})
    )
    outline = Outline.of(reader.promql(signal.narrowed(*matchers), window))
    return replace(outline, selectors=outline.selectors[-1:])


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
