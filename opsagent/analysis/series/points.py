"""Points of a series, and the robust statistics that every part of its summary uses."""

import math
from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import NormalDist

Point = tuple[float, float]
"""Unix time and value."""

DAY = 86_400
LARGEST = 1e100
"""Values are held within this, so that no sum or square of them overflows."""
_DEVIATIONS_AT_THREE_QUARTERS = NormalDist().inv_cdf(0.875)


def usable(points: Iterable[Point]) -> list[Point]:
    """Finite and in order. Of those with the same time, the last one counts."""
    return sorted({time: value for time, value in points if math.isfinite(value)}.items())


def columns(points: Iterable[Point]) -> tuple[list[float], list[float]]:
    """The times and the values of the usable points, fit for arithmetic."""
    kept = usable(points)
    return [time for time, _ in kept], [
        v if -LARGEST < v < LARGEST else math.copysign(LARGEST, v) for _, v in kept
    ]


def middle(values: Iterable[float]) -> float:
    """The median. It is called too often for the checks that the standard library's makes."""
    ordered = sorted(values)
    half = len(ordered) // 2
    return (ordered[half] + ordered[~half]) / 2


def deviation(values: Sequence[float]) -> float:
    """The standard deviation, were the values normal. The furthest quarter of them has no say."""
    centre = middle(values)
    distances = sorted([abs(value - centre) for value in values])
    return distances[len(distances) * 3 // 4] / _DEVIATIONS_AT_THREE_QUARTERS


def differences(values: Iterable[float]) -> list[float]:
    return [later - earlier for earlier, later in pairwise(values)]


def block_medians(values: Sequence[float], blocks: int) -> list[float]:
    edges = [len(values) * n // blocks for n in range(blocks + 1)]
    return [middle(values[start:end]) for start, end in pairwise(edges)]


def running_medians(values: Sequence[float], length: int) -> list[float]:
    """Item n is the median of `length` values from n on. `length` is odd."""
    window, half = sorted(values[:length]), length // 2
    medians = [window[half]]
    for leaving, entering in zip(values, values[length:], strict=False):
        del window[bisect_left(window, leaving)]
        insort(window, entering)
        medians.append(window[half])
    return medians
