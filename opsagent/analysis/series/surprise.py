"""The one test that every kind of change must pass: would this series do that by chance?

A contrast, such as the step between two neighbouring windows, is measured all along the series. Its peaks are
judged against two accounts of chance, and the kinder one counts:

- noise: the contrast is normal, with the spread that it has in this series (Student's t, for all the places tried);
- the series' own tail: its lesser peaks fall off exponentially (peaks over a threshold), which allows for bursts,
  habits and wandering, none of which is normal.

Surprise is minus the logarithm of how many peaks that high chance would give, so it compares across kinds and scales.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opsagent.analysis.series.points import differences

NOISE_SURPRISE = 5.0
"""Noise does as much once in 150 series, for each contrast."""
TAIL_SURPRISE = math.log(2)
"""The series' own tail does as much in every other series as long. Above this, an incident is the likelier."""
RARE = 3
"""The highest peaks, which are left out of the tail since they may be the incidents."""
_TAIL_PEAKS = 24


@dataclass(frozen=True)
class Contrast:
    heights: Sequence[float]
    """In one direction, at places `stride` points apart."""
    stride: int
    width: int
    """The points that each height is measured over."""
    noise: float
    """Its standard deviation."""
    grain: float = 0.0
    """The least that two heights can differ by, as for small counts."""

    @property
    def noise_limit(self) -> float:
        """The height at which noise's surprise reaches NOISE_SURPRISE."""
        tries = self._tries
        return self.noise * math.sqrt(tries * math.expm1(2 * (NOISE_SURPRISE + math.log(tries) - 2) / tries))

    @property
    def _tries(self) -> float:
        return max(4.0, len(self.heights) * self.stride / self.width)

    def peaks(self, apart: int, above: float = 0.0) -> Iterator[int]:
        """The places of the highest, in falling order, with at least `apart` points between any two."""
        heights, reach = self.heights, math.ceil(apart / self.stride)
        taken = bytearray(len(heights) + reach + 1)
        places = [place for place, height in enumerate(heights) if height > above]
        for place in sorted(places, key=heights.__getitem__, reverse=True):
            if not taken[place]:
                first = max(0, place - reach)
                taken[first : place + reach + 1] = b"\1" * (place + reach + 1 - first)
                yield place

    def surprises(self, apart: int) -> Iterator[tuple[int, float]]:
        """The place and the surprise of each peak that neither account explains."""
        limit = self.noise_limit
        if max(self.heights, default=0) <= limit:
            return
        places = [place for place, _ in zip(self.peaks(apart), range(_TAIL_PEAKS), strict=False)]
        heights = [self.heights[place] for place in places]
        start, scale = self._tail(heights[RARE:])
        for place, height in zip(places[:RARE], heights, strict=False):
            surprise = (height - start) / scale - math.log(RARE + 1)
            if height > limit and surprise > TAIL_SURPRISE:
                yield place, surprise

    def _tail(self, lesser: list[float]) -> tuple[float, float]:
        """The height that RARE + 1 peaks reach, and the rise that makes a peak e times rarer."""
        if not lesser:
            return 0.0, self.noise
        # Peaks under half as high are of another kind, such as the noise between nightly jobs.
        alike = [height for height in lesser if height >= lesser[0] / 2]
        # In an exponential tail, each gap times the count of peaks above it has the same mean (Renyi).
        gaps = [-gap * above for above, gap in enumerate(differences(alike), RARE + 1)]
        fitted = sum(gaps) / len(gaps) if gaps else 0.0
        return lesser[0], max(fitted, self.noise / 3, self.grain / 2, lesser[0] / 10)
