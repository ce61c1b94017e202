"""Fetches a window of time at a resolution that suits it, and in bounded memory however many series match."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from statistics import median_high

from opsagent.clients.prometheus.client import LOOKBACK_SECONDS, Prometheus, QueryError, Series
from opsagent.clients.prometheus.promql import is_a_selector

MAX_SERIES = 200
"""Of more than these, the server picks the ones worth a look."""
MAX_POINTS = 100_000
MAX_POINTS_PER_SERIES = 5_000
_PICKED_PER_SIGN = 8
_SCAN_POINTS = 4_000_000
_PROBE_STEPS = 30
_FEWEST_RUNS = 8
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)


@dataclass(frozen=True)
class Range:
    series: list[Series]
    count: int
    """How many match, which may be more than were fetched."""
    step: int | None
    """In seconds. None where the points are the stored samples themselves."""


def fetch_range(prometheus: Prometheus, query: str, start: datetime, end: datetime) -> Range:
    seconds = max(1, math.ceil(end.timestamp() - start.timestamp()))
    selector = is_a_selector(query)
    count = 1
    # A scalar cannot be counted, and a query's mistakes are better reported without our additions.
    with suppress(QueryError):
        if selector:
            samples = f"count_over_time({query}[{seconds}s])"
            count = _highest(prometheus.query(f"count({samples})", end))
            if count <= MAX_SERIES and _highest(prometheus.query(f"sum({samples})", end)) <= MAX_POINTS:
                # The samples themselves, so that no spike falls between two steps.
                found = prometheus.query(f"{query}[{seconds}s]", end)
                return Range(found, len(found), None)
        else:
            step = _round_step(seconds / _PROBE_STEPS)
            count = _highest(_stepped(prometheus, f"count({query}\n)", end, seconds, step))
    if count > MAX_SERIES:
        scan_step = _step(seconds, min(240, max(_PROBE_STEPS, _SCAN_POINTS // count)))
        window = f"{query}[{seconds}s]" if selector else f"({query}\n)[{seconds}s:{scan_step}s]"
        query = f"({query}\n) and ({_unusual(f'{window} @ {end.timestamp():.0f}')})"
    fetched = count if count <= MAX_SERIES else 4 * _PICKED_PER_SIGN
    step = _step(seconds, min(MAX_POINTS_PER_SERIES, MAX_POINTS // max(1, fetched)))
    found = _stepped(prometheus, query, end, seconds, step)
    distinct = [Series(series.labels, without_repeats(series.points, step)) for series in found]
    return Range(distinct, max(count, len(found)), step)


def without_repeats(points: list[tuple[float, float]], step: int) -> list[tuple[float, float]]:
    """Steps shorter than the scrape interval give each sample several times, so noise would read as shifts."""
    runs = [list(run) for _, run in groupby(points, key=lambda point: point[1])]
    repeats = median_high(map(len, runs)) if len(runs) >= _FEWEST_RUNS else 1
    if repeats * step > LOOKBACK_SECONDS:
        return points
    return [point for run in runs for point in run[::repeats]]


def _unusual(window: str) -> str:
    """The highest series, the lowest, those that vary most for their level, and those with the sharpest peak."""
    high, low, mean, spread = (f"{name}_over_time({window})" for name in ("max", "min", "avg", "stddev"))
    signs = [high, f"-{low}", f"{spread} / abs({mean}) > 0", f"({high} - {mean}) / ({spread} > 0)"]
    return " or ".join(f"topk({_PICKED_PER_SIGN}, {sign})" for sign in signs)


def _stepped(prometheus: Prometheus, query: str, end: datetime, seconds: int, step: int) -> list[Series]:
    """Counted back from the end, so that the last point is the newest."""
    last = datetime.fromtimestamp(int(end.timestamp()), UTC)
    return prometheus.query_range(query, last - timedelta(seconds=seconds // step * step), last, step)


def _highest(found: list[Series]) -> int:
    return int(max((value for series in found for _, value in series.points), default=0))


def _step(seconds: int, most_points: int) -> int:
    # Steps under a minute would mostly repeat one sample, so only short windows get them.
    return _round_step(max(seconds / most_points, min(60, seconds / 240)))


def _round_step(seconds: float) -> int:
    return next((step for step in _STEPS if step >= seconds), math.ceil(seconds))
