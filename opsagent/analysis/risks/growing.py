"""Gauges that are heading for their limit, and amounts that keep growing."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from opsagent.analysis.risks.gauges import Gauge
from opsagent.analysis.risks.judging import DAYS, HOURS, growth, time_left
from opsagent.analysis.risks.records import Labels, Looked, Risk, Search, named
from opsagent.analysis.series.drift import FEWEST_POINTS
from opsagent.analysis.series.facts import forecast_readings
from opsagent.analysis.series.forecast import in_words
from opsagent.analysis.series.points import Point
from opsagent.clients.prometheus.client import Series
from opsagent.clients.prometheus.promql import equals
from opsagent.core.readings import Reading
from opsagent.language.amounts import number, percent, size, span
from opsagent.map.meaning import measure_of_name

PICKED_PER_SIGN = 40
EXAMINED = 4 * PICKED_PER_SIGN
"""Of one gauge. Of more series than these, the server picks the likeliest."""
_MOST_SELECTIONS = 12
_EVERY = 'instance=~".*"'


def look(gauge: Gauge, search: Search) -> Looked:
    """Four queries at most, however many series there are."""
    chosen, count = _candidates(gauge, search)
    if not chosen:
        return Looked(series=count)
    query = " or ".join(f"({gauge.where(_matchers(some))})" for some in _alike(chosen))
    days, hours = (_history(search, query, *view) for view in (DAYS, HOURS))
    risks, too_new = [], 0
    for labels in chosen:
        long, short = days.get(_key(labels), []), hours.get(_key(labels), [])
        if max(len(long), len(short)) < FEWEST_POINTS:
            too_new += 1
        judge = _running_out if gauge.limited else _piling_up
        if short and (risk := judge(gauge, search, labels, long, short)):
            risks.append(risk)
    if too_new == len(chosen):
        return Looked(risks, count, count)
    # A subject's series are picked by their level alone, which says less than their growth.
    is_cut = count > len(chosen) and (bool(search.subject) or len(risks) >= PICKED_PER_SIGN)
    return Looked(risks, count, too_new, is_cut)


def _candidates(gauge: Gauge, search: Search) -> tuple[list[Labels], int]:
    ask, every = search.prometheus.query, gauge.where(_EVERY)
    if search.subject:
        found = [one for one in ask(every, search.now) if search.wants(one.labels)]
        found.sort(key=lambda one: -one.value)
        return [one.labels for one in found[:EXAMINED]], len(found)
    counted = ask(f"count({gauge.room(_EVERY)})", search.now)
    if not (count := int(counted[0].value) if counted else 0):
        return [], 0
    return [one.labels for one in ask(every if count <= EXAMINED else _likeliest(gauge), search.now)], count


def _likeliest(gauge: Gauge) -> str:
    """Those whose smallest loss of room is the largest. A jump, a cycle or noise has a stretch without any.

    And those with the least room: one that is full can lose no more, and one without history has lost none.
    """
    room = gauge.room(_EVERY)
    over_days, over_hours, lately = (
        f"min_over_time(({gauge.room(_EVERY, offset)} / {room})[{window}]) > 1"
        for offset, window in (("1d", "3d:12h"), ("4h", "16h:4h"), ("30m", "1h:20m"))
    )
    # Every sawtooth has lost room lately.
    lately = f"({lately}) unless ({room} >= min_over_time({room}[7d:9h] offset 3h))"
    signs = (over_days, over_hours, lately, f"-{room}")
    return " or ".join(f"topk({PICKED_PER_SIGN}, {sign})" for sign in signs)


def _alike(chosen: list[Labels]) -> list[list[Labels]]:
    """By mount, so that choosing one disk of a host does not fetch its others."""
    groups: dict[str, list[Labels]] = {}
    for labels in chosen:
        groups.setdefault(labels.get("mountpoint", ""), []).append(labels)
    return list(groups.values()) if len(groups) <= _MOST_SELECTIONS else [chosen]


def _matchers(chosen: list[Labels]) -> str:
    """They may let in other pairings of the same values, which are then not looked at."""
    shared = set.intersection(*map(set, chosen)) - {"__name__"}
    return ",".join(equals(key, *sorted({one[key] for one in chosen})) for key in sorted(shared)) or _EVERY


def _key(labels: Labels) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in labels.items() if pair[0] != "__name__")


def _history(
    search: Search, query: str, seconds: int, step: int
) -> dict[frozenset[tuple[str, str]], list[Point]]:
    found: list[Series] = search.prometheus.query_range(
        query, search.now - timedelta(seconds=seconds), search.now, step
    )
    return {_key(one.labels): one.points for one in found}


def _running_out(
    gauge: Gauge, search: Search, labels: Labels, long: list[Point], short: list[Point]
) -> Risk | None:
    forecast = time_left(long, short)
    if forecast.seconds is None or forecast.seconds > search.within:
        return None
    subject, used = search.subject_of(labels, gauge.metric), short[-1][1]
    quantity = f"{gauge.resource}_used"
    readings = [
        *forecast_readings(forecast, subject),
        Reading(subject, quantity, used, "percent", at=search.now),
    ]
    summary = f"{named(subject)} has run out of {gauge.resource.replace('_', ' ')} ({percent(used)} used)"
    since = datetime.fromtimestamp(forecast.since, search.now.tzinfo) if forecast.since else None
    if forecast.rate and since:
        hourly = forecast.rate * 3600
        readings.append(Reading(subject, f"{quantity}_growth_per_hour", hourly, "percent", "mean", since))
        summary = (
            f"{named(subject)} runs out of {gauge.resource.replace('_', ' ')} {in_words(forecast)}: "
            f"{percent(used)} used, and up {number(hourly)}% an hour since {since:%Y-%m-%d %H:%M}"
        )
    cause = f"{gauge.resource}_running_out"
    return Risk(
        subject,
        cause,
        summary,
        gauge.metric,
        labels,
        gauge.where(_matchers([labels])),
        readings,
        forecast,
        since,
    )


def _piling_up(
    gauge: Gauge, search: Search, labels: Labels, long: list[Point], short: list[Point]
) -> Risk | None:
    if not (climb := growth(long, short, gauge.least_growth)):
        return None
    subject, level, hourly = search.subject_of(labels, gauge.metric), short[-1][1], climb.rate * 3600
    since = datetime.fromtimestamp(climb.since, UTC).astimezone(search.now.tzinfo)
    spell = {"bytes": size, "seconds": span}.get(
        gauge.unit or "", lambda value: number(round(value, 1 if value < 100 else 0))
    )
    quantity = "memory_used" if gauge.resource == "memory" else measure_of_name(gauge.metric).quantity
    what = "memory" if gauge.resource == "memory" else quantity.replace("_", " ")
    summary = (
        f"The {what} of {named(subject)} keeps growing: {spell(level)}, "
        f"and up {spell(hourly)} an hour since {since:%Y-%m-%d %H:%M}, with no known limit"
    )
    readings = [
        Reading(subject, quantity, level, gauge.unit, at=search.now),
        Reading(subject, f"{quantity}_growth_per_hour", hourly, gauge.unit, "mean", since),
    ]
    query = gauge.where(_matchers([labels]))
    risk = Risk(
        subject, f"{gauge.resource}_growing", summary, gauge.metric, labels, query, readings, since=since
    )
    return replace(risk, growth=climb.rate * (short[-1][0] - climb.since) / climb.level)
