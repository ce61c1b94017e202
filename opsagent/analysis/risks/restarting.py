"""Restarts that are coming faster than they did."""

import math
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from opsagent.analysis.levels import named
from opsagent.analysis.risks.gauges import Gauge
from opsagent.analysis.risks.records import Looked, Risk, Search
from opsagent.analysis.series.points import DAY, Point
from opsagent.clients.prometheus.batch import ask_all
from opsagent.clients.prometheus.client import Series
from opsagent.clients.prometheus.promql import Outline
from opsagent.core.readings import Reading
from opsagent.language.amounts import span

_WINDOW, _STEP = 2 * DAY, 300
_EXAMINED = 100
_FEWEST = 3
_CHANCE = 0.004
"""That restarts at a steady rate would crowd as much into the recent part."""
_RECENT_PARTS = (2, 4, 12, 48)
"""The last half of the time observed is tried, then the last quarter, and so on."""
_MOST_COUNTED = 200


def look(gauge: Gauge, search: Search) -> Looked:
    """From the counter or the start time itself, since a count over each step would miss those between steps."""
    outline = Outline.of(gauge.signal.template.replace("$window", "5m"))
    own, is_counter = outline.selectors[0].text, "changes" not in outline.functions
    signal = replace(gauge.signal, template=f"{'sum' if is_counter else 'max'}({own})")
    # Whatever is speeding up has restarted lately, and that is cheap to ask.
    every, lately = search.promql(signal), search.promql(replace(signal, template=f"sum(changes({own}[6h]))"))
    queries = [every if search.subject else f"count({every})", f"topk({_EXAMINED}, {lately} > 0)"]
    counted, busiest = ask_all(search.reader.prometheus, queries, search.now.timestamp()).values()
    count = sum(search.wants(one.labels, gauge) if search.subject else int(one.value) for one in counted)
    if not (chosen := [one.labels for one in busiest if search.wants(one.labels, gauge)]):
        return Looked(series=count)
    query, start = search.promql(signal, *chosen), search.now - timedelta(seconds=_WINDOW)
    found = search.reader.prometheus.query_range(query, start, search.now, _STEP)
    risks = [_risk(gauge, one, is_counter, search) for one in found if one.labels in chosen]
    return Looked(
        [one for one in risks if one], count, there_may_be_more=len(risks) >= _EXAMINED and all(risks)
    )


def speeding_up(points: list[Point], is_counter: bool) -> tuple[int, float, int] | None:
    """The restarts of the recent part, its seconds, and the restarts before it. None at a steady rate."""
    events = [
        (time, round(value - before) if is_counter else 1)
        for (_, before), (time, value) in pairwise(points)
        # A start time that is worked out from the clock wobbles by a second.
        if math.isfinite(value - before) and value - before > (0 if is_counter else 5)
    ]
    total, observed = sum(count for _, count in events), points[-1][0] - points[0][0]
    tests = []
    for part in _RECENT_PARTS:
        recent = sum(count for time, count in events if time > points[-1][0] - observed / part)
        if recent >= _FEWEST and observed / part >= 2 * _STEP:
            tests.append((_chance(recent, total, 1 / part), recent, observed / part))
    chance, recent, seconds = min(tests, default=(1.0, 0, 0.0))
    return (recent, seconds, total - recent) if chance < _CHANCE else None


def _chance(recent: int, total: int, share: float) -> float:
    """The binomial tail. Large counts are scaled down, which only makes it more cautious."""
    scale = min(1.0, _MOST_COUNTED / total)
    recent, total = int(recent * scale), int(total * scale)
    return sum(math.comb(total, n) * share**n * (1 - share) ** (total - n) for n in range(recent, total + 1))


def _risk(gauge: Gauge, series: Series, is_counter: bool, search: Search) -> Risk | None:
    if not (found := speeding_up(series.points, is_counter)):
        return None
    recent, seconds, earlier = found
    subject, since = search.subject_of(gauge, series.labels), search.now - timedelta(seconds=seconds)
    before = series.points[-1][0] - series.points[0][0] - seconds
    summary = (
        f"{named(subject)} restarts ever more often: {recent} times in the last {span(seconds)}, "
        f"against {earlier} in the {span(before)} before"
    )
    readings = [
        Reading(subject, "restarts", recent, None, "count"),
        Reading(subject, "restarts", earlier, None, "before"),
    ]
    query = search.promql(gauge.signal, series.labels)
    risk = (subject, "restarts_speeding_up", summary, gauge.used_metrics, series.labels, query, readings)
    return Risk(*risk, since=since, growth=recent / (recent + earlier))
