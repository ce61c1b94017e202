"""A series of points, as the few facts that someone on call wants from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import pairwise
from statistics import median
from typing import Literal

from opsagent.amounts import number, span
from opsagent.sources.changes import Change, Levels

Point = tuple[float, float]
"""Unix time and value."""

TOP_EVENTS = 3
CHART_POINTS = 120
STEADY_SHARE = 0.7
"""Of the moves from block to block, how many must go one way for a steady rise or fall."""
FORECAST_SPANS = 100
"""A forecast reaches no further than this many times the time observed."""


@dataclass(frozen=True)
class Trend:
    count: int
    """Points with a finite value. With none, the statistics are NaN and `values()` leaves them out."""
    not_finite: int
    minimum: float = math.nan
    mean: float = math.nan
    maximum: float = math.nan
    maximum_at: float = math.nan
    last: float = math.nan
    last_at: float = math.nan
    direction: Literal["rising", "falling", "steady"] = "steady"
    events: list[Change] = field(default_factory=list)
    """The most notable first."""
    limit: float | None = None
    """The ceiling that it is heading for, or zero."""
    seconds_to_limit: float | None = None
    score: float = 0.0
    """How unusual the series is beside its own noise, whatever its unit. 0 where nothing happened."""

    def values(self) -> dict[str, float]:
        figures = {"min": self.minimum, "mean": self.mean, "max": self.maximum, "last": self.last}
        if self.seconds_to_limit is not None:
            figures["seconds_until_full" if self.limit else "seconds_until_zero"] = self.seconds_to_limit
        return {name: value for name, value in figures.items() if math.isfinite(value)}


def summarise(points: Sequence[Point], *, ceiling: float | None = None) -> Trend:
    """Points may come in any order. Of those with the same time, the last one counts."""
    not_finite = sum(not math.isfinite(value) for _, value in points)
    if not_finite == len(points):
        return Trend(0, not_finite)
    times, values = zip(*_usable(points), strict=True)
    levels = Levels(times, values)
    events = levels.changes()
    drift = _drift(levels)
    limit, seconds = _forecast(levels, ceiling)
    maximum = max(values)
    return Trend(
        count=len(values),
        not_finite=not_finite,
        minimum=min(values),
        mean=sum(value / len(values) for value in values),
        maximum=maximum,
        maximum_at=times[values.index(maximum)],
        last=values[-1],
        last_at=times[-1],
        direction="rising" if drift > 2 else "falling" if drift < -2 else "steady",
        events=events,
        limit=limit,
        seconds_to_limit=seconds,
        score=max([abs(drift), *(event.strength for event in events if event.count == 1)]),
    )


def _usable(points: Sequence[Point]) -> list[Point]:
    return sorted({time: value for time, value in points if math.isfinite(value)}.items())


def _drift(levels: Levels) -> float:
    """From the level at the start to the level at the end, in units of noise."""
    medians = levels.medians
    part = max(1, len(medians) // 5)
    return (median(medians[-part:]) - median(medians[:part])) / levels.noise


def _forecast(levels: Levels, ceiling: float | None) -> tuple[float | None, float | None]:
    """The limit that a steady rise or fall is heading for, and the seconds left at the present rate."""
    # The recent half, so that an earlier clean-up does not hide a disk that is filling again.
    recent = list(zip(levels.centres, levels.medians, strict=True))[len(levels.medians) // 2 :]
    rates = [(after - before) / (end - start) for (start, before), (end, after) in pairwise(recent)]
    if len(rates) < 2 or not (rate := median(rates)):
        return None, None
    limit = ceiling if rate > 0 else None if ceiling else 0.0
    if limit is None or sum(other / rate > 0 for other in rates) < STEADY_SHARE * len(rates):
        return None, None
    seconds = (limit - levels.values[-1]) / rate
    return (
        (limit, seconds)
        if 0 < seconds < FORECAST_SPANS * (levels.times[-1] - levels.times[0])
        else (None, None)
    )


def describe(trend: Trend, zone: tzinfo) -> str:
    """One line. Its first sentence has the statistics, and the others have what happened."""
    if not trend.count:
        return f"no usable values ({trend.not_finite} NaN or infinite)."
    if trend.minimum == trend.maximum:
        sentences = [
            f"constant at {number(trend.last)}" if trend.count > 1 else f"one point, {number(trend.last)}"
        ]
    else:
        sentences = [
            f"min {number(trend.minimum)}, mean {number(trend.mean)}, max {number(trend.maximum)} at "
            f"{_clock(trend.maximum_at, zone)}, last {number(trend.last)}, {trend.direction}"
        ]
    if trend.seconds_to_limit is not None:
        sentences.append(
            f"{'Full' if trend.limit else 'Zero'} in about {span(trend.seconds_to_limit)} at this rate"
        )
    sentences += [_event(event, zone) for event in trend.events[:TOP_EVENTS]]
    if trend.not_finite:
        sentences.append(f"{trend.not_finite} NaN or infinite left out")
    return ". ".join(sentences) + "."


def _event(event: Change, zone: tzinfo) -> str:
    when, value = _clock(event.at, zone), number(event.value)
    if event.count > 1:
        rhythm = f", about every {span(event.period)}" if event.period else ""
        return f"Recurring {event.kind}s to {value} ({event.count} times{rhythm})"
    if event.kind == "gap":
        return f"No data for {span(event.end - event.start)} after {when}"
    if event.kind == "shift":
        return f"Level shift from {number(event.before)} to {value} at {when}"
    return f"{event.kind.capitalize()} to {value} at {when}"


def _clock(time: float, zone: tzinfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M}"


def thin(points: Sequence[Point]) -> list[Point]:
    """Few enough finite points for a small chart: the ends, and the lowest and highest of each stretch."""
    usable = _usable(points)
    if len(usable) <= CHART_POINTS:
        return usable
    stretches = CHART_POINTS // 2 - 1
    kept = {usable[0], usable[-1]}
    for start, end in pairwise(len(usable) * n // stretches for n in range(stretches + 1)):
        kept |= {pick(usable[start:end], key=lambda point: point[1]) for pick in (min, max)}
    return sorted(kept)
