"""Whether an alerting rule already watches a risk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opsagent.analysis.alerts.evaluation import fails
from opsagent.analysis.alerts.matchers import parse_matchers
from opsagent.analysis.risks.records import Risk
from opsagent.clients.prometheus.promql import Outline, Selector
from opsagent.core.errors import InvalidCallError
from opsagent.core.text import one_line
from opsagent.map.records import Labels

# The same resource, as other rules read it.
_SAME = {
    "node_filesystem_avail_bytes": ("node_filesystem_free_bytes",),
    "node_memory_MemAvailable_bytes": ("node_memory_MemFree_bytes",),
    "container_memory_working_set_bytes": ("container_memory_usage_bytes", "container_memory_rss"),
}


@dataclass(frozen=True)
class Cover:
    rule: str
    firing: bool
    broken: bool
    """Prometheus fails to evaluate it."""


class Rules:
    """A rule covers a risk where it reads the risk's metric, itself or through recording rules, for its labels."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        self._rules = [rule for group in groups for rule in group["rules"] or []]

    def cover(self, risk: Risk) -> Cover | None:
        """One that is firing for it, if there is any."""
        covers = [
            Cover(
                one_line(rule["name"], 100),
                any(_fires_for(one, risk.labels) for one in rule.get("alerts") or []),
                fails(rule),
            )
            for own in risk.metrics
            for metric in (own, *_SAME.get(own, ()))
            for rule, selectors in self._by_metric.get(metric, [])
            if all(_admits(one, risk.labels) for one in selectors)
        ]
        return max(covers, key=lambda one: (not one.broken, one.firing), default=None)

    @cached_property
    def _by_metric(self) -> dict[str, list[tuple[dict[str, Any], list[Selector]]]]:
        """Each alerting rule that reads a metric, with the selectors that lead from the rule to it."""
        recorded: dict[str, list[Selector]] = {}
        for rule in self._rules:
            if rule["type"] == "recording":
                recorded.setdefault(rule["name"], []).extend(Outline.of(rule["query"]).selectors)
        found: dict[str, list[tuple[dict[str, Any], list[Selector]]]] = {}
        for rule in self._rules:
            paths = (
                [[one] for one in Outline.of(rule["query"]).selectors] if rule["type"] == "alerting" else []
            )
            followed = set()
            while paths:
                path = paths.pop()
                found.setdefault(metric := path[-1].metric, []).append((rule, path))
                if metric not in followed:
                    followed.add(metric)
                    paths += [[*path, one] for one in recorded.get(metric, [])]
        return found


def _admits(selector: Selector, labels: Labels) -> bool:
    """A matcher on a label that the risk's query has summed away gets the benefit of the doubt."""
    try:
        matchers = parse_matchers(selector.text.partition("{")[2].rpartition("}")[0])
    except InvalidCallError:
        return True
    return all(one.matches(labels) for one in matchers if one.label in labels)


def _fires_for(alert: dict[str, Any], labels: Labels) -> bool:
    return alert["state"] == "firing" and all(
        labels.get(key, text) == text for key, text in alert["labels"].items()
    )
