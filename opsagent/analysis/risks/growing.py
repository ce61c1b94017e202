"""Gauges that are heading for their limit, and amounts that keep growing."""

from datetime import datetime, timedelta

from opsagent.analysis.levels import named, reading_name
from opsagent.analysis.risks.gauges import Gauge
from opsagent.analysis.risks.judging import DAYS, HOURS, growth, is_nearly_full, time_left
from opsagent.analysis.risks.records import Looked, Risk, Search
from opsagent.analysis.series.drift import FEWEST_POINTS
from opsagent.analysis.series.facts import forecast_readings
from opsagent.analysis.series.forecast import in_words
from opsagent.analysis.series.points import Point
from opsagent.clients.prometheus.batch import ask_all
from opsagent.clients.prometheus.promql import shifted
from opsagent.core.readings import Reading
from opsagent.language.amounts import in_unit, number, percent
from opsagent.map.records import Labels

PICKED_PER_SIGN = 40
EXAMINED = 4 * PICKED_PER_SIGN
"""Of one gauge. Of more series than these, the server picks the likeliest."""
_MOST_SELECTIONS = 12
_ROOMY = 60
"""Percent. Below it, only a loss of room makes one of many series worth reading."""


def look(gauge: Gauge, search: Search) -> Looked:
    """Four requests at most, however many series there are."""
    chosen, count = _candidates(gauge, search)
    if not chosen:
        return Looked(series=count)
    query = " or ".join(f"({search.promql(gauge.signal, *some)})" for some in _alike(gauge, chosen))
    days, hours = (_history(search, query, *view) for view in (DAYS, HOURS))
    risks, too_new = [], 0
    for labels in chosen:
        long, short = days.get(_key(labels), []), hours.get(_key(labels), [])
        if max(len(long), len(short)) < FEWEST_POINTS:
            too_new += 1
        judge = _running_out if gauge.kind == "share" else _piling_up
        if short and (risk := judge(gauge, search, labels, long, short)):
            risks.append(risk)
    if too_new == len(chosen):
        return Looked(risks, count, count)
    # A subject's series are picked by their level alone, which says less than their growth.
    is_cut = count > len(chosen) and (bool(search.subject) or len(risks) >= PICKED_PER_SIGN)
    return Looked(risks, count, too_new, is_cut)


def _candidates(gauge: Gauge, search: Search) -> tuple[list[Labels], int]:
    every = search.promql(gauge.signal)
    if search.subject:
        found = [series for series in search.ask(every) if search.wants(series.labels, gauge)]
        found.sort(key=lambda series: -series.value)
        return [series.labels for series in found[:EXAMINED]], len(found)
    # Something positive that shrinks as the gauge gets worse.
    room = f"(101 - ({every}))" if gauge.kind == "share" else f"(1 / (({every}) + {gauge.least_growth}))"
    room = f"({search.promql(gauge.free)})" if gauge.free else room
    queries = [f"count({room})", f"topk({EXAMINED}, {every})"]
    counted, fullest = ask_all(search.reader.prometheus, queries, search.now.timestamp()).values()
    if (count := int(counted[0].value) if counted else 0) <= EXAMINED:
        return [series.labels for series in fullest], len(fullest)
    # One that is full can lose no more, and one without history has lost none.
    fullest = sorted(fullest, key=lambda series: -series.value)[:PICKED_PER_SIGN]
    if gauge.kind == "share":
        fullest[1:] = [series for series in fullest[1:] if series.value >= _ROOMY]
    return list(
        {_key(series.labels): series.labels for series in [*search.ask(_likeliest(room)), *fullest]}.values()
    ), count


def _likeliest(room: str) -> str:
    """Those whose smallest loss of room is the largest. A jump, a cycle or noise has a stretch without any."""
    over_days, over_hours, lately = (
        f"min_over_time(({shifted(room, offset)} / {room})[{window}]) > 1"
        for offset, window in (("1d", "3d:12h"), ("4h", "16h:4h"), ("30m", "1h:20m"))
    )
    # Every sawtooth has lost room lately.
    halved = f"{shifted(room, '1h')} / {room} > 2"
    lately = f"({lately} or {halved}) unless ({room} >= min_over_time({room}[7d:9h] offset 3h))"
    return " or ".join(f"topk({PICKED_PER_SIGN}, {sign})" for sign in (over_days, over_hours, lately))


def _alike(gauge: Gauge, chosen: list[Labels]) -> list[list[Labels]]:
    """By part, so that choosing one disk of a host does not fetch its others."""
    part = gauge.signal.view.convention.parts.get(gauge.signal.measure.per, "")
    groups: dict[str, list[Labels]] = {}
    for labels in chosen:
        groups.setdefault(labels.get(part, ""), []).append(labels)
    return list(groups.values()) if len(groups) <= _MOST_SELECTIONS else [chosen]


def _key(labels: Labels) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in labels.items() if pair[0] != "__name__")


def _history(
    search: Search, query: str, seconds: int, step: int
) -> dict[frozenset[tuple[str, str]], list[Point]]:
    start = search.now - timedelta(seconds=seconds)
    return {
        _key(series.labels): series.points
        for series in search.reader.prometheus.query_range(query, start, search.now, step)
    }


def _running_out(
    gauge: Gauge, search: Search, labels: Labels, long: list[Point], short: list[Point]
) -> Risk | None:
    forecast, used = time_left(long, short), short[-1][1]
    is_timed = forecast.seconds is not None and forecast.seconds <= search.within
    if not (is_timed or is_nearly_full(long, short, gauge.resource in ("disk", "inodes"))):
        return None
    subject, resource = search.subject_of(gauge, labels), gauge.resource.replace(" ", "_")
    readings = [Reading(subject, f"{resource}_used", used, "percent", at=search.now)]
    shown = gauge.used_metrics, labels, search.promql(gauge.signal, labels)
    if not is_timed:
        summary = f"{named(subject)} is nearly out of {gauge.resource}: {percent(used)} used"
        return Risk(subject, f"{resource}_nearly_full", summary, *shown, readings, growth=used)
    summary = f"{named(subject)} has run out of {gauge.resource} ({percent(used)} used)"
    since = datetime.fromtimestamp(forecast.since, search.now.tzinfo) if forecast.since else None
    if forecast.rate and since:
        hourly = forecast.rate * 3600
        readings.append(
            Reading(subject, f"{resource}_used_growth_per_hour", hourly, "percent", "mean", since)
        )
        summary = (
            f"{named(subject)} runs out of {gauge.resource} {in_words(forecast)}: "
            f"{percent(used)} used, and up {number(hourly)}% an hour since {since:%Y-%m-%d %H:%M}"
        )
    readings = [*forecast_readings(forecast, subject), *readings]
    return Risk(subject, f"{resource}_running_out", summary, *shown, readings, forecast, since)


def _piling_up(
    gauge: Gauge, search: Search, labels: Labels, long: list[Point], short: list[Point]
) -> Risk | None:
    if not (climb := growth(long, short, gauge.least_growth)):
        return None
    signal, subject, level, hourly = (
        gauge.signal,
        search.subject_of(gauge, labels),
        short[-1][1],
        climb.rate * 3600,
    )
    since, unit = datetime.fromtimestamp(climb.since, search.now.tzinfo), signal.measure.unit
    quantity = reading_name(signal.quantity, signal.measure)
    amount, rate = (in_unit(round(value, 1 if value < 100 else 0), unit) for value in (level, hourly))
    summary = (
        f"The {signal.quantity} of {named(subject)} keeps growing: {amount}, "
        f"and up {rate} an hour since {since:%Y-%m-%d %H:%M}, with no known limit"
    )
    readings = [
        Reading(subject, quantity, level, unit, at=search.now),
        Reading(subject, f"{quantity}_growth_per_hour", hourly, unit, "mean", since),
    ]
    shown = gauge.used_metrics, labels, search.promql(signal, labels)
    new = climb.rate * (short[-1][0] - climb.since) / climb.level
    return Risk(subject, f"{gauge.resource}_growing", summary, *shown, readings, since=since, growth=new)
