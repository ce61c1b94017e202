"""The PromQL for a histogram of either form, or a summary, and for figures in the units that are reported."""

import re
from collections.abc import Mapping

from opsagent.clients.prometheus.promql import select
from opsagent.language.units import seconds_in
from opsagent.map.records import Metric

_PART = (
    r"(?P<function>rate|increase)\("
    r"""(?:(?P<name>[\w:]+)_(?P<part>count|sum)\{|\{__name__="(?P<odd>[^"]+)_(?P<odd_part>count|sum)",)"""
    r"(?P<rest>[^\[]*\[\$window\])\)"
)


def in_reported_unit(template: str, unit: str | None) -> tuple[str, str | None]:
    """Times become seconds, and a ratio a percentage."""
    if unit == "ratio":
        return template and f"100 * ({template})", "percent"
    if (
        unit
        and unit.endswith(("seconds", "minutes", "hours", "days"))
        and (scale := seconds_in(unit) or 1) != 1
    ):
        factor = f"* {scale:g}" if scale > 1 else f"/ {round(1 / scale)}"
        return template and f"({template}) {factor}", "seconds"
    return template, unit


def natively(template: str, metrics: Mapping[str, Metric]) -> str:
    """A native histogram has no `_count` or `_sum` series, but functions that give the same."""

    def rewritten(match: re.Match[str]) -> str:
        name, part = match["name"] or match["odd"], match["part"] or match["odd_part"]
        if name not in metrics or metrics[name].type != "native":
            return match[0]
        start = f"{name}{{" if match["name"] else f'{{__name__="{name}",'
        return f"histogram_{part}({match['function']}({start}{match['rest']}))"

    return re.sub(_PART, rewritten, template)


def timer_template(name: str, metrics: Mapping[str, Metric], quantile: float | None = None) -> str:
    """Without a quantile, the mean."""

    def rate(ending: str) -> str:
        return f"rate({select(name + ending, '$it')}[$window])"

    metric = metrics[name]
    if quantile is None:
        template = natively(f"sum({rate('_sum')}) / sum({rate('_count')})", metrics)
    elif metric.type == "histogram":
        template = f"histogram_quantile({quantile:g}, sum by (le) ({rate('_bucket')}))"
    elif metric.type == "native":
        template = f"histogram_quantile({quantile:g}, sum({rate('')}))"
    else:
        # A summary's quantiles cannot be combined, so the slowest instance stands for all.
        matcher = f'quantile=~"{quantile:g}0*"'
        template = f"max({select(name, '$it', matcher)})"
    return in_reported_unit(template, metric.unit)[0]
