"""Marks all that a result holds with the environment that it came from."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace

from opsagent.config.kubernetes import KubernetesSettings
from opsagent.core.readings import Entity, Finding, Json
from opsagent.core.records import Call, Result
from opsagent.tools.declaration import Tool


def place(entity: Entity | None, environment: str) -> Entity:
    """`db-1:/data` becomes `eu:db-1:/data`, and what is about nothing in particular is about the environment."""
    if entity is None:
        return Entity("environment", environment)
    return Entity(entity.kind, entity.name, place(entity.within, environment), entity.aliases)


def placed(result: Result, environment: str, tools: Mapping[str, Tool]) -> Result:
    """All but its text."""

    def finding(found: Finding) -> Finding:
        return replace(
            found, subject=place(found.subject, environment), summary=f"{environment}: {found.summary}"
        )

    def call(suggested: Call) -> Call:
        tool = tools.get(suggested.tool)
        if not (tool and environment in tool.variants and isinstance(suggested.params, dict)):
            return suggested
        key = tool.variants[environment].environment_key
        return replace(suggested, params={**suggested.params, key: environment})

    return replace(
        result,
        subject=result.subject and f"{result.subject} in {environment}",
        warnings=[f"{environment}: {warning}" for warning in result.warnings],
        charts=[replace(chart, label=f"{environment}: {chart.label}") for chart in result.charts],
        readings=[
            replace(reading, subject=place(reading.subject, environment)) for reading in result.readings
        ],
        entities=[place(entity, environment) for entity in result.entities],
        findings=list(map(finding, result.findings)),
        gaps=[replace(gap, subject=place(gap.subject, environment)) for gap in result.gaps],
        next_calls=list(map(call, result.next_calls)),
        report=result.report and {**_in_report(result.report, finding), "environment": environment},
    )


def _in_report(report: Json, change: Callable[[Finding], Finding]) -> Json:
    def changed(value: object) -> object:
        if isinstance(value, list):
            return list(map(changed, value))
        is_finding = isinstance(value, dict) and {"entity", "summary", "role"} <= value.keys()
        return {**value, **change(Finding.from_json(value)).to_json()} if is_finding else value  # type: ignore[arg-type, dict-item]

    return {key: changed(value) for key, value in report.items()}


def aimed(result: Result, cluster: KubernetesSettings) -> Result:
    """Its kubectl commands name the cluster. Pasted as they were, they would go to whichever one is current."""
    chosen = {"kubeconfig": cluster.kubeconfig, "context": cluster.context}
    opening = shlex.join(["kubectl", *(f"--{flag}={value}" for flag, value in chosen.items() if value)]) + " "

    def aim(command: str) -> str:
        is_bare = command.startswith("kubectl ") and not command.startswith(opening)
        return command.replace("kubectl ", opening, 1) if is_bare else command

    commands = {command for found in result.findings for command in (found.confirm, found.remedy)}
    text = result.text
    for command in {*commands, *result.verbatim}:
        text = text.replace(command, aim(command))
    return replace(
        result,
        text=text,
        findings=[
            replace(found, confirm=aim(found.confirm), remedy=aim(found.remedy)) for found in result.findings
        ],
        verbatim=list(map(aim, result.verbatim)),
    )
