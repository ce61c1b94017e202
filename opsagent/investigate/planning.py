"""Chooses the alerts to investigate, and what is collected before the model's first turn."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from opsagent.agent.state import Task
from opsagent.analysis.alerts import history, leads
from opsagent.analysis.alerts import report as alert_text
from opsagent.analysis.alerts.firing import Alert, Alerts, fetch, grouped, with_known_names
from opsagent.analysis.alerts.leads import is_about_space
from opsagent.analysis.fleet.locate import locate
from opsagent.clients.machine import is_this_machine
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeadlineError, OpsagentError, suggest
from opsagent.core.records import Call, Result, Run, Step, by_name
from opsagent.core.text import one_line
from opsagent.investigate import metrics
from opsagent.service import Service
from opsagent.tools.builtin.runbook import for_firing
from opsagent.tools.vital_signs import vital_signs

MAX_NAMES = 3
MAX_HOSTS = 2
_LOGS_BEFORE = timedelta(minutes=15)
_LOGS_AT_MOST = timedelta(hours=1)


class NothingFiringError(OpsagentError):
    """There is nothing to ask the model. `run` is the result."""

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

    This waits for the servers. Failing to read the alerts is an error; any other failure becomes a step.
    """
    config = service.config
    # Half the time at most, so that a server that hangs leaves some for the answer.
    limit = min(
        config.settings.tools.timeout, (deadline.seconds if deadline else config.settings.timeout) / 2
    )
    within = deadline.within if deadline else Deadline.after
    found = fetch(config.settings, within(limit)) if alerts is None else Alerts("the notification", [*alerts])
    # An alert that is asked for by name is wanted even if someone has silenced it.
    chosen = found.with_muted().named(name) if name else found
    if name and not chosen.firing and config.settings.prometheus.url:
        # One that has resolved is investigated at its time.
        with suppress(OpsagentError):
            if past := history.resolved(config.settings, within(limit), config.now(), name):
                chosen = Alerts("the history of alerts", past)
    chosen = with_known_names(chosen, config, within(limit))
    groups = grouped(alert for alert in chosen.firing if name or alerts or not alert.heartbeat)
    firing = _firing(service, found, chosen, name, len(groups))
    if not groups:
        raise NothingFiringError(_nothing(firing, found, name))
    groups, gathering = groups[:MAX_NAMES], within(limit)
    first_calls = in_background(partial(_first_calls, service, groups, gathering))
    evidence = [in_background(work) for work in _evidence(service, groups, gathering)]
    return Task(
        _question(groups),
        "investigate",
        deadline=deadline,
        calls=[call for call in first_calls.result() if call.tool in service.catalogue.tools],
        evidence=[firing, *(step.result() for step in evidence)],
    )


def outline(name: str | None) -> Run:
    """The run as it is known before any alert is read."""
    return Run(question=f"Why is {name or 'an alert'} firing?", kind="investigate")


def _firing(service: Service, found: Alerts, chosen: Alerts, name: str | None, names: int) -> Step:
    observation = alert_text.observe(chosen, service.config.now(), name or "")
    if others := grouped(alert for alert in found.firing if name and not alert.is_named(name)):
        also = f"Firing besides: {alert_text.headlines(others)}."
        observation = replace(observation, text=f"{observation.text}\n\n{also}")
    if names > MAX_NAMES:
        left_out = f"Evidence is collected for the worst {MAX_NAMES} of {names} alert names. Name another to see its."
        observation = replace(observation, warnings=[*observation.warnings, left_out])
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


def _question(groups: list[list[Alert]]) -> str:
    """The model obeys the question, so a label gets into it only if it is a plain name."""

    def plain(text: str) -> str:
        return text if re.fullmatch(r"[\w.:\[\]-]{1,100}(?: [\w.-]{1,30}){0,4}", text) else ""

    worst = groups[0][0]
    place = f" on {worst.instance}" if plain(worst.instance) else ""
    others = ", and do the other alerts share its cause" if groups[1:] else ""
    return f"Why is {plain(worst.name) or 'this alert'} firing{place}{others}?"


def _evidence(service: Service, groups: list[list[Alert]], deadline: Deadline) -> list[Callable[[], Step]]:
    """Readings that need more of the alert than a tool's parameters can say."""
    config = service.config

    def step(call: Call, read: Callable[[], Result]) -> Step:
        try:
            return service.toolbox.record(call, read())
        except OpsagentError as error:
            return service.toolbox.record(call, _failure(error))

    def rule(group: list[Alert]) -> Step:
        try:
            params, observation = metrics.rule_history(group, config, deadline)
        except OpsagentError as error:
            params, observation = {}, _failure(error)
        reason = f"the rule of {one_line(group[0].name, 100)}"
        return service.toolbox.record(Call("prometheus_query", params, reason), observation)

    work: list[Callable[[], Step]] = []
    if "prometheus_query" not in config.settings.tools.disabled:
        work += [partial(rule, group) for group in groups]
        if config.settings.prometheus.url:
            call = Call("prometheus_query", {"query": metrics.DOWN}, "targets that are down")
            work.append(partial(step, call, partial(metrics.targets_down, config, deadline)))
    if "runbook" not in config.settings.tools.disabled:
        for alert, *_ in groups:
            call = Call("runbook", {"query": one_line(alert.name, 100)}, "the alert's runbook")
            work.append(partial(step, call, partial(for_firing, alert, config, deadline)))
    return work


def _failure(error: OpsagentError) -> Result:
    return Result(str(error), status="timeout" if isinstance(error, DeadlineError) else "error")


def _first_calls(service: Service, groups: list[list[Alert]], deadline: Deadline) -> list[Call]:
    settings = service.config.settings
    # The worst of each name, before a second of any.
    alerts = [group[0] for group in groups] + [alert for group in groups for alert in group[1:]]
    instances = list(dict.fromkeys(alert.instance for alert in alerts if alert.instance))[:MAX_HOSTS]
    # Hosts are left to the lines below, which know whether one is this machine.
    label = settings.prometheus.catalog.service_label
    calls = [
        call
        for call in leads.next_calls(groups[0][0], label)
        if call.tool in service.catalogue.offered and call.tool != "runbook" and "host" not in call.params
        if groups[0][0].ended or "subject" not in call.params
    ]
    if (worst := groups[0][0]).ended:
        # The present says nothing of what has passed.
        at = {"at": worst.ended.isoformat(timespec="seconds")}
        timed = [call for call in calls if "at" in service.catalogue.tools[call.tool].params]
        return [replace(call, params=by_name(call.params) | at) if call in timed else call for call in calls]
    for instance in instances or ["all"] * (not calls):
        host = locate(instance, settings, deadline) if instances else instance
        # The tools would take another machine's bare "localhost" for this one.
        if host and (not settings.prometheus.url or is_this_machine(host)):
            continue
        there = [alert for alert in alerts if alert.instance == instance]
        filling = list(filter(is_about_space, there))
        mount = next(filter(None, (alert.labels.get("mountpoint") for alert in filling or there)), "")
        calls += vital_signs(host or "", mount, bool(filling))
        if not host and settings.logs.allow:
            since = _logs_since(alerts[0], service.config.now())
            calls.append(Call("search_logs", {"since": since}, "the host's logs"))
    return [call for n, call in enumerate(calls) if call not in calls[:n]]


def _logs_since(alert: Alert, now: datetime) -> str:
    since = max(min(alert.started or now, now) - _LOGS_BEFORE, now - _LOGS_AT_MOST)
    return since.astimezone(now.tzinfo).isoformat(timespec="minutes")
