"""Spikes that a series makes again and again, such as those of a nightly job."""

from collections.abc import Sequence
from dataclasses import dataclass

from opsagent.analysis.series.points import differences, middle
from opsagent.analysis.series.surprise import RARE, Contrast

NEAR_STEPS = 3
"""Spikes this close are one spike, and points further apart have a gap between them."""
HABIT_SHARE = 0.6
"""Like spikes are a habit where they span this much of the series. Otherwise they are a burst."""
_PUNCTUAL = 0.1
"""Of the period."""


@dataclass(frozen=True)
class Repeats:
    places: list[int]
    """In the order of time."""
    typical: int
    """The place of the one of middle height."""
    least: float
    """The height of the lowest."""
    recurring: bool
    period: float | None
    on_schedule: list[int]


def repeats(contrast: Contrast, times: Sequence[float]) -> Repeats | None:
    """Like peaks that are too many to be rare, and that stand well clear of all lesser ones."""
    heights, limit = contrast.heights, contrast.noise_limit
    peaks = list(contrast.peaks(NEAR_STEPS, limit / 2))
    tops = [*(heights[place] for place in peaks), limit / 2]
    count = next((n for n in range(RARE + 1, len(tops)) if tops[n - 1] > 2 * tops[n]), 0)
    alike = [place for place in peaks[:count] if heights[place] < 2 * tops[count // 2]]
    if len(alike) <= RARE:
        return None
    places = sorted(alike)
    intervals = differences(times[place] for place in places)
    period = middle(intervals)
    punctual = [abs(interval - period) <= _PUNCTUAL * period for interval in intervals]
    regular = sum(punctual) > 0.6 * len(intervals)
    return Repeats(
        places,
        alike[len(alike) // 2],
        tops[count - 1],
        recurring=times[places[-1]] - times[places[0]] >= HABIT_SHARE * (times[-1] - times[0]),
        period=period if regular else None,
        on_schedule=[
            place for n, place in enumerate(places) if regular and any(punctual[max(0, n - 1) : n + 1])
        ],
    )
