"""Whether a series is away from its usual level now, by how much of its own noise, and since when."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from opsagent.analysis.health.moves import Points

_FEWEST_BEFORE, _RECENT_POINTS, _RECENT_SECONDS = 5, 3, 60
_QUIETEST = 0.1
"""On a logarithmic scale, the least noise that a series is taken to have."""
NOTICEABLE = 2.0


@dataclass(frozen=True)
class Departure:
    began: float
    before: float
    now: float
    size: float
    """The change, in units of the series' own earlier noise."""
    is_gradual: bool = False


def departure(
    points: Points, floor: float, is_share: bool = False, falling: bool = False, not_before: float = -math.inf
) -> Departure | None:
    """`floor` is the least change that matters. A share is judged by its points, and an amount by its ratio.

    With `not_before`, only a move since then counts, against what came just before it.
    """
    if len(points) <= _FEWEST_BEFORE:
        return None
    sign, quietest = -1 if falling else 1, max(floor, 0.3) * 2 / 3 if is_share else _QUIETEST
    scale = _scale(points, floor / 4 if falling else floor, is_share)
    times, values = [time for time, _ in points], [sign * scale(value) for _, value in points]
    width = max(_RECENT_POINTS, sum(time > times[-1] - _RECENT_SECONDS for time in times))
    now = median(values[-width:])
    first = max(_FEWEST_BEFORE, sum(time < not_before for time in times))
    usual = median(values[: max(first, len(values) // 3)])
    if not_before > times[0]:
        usual = max(usual, median(values[max(0, first - width) : first]))
    if first >= len(values) or now <= usual or max(values[-2:]) < usual + (now - usual) / 3:
        return None
    start, is_gradual = _start(values, usual, now, first, width)
    before, after = (median(value for _, value in some) for some in (points[:start], points[-width:]))
    if sign * (after - before) < floor:
        return None
    # The past is smoothed as the present is, so that a lone spike then does not excuse a lasting one now.
    span = min(width, start // 2)
    earlier = sorted(median(values[place : place + span]) for place in range(start - span + 1))
    level = max(median(earlier), usual if is_gradual else median(values[max(0, start - width) : start]))
    noise = earlier[int(0.9 * len(earlier))] - median(earlier) + quietest
    # A level that it has often reached before is less news than its usual spread suggests.
    reached = sum(value >= now for value in earlier) / len(earlier)
    size = (now - level) / noise / (1 + 30 * reached)
    if size < NOTICEABLE:
        return None
    return Departure((times[start - 1] + times[start]) / 2, before, after, size, is_gradual)


def _scale(points: Points, floor: float, is_share: bool) -> Callable[[float], float]:
    lowest = min(value for _, value in points)
    if is_share:
        return float
    offset = (floor / 2 or max(abs(value) for _, value in points) / 1000 or 1) - min(0, lowest)
    return lambda value: math.log(value + offset)


def _start(values: list[float], usual: float, now: float, first: int, width: int) -> tuple[int, bool]:
    """The place of the first point that is away, and whether it got there by a slope and not by a step."""
    away, start = usual + (now - usual) / 3, len(values) - 1
    # One low point does not end a run.
    while start > first and max(values[max(first, start - 2) : start]) >= away:
        start -= 1
    while start < len(values) - 1 and values[start] < away:
        start += 1
    crossing = start
    # A rate climbs for the length of its window, and a leak for hours, so go down to the foot.
    while (
        start > first
        and values[start - 1] > usual + (now - usual) / 20
        and values[start - 1] <= values[start]
    ):
        start -= 1
    return start, crossing - start > 2 * width
