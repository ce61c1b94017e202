"""The prometheus_metrics tool: finds metrics by the words of their names and help texts."""

from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.map.metrics import read_metrics
from opsagent.map.search import search_metrics
from opsagent.tools.context import Context
from opsagent.tools.series_report import with_warnings

_LEAD_NAMES, _ROWS, _SUGGESTED = 5, 18, 3


def prometheus_metrics(context: Context, search: str) -> Result:
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        listed = read_metrics(prometheus, context.config.now())
    # A histogram's own name selects nothing in PromQL, so its parts are listed.
    metrics = {name: metric for name, metric in listed.items() if metric.type != "histogram"}
    ranked = [match.name for match in search_metrics(metrics, search)]
    subject = one_line(search, 80)
    named = {"metrics": Reading(None, "matching_metrics", len(ranked), statistic="count")}
    if not ranked:
        text = f"None of the {len(metrics):,} metrics in Prometheus matches {subject!r}."
        return with_warnings(Result(text, status="empty", subject=subject, named=named), prometheus)
    count = "1 metric matches" if len(ranked) == 1 else f"{len(ranked):,} metrics match"
    lead = f"{count} {subject!r}{'. The best' if len(ranked) > _LEAD_NAMES else ''}: {', '.join(ranked[:_LEAD_NAMES])}."
    rows = [
        f"{name} ({metrics[name].type})" + f": {one_line(metrics[name].help, 80)}" * bool(metrics[name].help)
        for name in ranked[:_ROWS]
    ]
    result = Result(
        "\n".join([lead, "", *rows]),
        named=named,
        subject=subject,
        entities=[Entity("metric", name) for name in ranked[:_ROWS]],
        next_calls=[Call("metric", {"name": name}, f"Read {name}") for name in ranked[:_SUGGESTED]],
    )
    return with_warnings(result, prometheus)
