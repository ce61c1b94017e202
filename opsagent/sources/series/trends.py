"""A series of points, as the few facts that someone on call wants from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import combinations, pairwise
from statistics import median
from typing import Literal

from opsagent.language.amounts import number, span
from opsagent.sources.series.changes import Change, Levels

Point = tuple[float, float]
"""Unix time and value."""
Direction = Literal["rising", "falling", "steady"]

TOP_EVENTS = 3
CHART_POINTS = 120
STEADY_SHARE = 0.85
FORECAST_BLOCKS = 5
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
    direction: Direction = "steady"
    events: list[Change] = field(default_factory=list)
    """The most notable first."""
    ceiling: float | None = None
    seconds_to_limit: float | None = None
    """Until a steady rise reaches the ceiling. Without a ceiling, until a steady fall reaches zero."""
    score: float = 0.0
    """How unusual the series is beside its own noise, whatever its unit. Plain noise scores under 3."""

    def values(self) -> dict[str, float]:
        figures = {"min": self.minimum, "mean": self.mean, "max": self.maximum, "last": self.last}
        if self.seconds_to_limit is not None:
            figures["seconds_until_full" if self.ceiling else "seconds_until_zero"] = self.seconds_to_limit
        return {name: value for name, value in figures.items() if math.isfinite(value)}


def summarise(points: Sequence[Point], *, ceiling: float | None = None) -> Trend:
    """Points may come in any order. Of those with the same time, the last one counts."""
    not_finite = sum(not math.isfinite(value) for _, value in points)
    if not_finite == len(points):
        return Trend(0, not_finite)
    times, values = zip(*_usable(points), strict=True)
    levels = Levels(times, values)
    events = levels.changes()
    maximum = max(values)
    return Trend(
        count=len(values),
        not_finite=not_finite,
        minimum=min(values),
        mean=sum(value / len(values) for value in values),
        maximum=maximum,
        maximum_at=times[values.index(maximum)],
        last=values[-1],
        direction=_direction(levels),
        events=events,
        ceiling=ceiling,
        seconds_to_limit=_seconds_to_limit(levels, ceiling),
        score=_score(levels, events),
    )


def _usable(points: Sequence[Point]) -> list[Point]:
    return sorted({time: value for time, value in points if math.isfinite(value)}.items())


def _direction(levels: Levels) -> Direction:
    line = levels.medians if len(levels.medians) > 1 else levels.values
    part = max(1, len(line) // 10)
    drift = (median(line[-part:]) - median(line[:part])) / levels.noise
    return "rising" if drift >= 1 else "falling" if drift <= -1 else "steady"


def _score(levels: Levels, events: list[Change]) -> float:
    strengths = [event.strength for event in events if not event.recurring]
    if not any(event.recurring and event.kind == "shift" for event in events):
        # A climb or a slow hump is no event, but it is unusual.
        strengths.append((max(levels.medians) - min(levels.medians)) / levels.noise)
    return max(strengths, default=0.0)


def _seconds_to_limit(levels: Levels, ceiling: float | None) -> float | None:
    """By the median of the slopes between levels (Theil-Sen), where nearly all of them head for the limit."""
    # The recent half, so that an earlier clean-up does not hide a disk that is filling again.
    blocks = max(FORECAST_BLOCKS, len(levels.medians) // 2)
    recent = list(zip(levels.centres, levels.medians, strict=True))[-blocks:]
    if len(recent) < FORECAST_BLOCKS:
        return None
    rates = [(after - before) / (end - start) for (start, before), (end, after) in combinations(recent, 2)]
    heading = sum(rate < 0 if ceiling is None else rate > 0 for rate in rates)
    if heading < STEADY_SHARE * len(rates):
        return None
    seconds = ((ceiling or 0) - levels.values[-1]) / median(rates)
    return seconds if 0 < seconds < FORECAST_SPANS * levels.seconds else None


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
            f"{'Full' if trend.ceiling else 'Zero'} in about {span(trend.seconds_to_limit)} at this rate"
        )
    sentences += [_event(event, zone) for event in trend.events[:TOP_EVENTS]]
    if trend.not_finite:
        sentences.append(f"{trend.not_finite} NaN or infinite left out")
    return ". ".join(sentences) + "."


def _event(event: Change, zone: tzinfo) -> str:
    when, value = _clock(event.at, zone), number(event.value)
    rhythm = f", about every {span(event.period)}" if event.period else ""
    if event.kind == "gap":
        others = f", the longest of {event.count} gaps" if event.count > 1 else ""
        return f"No data for {span(event.end - event.at)} after {when}{others}"
    if event.recurring:
        return f"Recurring {event.kind}s reaching {value} ({event.count} times{rhythm})"
    if event.count > 1:
        return f"{event.count} {event.kind}s reaching {value} between {when} and {_clock(event.end, zone)}{rhythm}"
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
