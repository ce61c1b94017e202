"""Judges each series of a PromQL query by a check's thresholds."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from opsagent.checks.declaration import Check
from opsagent.checks.judgement import Judgement
from opsagent.checks.thresholds import compare, incomplete, ranked, with_notes
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from opsagent.clients.prometheus.client import Prometheus, Series


def judge_query(check: Check, config: Config, toolbox: Toolbox, deadline: Deadline) -> Judgement:
    from opsagent.clients.prometheus.client import Prometheus

    query, settings = (check.promql or "").strip(), config.settings
    with Prometheus(settings.prometheus, deadline.within(check.timeout or settings.tools.timeout)) as server:
        found = server.query(query)
        if any(len(series.points) > 1 for series in found):
            return Judgement(
                check.name, "unknown", "The query gives ranges; wrap it in max_over_time() or the like."
            )
        ages = _stale(server, query, found, check.max_age or settings.checks.max_age)
    if found:
        result = _judge_series(check, found, ages)
    else:
        status = None if server.partial else check.no_data
        result = Judgement(
            check.name, status or "unknown", f"No data: nothing matches {one_line(query, 200)}"
        )
    if server.partial:
        status, summary = incomplete(result.status, result.summary, server.warnings)
        result = replace(result, status=status, summary=summary)
    result = replace(result, summary=with_notes(result.summary, server.notes))
    values = {} if result.value is None else {"value": result.value}
    observation = Result(result.summary, values, "ok" if found else "empty")
    return replace(result, steps=[toolbox.record(Call("prometheus_query", {"query": query}), observation)])


def _stale(server: "Prometheus", query: str, found: list["Series"], max_age: float) -> dict[str, float]:
    """The age of each stale series. Only a selector's series have one, and only they keep a metric name."""
    from opsagent.clients.prometheus.client import QueryError

    if any("__name__" in series.labels for series in found):
        with suppress(QueryError):  # several metrics with the same labels, once their names are dropped
            old = server.query(f"time() - timestamp({query}\n) > {max_age:f}")
            return {_labels(series): series.value for series in old}
    return {}


def _labels(series: "Series") -> str:
    return series.name.removeprefix(series.labels.get("__name__", ""))


def _judge_series(check: Check, found: list["Series"], ages: dict[str, float]) -> Judgement:
    items = [
        compare(check, one_line(one.name, 200) or "The value", one.value, "", ages.get(_labels(one)))
        for one in found
    ]
    first, summary = ranked(check, items, "series")
    item, labels = items[first], found[first].labels
    value = None if item.status == "unknown" else item.value
    host, mount = labels.get("instance"), labels.get("mountpoint", "")
    return Judgement(check.name, item.status, summary, value, host=host, mount=mount)
