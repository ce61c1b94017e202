"""Finds what happened in a series: level shifts, spikes, dips and gaps.

The series is cut into blocks, and each block's median is the level there. Medians ignore spikes, so a change
of level and a departure from it can be told apart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from statistics import median
from typing import Literal

BLOCKS = 40
MIN_BLOCK = 4
"""Points. A change that lasts fewer is a spike."""
SHIFT_STRENGTH = 3.0
SPIKE_STRENGTH = 5.0
NOISE_FLOOR = 0.005
"""Of the largest value, so that a flat series does not make an event of its last digit."""
GAP_STEPS = 3
RECURRING_COUNT = 4
RECURRING_RATIO = 0.7
"""Changes are alike where the smaller is at least this much of the larger."""


@dataclass(frozen=True)
class Change:
    kind: Literal["spike", "dip", "shift", "gap"]
    start: float
    end: float
    at: float
    """The time of a spike's peak, or of the first point on a new level."""
    before: float
    value: float
    strength: float
    """Its size in units of the series' noise. For a gap, from the share of the time that is missing."""
    count: int = 1
    """Above 1, this stands for as many changes that are alike: a habit of the series, and no incident."""
    period: float | None = None
    """Seconds between them, where that is regular."""

    @property
    def size(self) -> float:
        return abs(self.value - self.before)


class Levels:
    """The level and the noise of a series, block by block. Times must rise and values be finite."""

    def __init__(self, times: Sequence[float], values: Sequence[float]) -> None:
        self.times, self.values = times, values
        count = max(1, min(BLOCKS, len(values) // MIN_BLOCK))
        self.edges = [len(values) * n // count for n in range(count + 1)]
        blocks = [sorted(values[start:end]) for start, end in pairwise(self.edges)]
        self.medians = [(block[len(block) // 2] + block[~(len(block) // 2)]) / 2 for block in blocks]
        self.centres = [(times[start] + times[end - 1]) / 2 for start, end in pairwise(self.edges)]
        floor = NOISE_FLOOR * max(map(abs, values)) or 1.0
        # The range of the middle half, which is 1.35 standard deviations of normal noise.
        self.spreads = [max(floor, block[~(len(block) // 4)] - block[len(block) // 4]) for block in blocks]
        self.noise = max(floor, _quantile(self.spreads, 0.75))

    def changes(self) -> list[Change]:
        """The strongest first, and those that recur last."""
        found = [*_fold(self._shifts()), *_fold(self._spikes()), *self._gaps()]
        return sorted(found, key=lambda change: (change.count > 1, -change.strength))

    def _around(self, block: int) -> slice:
        return slice(max(0, block - 1), block + 2)

    def _shifts(self) -> Iterator[Change]:
        # Each block's two neighbours are compared, since the block itself may hold some of both levels.
        jumps = [
            near[-1] - near[0] for near in (self.medians[self._around(n)] for n in range(len(self.medians)))
        ]
        usual = median(jumps) if len(jumps) > 5 else 0.0  # a steady climb is no shift
        seen = set()
        for block, jump in enumerate(jumps):
            around = self._around(block)
            spreads, medians = self.spreads[around], self.medians[around]
            strength = min(abs(jump), abs(jump - usual)) / max(self.noise, min(spreads[0], spreads[-1]))
            if strength < SHIFT_STRENGTH or any(other / jump > 1 for other in jumps[around]):
                continue
            first, last = self.edges[around.start], self.edges[around.start + len(medians)]
            middle = (medians[0] + medians[-1]) / 2
            # The new level starts where the fewest points are left on the wrong side of the middle.
            sides = (1 if (value - middle) / jump > 0 else -1 for value in self.values[first : last - 1])
            at = self.times[min(zip(accumulate(sides), range(first + 1, last), strict=True))[1]]
            if at not in seen:
                seen.add(at)
                yield Change("shift", at, at, at, medians[0], medians[-1], strength)

    def _spikes(self) -> Iterator[Change]:
        reach = SPIKE_STRENGTH * self.noise
        outside: list[tuple[int, float]] = []
        for block, (start, end) in enumerate(pairwise(self.edges)):
            near = self.medians[self._around(block)]
            low, high = min(near), max(near)
            outside += [
                (index, high if value > high else low)
                for index, value in enumerate(self.values[start:end], start)
                if not low - reach < value < high + reach
            ]
        # Neighbouring points on the same side of the level are one spike.
        runs = groupby(
            enumerate(outside), lambda item: (item[1][0] - item[0], self.values[item[1][0]] > item[1][1])
        )
        for (_, above), items in runs:
            run = [point for _, point in items]
            peak, level = max(run, key=lambda point: abs(self.values[point[0]] - point[1]))
            start, end, at = self.times[run[0][0]], self.times[run[-1][0]], self.times[peak]
            value = self.values[peak]
            yield Change(
                "spike" if above else "dip", start, end, at, level, value, abs(value - level) / self.noise
            )

    def _gaps(self) -> Iterator[Change]:
        steps = [later - earlier for earlier, later in pairwise(self.times)]
        longest = GAP_STEPS * _quantile(steps, 0.5) if steps else 0
        for index, step in enumerate(steps):
            if step >= longest:
                start, end = self.times[index : index + 2]
                share = step / (self.times[-1] - self.times[0])
                yield Change(
                    "gap", start, end, start, self.values[index], self.values[index + 1], 100 * share
                )


def _quantile(values: Sequence[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


def _fold(changes: Iterator[Change]) -> Iterator[Change]:
    """Keeps the changes that stand out from their like, and folds the rest into one that recurs."""
    ranked = sorted(changes, key=lambda change: -change.size)
    for rising in (True, False):
        group = [change for change in ranked if (change.value > change.before) == rising]
        for rank, change in enumerate(group):
            alike = [other for other in group[rank:] if other.size >= RECURRING_RATIO * change.size]
            if len(alike) >= RECURRING_COUNT:
                yield _recurring(alike)
                break
            yield change


def _recurring(alike: list[Change]) -> Change:
    times = sorted(change.at for change in alike)
    intervals = [later - earlier for earlier, later in pairwise(times)]
    period = median(intervals)
    regular = sum(abs(interval - period) <= 0.1 * period for interval in intervals) >= 0.7 * len(intervals)
    return replace(
        alike[0], start=times[0], end=times[-1], count=len(alike), period=period if regular else None
    )
