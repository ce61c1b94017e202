"""What a queued run is to do, worked out from its outline alone, so that it can begin after a restart too."""

from dataclasses import replace

from opsagent.agent.state import Task
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Entity
from opsagent.core.records import Run
from opsagent.investigate import outline, plan
from opsagent.server.alerts import picked
from opsagent.server.checks import explaining
from opsagent.service import Service


def investigation(alert: str | None, firing: str | None = None) -> Run:
    """`firing` is the id of one of the alerts that have this name."""
    report = _about("alert", alert) | ({"firing": firing[:32]} if firing else {}) if alert else None
    return replace(outline(alert), report=report)


def explanation(check: str) -> Run:
    return Run(question=f"Why is the check {check} failing?", report=_about("check", check))


def _about(kind: str, name: str) -> dict[str, object]:
    return {"about": [Entity(kind, name).to_json()]}


def first_task(service: Service, run: Run, deadline: Deadline | None) -> Task:
    """Raises NothingFiringError for an investigation whose alert has gone."""
    names = {entity["kind"]: entity["name"] for entity in (run.report or {}).get("about", [])}
    if run.kind == "investigate":
        firing = (run.report or {}).get("firing")
        limit = deadline or Deadline.after(service.config.settings.timeout)
        alerts = picked(service.config, names["alert"], firing, limit) if firing else None
        task = plan(service, names.get("alert"), alerts=alerts, deadline=deadline)
    elif "check" in names:
        task = Task(run.question, evidence=[explaining(service, names["check"])])
    else:
        task = Task(run.question, run.kind, follows=run.follows)
    if deadline and deadline.stopped:  # the stop has cut its evidence short, so a resume gathers it again
        raise deadline.error()
    return replace(task, deadline=deadline)
