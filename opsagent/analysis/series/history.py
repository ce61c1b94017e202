"""How a series went over a window, what is usual for it, and when it reaches a limit."""

import math
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import partial

from opsagent.analysis.levels import named
from opsagent.analysis.series import facts
from opsagent.analysis.series.trends import Point, Trend, summarise, thin
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Chart
from opsagent.language.amounts import in_unit
from opsagent.map.reading import USUAL_WINDOW, Found, Reader
from opsagent.map.records import Signal

_MOST_POINTS = 2000
_USUAL_SECONDS, _USUAL_STEP = 7 * 86400, 1200


def step_for(seconds: float) -> int:
    """Steps under a minute mostly repeat one sample, so only short windows get them."""
    return max(15 if seconds < 4 * 3600 else 60, math.ceil(seconds / _MOST_POINTS))


def read_window(
    reader: Reader, signals: list[Signal], start: float, end: float, rate_over: float = 0
) -> Found:
    step = step_for(end - start)
    return reader.over(signals, start, end, step, rate_over or max(USUAL_WINDOW, step))


def read_days_before(reader: Reader, signals: list[Signal], start: float, end: float) -> Found:
    """Of the week that ends with the window. They show what is usual at this hour."""
    if start <= end - _USUAL_SECONDS:
        return {signal: [] for signal in signals}
    return reader.over(signals, end - _USUAL_SECONDS, start, _USUAL_STEP, USUAL_WINDOW)


@dataclass
class History:
    sentences: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)

    def add(
        self, like: Reading, points: list[Point], earlier: list[Point], zone: tzinfo, least_change: float = 0
    ) -> Trend:
        """`like` is a reading of the series. A smaller move than `least_change` is plain, but explains nothing."""
        subject, spell = like.subject, partial(in_unit, unit=like.unit)
        # When it runs out is told apart, against the limit that the caller knows.
        trend = replace(summarise(points, earlier=earlier), seconds_to_limit=None)
        if not trend.count:
            return trend
        self.readings += facts.readings_of(trend, subject, like.quantity, like.unit)[1:]
        quantity = like.quantity.replace("_", " ")
        self.charts.append(
            Chart(f"{quantity} of {named(subject)}" if subject else quantity, thin(points), like.unit)
        )
        if subject:
            events = [event for event in trend.events if abs(event.value - event.before) >= least_change]
            self.findings += facts.findings_of(
                replace(trend, events=events), subject, like.quantity, zone, spell
            )
            if trend.began and all(event.recurring for event in trend.events):
                self._add_climb(subject, like, trend, points, zone, least_change or math.inf)
        return trend

    def _add_climb(
        self, subject: Entity, like: Reading, trend: Trend, points: list[Point], zone: tzinfo, least: float
    ) -> None:
        since = datetime.fromtimestamp(trend.began or 0, zone)
        before = min(points, key=lambda point: abs(point[0] - since.timestamp()))[1]
        self.readings.append(replace(like, value=before, statistic="before", at=since.astimezone(UTC)))
        if trend.last - before >= least:
            summary = (
                f"{subject.label} {like.quantity.replace('_', ' ')} has been {trend.direction} "
                f"since {since:%Y-%m-%d %H:%M}, from {in_unit(before, like.unit)}."
            )
            self.findings.append(Finding(subject, f"{like.quantity}_up", summary, "change", since))
