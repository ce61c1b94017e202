"""The prometheus_query tool."""

from dataclasses import replace
from datetime import datetime

from opsagent.amounts import one_line
from opsagent.errors import InvalidCallError
from opsagent.records import Observation
from opsagent.sources.prometheus import Prometheus
from opsagent.sources.ranges import Range, fetch_range
from opsagent.sources.series_report import instant_report, range_report
from opsagent.tools.context import Context


def prometheus_query(
    context: Context, query: str, time: str = "", start: str = "", end: str = ""
) -> Observation:
    if not query.strip():
        raise InvalidCallError("The query is empty.")
    if time and (start or end):
        raise InvalidCallError("Give either time, for one moment, or start and end, for a range.")
    if end and not start:
        raise InvalidCallError("A range needs a start as well as an end.")
    now, name = context.config.now(), one_line(query, 120)
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        if start:
            first, last = datetime.fromisoformat(start), datetime.fromisoformat(end) if end else now
            if last <= first:
                raise InvalidCallError(
                    f"The end, {_clock(last)}, must come after the start, {_clock(first)}."
                )
            window = f"from {_clock(first)} to {_clock(last, first)}"
            found = fetch_range(prometheus, query, first, last)
        else:
            at = datetime.fromisoformat(time) if time else None
            window = f"at {_clock(at or now)}"
            series = prometheus.query(query, at)
            found = Range(series, len(series), None)
    subject = f"{name} {window}" if start or time else name
    if not found.series:
        looked = window if start else f"{window} (looking back 5 minutes)"
        text = f"No data for {name} {looked}. No data is not zero.\n\nCheck the metric's name and its labels."
        result = Observation(text, {"series": 0}, "empty", subject)
    elif start or any(len(series.points) > 1 for series in found.series):
        result = range_report(subject, found, context.config.zone)
    else:
        result = instant_report(subject, query, found.series)
    return with_warnings(result, prometheus)


def with_warnings(result: Observation, prometheus: Prometheus) -> Observation:
    """They join the lead, which may be all that a model reads."""
    lead, gap, details = result.text.partition("\n\n")
    text = " ".join([lead, *prometheus.warnings]) + gap + details
    return replace(result, text=text, warnings=prometheus.warnings, partial=prometheus.partial)


def _clock(moment: datetime, after: datetime | None = None) -> str:
    return f"{moment:%H:%M}" if after and after.date() == moment.date() else f"{moment:%Y-%m-%d %H:%M}"
