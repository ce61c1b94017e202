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
_HIGH, _TIGHT, _NEARLY_FULL, _LEAST_SURGE = 80, 90, 95, 20
"""Percent."""
_SURGE_SECONDS = 3600


def time_left(days: list[Point], hours: list[Point]) -> Forecast:
    """For a percentage. The week's forecast, unless a faster climb has begun within the hours."""
    slow, fast = run_out(days, FULL), run_out(hours, FULL)
    if fast.outlook == "reached":
        return fast
    if surge := _surge(days, hours):
        return surge
    if not (fast.since and fast.rate and _is_new(days, hours, fast.since, fast.rate, FULL * (1 - NEARLY))):
        return slow
    # Hours that only go on with the week's climb hold the time of day too, which the week has taken out.
    if slow.soonest is not None and (
        fast.since < hours[len(hours) // 4][0] or slow.soonest <= (fast.latest or 0)
    ):
        return slow
    return slow if _to_come(days, hours) < FULL - hours[-1][1] else fast


def _surge(days: list[Point], hours: list[Point]) -> Forecast | None:
    """A rise within the hour that is larger than the room it left. It is too young or too sudden for a trend."""
    if len(hours) < 2 or hours[-1][1] < _HIGH:
        return None
    # Two points, so that one spike is none.
    now, level = hours[-1][0], min(value for _, value in hours[-2:])
    recent = [point for point in hours if point[0] >= now - _SURGE_SECONDS]
    low = min(value for _, value in recent)
    since = max(time for time, value in recent if value <= low + (level - low) / 20) if level > low else now
    if (
        level - low < max(_LEAST_SURGE, FULL - level)
        or level < _high_before([*days, *hours], since) + _LEAST_SURGE / 2
    ):
        return None
    # One step, as when a file is copied, says nothing of a next one unless it left very little room.
    if (
        sum(low + _LEAST_SURGE / 4 < value < level - _LEAST_SURGE / 4 for _, value in recent) < 2
        and level <= _TIGHT
    ):
        return None
    rate = (hours[-1][1] - low) / (now - since)
    seconds = (FULL - hours[-1][1]) / rate
    return Forecast("runs_out", seconds, seconds / 2, seconds * 2, rate, since)


def is_nearly_full(days: list[Point], hours: list[Point], is_a_disk: bool) -> bool:
    """A pool or a heap may always run that full, and then it is no news."""
    if min(value for _, value in hours[-2:]) < _NEARLY_FULL:
        return False
    return is_a_disk or 0 < _high_before(days, hours[0][0]) < _HIGH


def _high_before(points: list[Point], time: float) -> float:
    """Not the very highest, which may be one spike. 0 without any."""
    earlier = sorted(value for at, value in points if at < time)
    return earlier[~(len(earlier) // 50)] if earlier else 0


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
    if not days or days[0][0] >= since:
        return True
    high = _high_before(days, since)
    return level > high + rate * (now - since) / 4 or (near_limit is not None and high >= near_limit)


def _to_come(days: list[Point], hours: list[Point]) -> float:
    """How much further a climb that the hours show will go, if it is levelling off as a cache does."""
    whole = from_onset([one for one in days if one[0] >= hours[-1][0] - _LONGEST_WARM_UP])
    began_earlier = whole and whole[0][0] < hours[0][0]
    return rise_to_come([*whole, *hours] if began_earlier else from_onset(hours))
