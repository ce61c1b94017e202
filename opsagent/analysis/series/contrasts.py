"""Three ways in which a stretch of a series can differ from what is around it, each measured at several widths."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from opsagent.analysis.series.points import deviation, differences, middle, running_medians
from opsagent.analysis.series.surprise import Contrast

_SMALLEST_SHARE = 0.002
"""Of the series' level. Noise is taken as at least this, so that a flat series makes no event of its last digit."""
_FEWEST_WINDOWS = 8
_SHORTEST_FLANK = 9
_FLANK_POINTS = 3
"""Fewer at an end of the series are no level to compare with."""


class Contrasts:
    """Each method gives the contrast upwards and then downwards."""

    def __init__(self, values: Sequence[float]) -> None:
        self.values = values
        extent = max(values) - min(values)
        self.floor = max(_SMALLEST_SHARE * max(abs(middle(values)), extent / 2), 1e-100)
        distinct = sorted(set(values))
        self._grain = min(differences(distinct)) if distinct[2:] else 0.0
        self.jitter = deviation(differences(values) or [0.0])
        """How much the series ordinarily moves from one point to the next."""
        self._sums = [0.0, *accumulate(values)]
        self._medians = cache(lambda length: running_medians(values, length))

    def widths(self, least: int) -> Iterator[int]:
        """Each three times the last, while the series holds enough windows to show what is ordinary."""
        width = least
        while width * _FEWEST_WINDOWS <= len(self.values) or width == least <= len(self.values) / 3:
            yield width
            width *= 3

    def bumps(self, width: int) -> tuple[Contrast, Contrast]:
        """How far the mean of `width` points from each place is beyond the levels on both sides of them."""
        count, stride, sums = len(self.values), max(1, width // 3), self._sums
        flank = min(max(_SHORTEST_FLANK, 3 * width), (count // 3 - 1) | 1)
        ups, downs, centred = [], [], []
        medians = self._medians(flank)
        for start in range(0, count - width + 1, stride):
            end = start + width
            if flank <= start and end < len(medians):
                low, high = medians[start - flank], medians[end]
            else:
                low, high = self._flanks_near_an_end(start, end, flank)
            if low > high:
                low, high = high, low
            mean = (sums[end] - sums[start]) / width
            ups.append(mean - high)
            downs.append(low - mean)
            centred.append(mean - (low + high) / 2)
        noise, grain = (
            max(self.floor, self.jitter / math.sqrt(2 * width), deviation(centred)),
            self._grain / math.sqrt(width),
        )
        return Contrast(ups, stride, width, noise, grain), Contrast(downs, stride, width, noise, grain)

    def _flanks_near_an_end(self, start: int, end: int, flank: int) -> tuple[float, float]:
        before, after = (
            self.values[max(0, start - 2 * flank) : start][::-1],
            self.values[end : end + 2 * flank],
        )
        shorter, longer = sorted((before, after), key=len)
        near = middle(longer[:flank])
        if len(shorter) >= _FLANK_POINTS:
            return near, middle(shorter[:flank])
        # The series may have stayed level beyond its end, or gone on as it was going.
        return near, near + 2 * (near - middle(longer[flank:] or longer))

    def steps(self, width: int) -> tuple[Contrast, Contrast]:
        """The median of `width` points less that of as many before. The first place is `width` points in."""
        medians, stride = self._medians(width), max(1, width // 9)
        steps = [
            after - before for before, after in zip(medians[::stride], medians[width::stride], strict=False)
        ]
        # Medians of small counts seldom move, and then by a whole one.
        least = max(self.floor, 1.25 * self.jitter / math.sqrt(width), min(self.jitter, self._grain) / 2)
        return _both_ways(steps, stride, width, least, self._grain)

    def spreads(self, width: int) -> tuple[Contrast, Contrast]:
        """As `steps`, for the logarithm of how much the series moves from point to point."""
        quiet = max(self.floor, min(self.jitter, self._grain) / 2)
        # Roots, so that one spike or shift counts for little.
        sums = [0.0, 0.0, *accumulate(math.sqrt(abs(move) + quiet) for move in differences(self.values))]
        stride, least = max(1, width // 9), math.sqrt(self.floor)
        ratios = [
            2 * math.log(max(least, sums[at + width] - sums[at]) / max(least, sums[at] - sums[at - width]))
            for at in range(width, len(self.values) - width + 1, stride)
        ]
        # What the ratio varies by in normal noise. The few windows of a series may by chance show less.
        return _both_ways(ratios, stride, width, 1.3 / math.sqrt(width), 0.0)


def _both_ways(
    heights: list[float], stride: int, width: int, floor: float, grain: float
) -> tuple[Contrast, Contrast]:
    # A steady slope gives the same step everywhere.
    slope, noise = middle(heights), max(floor, deviation(heights))
    return (
        Contrast([height - slope for height in heights], stride, width, noise, grain),
        Contrast([slope - height for height in heights], stride, width, noise, grain),
    )
