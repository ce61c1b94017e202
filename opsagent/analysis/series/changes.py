"""Finds what happened in a series: level shifts, changes of spread, spikes, dips and gaps.

The daily or weekly season is taken out. What is left is scanned with each of `contrasts`, and the peaks that pass
the test in `surprise` are named here. Those that are close in time are one event.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean
from typing import Literal

from opsagent.analysis.series.contrasts import Contrasts
from opsagent.analysis.series.habits import NEAR_STEPS, repeats
from opsagent.analysis.series.points import deviation, differences, middle
from opsagent.analysis.series.surprise import Contrast

FEWEST_POINTS = 9
EPISODES = 50
"""Changes closer than this part of the series are one event."""
GAP_PERCENT = 0.5
"""Less of the time missing than this changes nothing that a summary says."""
_PLATEAU_POINTS = 6
SPREAD_FACTOR = 2
"""A smaller change of spread may be real, but is not worth telling."""


@dataclass(frozen=True)
class Change:
    kind: Literal["spike", "dip", "shift", "spread", "gap"]
    at: float
    """The time of a spike's peak, of the first point on a new level, or of the last point before a gap."""
    began: float
    end: float
    before: float
    value: float
    """For a change of spread, this and `before` are the mean move from one point to the next."""
    surprise: float
    """As `surprise.py` measures it. For a gap, the percentage of the time that is missing."""
    strength: float
    """Its size in units of the series' noise. For a gap, as `surprise`."""
    count: int = 1
    """Above 1, this stands for as many like changes from `at` to `end`, or for the longest of as many gaps."""
    recurring: bool = False
    """A habit of the series, and so no incident."""
    period: float | None = None
    """Seconds between like changes, where that is regular."""


class Scan:
    """Times must rise and values be finite. `rest` is the values without their season."""

    def __init__(self, times: Sequence[float], values: Sequence[float], rest: Sequence[float]) -> None:
        self._times, self._values, self._rest = times, values, list(rest)
        self._contrasts = Contrasts(rest)
        self._episode = max(NEAR_STEPS, len(times) // EPISODES)
        self.noise = max(2 * self._contrasts.floor, self._contrasts.jitter)

    def changes(self) -> list[Change]:
        """The most surprising first, and those that recur last."""
        found = [*self._longest_gap()]
        if len(self._times) >= FEWEST_POINTS:
            found += self._episodes(self._candidates())
        return sorted(found, key=lambda change: (change.recurring, -change.surprise))

    def _candidates(self) -> list[Change]:
        """In the order in which they best explain one moment: a shift, a burst, a spike, a change of spread."""
        singles = dict(zip((1, -1), self._contrasts.bumps(1), strict=True))
        bumps = [*self._bumps(singles)]
        habits, unscheduled = self._habits(singles)
        if unscheduled != self._rest:
            # A job's spikes would hide any other that is no higher.
            self._rest, self._contrasts = unscheduled, Contrasts(unscheduled)
        for width in self._contrasts.widths(1 if self._rest is unscheduled else 3):
            bumps += self._bumps(dict(zip((1, -1), self._contrasts.bumps(width), strict=True)))
        spreads = [*self._spreads()]
        shifts, habits, bumps = (
            [one for one in found if not any(self._is_a_swing(one, spread) for spread in spreads)]
            for found in (self._shifts(), habits, sorted(bumps, key=lambda bump: -bump.surprise))
        )
        return [*shifts, *habits, *bumps, *spreads]

    def _is_a_swing(self, change: Change, spread: Change) -> bool:
        """On the restless side of a change of spread, and no more than that side's own noise would give."""
        wilder = spread.value > spread.before
        if change.end < spread.at if wilder else change.began > spread.at:
            return False
        side = _sides(self._rest, bisect_left(self._times, spread.at), 10 * self._episode)[wilder]
        return abs(change.value - change.before) < (1.5 if change.kind == "shift" else 4.5) * deviation(side)

    def _episodes(self, found: list[Change]) -> list[Change]:
        """One incident shows in several contrasts. It is told as the first to find it, with the most surprise."""
        reach = self._episode * middle(differences(self._times))
        events: list[Change] = []
        for change in found:
            for n, event in enumerate(events):
                near = change.began - reach <= event.end and event.began - reach <= change.end
                if near and not (event.recurring or change.recurring):
                    events[n] = replace(event, surprise=max(event.surprise, change.surprise))
                    break
            else:
                events.append(change)
        return events

    def _shifts(self) -> Iterator[Change]:
        rest, times = self._rest, self._times
        for width in self._contrasts.widths(3):
            for sign, contrast in zip((1, -1), self._contrasts.steps(width), strict=True):
                for place, surprise in contrast.surprises(max(width, self._episode)):
                    at = _edge(rest, width + place * contrast.stride, width)
                    abrupt, step, lasting = (
                        sign * _step(rest, at, reach)
                        for reach in (max(2, width // 4), width, max(width, 4 * self._episode))
                    )
                    # A slope is not abrupt, and a spike does not last.
                    if (
                        min(abrupt, lasting) > step / 2 > self.noise / 8
                        and NEAR_STEPS < at < len(rest) - NEAR_STEPS
                    ):
                        reach = max(width, 2 * self._episode)
                        before, after = map(middle, _sides(self._values, at, reach))
                        if abs(after - before) < step / 2:
                            # It stayed where it was when its season should have moved it.
                            before = after - sign * step
                        moment = times[at]
                        yield Change(
                            "shift", moment, moment, moment, before, after, surprise, step / self.noise
                        )

    def _bumps(self, contrasts: dict[int, Contrast]) -> Iterator[Change]:
        for sign, contrast in contrasts.items():
            for place, surprise in contrast.surprises(max(contrast.width, self._episode)):
                yield self._bump(place * contrast.stride, contrast.width, sign, surprise)

    def _bump(self, start: int, width: int, sign: int, surprise: float) -> Change:
        rest, times = self._rest, self._times
        peak = max(range(start, start + width), key=lambda n: sign * rest[n])
        level, places = self._extent(peak, width, sign)
        if len(places) >= _PLATEAU_POINTS:
            # Which point of a plateau is highest is chance. What matters is when it got there.
            top = middle(sign * rest[n] for n in places if sign * (2 * rest[n] - rest[peak] - level) >= 0)
            peak = next(n for n in places if sign * (rest[n] - level) >= 0.9 * (top - sign * level))
        height, value = rest[peak] - level, self._values[peak]
        when = times[peak], times[places[0]], times[places[-1]]
        return Change(_BUMPS[sign], *when, value - height, value, surprise, abs(height) / self.noise)

    def _extent(self, peak: int, width: int, sign: int) -> tuple[float, range]:
        """The level around a peak, and the places next to it that are over a third of its height."""
        rest, reach = self._rest, max(4 * width, 2 * self._episode)
        level = middle(rest[max(0, peak - reach) : peak + reach + 1])
        third, first, last = sign * (rest[peak] - level) / 3, peak, peak
        if third <= 0:
            return rest[peak], range(peak, peak + 1)
        while first > max(0, peak - reach) and sign * (rest[first - 1] - level) > third:
            first -= 1
        while last < min(len(rest) - 1, peak + reach) and sign * (rest[last + 1] - level) > third:
            last += 1
        return level, range(first, last + 1)

    def _habits(self, singles: dict[int, Contrast]) -> tuple[list[Change], list[float]]:
        """One change for each set of like spikes, and the series without those that keep a schedule."""
        found, unscheduled = [], list(self._rest)
        for sign, contrast in singles.items():
            if not (like := repeats(contrast, self._times)):
                continue
            first, last = (self._times[like.places[n]] for n in (0, -1))
            one = self._bump(like.typical, 1, sign, like.least / contrast.noise)
            one = replace(one, at=first, began=first, end=last, count=len(like.places))
            found.append(replace(one, recurring=like.recurring, period=like.period))
            for place in like.on_schedule if like.recurring else []:
                level, places = self._extent(place, 1, sign)
                unscheduled[places.start : places.stop] = [level] * len(places)
        return found, unscheduled

    def _spreads(self) -> Iterator[Change]:
        moves = [0.0, *map(abs, differences(self._rest))]
        for width in self._contrasts.widths(9):
            for contrast in self._contrasts.spreads(width):
                for place, surprise in contrast.surprises(max(width, self._episode)):
                    at = _edge([move**0.5 for move in moves], width + place * contrast.stride, width)
                    sides = _sides(moves, at, max(width, 4 * self._episode))
                    # By the median too, since one large move raises a mean.
                    ratios = [
                        max(map(average, sides)) / max(min(map(average, sides)), self._contrasts.floor)
                        for average in (fmean, middle)
                    ]
                    if min(ratios) > SPREAD_FACTOR:
                        moment, (before, after) = self._times[at], map(fmean, sides)
                        yield Change("spread", moment, moment, moment, before, after, surprise, min(ratios))

    def _longest_gap(self) -> Iterator[Change]:
        steps = differences(self._times)
        limit = NEAR_STEPS * middle(steps or [0])
        gaps = [step for step in steps if step > limit]
        if gaps and (missing := 100 * sum(gaps) / sum(steps)) >= GAP_PERCENT:
            index = steps.index(max(gaps))
            (start, end), (before, value) = self._times[index : index + 2], self._values[index : index + 2]
            yield Change("gap", start, start, end, before, value, missing, missing, len(gaps))


_BUMPS: dict[int, Literal["spike", "dip"]] = {1: "spike", -1: "dip"}


def _sides(values: Sequence[float], at: int, reach: int) -> tuple[Sequence[float], Sequence[float]]:
    return values[max(0, at - reach) : at], values[at : at + reach]


def _step(values: Sequence[float], at: int, reach: int) -> float:
    before, after = _sides(values, at, reach)
    return middle(after) - middle(before)


def _edge(values: Sequence[float], near: int, width: int) -> int:
    """Where a new level starts: the place that leaves the fewest points on the wrong side of half way."""
    before, after = map(middle, _sides(values, near, width))
    first, last = near - width, min(near + width, len(values))
    sides = (
        1 if (value > (before + after) / 2) == (after > before) else -1 for value in values[first : last - 1]
    )
    return min(zip(accumulate(sides), range(first + 1, last), strict=True))[1]
