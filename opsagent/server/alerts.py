"""Alerts as the page lists them: each firing by itself, with the investigation that was about it."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import zip_longest

from opsagent.analysis.alerts import history
from opsagent.analysis.alerts.firing import Alert, fetch
from opsagent.config.loading import Config
from opsagent.core.database import StorageError
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.readings import Entity, Json
from opsagent.core.records import Run
from opsagent.server.runner import Runner
from opsagent.service import Service

# Looking up investigations takes a query for each name, and in a storm nobody reads to the end of the list.
LINKED_NAMES = 100
_LISTED_FIRINGS, _RUNS_PER_NAME = 200, 20
_SOURCES_DIFFER = timedelta(minutes=2)
"""Alertmanager, Prometheus and the history of alerts each have their own time for a firing's start."""
_RETRIED_WITHIN = timedelta(hours=1)


def firing_id(labels: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(labels, sort_keys=True).encode()).hexdigest()[:16]


def picked(config: Config, name: str, wanted: str, deadline: Deadline) -> list[Alert]:
    """The firing that a row of the page stands for, and those of other names, which may share its cause.

    One that has resolved comes alone. Raises UsageError where it is gone.
    """

    def among(alerts: list[Alert]) -> list[Alert]:
        return [alert for alert in alerts if firing_id(config.redactor.data(alert.labels)) == wanted][:1]

    now = fetch(config.settings, deadline)
    if found := among(now.with_muted().firing):
        return [*found, *(alert for alert in now.firing if not alert.is_named(name))]
    if found := among(history.resolved(config.settings, deadline, config.now(), name)):
        return found
    raise UsageError(f"That firing of {name} has ended, and the last day's history does not hold it.")


def link(run: Run) -> Json:
    return {"id": run.id, "status": run.status, "started": run.started}


@dataclass
class Firings:
    service: Service
    runner: Runner

    def groups(self, groups: list[list[Alert]], environment: str | None) -> list[Json]:
        named = [self.investigations(group[0].entity) for group in groups[:LINKED_NAMES]]
        named = [[run for run in runs if _is_in(run, environment)] for runs in named]
        # An investigation of one alert is also about the others that it found to share the cause.
        sharing = [run for runs in named for run in runs if len(_firings(run)) > 1]
        listed = []
        for group, own in zip_longest(groups, named):
            shared = [run for run in sharing if any(_is_named(firing, group[0]) for firing in _firings(run))]
            runs = sorted([*(own or []), *shared], key=lambda run: run.started, reverse=True)
            listed.append(self._group(group, runs) | ({"environment": environment} if environment else {}))
        return listed

    def _group(self, group: list[Alert], runs: list[Run]) -> Json:
        firings = [self._firing(alert, group, runs) for alert in group[:_LISTED_FIRINGS]]
        linked = [firing["investigation"] for firing in firings if firing["investigation"]]
        return {
            "name": group[0].name,
            **{key: firings[0][key] for key in ("severity", "rank", "summary", "started", "ended")},
            "count": len(group),
            "instances": list(dict.fromkeys(alert.instance for alert in group if alert.instance)),
            "heartbeat": group[0].heartbeat,
            "investigation": max(linked, key=lambda run: run["started"], default=None),
            "firings": firings,
        }

    def _firing(self, alert: Alert, group: list[Alert], runs: list[Run]) -> Json:
        config = self.service.config
        labels = config.redactor.data(alert.labels)
        subjects = alert.subjects(config.settings.prometheus.catalog.service_label)
        # Two that differ only in a label such as `route` must not read the same.
        named = {name for subject in subjects for name in (subject.name, *subject.aliases)}
        telling = {
            key: value
            for key, value in alert.labels.items()
            if key != "severity" and value not in named
            if any(other.labels.get(key) != value for other in group[:_LISTED_FIRINGS])
        }
        return {
            "id": firing_id(labels),
            "subjects": [{"kind": subject.kind, "name": subject.name} for subject in subjects],
            "labels": telling,
            "severity": alert.severity,
            "rank": alert.rank,
            "summary": alert.summary,
            "started": alert.started and alert.started.isoformat(),
            "ended": alert.ended and alert.ended.isoformat(),
            "investigation": next((link(run) for run in runs if self._covers(run, labels, alert)), None),
        }

    def investigations(self, about: Entity, most: int = _RUNS_PER_NAME) -> list[Run]:
        """Newest first. A history that cannot be read is no reason to hide what is wrong now."""
        with suppress(StorageError):
            return self.service.history.investigations([about], most)
        return []

    def _covers(self, run: Run, labels: dict[str, str], alert: Alert) -> bool:
        began = datetime.fromisoformat(run.started)
        if firings := _firings(run):
            return any(
                _alike(firing["labels"], labels) and _is_same_firing(firing, began, alert)
                for firing in firings
            )
        job = self.runner.find(run.id)
        wanted = ((job.outline if job else run).report or {}).get("firing")
        # A run that names no firing was about all that had the name then.
        return wanted in (None, firing_id(labels)) and not (alert.started and began < alert.started)

    def retry(self, failed: Run) -> Run | None:
        """The newest later try at the same firing, as the webhook makes after a failure."""
        if failed.kind != "investigate" or failed.status != "error":
            return None
        began = datetime.fromisoformat(failed.started)
        for later in self._of_its_alerts(failed):
            since = datetime.fromisoformat(later.started) - began
            if since <= timedelta():
                break
            if _environment(later) != _environment(failed):
                continue
            if _firings(failed) and _firings(later):
                if _firings(failed)[0] in _firings(later):
                    return later
            elif since < _RETRIED_WITHIN:
                return later
        return None

    def _of_its_alerts(self, run: Run) -> list[Run]:
        about = [Entity.from_json(entity) for entity in (run.report or {}).get("about", [])]
        about += [entity for step in run.steps[:1] for entity in step.entities]
        names = [entity.name for entity in about if entity.kind == "alert"]
        return self.investigations(Entity("alert", names[0])) if names else []


def _is_same_firing(recorded: Json, investigated: datetime, alert: Alert) -> bool:
    if not (alert.started and recorded["started"]):
        return not alert.started or alert.started <= investigated
    apart = abs(datetime.fromisoformat(recorded["started"]) - alert.started)
    # One that fires again at once starts after the investigation.
    is_known = bool(alert.ended) or alert.started <= investigated
    return apart <= (_SOURCES_DIFFER if is_known else timedelta(milliseconds=1))


def _is_named(recorded: Json, alert: Alert) -> bool:
    return bool(recorded["labels"].get("alertname") == alert.name)


def _is_in(run: Run, environment: str | None) -> bool:
    return not environment or _environment(run) in (None, environment)


def _environment(run: Run) -> str | None:
    """One that never began has it only in its outline."""
    return run.environment or (run.report or {}).get("environment")


def _firings(run: Run) -> list[Json]:
    """A run that did not end well has its report only in the step that made it."""
    reports = (run.report, *(step.report for step in run.steps))
    return next((report["firings"] for report in reports if report and report.get("firings")), [])


def _alike(labels: Mapping[str, str], others: Mapping[str, str]) -> bool:
    """Alertmanager has Prometheus' external labels too, which the history of alerts lacks."""
    return labels.items() <= others.items() or others.items() <= labels.items()
