"""Scrape targets: which are down, since when, and why."""

from contextlib import suppress
from dataclasses import dataclass

from opsagent.clients.prometheus.batch import ask_all
from opsagent.clients.prometheus.client import Prometheus
from opsagent.clients.prometheus.promql import equals, select
from opsagent.core.errors import ToolError

LOOKED_BACK_DAYS = 7
_MOST_DATED = 100
# Finely for the last hours, and coarsely for those that have been down for longer.
_LOOKS = ("2h:10s", "1d:1m", f"{LOOKED_BACK_DAYS}d:5m")


@dataclass
class Target:
    labels: dict[str, str]
    is_up: bool
    sampled: float
    last_up: float | None = None
    never_up: bool = False
    """In the days that were looked at."""
    error: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return _key(self.labels)


def _key(labels: dict[str, str]) -> tuple[str, str]:
    return labels.get("job", ""), labels.get("instance", "")


def read_targets(prometheus: Prometheus, scope: str, at: float) -> tuple[list[Target], list[Target]]:
    """Those that there are, and those that have gone within the last hour."""
    up = select("up", scope)
    queries = [up, f"timestamp({up})", f"last_over_time({up}[1h]) unless {up}"]
    answers = ask_all(prometheus, queries, at)
    states, times, gone = (answers[query] for query in queries)
    sampled = {_key(series.labels): series.value for series in times}
    targets = [Target(one.labels, one.value == 1, sampled.get(_key(one.labels), at)) for one in states]
    if down := [target for target in targets if not target.is_up]:
        _date(prometheus, scope, down[:_MOST_DATED], at)
        _explain(prometheus, down)
    present = {target.key for target in targets}
    return targets, [Target(one.labels, False, at) for one in gone if _key(one.labels) not in present]


def _date(prometheus: Prometheus, scope: str, down: list[Target], at: float) -> None:
    for look in _LOOKS:
        if undated := {target.key: target for target in down if target.last_up is None}:
            up = select("up", scope, equals("instance", *{instance for _, instance in undated}))
            query = f"max_over_time((timestamp({up}) and {up} == 1)[{look}])"
            for series in ask_all(prometheus, [query], at)[query]:
                if target := undated.get(_key(series.labels)):
                    target.last_up = max(series.value, target.last_up or 0)
    for target in down:
        target.never_up = target.last_up is None


def _explain(prometheus: Prometheus, down: list[Target]) -> None:
    """Only the server that scrapes knows the errors. Mimir has no such endpoint."""
    with suppress(ToolError):
        listed = (prometheus.get("targets", {"state": "active"}) or {}).get("activeTargets") or []
        errors = {_key(one.get("labels") or {}): one.get("lastError", "") for one in listed}
        for target in down:
            target.error = errors.get(target.key, "")
