"""How the first few series of a query went over its window, and when one reaches a limit."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from opsagent.analysis.levels import named, readings
from opsagent.analysis.series import facts
from opsagent.analysis.series.forecast import in_words, run_out
from opsagent.analysis.series.trends import describe, summarise, thin
from opsagent.clients.prometheus.promql import equals
from opsagent.core.readings import Finding, Reading
from opsagent.core.records import Chart
from opsagent.language.amounts import in_unit
from opsagent.map.reading import Level, Reader

_POINTS, _EARLIER_SECONDS, _EARLIER_STEP = 720, 7 * 86400, 1200


@dataclass
class History:
    sentences: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


def read_history(
    reader: Reader, levels: list[Level], seconds: float, end: datetime, limit: float | None
) -> History:
    step, last = max(15, int(seconds) // _POINTS), end.timestamp()
    signals = [
        level.signal.narrowed(*(equals(*pair) for pair in level.labels.items() if _narrows(level, pair[0])))
        for level in levels
    ]
    window = max(300, step)
    within = reader.over(signals, last - seconds, last, step, window)
    before = reader.over(signals, last - seconds - _EARLIER_SECONDS, last - seconds, _EARLIER_STEP, window)
    history, zone = History(), end.tzinfo or UTC
    for level, signal in zip(levels, signals, strict=True):
        points, earlier = (
            next((series.points for series in found[signal] if series.labels == level.labels), [])
            for found in (within, before)
        )
        trend, now = summarise(points, earlier=earlier), readings(level)[0]
        if not trend.count:
            continue
        subject, spell = level.subject if level.subject.name else None, partial(in_unit, unit=now.unit)
        name, sentence = named(subject) if subject else level.signal.quantity, describe(trend, zone, spell)
        history.readings += facts.readings_of(trend, subject, now.quantity, now.unit)[1:]
        if subject:
            history.findings += facts.findings_of(trend, subject, now.quantity, zone, spell)
        if limit is not None:
            # Which side the limit is on is told by where the series began, since it may have passed it since.
            forecast = run_out(points, limit, falling=points[0][1] > limit)
            sentence = f"{sentence} Time to {spell(limit)}: {in_words(forecast)}."
            history.readings += [
                *facts.forecast_readings(forecast, subject),
                replace(now, value=limit, statistic="limit"),
            ]
        history.sentences.append(f"{name}: {sentence}")
        history.charts.append(Chart(name, thin(points), now.unit))
    return history


def _narrows(level: Level, label: str) -> bool:
    """A quantity may join several metrics, which share only the labels that it is read by."""
    return label in level.signal.labels if level.signal.thing.kind else label != "__name__"
