"""The metric tool: a structured query, whose PromQL is written here and shown."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from opsagent.analysis.health.wording import parse_moment
from opsagent.analysis.structured.history import History, read_history
from opsagent.analysis.structured.planning import plan
from opsagent.analysis.structured.report import Table
from opsagent.analysis.structured.selecting import AmbiguousError, Selector
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import Outline
from opsagent.clients.prometheus.sampled import sample_times
from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.language.amounts import span
from opsagent.language.times import parse_duration
from opsagent.map.cache import load_catalog
from opsagent.map.records import Catalog
from opsagent.tools.context import Context
from opsagent.tools.series_report import with_warnings

_CANDIDATES, _WITH_HISTORY = 8, 3
_SHORTEST_HISTORY_SECONDS = 1800


def metric(
    context: Context,
    name: str,
    *,
    subject: str = "",
    where: str = "",
    op: str = "auto",
    quantile: float | None = None,
    of: str = "",
    by: str = "",
    top: int | None = None,
    window: str = "",
    at: str = "",
    compare: str = "",
    limit: float | None = None,
) -> Result:
    if not name.strip():
        raise InvalidCallError("The name is empty.")
    now = context.config.now()
    when, over = parse_moment(at, now), window or "5m"
    if "{" in name:  # a whole selector
        name, _, labels = name.partition("{")
        where = ",".join(filter(None, [labels.rstrip("}, "), where]))
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        catalog = load_catalog(context.config, prometheus, when, subject or name * (" " not in name))
        selector = Selector(prometheus, catalog, when, parse_duration(over))
        try:
            selection = selector.choose(name, subject)
        except AmbiguousError as error:
            given = {
                "subject": subject,
                "where": where,
                "by": by,
                "window": window,
                "at": at,
                "compare": compare,
            }
            return _candidates(error, catalog, {key: value for key, value in given.items() if value})
        selection.matchers += selector.matchers(selection, where)
        operation = plan(selector, selection, op, quantile, of, by, ranks=top is not None)
        query = operation.promql(over)
        query = f"topk({top}, {query})" if top else query
        table = Table(catalog, operation, query, span(parse_duration(over)), when, now)
        if not (found := prometheus.query(query, when)):
            return with_warnings(table.nothing(), prometheus)
        times = sample_times(prometheus, Outline.of(operation.series), found)
        rows = table.rows(found, times)
        earlier: list[Reading] = []
        if compare:
            then = when - timedelta(seconds=parse_duration(compare))
            earlier = _earlier(prometheus.query(operation.promql(over), then), rows, then)
        history, seconds = History(), parse_duration(window or "6h") if window or limit is not None else 0
        is_a_level = operation.op == "value"
        if seconds and operation.op != "increase" and (is_a_level or seconds >= _SHORTEST_HISTORY_SECONDS):
            history = read_history(prometheus, operation, rows[:_WITH_HISTORY], seconds, when, limit)
    return with_warnings(table.result([reading for _, reading in rows], earlier, history), prometheus)


def _earlier(found: list[Series], rows: list[tuple[Series, Reading]], then: datetime) -> list[Reading]:
    """One for each row, and NaN where there was none."""
    values = {frozenset(series.labels.items()): series.value for series in found}
    return [
        replace(
            reading, value=values.get(frozenset(series.labels.items()), math.nan), statistic="before", at=then
        )
        for series, reading in rows
    ]


def _candidates(error: AmbiguousError, catalog: Catalog, given: dict[str, str]) -> Result:
    names = error.candidates[:_CANDIDATES]
    rows = [
        f"{name} ({catalog.metrics[name].type}) {one_line(catalog.metrics[name].help, 80)}".strip()
        for name in names
    ]
    return Result(
        "\n".join([f"{error} Give one: {', '.join(names)}.", "", *rows]),
        status="empty",
        entities=[Entity("metric", name) for name in names],
        next_calls=[
            Call(
                "metric", {"name": name, **given}, one_line(catalog.metrics[name].help, 80) or f"Read {name}"
            )
            for name in names[:5]
        ],
    )
