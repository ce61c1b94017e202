"""How the first few series of a structured query went over its window, and when one reaches a limit."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from opsagent.analysis.series import facts
from opsagent.analysis.series.forecast import in_words, run_out
from opsagent.analysis.series.trends import describe, summarise, thin
from opsagent.analysis.structured.writing import Operation
from opsagent.clients.prometheus.batch import ask_all_over
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import equals
from opsagent.core.readings import Finding, Reading
from opsagent.core.records import Chart
from opsagent.language.amounts import in_unit

_POINTS, _EARLIER_SECONDS, _EARLIER_STEP = 720, 7 * 86400, 1200


@dataclass
class History:
    sentences: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


def read_history(
    prometheus: Prometheus,
    operation: Operation,
    shown: list[tuple[Series, Reading]],
    seconds: float,
    end: datetime,
    limit: float | None,
) -> History:
    step, last = max(15, int(seconds) // _POINTS), end.timestamp()
    shared = [label for label in shown[0][0].labels if all(label in one.labels for one, _ in shown)]
    narrowing = (
        []
        if operation.version_from
        else [
            equals(label, *{one.labels[label] for one, _ in shown}) for label in shared if label != "__name__"
        ]
    )
    query = operation.promql(f"{max(300, step)}s", *narrowing)
    within = ask_all_over(prometheus, [query], last - seconds, last, step)[query]
    before = ask_all_over(
        prometheus, [query], last - seconds - _EARLIER_SECONDS, last - seconds, _EARLIER_STEP
    )[query]
    history, zone, spell = History(), end.tzinfo or UTC, partial(in_unit, unit=operation.unit)
    for series, now in shown:
        points, earlier = (
            next((one.points for one in found if one.labels == series.labels), [])
            for found in (within, before)
        )
        trend = summarise(points, earlier=earlier)
        if not trend.count:
            continue
        name = now.subject.label if now.subject else operation.selection.name
        sentence = describe(trend, zone, spell)
        history.readings += facts.readings_of(trend, now.subject, now.quantity, now.unit)[1:]
        if now.subject:
            history.findings += facts.findings_of(trend, now.subject, now.quantity, zone, spell)
        if limit is not None:
            # Which side the limit is on is told by where the series began, since it may have passed it since.
            forecast = run_out(points, limit, falling=points[0][1] > limit)
            sentence = f"{sentence} Time to {spell(limit)}: {in_words(forecast)}."
            history.readings += [
                *facts.forecast_readings(forecast, now.subject),
                replace(now, value=limit, statistic="limit"),
            ]
        history.sentences.append(f"{name}: {sentence}")
        history.charts.append(Chart(name, thin(points), operation.unit))
    return history
