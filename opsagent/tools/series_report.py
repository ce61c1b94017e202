"""A query's result as an observation: ranked first, and only then cut to size."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from statistics import quantiles

from opsagent.analysis.series.trends import Trend, describe, summarise, thin
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import Outline
from opsagent.clients.prometheus.ranges import Range
from opsagent.core.readings import Reading
from opsagent.core.records import Chart, Result
from opsagent.core.text import one_line
from opsagent.language.amounts import number, span
from opsagent.map.meaning import measure_of_query, subjects_of

_LEAD_SERIES = 4
_TOP_ROWS, _BOTTOM_ROWS, _RANGE_ROWS = 14, 4, 8
_CHARTS = 3
_KEPT_AT_EACH_END = 1000
_UNUSUAL_SCORE = 3
_SILENT_SECONDS = 600


def with_warnings(result: Result, prometheus: Prometheus) -> Result:
    """They join the lead, which may be all that a model reads."""
    lead, gap, details = result.text.partition("\n\n")
    told = [*prometheus.warnings, *prometheus.notes]
    return replace(
        result,
        text=" ".join([lead, *told]) + gap + details,
        warnings=[*result.warnings, *told],
        partial=result.partial or prometheus.partial,
    )


def _readings(query: str, found: list[Series]) -> list[Reading]:
    """Of each series' last point."""
    outline = Outline.of(query)
    subjects = subjects_of([outline.fixed | one.labels for one in found])
    measures = [measure_of_query(outline, one.labels) for one in found]
    return [
        Reading(
            subject, what.quantity, one.value, what.unit, at=datetime.fromtimestamp(one.points[-1][0], UTC)
        )
        for one, subject, what in zip(found, subjects, measures, strict=True)
    ]


def instant_report(subject: str, query: str, found: list[Series]) -> Result:
    label = _labeller(found)
    finite = sorted((one for one in found if math.isfinite(one.value)), key=lambda one: -one.value)
    others = sorted(
        (one for one in found if not math.isfinite(one.value)), key=lambda one: math.isnan(one.value)
    )
    lowest_first = re.match(r"\s*(bottomk\b|sort\s*\()", query)
    ranked = [*(finite[::-1] if lowest_first else finite), *others]

    def listed(some: list[Series]) -> str:
        return "; ".join(f"{label(one)}: {_figure(one.value)}" for one in some)

    values: dict[str, float] = {"series": len(found)}
    if len(found) == 1:
        values["value"] = found[0].value
        lead = (
            f"{subject} is {_figure(found[0].value)}{f' for {label(found[0])}' if label(found[0]) else ''}."
        )
    elif len(found) <= _LEAD_SERIES:
        lead = f"{subject} has {len(found)} series. {listed(ranked)}."
    elif not finite:
        lead = f"{subject} has {len(found):,} series."
    elif finite[0].value == finite[-1].value:
        share = f"{len(finite):,} of them" if others else "all"
        lead = f"{subject} has {len(found):,} series, {share} at {_figure(finite[0].value)}."
        lead += f" Among them: {'; '.join(map(label, finite[: _LEAD_SERIES - 1]))}."
    else:
        highest, lowest = (
            _end(finite, 1 if lowest_first else 3, listed),
            _end(finite[::-1], 3 if lowest_first else 1, listed),
        )
        lead = f"{subject} has {len(found):,} series. Highest: {highest}. Lowest: {lowest}."
    if len(found) > 1 and finite:
        values |= {"min": finite[-1].value, "max": finite[0].value}
    if others:
        values["not_finite"] = len(others)
        lead += f" {len(others):,} of them {'is' if len(others) == 1 else 'are'} NaN or infinite." * (
            len(found) > _LEAD_SERIES
        )

    def rows(some: list[Series]) -> list[str]:
        return [f"{one_line(one.name, 120)} {_figure(one.value)}" for one in some if one.name]

    usable = ranked[: len(finite)]
    if (left_out := len(usable) - _TOP_ROWS - _BOTTOM_ROWS) > 0:
        details = [*rows(usable[:_TOP_ROWS]), f"... {left_out:,} more ...", *rows(usable[-_BOTTOM_ROWS:])]
    else:
        details = rows(usable)
    text = "\n".join([lead, "", *details, *rows(others[:_BOTTOM_ROWS])]).strip()
    # Of more than a step holds, both ends are kept, since either may be the bad one.
    kept = (
        ranked
        if len(ranked) <= 2 * _KEPT_AT_EACH_END
        else ranked[:_KEPT_AT_EACH_END] + ranked[-_KEPT_AT_EACH_END:]
    )
    return Result(text, values, "ok" if finite else "empty", subject, readings=_readings(query, kept))


def _end(ordered: list[Series], count: int, listed: Callable[[list[Series]], str]) -> str:
    """The first few. Those that tie with the last are counted: one target down must not hide nine more."""
    shown = ordered[:count]
    ties = sum(one.value == shown[-1].value for one in ordered[count:])
    return listed(shown) + (f", and {ties:,} more at that value" if ties else "")


def range_report(subject: str, query: str, found: Range, end: datetime) -> Result:
    """Times are told in the zone of `end`."""
    zone = end.tzinfo or UTC
    label = _labeller(found.series)
    trends = [(one, summarise(one.points)) for one in found.series]
    usable = _outliers_first([(one, trend) for one, trend in trends if trend.count])
    values: dict[str, float] = {"series": found.count}
    if not usable:
        return Result(f"{subject} has only NaN or infinite values.", values, "empty", subject)
    first, trend = usable[0]
    story = describe(trend, zone) + _ended(first, end)
    highest, top = max(usable, key=lambda pair: pair[1].maximum)
    if found.count == 1:
        values |= {"value": trend.last, **trend.values()}
        lead = f"{subject}{f' for {label(first)}' if label(first) else ''}: {story}"
    else:
        values |= {"min": min(trend.minimum for _, trend in usable), "max": top.maximum}
        lead = f"{subject} has {found.count:,} series. {label(first)}: {story}"
        for one, other in usable[1:] if found.count <= _LEAD_SERIES else []:
            lead += f" {label(one)}: mean {number(other.mean)}, max {number(other.maximum)}, "
            lead += f"last {number(other.last)}.{_ended(one, end)}"
        if found.count > _LEAD_SERIES and top.maximum > trend.maximum:
            lead += f" The highest value is {number(top.maximum)}, for {label(highest)}."
    shown = usable[:_RANGE_ROWS] if found.count > 1 else []
    details = [
        f"{label(one)}: {one_line(describe(trend, zone), 230)}{_ended(one, end)}" for one, trend in shown
    ]
    if found.count > len(shown) > 0:
        details.append(
            f"... and {found.count - len(shown):,} more. The most unusual come first, then the highest."
        )
    if unusable := len(trends) - len(usable):
        details.append(f"{unusable:,} series have only NaN or infinite values.")
    details.append(f"Read in steps of {span(found.step)}." if found.step else "Every stored sample was read.")
    lasts = _readings(query, [one for one, _ in usable])
    charts = [
        Chart(label(series) or subject, thin(series.points), last.unit)
        for (series, _), last in zip(usable[:_CHARTS], lasts, strict=False)
    ]
    stale = all(_ended(one, end) for one, _ in usable)
    readings = []
    for last, (_, trend) in zip(lasts, usable, strict=True):
        over_range = {"max": trend.maximum, "mean": trend.mean, "min": trend.minimum}
        readings += [
            last,
            *(replace(last, statistic=name, value=value) for name, value in over_range.items()),
        ]
    text = "\n".join([lead, "", *details])
    return Result(text, values, subject=subject, partial=stale, charts=charts, readings=readings)


def _ended(series: Series, end: datetime) -> str:
    """A sentence, where the last value is not one of the window's end."""
    first, last = series.points[0][0], series.points[-1][0]
    spacing = (last - first) / max(1, len(series.points) - 1)
    if end.timestamp() - last <= max(_SILENT_SECONDS, 2 * spacing):
        return ""
    return f" No data after {datetime.fromtimestamp(last, end.tzinfo):%Y-%m-%d %H:%M}."


def _outliers_first(trends: list[tuple[Series, Trend]]) -> list[tuple[Series, Trend]]:
    """A series stands out from its own past, or by its level from the others."""
    means = [trend.mean for _, trend in trends]
    usual, scale = 0.0, math.inf
    if len(means) > _LEAD_SERIES:
        low, usual, high = quantiles(means, method="inclusive")
        scale = max(high - low, abs(usual) / 10) or (max(means) - min(means)) / 100 or math.inf

    def rank(pair: tuple[Series, Trend]) -> tuple[float, float]:
        score = max(pair[1].score, abs(pair[1].mean - usual) / scale)
        return score if score >= _UNUSUAL_SCORE else 0, pair[1].maximum

    return sorted(trends, key=rank, reverse=True)


def _labeller(found: list[Series]) -> Callable[[Series], str]:
    """Names a series by the labels that tell it from the others. A lone one has all of its own."""
    first = found[0].labels
    keys = {key for one in found for key in {*one.labels, *first} if one.labels.get(key) != first.get(key)}
    telling = sorted(keys or first.keys() - {"__name__"})

    def label(series: Series) -> str:
        pairs = [(key, series.labels[key]) for key in telling if key in series.labels]
        text = ", ".join(value if key == "__name__" else f"{key}={value}" for key, value in pairs)
        return one_line(text, 100) or ("no labels" if keys else "")

    return label


def _figure(value: float) -> str:
    if math.isfinite(value):
        return number(value)
    return "NaN" if math.isnan(value) else "+Inf" if value > 0 else "-Inf"
