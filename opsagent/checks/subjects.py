"""Remembers what a check has seen. The worst of what is left says nothing of a host that has vanished."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from threading import Lock

from opsagent.checks.declaration import Check
from opsagent.checks.state import Seen
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Entity, Gap
from opsagent.core.records import Step
from opsagent.tools.declaration import Tool

MAX_SUBJECTS = 20_000
_SUBJECT_PARAMS = frozenset({"host", "job", "service", "subject"})
_PASSING = frozenset(
    "alert container file job key log pod process query session slot statement transaction unit user".split()
)
"""The kinds of thing that come and go in a healthy system, or are listed only while in trouble."""


@dataclass
class Monitor:
    """What Prometheus still watches. It is asked once for all the checks of a run."""

    config: Config
    _lock: Lock = field(default_factory=Lock)
    _blind: list[Gap] | None = None
    _instances: set[str] | None = None

    def blind(self, deadline: Deadline) -> list[Gap]:
        from opsagent.clients.prometheus.client import Prometheus
        from opsagent.clients.prometheus.liveness import blindness

        with self._lock:
            if self._blind is None:
                with Prometheus(self.config.settings.prometheus, deadline) as server:
                    gap = blindness(server)
                self._blind = [gap] if gap else []
            return self._blind

    def instances(self, deadline: Deadline) -> set[str]:
        """The targets, without those of pods, whose addresses change with each deploy."""
        from opsagent.clients.prometheus.client import Prometheus

        with self._lock:
            if self._instances is None:
                with Prometheus(self.config.settings.prometheus, deadline) as server:
                    found = server.query(
                        'count by (instance) (up{pod="",kubernetes_pod_name="",instance!=""})'
                    )
                self._instances = {series.labels.get("instance", "") for series in found}
            return self._instances


@dataclass
class Watch:
    """One check's memory of its subjects, by the call or the query that showed them."""

    check: Check
    earlier: Mapping[str, Seen]
    monitor: Monitor
    deadline: Deadline
    seen: dict[str, Seen] = field(default_factory=dict)
    """What to remember of this run."""

    def missing(self, key: str, present: Iterable[str]) -> list[Gap]:
        """A gap for each subject that `key` showed before, and does not now."""
        now, kept = time.time(), self.check.forget_after or float("inf")
        seen = dict.fromkeys(sorted(present)[:MAX_SUBJECTS], int(now))
        earlier = self.earlier.get(key, {}) if len(seen) < MAX_SUBJECTS else {}
        gone = {name: at for name, at in earlier.items() if name not in seen and now - at < kept}
        self.seen[key] = seen | gone
        why = "gone since an earlier run. If that is meant, run the check once with --forget"
        return [Gap(Entity("item", name), why) for name in gone]

    def missing_targets(self, key: str, listed: Iterable[str] | None) -> list[Gap]:
        """Where a result lists only some subjects, one that is still scraped has not vanished. None lists all."""
        live = self.monitor.instances(self.deadline)
        return self.missing(key, live if listed is None else live & {*listed, *self.earlier.get(key, {})})

    def missing_from_fleet(self, step: Step, tool: Tool | None) -> list[Gap] | None:
        """None, unless the step is a built-in tool's look at all that Prometheus scrapes."""
        if not (tool and tool.is_built_in and step.succeeded and self._has_prometheus):
            return None
        names = [str(value).lower() for key, value in step.params.items() if key in _SUBJECT_PARAMS]
        if set(names) - {"all", "*", ""}:
            return None
        if tool.needs == "prometheus" and tool.health and tool.params.keys() & _SUBJECT_PARAMS:
            return self.missing_targets(step.label, None)
        if "host" in step.params and tool.name != "alerts" and any(names):
            hosts = (name for entity in step.entities for name in (entity.name, *entity.aliases))
            return self.missing_targets(step.label, hosts)
        return None

    @property
    def _has_prometheus(self) -> bool:
        return bool(self.monitor.config.settings.prometheus.url)

    def blind(self, step: Step, tool: Tool) -> list[Gap]:
        """A tool that finds nothing in Prometheus, or in the Alertmanager that it feeds, may only be blind."""
        rests_on_it = (
            tool.promql or tool.needs == "prometheus" or (tool.is_built_in and tool.name == "alerts")
        )
        if rests_on_it and step.succeeded and not step.partial and self._has_prometheus:
            return self.monitor.blind(self.deadline)
        return []


def lasting(subjects: Iterable[Entity | None]) -> set[str]:
    return {
        subject.label
        for subject in subjects
        if subject and _PASSING.isdisjoint(part.kind for part in subject.lineage)
    }
