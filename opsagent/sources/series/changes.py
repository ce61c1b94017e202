"""Finds what happened in a series: level shifts, spikes, dips and gaps.

The series is cut into blocks, and each block's median is the level there. Medians ignore spikes, so a change
of level and a departure from it can be told apart.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from statistics import median
from typing import Literal

BLOCKS = 40
MIN_BLOCK = 4
NOISE_FLOOR = 0.005
"""Of the largest value, so that a flat series does not make an event of its last digit."""
MIN_STRENGTH = 2.5
HABIT_STRENGTH = 10
"""Many changes that are weaker than this, and keep no rhythm, are only the tail of the noise."""
NEAR_STEPS = 3
"""Spikes this close are one spike, and points further apart have a gap between them."""
ALIKE_COUNT = 4
ALIKE_RATIO = 0.75
HABIT_SHARE = 0.6
"""Like changes are a habit where they span this much of the series. Otherwise they are a burst."""


@dataclass(frozen=True)
class Change:
    kind: Literal["spike", "dip", "shift", "gap"]
    at: float
    """The time of a spike's peak, of the first point on a new level, or of the last point before a gap."""
    end: float
    before: float
    value: float
    strength: float
    """Its size in units of the series' noise. For a gap, the percentage of the time that is missing."""
    count: int = 1
    """Above 1, this stands for as many like changes from `at` to `end`, or for the longest of as many gaps."""
    recurring: bool = False
    """A habit of the series, and so no incident."""
    period: float | None = None
    """Seconds between like changes, where that is regular."""


class Levels:
    """The level and the noise of a series, block by block. Times must rise and values be finite."""

    def __init__(self, times: Sequence[float], values: Sequence[float]) -> None:
        self.times, self.values = times, values
        self.seconds = times[-1] - times[0]
        count = max(1, min(BLOCKS, len(values) // MIN_BLOCK))
        self.edges = [len(values) * n // count for n in range(count + 1)]
        blocks = [sorted(values[start:end]) for start, end in pairwise(self.edges)]
        # Halved first, since the sum of two huge values would be infinite.
        self.medians = [block[len(block) // 2] / 2 + block[~(len(block) // 2)] / 2 for block in blocks]
        self.centres = [(times[start] + times[end - 1]) / 2 for start, end in pairwise(self.edges)]
        self._near = [self.medians[max(0, n - 1) : n + 2] for n in range(count)]
        # The range of a block's middle half. Under eight points, that would rest on too few of them.
        spreads = sorted(block[~(len(block) // 8 * 2)] - block[len(block) // 8 * 2] for block in blocks)
        self.noise = max(NOISE_FLOOR * max(map(abs, values)), spreads[(count - 1) * 3 // 4]) or 1.0

    def changes(self) -> list[Change]:
        """The strongest first, and those that recur last."""
        found = [*self._fold(self._shifts()), *self._fold(self._spikes()), *self._longest_gap()]
        return sorted(found, key=lambda change: (change.recurring, -change.strength))

    def _shifts(self) -> Iterator[Change]:
        # A block's two neighbours are compared, since the block itself may hold some of both levels.
        jumps = [near[-1] - near[0] for near in self._near]
        taken = set()
        for block, (jump, near) in enumerate(zip(jumps, self._near, strict=True)):
            strength, left = abs(jump) / self.noise, max(0, block - 1)
            if strength < MIN_STRENGTH or any(other / jump > 1 for other in jumps[left : block + 2]):
                continue
            first, last = self.edges[left], self.edges[left + len(near)]
            # The new level starts where the fewest points are left on the wrong side of half way.
            sides = (1 if (value - near[0]) / jump > 0.5 else -1 for value in self.values[first : last - 1])
            _, index = min(zip(accumulate(sides), range(first + 1, last), strict=True))
            if index not in taken and self._step(index) / jump > 0.6:  # or else it is a slope
                taken.add(index)
                yield Change("shift", self.times[index], self.times[index], near[0], near[-1], strength)

    def _step(self, index: int) -> float:
        reach = max(2, self.edges[1] // 4)
        return median(self.values[index : index + reach]) - median(self.values[max(0, index - reach) : index])

    def _outliers(self) -> Iterator[tuple[int, float]]:
        """Each point that is far from all the levels around it, and the nearest of those."""
        reach = MIN_STRENGTH * self.noise
        for near, (start, end) in zip(self._near, pairwise(self.edges), strict=True):
            low, high = min(near), max(near)
            for index, value in enumerate(self.values[start:end], start):
                if value - high > reach or low - value > reach:
                    yield index, high if value > high else low

    def _spikes(self) -> list[Change]:
        spikes: list[Change] = []
        previous = 0
        for index, level in self._outliers():
            time, value = self.times[index], self.values[index]
            strength = abs(value - level) / self.noise
            spike = Change("spike" if value > level else "dip", time, time, level, value, strength)
            if spikes and spikes[-1].kind == spike.kind and index - previous <= NEAR_STEPS:
                spike = max(spikes.pop(), spike, key=lambda change: change.strength)
            spikes.append(spike)
            previous = index
        return spikes

    def _longest_gap(self) -> Iterator[Change]:
        steps = [later - earlier for earlier, later in pairwise(self.times)]
        limit = NEAR_STEPS * median(steps or [0])
        if gaps := [step for step in steps if step > limit]:
            index = steps.index(max(gaps))
            (start, end), (before, value) = self.times[index : index + 2], self.values[index : index + 2]
            yield Change("gap", start, end, before, value, 100 * sum(gaps) / self.seconds, len(gaps))

    def _fold(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Keeps each change whose size is rare. In each direction, one stands for those that are common."""
        ranked = sorted(changes, key=lambda change: change.strength)
        for rising in (True, False):
            group = [change for change in ranked if (change.value > change.before) == rising]
            strengths = [change.strength for change in group]
            common = range(0)
            for change in group:
                first = bisect_left(strengths, change.strength * ALIKE_RATIO)
                alike = range(first, bisect_right(strengths, change.strength / ALIKE_RATIO))
                if len(alike) < ALIKE_COUNT:
                    yield change
                else:
                    common = alike
            if common:
                yield from self._as_one(group[common.start : common.stop])

    def _as_one(self, alike: list[Change]) -> Iterator[Change]:
        times = sorted(change.at for change in alike)
        intervals = [later - earlier for earlier, later in pairwise(times)]
        period = median(intervals)
        regular = sum(abs(interval - period) <= 0.1 * period for interval in intervals) > 0.7 * len(intervals)
        recurring = times[-1] - times[0] >= HABIT_SHARE * self.seconds
        if regular or not recurring or alike[-1].strength >= HABIT_STRENGTH:
            folded = replace(alike[-1], at=times[0], end=times[-1], count=len(alike), recurring=recurring)
            yield replace(folded, period=period) if regular else folded
