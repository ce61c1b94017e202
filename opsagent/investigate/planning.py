"""Chooses the alert to investigate, and makes the task that hands it to find_cause."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from opsagent.agent.state import Task
from opsagent.analysis.alerts import history
from opsagent.analysis.alerts import report as alert_text
from opsagent.analysis.alerts.firing import Alert, Alerts, fetch, grouped, with_known_names
from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError, OpsagentError, suggest
from opsagent.core.records import Call, Result, Run, Step
from opsagent.core.text import one_line
from opsagent.service import Service
from opsagent.tools.builtin.runbook import for_firing


class NothingFiringError(OpsagentError):
    """There is nothing to investigate. `run` is the result."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.answer)
        self.run = run


def plan(
    service: Service,
    name: str | None = None,
    alerts: Sequence[Alert] | None = None,
    deadline: Deadline | None = None,
) -> Task:
    """The task for the alert of that name, or for the worst of what is firing. `alerts` saves fetching them.

    This waits for the alerts, and failing to read them is an error.
    """
    config = service.config
    # Half the time at most, so that a server that hangs leaves some for the search.
    limit = min(
        config.settings.tools.timeout, (deadline.seconds if deadline else config.settings.timeout) / 2
    )
    within = deadline.within if deadline else Deadline.after
    if config.environments and alerts is None:
        from opsagent.investigate.environments import plan_worst

        return plan_worst(service, name, lambda own: plan(own, name, None, deadline), within(2 * limit))
    found = fetch(config.settings, within(limit)) if alerts is None else Alerts("the notification", [*alerts])
    # An alert that is asked for by name is wanted even if someone has silenced it.
    chosen = found.with_muted().named(name) if name else found
    if name and not chosen.firing and config.settings.prometheus.url:
        with suppress(OpsagentError):
            if past := history.resolved(config.settings, within(limit), config.now(), name):
                chosen = Alerts("the history of alerts", past)
    chosen = with_known_names(chosen, config, within(limit))
    groups = grouped(alert for alert in chosen.firing if name or alerts or not alert.heartbeat)
    firing = _firing(service, found, chosen, name)
    if not groups:
        raise NothingFiringError(_nothing(firing, found, name))
    worst = groups[0][0]
    return Task(
        _question(worst),
        "investigate",
        deadline=deadline,
        calls=[Call("find_cause", {"subject": worst.name}, "from the alert to its cause")],
        evidence=[firing, *_runbook(service, worst, within(limit))],
        alerts=[*chosen.firing, *(alert for alert in found.firing if name and not alert.is_named(name))],
    )


def outline(name: str | None) -> Run:
    """The run as it is known before any alert is read."""
    return Run(question=f"Why is {name or 'an alert'} firing?", kind="investigate")


def _firing(service: Service, found: Alerts, chosen: Alerts, name: str | None) -> Step:
    observation = alert_text.observe(chosen, service.config.now(), name or "")
    if others := grouped(alert for alert in found.firing if name and not alert.is_named(name)):
        also = f"Firing besides: {alert_text.headlines(others)}."
        observation = replace(observation, text=f"{observation.text}\n\n{also}")
    return service.toolbox.record(Call("alerts", {"name": name} if name else {}), observation)


def _nothing(firing: Step, found: Alerts, name: str | None) -> Run:
    run = replace(outline(name), steps=[firing])
    # A misspelt name, or a server that may not know, must not pass for a quiet night.
    run.status = "incomplete" if name or firing.partial else "answered"
    run.answer, run.warnings = f"There is nothing to investigate. {firing.lead}", firing.warnings
    if name and found.firing:
        run.answer += f" {suggest(name, {one_line(alert.name, 100) for alert in found.firing})}"
    elif found.firing:
        run.answer += " The severity none marks a heartbeat, which always fires."
    return run


def _question(alert: Alert) -> str:
    """The model obeys the question, so a label gets into it only if it is a plain name."""

    def plain(text: str) -> str:
        return text if re.fullmatch(r"[\w.:\[\]-]{1,100}(?: [\w.-]{1,30}){0,4}", text) else ""

    place = f" on {alert.instance}" if plain(alert.instance) else ""
    return f"Why is {plain(alert.name) or 'this alert'} firing{place}?"


def _runbook(service: Service, alert: Alert, deadline: Deadline) -> list[Step]:
    """Finding it takes more of the alert than the tool's parameters can say."""
    if "runbook" in service.config.settings.tools.disabled:
        return []
    try:
        found = for_firing(alert, service.config, deadline)
    except OpsagentError as error:
        found = Result(str(error), status="timeout" if isinstance(error, DeadlineError) else "error")
    return [
        service.toolbox.record(
            Call("runbook", {"query": one_line(alert.name, 100)}, "the alert's runbook"), found
        )
    ]
