"""The checks as the page shows them, and the question that looks into one."""

from starlette.exceptions import HTTPException

from opsagent.agent.state import Task
from opsagent.checks.standing import standing_checks
from opsagent.core.errors import suggest
from opsagent.core.readings import Entity, Json
from opsagent.core.records import Call, Result
from opsagent.service import Service


def standings(service: Service) -> Json:
    """Runs nothing. A check that has no result yet is listed too, lest its silence pass for health."""
    checks = standing_checks(service.config, service.catalogue)
    problems = dict.fromkeys(check.summary for check in checks if check.state == "broken")
    return {"checks": [check.to_json() for check in checks], "problems": list(problems)}


def explaining(service: Service, name: str) -> Task:
    """The check's last result is evidence, and no part of the question: a tool wrote it."""
    checks = {check["name"]: check for check in standings(service)["checks"]}
    if name not in checks:
        raise HTTPException(404, f"There is no check {name[:200]!r}. {suggest(name, checks)}")
    check = checks[name]
    text = f"The check {name} is {check['status'] or 'yet to run'}. {check['summary'] or ''}".strip()
    result = Result(text, subject=name, entities=[Entity("check", name)])
    step = service.toolbox.record(Call("check", {"name": name}, "the check's last result"), result)
    return Task(f"Why is the check {name} failing?", evidence=[step])
