"""The checks as the page shows them, and as the evidence for a question about one."""

from opsagent.checks.standing import standing_checks
from opsagent.core.errors import UsageError, suggest
from opsagent.core.readings import Entity, Json
from opsagent.core.records import Call, Result, Step
from opsagent.service import Service


def standings(service: Service) -> Json:
    """Runs nothing. A check that has no result yet is listed too, lest its silence pass for health."""
    checks = standing_checks(service.config, service.catalogue)
    problems = dict.fromkeys(check.summary for check in checks if check.state == "broken")
    return {"checks": [check.to_json() for check in checks], "problems": list(problems)}


def explaining(service: Service, name: str) -> Step:
    """The check's last result is evidence, and no part of the question: a tool wrote it."""
    checks = {check["name"]: check for check in standings(service)["checks"]}
    if name not in checks:
        raise UsageError(f"There is no check {name[:200]!r}. {suggest(name, checks)}")
    check = checks[name]
    text = f"The check {name} is {check['status'] or 'yet to run'}. {check['summary'] or ''}".strip()
    result = Result(text, subject=name, entities=[Entity("check", name)])
    return service.toolbox.record(Call("check", {"name": name}, "the check's last result"), result)
