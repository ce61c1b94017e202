"""The prometheus_query tool."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from opsagent.clients.prometheus.client import Prometheus, QueryError, Series
from opsagent.clients.prometheus.promql import Outline, bare, watched
from opsagent.clients.prometheus.ranges import Range, fetch_range
from opsagent.clients.prometheus.sampled import sample_times
from opsagent.core.errors import InvalidCallError
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.language.amounts import span
from opsagent.tools.context import Context
from opsagent.tools.series_report import instant_report, range_report, with_warnings

_NAME_CHARS = 120
_WORTH_TELLING_SECONDS = 180


def prometheus_query(context: Context, query: str, time: str = "", start: str = "", end: str = "") -> Result:
    if not query.strip():
        raise InvalidCallError("The query is empty.")
    if time and (start or end):
        raise InvalidCallError("Give either time, for one moment, or start and end, for a range.")
    if end and not start:
        raise InvalidCallError("A range needs a start as well as an end.")
    now = context.config.now()
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        if start:
            result = _over_range(prometheus, query, _moment(start, now), _moment(end, now), now)
        else:
            result = _at_moment(prometheus, query, _moment(time, now) if time else None, now)
    return with_warnings(result, prometheus)


def _over_range(prometheus: Prometheus, query: str, start: datetime, end: datetime, now: datetime) -> Result:
    if end.timestamp() <= start.timestamp():
        raise InvalidCallError(f"The end, {_clock(end)}, must come after the start, {_clock(start)}.")
    subject = f"{one_line(query, _NAME_CHARS)} from {_clock(start)} to {_clock(end, start)}"
    found = fetch_range(prometheus, query, start, end)
    return range_report(subject, query, found, min(end, now)) if found.series else _no_data(subject, subject)


def _at_moment(prometheus: Prometheus, query: str, at: datetime | None, now: datetime) -> Result:
    name, when = one_line(query, _NAME_CHARS), f"at {_clock(at or now)}"
    subject = f"{name} {when}" if at else name
    found = prometheus.query(query, at)
    if any(len(series.points) > 1 for series in found):  # such as up[5m]
        return range_report(subject, query, Range(found, len(found), None), at or now)
    if found:
        return _dated(prometheus, subject, query, found)
    # `up == 0` is empty when all is well, and also when nothing is monitored. Tell which.
    is_one_comparison = not re.search(r"\b(and|or|unless)\b", bare(query))
    if is_one_comparison and (unfiltered := watched(query)) != query.strip():
        with suppress(QueryError):
            for count in prometheus.query(f"count({unfiltered}\n)", at):
                text = f"No series meets {name} {when}, of the {count.value:,.0f} compared."
                return Result(text, {"series": 0}, "empty", subject)
    return _no_data(f"{name} {when}, looking back 5 minutes", subject)


def _dated(prometheus: Prometheus, subject: str, query: str, found: list[Series]) -> Result:
    """Each reading has its sample's time. How old is too old is for a check's `max_age` to say."""
    times = [time.timestamp() for time in sample_times(prometheus, Outline.of(query), found)]
    dated = [Series(one.labels, [(time, one.value)]) for one, time in zip(found, times, strict=True)]
    result = instant_report(subject, query, dated)
    age = found[0].points[-1][0] - min(times)
    if age <= _WORTH_TELLING_SECONDS:
        return result
    note = f"The {'sample' if len(found) == 1 else 'oldest sample'} is {span(round(age))} old."
    lead, gap, details = result.text.partition("\n\n")
    return replace(result, text=f"{lead} {note}{gap}{details}", warnings=[note])


def _no_data(what: str, subject: str) -> Result:
    text = f"No data for {what}. No data is not zero.\n\nCheck the metric's name and its labels."
    return Result(text, {"series": 0}, "empty", subject)


def _moment(text: str, now: datetime) -> datetime:
    return datetime.fromisoformat(text).astimezone(now.tzinfo) if text else now


def _clock(moment: datetime, after: datetime | None = None) -> str:
    return f"{moment:%H:%M}" if after and after.date() == moment.date() else f"{moment:%Y-%m-%d %H:%M}"
