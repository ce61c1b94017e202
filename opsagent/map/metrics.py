"""The metrics that a store has, each with its type, unit and help."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from opsagent.clients.prometheus.batch import ask_all
from opsagent.clients.prometheus.client import Prometheus
from opsagent.clients.prometheus.promql import select
from opsagent.core.errors import ToolError
from opsagent.map.declaration import Convention
from opsagent.map.meaning import measure_of_name
from opsagent.map.names import is_timer
from opsagent.map.records import Metric, MetricType

REACH = timedelta(days=1)
"""How far back the map looks."""
_HELP_CHARS, _MOST_PROBED = 200, 100


def read_metrics(
    prometheus: Prometheus, at: datetime, conventions: Iterable[Convention] = ()
) -> dict[str, Metric]:
    names = set(prometheus.index("label/__name__/values", at - REACH, at))
    described = _metadata(prometheus)
    families = {name[:-6] for name in names if name.endswith("_count") and f"{name[:-6]}_sum" in names}
    families |= {name[:-7] for name in names if name.endswith("_bucket")}
    natives = _native_histograms(prometheus, at, names - families, described)
    counting = "|".join(pattern for convention in conventions for pattern in convention.counters)
    stated = {
        measure.timer: measure.unit
        for convention in conventions
        for measure in convention.quantities.values()
        if measure.timer
    }
    metrics = {}
    for name in sorted(names | families):
        stem = re.sub(r"_(bucket|sum|count|total)$", "", name)
        is_part = stem in families and not name.endswith("_total")
        about = described.get(name) or (described.get(stem) if is_part or stem not in names else None) or {}
        told = about.get("type")
        kind: MetricType = "gauge"
        if name in families:
            kind = "histogram" if f"{name}_bucket" in names else "summary"
        elif name in natives:
            kind = "native"
        elif (
            is_part
            or told == "counter"
            or re.fullmatch(counting, name)
            or (name.endswith("_total") and told != "gauge")
        ):
            kind = "counter"
        unit = measure_of_name(name).unit or stated.get(name) or about.get("unit") or None
        if is_part and name.endswith(("_count", "_bucket")):
            unit = None
        elif not unit and kind not in ("gauge", "counter") and is_timer(name):
            unit = "seconds"
        metrics[name] = Metric(
            kind, unit, about.get("help", "")[:_HELP_CHARS], kind != "gauge" or told == "gauge"
        )
    return metrics


def _metadata(prometheus: Prometheus) -> dict[str, dict[str, str]]:
    with suppress(ToolError):  # not every store keeps types and help texts
        told = prometheus.get("metadata")
        return {
            name: about[0]
            for name, about in (told.items() if isinstance(told, dict) else ())
            if isinstance(about, list) and about and isinstance(about[0], dict)
        }
    return {}


def _native_histograms(
    prometheus: Prometheus, at: datetime, names: set[str], described: dict[str, dict[str, str]]
) -> set[str]:
    """One is a single series. Where there is no metadata, only its samples tell it from a gauge."""
    found = {name for name in names if described.get(name, {}).get("type") == "histogram"}
    timed = sorted(
        name
        for name in names - described.keys()
        if is_timer(name)
        and not re.search(r"_(total|sum|count|bucket|created|max)$|^(scrape|node|go)_", name)
    )
    timed.sort(key=lambda name: not re.search("duration|latency", name))
    probes = {f"count(histogram_count({select(name)}))": name for name in timed[:_MOST_PROBED]}
    with suppress(ToolError):  # an older server lacks the function
        found |= {
            probes[query] for query, rows in ask_all(prometheus, probes, at.timestamp()).items() if rows
        }
    return found
