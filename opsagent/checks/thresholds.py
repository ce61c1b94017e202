"""Judges a tool's value, or each series of a query, by its thresholds. No model has a say."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from opsagent.checks.declaration import Check
from opsagent.checks.judgement import SEVERITY, Judgement
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import suggest
from opsagent.core.limits import Limit
from opsagent.core.records import Call, Result, Verdict
from opsagent.core.text import one_line
from opsagent.language import amounts
from opsagent.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from opsagent.sources.prometheus.client import Prometheus, Series

_UNITS = {"percent": "%", "bytes": "B", "seconds": "s"}
_SERIES_NAMED = 3


def judge_tool(check: Check, toolbox: Toolbox, deadline: Deadline) -> Judgement:
    step = toolbox.run(Call(check.tool or "", check.params), deadline)
    unknown = Judgement(check.name, "unknown", "", steps=[step], host=str(check.params.get("host") or ""))
    said = one_line(step.lead, 300)
    if step.status == "empty":
        status = None if step.partial else check.no_data
        return replace(unknown, status=status or "unknown", summary=f"No data: {said}")
    if step.status != "ok":
        return replace(unknown, summary=f"{step.tool} failed ({step.status}): {said}")
    key = check.value or (next(iter(step.values)) if len(step.values) == 1 else "value")
    if key not in step.values:
        hint = f"Set `value`. {suggest(key, step.values)}" if step.values else f"It said: {said}"
        return replace(unknown, summary=f"{step.tool} gave no number called {key}. {hint}")
    value, unit = step.values[key], _UNITS.get(key.rpartition("_")[2], "")
    status, reading = _compare(check, value, unit)
    summary = f"{step.tool if key == 'value' else key} is {reading}"
    if step.partial and unknown.host not in ("", "all"):
        # One host's figure is itself in doubt, as when it is stale. Of a fleet or of several disks, some are sound.
        return replace(unknown, summary=f"Some data is missing or stale. {said}")
    if step.partial:
        status, summary = _incomplete(status, summary, step.warnings)
    if step.subject and said.endswith("."):
        summary = f"{summary.removesuffix('.')}. {said}"  # it tells which disk, or which host of the fleet
    return replace(unknown, status=status, summary=summary, value=value, unit=unit)


def judge_query(check: Check, config: Config, toolbox: Toolbox, deadline: Deadline) -> Judgement:
    from opsagent.sources.prometheus.client import Prometheus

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
        status, summary = _incomplete(result.status, result.summary, server.warnings)
        result = replace(result, status=status, summary=summary)
    values = {} if result.value is None else {"value": result.value}
    observation = Result(result.summary, values, "ok" if found else "empty")
    return replace(result, steps=[toolbox.record(Call("prometheus_query", {"query": query}), observation)])


def _stale(server: "Prometheus", query: str, found: list["Series"], max_age: float) -> dict[str, float]:
    """The age of each stale series. Only a selector's series have one, and only they keep a metric name."""
    from opsagent.sources.prometheus.client import QueryError

    if any("__name__" in series.labels for series in found):
        with suppress(QueryError):  # several metrics with the same labels, once their names are dropped
            old = server.query(f"time() - timestamp({query}\n) > {max_age:f}")
            return {_labels(series): series.value for series in old}
    return {}


def _labels(series: "Series") -> str:
    return series.name.removeprefix(series.labels.get("__name__", ""))


def _judge_series(check: Check, found: list["Series"], ages: dict[str, float]) -> Judgement:
    limit = check.critical or check.warning
    assert limit
    judged: list[tuple[Verdict, str, Series]] = []
    for series in found:
        if age := ages.get(_labels(series)):
            judged.append(("unknown", f"stale: its last sample is {amounts.span(age)} old", series))
        elif not math.isfinite(series.value):
            judged.append(("unknown", "NaN" if math.isnan(series.value) else "infinite", series))
        else:
            judged.append((*_compare(check, series.value, ""), series))
    judged.sort(
        key=lambda one: (-SEVERITY[one[0]], 0 if one[0] == "unknown" else -limit.excess(one[2].value))
    )
    status, _, first = judged[0]
    failing = [one for one in judged if one[0] != "ok"]
    named = failing[:_SERIES_NAMED] or judged[:1]
    summary = "; ".join(f"{one_line(series.name, 200) or 'The value'} is {text}" for _, text, series in named)
    if failing and len(found) > 1:
        more = f"; and {len(failing) - len(named):,} more" if len(failing) > len(named) else ""
        summary = f"{len(failing):,} of {len(found):,} series not OK: {summary}{more}"
    elif len(found) > 1:
        summary = f"All {len(found):,} series are OK. Nearest the limit, {summary}"
    value = None if status == "unknown" else first.value
    host, mount = first.labels.get("instance"), first.labels.get("mountpoint", "")
    return Judgement(check.name, status, summary, value, host=host, mount=mount)


def _compare(check: Check, value: float, unit: str) -> tuple[Verdict, str]:
    """The status, and the value in words, with the bound that it is past."""
    limits: dict[Verdict, Limit | None] = {"critical": check.critical, "warning": check.warning}
    for status, limit in limits.items():
        if limit and limit.excess(value) > 0:
            side = "above" if limit.above is not None and value > limit.above else "below"
            shown, bound = _spell(value, unit), _spell(getattr(limit, side), unit)
            return status, f"{value if shown == bound else shown}, {side} {bound}"
    return "ok", _spell(value, unit)


def _spell(value: float, unit: str) -> str:
    return amounts.size(value) if unit == "B" else amounts.number(value) + "%" * (unit == "%")


def _incomplete(status: Verdict, summary: str, warnings: list[str]) -> tuple[Verdict, str]:
    """Part of the data can show a problem, but not that there is none."""
    why = one_line(" ".join(warnings), 300)
    return "unknown" if status == "ok" else status, f"{summary}. Some data is missing or stale. {why}".strip()
