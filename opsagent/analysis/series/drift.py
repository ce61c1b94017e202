"""Whether a series is climbing steadily, how fast, and since when.

The series is taken as a random walk with a drift, which is harder to convince than a line with noise: a stretch is
cut into blocks, and the moves from block to block must agree (Student's t). One jump, or a wander, does not.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean

from opsagent.analysis.series.points import block_medians, differences, middle

BLOCKS = 12
FEWEST_POINTS = 6
_RECENT_PARTS = (1, 2, 4, 8, 16)
"""The whole series is tried, then its last half, and so on."""
_FEWEST_RECENT_POINTS = 18
_SURE = 4.5
"""Standard errors. With BLOCKS blocks, a random walk gets this far about once in 500 tries."""
_SLOWING = 0.25
"""A climb that has lost more than this share of its rate is levelling off."""
_HISTORY_BLOCKS = 200


@dataclass(frozen=True)
class Drift:
    rate: float
    """Per second."""
    error: float
    """The standard error of the rate."""
    level: float
    """Where the series is now, without its noise."""
    since: float
    steady: bool
    """It is surely rising, and has not stopped."""
    turns_at: float | None = None
    """It rose like this before, and came back from this height: a cycle, or a clean-up."""

    @property
    def certainty(self) -> float:
        return self.rate / self.error if self.error else math.copysign(math.inf, self.rate)


def climb(times: Sequence[float], values: Sequence[float]) -> Drift:
    """The surest climb that lasts to the end, or else the drift of the whole. Needs FEWEST_POINTS."""
    starts = [len(times) - len(times) // part for part in _RECENT_PARTS]
    drifts = {
        start: _drift(times[start:], values[start:])
        for start in starts
        if not start or len(times) - start >= _FEWEST_RECENT_POINTS
    }
    steady = [
        drift
        for start, drift in drifts.items()
        if drift.steady and not (start and _slows(times, values, start))
    ]
    if steady:
        blocks = min(_HISTORY_BLOCKS, max(FEWEST_POINTS, len(times) // 3))
        history = list(zip(block_medians(times, blocks), block_medians(values, blocks), strict=True))
        climbs = [_with_history(drift, times, history) for drift in steady]
        best = max(climbs, key=lambda drift: (drift.turns_at is None, drift.certainty))
        # By thirds as well as halves, since its start may hold some of the level before it.
        first = bisect_left(times, best.since)
        if not any(_slows(times, values, len(times) - (len(times) - first) // part) for part in (2, 3)):
            return best
    return replace(drifts[0], steady=False)


def _drift(times: Sequence[float], values: Sequence[float]) -> Drift:
    blocks = min(BLOCKS, len(times))
    centres, levels = block_medians(times, blocks), block_medians(values, blocks)
    rates = [rise / seconds for rise, seconds in zip(differences(levels), differences(centres), strict=True)]
    # One jump up, such as a file that was copied in, is no part of the rate.
    others = sorted(rates)[:-1]
    if max(rates) > fmean(others) + 2 * _SURE * _spread(others):
        rates.remove(max(rates))
    rate, spread = fmean(rates), _spread(rates)
    error = spread / math.sqrt(len(rates))
    sure = rate > _SURE * error * math.sqrt((BLOCKS - 1) / min(BLOCKS - 1, len(rates) + 1))
    # The last few points, each carried forward to the end.
    last = max(3, len(times) // (4 * BLOCKS))
    level = middle(v + rate * (times[-1] - t) for t, v in zip(times[-last:], values[-last:], strict=True))
    return Drift(rate, error, level, times[0], sure and fmean(rates[-3:]) > 0)


def _slows(times: Sequence[float], values: Sequence[float], start: int) -> bool:
    """Whether it rose faster for as long before `start`, as a cache that is filling does."""
    first = max(0, 2 * start - len(times))
    if start - first < FEWEST_POINTS:
        return False
    early, late = _drift(times[first:start], values[first:start]), _drift(times[start:], values[start:])
    return early.rate - late.rate > max(early.rate * _SLOWING, math.hypot(early.error, late.error))


def _spread(values: list[float]) -> float:
    mean = fmean(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1))


def _with_history(drift: Drift, times: Sequence[float], history: list[tuple[float, float]]) -> Drift:
    """Follows the line back to where the climb began, and looks at what the series did before."""
    off = [abs(level - drift.level + drift.rate * (times[-1] - time)) for time, level in history]
    inside = sorted(miss for miss, (time, _) in zip(off, history, strict=True) if time >= drift.since)
    tolerance = 1.5 * inside[len(inside) * 9 // 10] + 0.01 * drift.rate * (times[-1] - drift.since)
    first = len(history) - len(inside)
    while first and min(off[max(0, first - 2) : first]) <= tolerance:
        first -= 1
    if not first:
        return replace(drift, since=times[0])
    drift = replace(drift, since=history[first][0])
    earlier, risen = [level for _, level in history[:first]], drift.rate * (times[-1] - drift.since)
    # Without its largest drop: one clean-up by hand is no reason to expect another.
    moves = differences(earlier) or [0.0]
    moves[moves.index(min(moves))] = 0.0
    path = [0.0, *accumulate(moves)]
    came_back = max(earlier) - min(level for _, level in history[earlier.index(max(earlier)) :])
    if min(max(path) - min(path), came_back) > risen / 2 and drift.level < max(earlier) + risen / 2:
        return replace(drift, turns_at=max(earlier))
    return drift
