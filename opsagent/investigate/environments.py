"""Chooses among the environments' alerts, so that the worst is investigated where it fires."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from opsagent.agent.state import Task
from opsagent.analysis.alerts.firing import Alert, grouped
from opsagent.analysis.alerts.report import headlines
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, ToolError
from opsagent.core.fanout import side_by_side
from opsagent.core.readings import Entity, Gap
from opsagent.core.text import one_line
from opsagent.investigate.planning import NothingFiringError, outline
from opsagent.service import Service
from opsagent.tools.environments.naming import origin_of


def plan_worst(
    service: Service, name: str | None, plan: Callable[[Service], Task], deadline: Deadline
) -> Task:
    """`plan` makes one environment's task. Those that are left aside are told of in the first step's warnings."""
    configs = service.config.environments
    places = [
        place
        for place, own in configs.items()
        if own.settings.alertmanager.url or own.settings.prometheus.url
    ]
    outcomes = side_by_side(
        {place: partial(plan, service.within(place)) for place in places or configs}, deadline
    )
    tasks = {place: task for place, task in outcomes.items() if isinstance(task, Task)}
    quiet = {place: error.run for place, error in outcomes.items() if isinstance(error, NothingFiringError)}
    gaps = [
        Gap(Entity("source", place), f"its alerts could not be read: {one_line(str(error), 300)}")
        for place, error in outcomes.items()
        if isinstance(error, OpsagentError) and place not in quiet
    ]
    notes = [service.config.redactor.text(f"{gap.subject.name}: {gap.why}") for gap in gaps]
    if not (tasks or quiet):
        raise ToolError(" ".join(notes))
    if not tasks:
        run = replace(outline(name), steps=[step for own in quiet.values() for step in own.steps])
        is_sure = not gaps and all(own.status == "answered" for own in quiet.values())
        run.status = "answered" if is_sure else "incomplete"
        run.answer = "\n".join([*notes, *(f"{place}: {own.answer}" for place, own in quiet.items())])
        run.warnings = [f"{place}: {warning}" for place, own in quiet.items() for warning in own.warnings]
        raise NothingFiringError(run)
    worst = {place: _worst(task, name) for place, task in tasks.items()}
    alert = grouped(worst.values())[0][0]
    # Several that share an Alertmanager have the same alerts, and only the alert can say whose it is.
    having = [
        place
        for place in tasks
        if (worst[place].labels, worst[place].started) == (alert.labels, alert.started)
    ]
    origin = having[0] if len(having) == 1 else origin_of(alert.labels, alert.generator_url, service.config)
    task = tasks[origin if origin in having else having[0]]
    notes += [
        f"Firing in {place} too: {headlines([[worst[place]]])}." for place in tasks if place not in having
    ]
    first, *rest = task.evidence
    first = replace(
        first,
        warnings=[*first.warnings, *service.config.redactor.data(notes)],
        gaps=[*first.gaps, *(Gap.from_json(service.toolbox.masked(gap.to_json())) for gap in gaps)],
        partial=first.partial or bool(gaps),
    )
    return replace(task, evidence=[first, *rest], environment=origin)


def _worst(task: Task, name: str | None) -> Alert:
    return grouped(alert for alert in task.alerts if not name or alert.is_named(name))[0][0]
