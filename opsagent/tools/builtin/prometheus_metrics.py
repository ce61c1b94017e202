"""The prometheus_metrics tool: finds metrics by the words of their names and help texts."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from opsagent.core.errors import ToolError
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.sources.prometheus.client import Prometheus
from opsagent.sources.prometheus.promql import select
from opsagent.sources.prometheus.report import with_warnings
from opsagent.tools.context import Context

_LEAD_NAMES, _ROWS, _SUGGESTED = 5, 18, 3
_RECENT = timedelta(days=1)
_FILLER = "a about all and any are for in is metric of on or related the there to what which with".split()
# Among equal matches these come first: node_exporter alone has some fifty metrics on memory.
_EVERYDAY = re.compile(
    r"node_(memory_(MemAvailable|MemTotal)_bytes|cpu_seconds_total|load1|filesystem_(avail|size)_bytes"
    r"|network_(receive|transmit)_bytes_total)|process_resident_memory_bytes"
)
# What people say, and what exporters call it.
_ALSO = {
    "disk": "filesystem", "ram": "memory", "latency": "duration", "postgre": "pg", "postgresql": "pg",
    "磁盘": "disk filesystem", "内存": "memory", "网络": "network", "请求": "request", "延迟": "latency duration lag",
    "队列": "queue", "错误": "error", "负载": "load", "连接": "connection", "复制": "replication",
}  # fmt: skip


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return [re.sub(r"(?<=\w{3})s$", "", word) for word in re.findall(r"[a-z\d]+", spaced)]


@dataclass(frozen=True)
class Metric:
    name: str
    kind: str
    help: str

    @cached_property
    def _name_words(self) -> list[str]:
        return _words(self.name)

    def fit(self, spellings: list[str]) -> float:
        """A word of the name counts most, then a part of the name, then a word of the help text."""
        name, help_text = self.name.lower(), self.help.lower()
        if parts := [word for word in spellings if word in name]:
            if any(word in self._name_words for word in parts):
                return 1
            if any(len(word) > 2 for word in parts):
                return 0.7
        return 0.4 * any(
            word in help_text and re.search(rf"\b{word}", help_text) is not None for word in spellings
        )


def prometheus_metrics(context: Context, search: str) -> Result:
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        metrics = _metrics(prometheus, context.config.now())
    ranked = _ranked(metrics, search)
    subject, values = one_line(search, 80), {"metrics": float(len(ranked))}
    if not ranked:
        text = f"None of the {len(metrics):,} metrics in Prometheus matches {subject!r}."
        return with_warnings(Result(text, values, "empty", subject), prometheus)
    names = ", ".join(metric.name for metric in ranked[:_LEAD_NAMES])
    count = "1 metric matches" if len(ranked) == 1 else f"{len(ranked):,} metrics match"
    lead = f"{count} {subject!r}{'. The best' if len(ranked) > _LEAD_NAMES else ''}: {names}."
    rows = [
        metric.name
        + f" ({metric.kind})" * bool(metric.kind)
        + f": {one_line(metric.help, 80)}" * bool(metric.help)
        for metric in ranked[:_ROWS]
    ]
    result = Result(
        "\n".join([lead, "", *rows]),
        values,
        subject=subject,
        readings=[Reading(None, "matching_metrics", len(ranked), statistic="count")],
        entities=[Entity("metric", metric.name) for metric in ranked[:_ROWS]],
        next_calls=[
            Call("prometheus_query", {"query": select(metric.name)}, f"Read {metric.name}")
            for metric in ranked[:_SUGGESTED]
        ],
    )
    return with_warnings(result, prometheus)


def _metrics(prometheus: Prometheus, now: datetime) -> list[Metric]:
    names = prometheus.index("label/__name__/values", now - _RECENT, now)
    described: dict[str, list[dict[str, str]]] = {}
    with suppress(ToolError):  # not every store keeps help texts
        described = prometheus.get("metadata") or {}
    metrics = []
    for name in names:
        family = re.sub(r"_(bucket|sum|count|total)$", "", name)
        about = (described.get(name) or described.get(family) or [{}])[0]
        metrics.append(Metric(name, about.get("type", "").replace("unknown", ""), about.get("help", "")))
    return metrics


def _ranked(metrics: list[Metric], search: str) -> list[Metric]:
    terms = [
        [word, *_ALSO.get(word, "").split()] for word in dict.fromkeys(_words(search)) if word not in _FILLER
    ]
    terms += [english.split() for word, english in _ALSO.items() if not word.isascii() and word in search]
    if not terms:
        return metrics if search.isascii() else []
    scores = dict.fromkeys(metrics, 0.0)
    for spellings in terms[:20]:
        fits = {metric: fit for metric in metrics if (fit := metric.fit(spellings))}
        for metric, fit in fits.items():
            # A rare word tells more than one such as "total".
            scores[metric] += fit * (1 + math.log(len(metrics) / len(fits)))
    found = [metric for metric in metrics if scores[metric]]
    return sorted(found, key=lambda one: (one.name != search.strip(), -scores[one], _tie_break(one.name)))


def _tie_break(name: str) -> tuple[bool, bool, int]:
    # Every Go exporter has dozens of metrics on its own runtime, which are seldom what is meant.
    return not _EVERYDAY.fullmatch(name), name.startswith("go_"), len(name)
