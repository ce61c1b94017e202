"""What a series does every day or every week, and so what is usual for an hour."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from opsagent.analysis.series.points import DAY, Point, columns, differences, middle

FEWEST_CYCLES = 3
"""With two, a median could not tell which of them was the odd one."""
_POINTS_PER_SLOT = 12
_FEWEST_SLOTS = 12
_WORTH_KEEPING = 0.9
"""A season must cut the error on days that it was not learnt from to this share."""
_HALF_HOUR = 1800


@dataclass(frozen=True)
class Usual:
    """What the series was at the same time of day, on earlier days."""

    typical: float
    low: float
    high: float
    days: int


def usual_at(points: Iterable[Point], moment: float) -> Usual | None:
    """From the hour around `moment` on each earlier day. None where no earlier day has that hour."""
    times, values = columns(points)
    if not times[1:]:
        return None
    reach = min(2 * _HALF_HOUR, max(_HALF_HOUR, middle(differences(times)) / 2))
    earlier = {round((moment - time) / DAY) for time in times if time < moment - DAY / 2}
    hours = [
        values[bisect_left(times, then - reach) : bisect_right(times, then + reach)]
        for then in (moment - days * DAY for days in earlier)
    ]
    if not (hours := [hour for hour in hours if hour]):
        return None
    seen = sorted(value for hour in hours for value in hour)
    tenth = len(seen) // 10
    return Usual(middle(map(middle, hours)), seen[tenth], seen[~tenth], len(hours))


def season_of(times: Sequence[float], values: Sequence[float]) -> list[float] | None:
    """For each point, what its time of day or of the week adds to the level. None without such a rhythm."""
    fits = [fit for period in (DAY, 7 * DAY) if (fit := _fit(times, values, period))]
    return min(fits, key=lambda fit: fit[0])[1] if fits else None


def _fit(times: Sequence[float], values: Sequence[float], period: int) -> tuple[float, list[float]] | None:
    """The share of the error that the season leaves, and the season."""
    if times[-1] - times[0] < (FEWEST_CYCLES - 0.1) * period:
        return None
    step = middle(differences(times))
    slots = min(round(period / step), max(2 * _FEWEST_SLOTS, len(times) // _POINTS_PER_SLOT))
    if slots < _FEWEST_SLOTS:
        return None
    ages = [(times[-1] - time + step / 2) / period for time in times]
    rest = _without_level(ages, values)
    places = [int(age % 1 * slots) for age in ages]
    halves: list[list[list[float]]] = [[[] for _ in range(slots)] for _ in range(2)]
    for age, place, value in zip(ages, places, rest, strict=True):
        halves[int(age) % 2][place].append(value)
    # Odd cycles predict even ones, and even ones odd.
    error = flat_error = 0.0
    for odd, even in zip(*halves, strict=True):
        for known, unknown in ((odd, even), (even, odd)):
            guess = middle(known or [0.0])
            error += sum(abs(value - guess) for value in unknown)
            flat_error += sum(map(abs, unknown))
    if error >= _WORTH_KEEPING * flat_error:
        return None
    profile = [middle(odd + even or [0.0]) for odd, even in zip(*halves, strict=True)]
    if slots == round(period / step):
        return error / flat_error, [profile[place] for place in places]
    return error / flat_error, [_between(profile, age % 1 * slots - 0.5) for age in ages]


def _between(profile: list[float], place: float) -> float:
    """A slot holds several points, and steps from slot to slot would read as shifts."""
    before = math.floor(place)
    return profile[before] + (place - before) * (profile[(before + 1) % len(profile)] - profile[before])


def _without_level(ages: list[float], values: Sequence[float]) -> list[float]:
    """Less a line through the level of each whole cycle, so that growth is not taken for a time of day."""
    cycles: dict[int, list[float]] = {}
    whole = int(ages[0] + 0.1)
    for age, value in zip(ages, values, strict=True):
        cycles.setdefault(int(age), []).append(value)
    levels = {age: _trimmed_mean(cycle) for age, cycle in cycles.items()}
    slopes = {}
    for age, level in levels.items():
        pairs = [(n, n + 1) for n in range(age - 2, age + 2) if n + 1 < whole]
        near = [levels[b] - levels[a] for a, b in pairs if a in levels and b in levels]
        slopes[age] = middle(near or [0.0])
        if age >= whole and age - 1 in levels:
            # The level of part of a cycle would hold some of the season.
            level = levels[age - 1] + slopes[age]
        levels[age] = level
    return [
        value - levels[int(age)] - slopes[int(age)] * (age % 1 - 0.5)
        for age, value in zip(ages, values, strict=True)
    ]


def _trimmed_mean(values: list[float]) -> float:
    tenth = len(values) // 10
    return fmean(sorted(values)[tenth : len(values) - tenth])
