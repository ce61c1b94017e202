"""Judges each series of a PromQL query by a check's thresholds."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from opsagent.checks.declaration import Check
from opsagent.checks.judgement import Judgement
from opsagent.checks.subjects import Watch
from opsagent.checks.thresholds import cleared, compare, ranked
from opsagent.clients.prometheus.promql import bare
from opsagent.config.loading import Config
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.evidence.clearance import Claim
from opsagent.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from opsagent.clients.prometheus.client import Prometheus, Series


# These make a series come and go with its value, so that its absence says nothing.
_FILTERS = re.compile(
    r"(?:[<>]=?|[=!]=)(?!\s*bool\b|=)|\b(?:topk|bottomk|limitk|unless|and|absent\w*|ALERTS\w*)\b"
)
# Labels that tell a thing's series apart, or change when it is deployed, and do not name the thing.
_DETAILS = re.compile(
    r"__name__|le|quantile|id|uid|image\w*|device|fstype|\w*(?:code|status|method|version|revision|hash"
    r"|path|route|handler|uri|reason|state|phase|result|outcome|type|mode|exception|error)"
)
_OF_A_POD = ("pod", "pod_name", "kubernetes_pod_name", "instance", "node", "name", "container_id")


def judge_query(check: Check, config: Config, toolbox: Toolbox, watch: Watch) -> Judgement:
    from opsagent.clients.prometheus.client import Prometheus

    query, settings = (check.promql or "").strip(), config.settings
    with Prometheus(
        settings.prometheus, watch.deadline.within(check.timeout or settings.tools.timeout)
    ) as server:
        found = server.query(query)
        if any(len(series.points) > 1 for series in found):
            return Judgement(
                check.name, "unknown", "The query gives ranges; wrap it in max_over_time() or the like."
            )
        ages = _stale(server, query, found, check.max_age or settings.checks.max_age)
    if found:
        result = _judge_series(check, found, ages)
    else:
        result = Judgement(
            check.name, check.no_data or "unknown", f"No data: nothing matches {one_line(query, 200)}"
        )
        result = replace(result, absent=not (check.no_data or server.partial))
    # A selector's own samples, being fresh, show that the source is live.
    is_sampled = any("__name__" in series.labels for series in found)
    gaps = watch.monitor.blind(watch.deadline) if result.status == "ok" and not is_sampled else []
    if check.no_data or _FILTERS.search(bare(query)):
        instances = {series.labels["instance"] for series in found if "instance" in series.labels}
        if instances or watch.known(query):
            gaps = [*gaps, *watch.missing_targets(query, instances)]
    else:
        gaps = [*gaps, *watch.missing(query, filter(None, map(_subject, found)))]
    values = {} if result.value is None else {"value": result.value}
    warnings = server.warnings if server.partial else []
    observation = Result(
        result.summary, values, "ok" if found else "empty", warnings=warnings, partial=server.partial
    )
    step = toolbox.record(Call("prometheus_query", {"query": query}), observation)
    return cleared(replace(result, steps=[step]), Claim([step], gaps=gaps, empty_is_well=True), server.notes)


def _subject(series: "Series") -> str:
    """The labels that name what a series is of. A pod's are those of its workload, which outlasts it."""
    passing = _OF_A_POD if series.labels.keys() & _OF_A_POD[:3] else ()
    labels = sorted(series.labels.items())
    named = [f'{key}="{text}"' for key, text in labels if key not in passing and not _DETAILS.fullmatch(key)]
    return f"{{{','.join(named)}}}" if named else ""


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
