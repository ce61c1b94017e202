"""The course of every signal that can tell of trouble, for many things at once."""

import math
from dataclasses import dataclass, replace

from opsagent.analysis.health.moves import Points
from opsagent.analysis.health.signals import failures_of
from opsagent.core.readings import Entity
from opsagent.map.reading import Level, Reader, limit_of, partner
from opsagent.map.records import Signal, Thing

_MOST_POINTS, _MOST_STEPS, _FEWEST_STEPS = 250_000, 240, 40
_MOST_ALIKE = 200


@dataclass(frozen=True)
class Timeline:
    signal: Signal
    subject: Entity
    labels: dict[str, str]
    points: Points
    """Finite, and never empty."""
    limit: float | None = None
    rates: Points | None = None
    """For an error ratio or a latency, the requests that it was measured over."""

    def level(self, value: float) -> Level:
        return Level(self.signal, self.subject, self.labels, value, self.limit, self.points[-1][0])


def watched(thing: Thing) -> list[Signal]:
    """Quantiles would read every bucket of every service. The mean moves with them, at a tenth of the cost."""
    return [
        replace(signal, statistic="mean") if signal.measure.timer else signal
        for signal in thing.signals()
        if thing.kind != "exporter"
        and signal.measure.worse != "neither"
        and not signal.measure.label
        and signal.quantity != "up"
    ]


def step_for(signals: list[Signal], seconds: float) -> int:
    """As fine as the samples, but coarser for a large fleet, so that the replies stay small."""
    series = sum(1 if signal.measure.whole else max(1, len(signal.thing.members)) for signal in signals)
    steps = max(_FEWEST_STEPS, min(_MOST_STEPS, _MOST_POINTS // max(1, series)))
    finest = min((signal.view.interval for signal in signals), default=60)
    return max(10, round(finest / 5) * 5, math.ceil(seconds / steps))


def read_timelines(
    reader: Reader, signals: list[Signal], start: float, end: float, step: int, window: float = 0
) -> list[Timeline]:
    """Each thing's quantity by the first of its signals that has data."""
    # Dividing here spares the server reading the same series three times.
    shares = {
        signal: (failures.by(*signal.split), requests.by(*signal.split))
        for signal in signals
        if signal.quantity == "error ratio"
        and (failures := failures_of(signal.thing))
        and (requests := signal.thing.signal("requests"))
        and failures.view is signal.view
    }
    asked = [part for signal in signals for part in shares.get(signal, [signal])]
    found = reader.over(asked, start, end, step, window, _MOST_ALIKE)
    bounds = {signal: limit for signal in signals if (limit := signal.limit) and found[signal]}
    limits = reader.at(bounds.values(), end)
    traffic = {
        (signal.thing, signal.split): found[signal] for signal in asked[::-1] if signal.quantity == "requests"
    }
    timelines, read = [], set()
    for signal in signals:
        rows = found[shares[signal][1]] if signal in shares else found[signal]
        if not rows or (key := (signal.thing, signal.quantity, signal.split)) in read:
            continue
        read.add(key)
        for row, subject in zip(
            rows, reader.system.subjects(signal, [row.labels for row in rows]), strict=True
        ):
            points = [point for point in row.points if math.isfinite(point[1])]
            if signal in shares:
                failed = dict(failing.points) if (failing := partner(row, found[shares[signal][0]])) else {}
                points = [(time, 100 * failed.get(time, 0) / every) for time, every in points if every]
            bound = limit_of(row, limits[bounds[signal]]) if signal in bounds else None
            served = (
                partner(row, traffic.get((signal.thing, signal.split), [])) if signal.measure.whole else None
            )
            if points:
                timelines.append(
                    Timeline(signal, subject, row.labels, points, bound, served.points if served else None)
                )
    return timelines
