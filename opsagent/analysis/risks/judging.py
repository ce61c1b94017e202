"""Whether a gauge's history is a risk. It is seen twice: a week at a coarse step, and the last hours at a fine one.

The hours show a leak that has only just begun. But the morning of a daily cycle, or one tooth of a sawtooth, looks
the same there, so what they show counts only where the week has not seen the gauge that high before.
"""

from opsagent.analysis.series.drift import FEWEST_POINTS, Drift, climb
from opsagent.analysis.series.forecast import NEARLY, Forecast, run_out
from opsagent.analysis.series.levelling import from_onset, rise_to_come
from opsagent.analysis.series.points import DAY, Point, columns
from opsagent.analysis.series.seasons import season_of

DAYS = (7 * DAY, 1800)
HOURS = (6 * 3600, 120)
"""Each is the seconds that are read, and the step."""
FULL = 100
_SHORTEST_CLIMB = 1800
_LEAST_SHARE = 0.25
"""Of an amount that has no limit. With less of it new, it is not piling up."""
_LONGEST_WARM_UP = 2 * DAY
_STILL_TO_GROW = 2
"""An amount that will level off before it has added this many times its climb so far is not piling up."""


def time_left(days: list[Point], hours: list[Point]) -> Forecast:
    """For a percentage. The week's forecast, unless a faster climb has begun within the hours."""
    slow, fast = run_out(days, FULL), run_out(hours, FULL)
    if fast.outlook == "reached":
        return fast
    if not (fast.since and fast.rate and _is_new(days, hours, fast.since, fast.rate, FULL * (1 - NEARLY))):
        return slow
    # Hours that only go on with the week's climb hold the time of day too, which the week has taken out.
    if slow.soonest is not None and (
        fast.since < hours[len(hours) // 4][0] or slow.soonest <= (fast.latest or 0)
    ):
        return slow
    return slow if _to_come(days, hours) < FULL - hours[-1][1] else fast


def growth(days: list[Point], hours: list[Point], least: float) -> Drift | None:
    """The climb of an amount that has no limit, where it has added at least `least`."""
    found = []
    for points in (days, hours):
        times, values = columns(points)
        if len(times) < FEWEST_POINTS:
            continue
        season = season_of(times, values) or [0.0] * len(times)
        drift = climb(times, [value - part for value, part in zip(values, season, strict=True)])
        risen = drift.rate * (times[-1] - drift.since)
        is_large = risen >= max(least, _LEAST_SHARE * drift.level) and drift.level > 0
        if not (drift.steady and drift.turns_at is None and is_large):
            continue
        if points is days or (
            _is_new(days, hours, drift.since, drift.rate, None)
            and _to_come(days, hours) > _STILL_TO_GROW * risen
        ):
            found.append(drift)
    # The hours know best when it began, if that was within them.
    return next((one for one in found[::-1] if one.since > hours[0][0]), found[0] if found else None)


def _is_new(
    days: list[Point], hours: list[Point], since: float, rate: float, near_limit: float | None
) -> bool:
    (first, _), (now, level) = hours[0], hours[-1]
    if now - since < _SHORTEST_CLIMB and (since > first or len(days) > 1):
        return False
    earlier = sorted(value for time, value in days if time < since)
    if not earlier:
        return True
    # Not the very highest, which may be one spike.
    high = earlier[~(len(earlier) // 50)]
    return level > high + rate * (now - since) / 4 or (near_limit is not None and high >= near_limit)


def _to_come(days: list[Point], hours: list[Point]) -> float:
    """How much further a climb that the hours show will go, if it is levelling off as a cache does."""
    whole = from_onset([one for one in days if one[0] >= hours[-1][0] - _LONGEST_WARM_UP])
    began_earlier = whole and whole[0][0] < hours[0][0]
    return rise_to_come([*whole, *hours] if began_earlier else from_onset(hours))
