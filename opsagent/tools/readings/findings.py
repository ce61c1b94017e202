"""What is wrong in a tool's readings, by its `health` limits and by their states, and what to call next."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from opsagent.core.limits import Limit
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Call, as_text
from opsagent.language.amounts import in_unit
from opsagent.tools.declaration import Health, Tool
from opsagent.tools.readings import keys
from opsagent.tools.readings.facts import Facts
from opsagent.tools.readings.lead import phrase
from opsagent.tools.readings.spec import render
from opsagent.tools.readings.units import in_base

_MAX_FINDINGS = 50
_MAX_NEXT_CALLS = 5


def health_of(tool: Tool, reading: Reading) -> Health | None:
    """The limits on a reading, in its base unit. A key such as `latency_ms` has its limits in ms."""
    if isinstance(reading.value, str) or reading.statistic == "limit":
        return None
    for key, health in tool.health.items():
        quantity, unit = keys.quantity_and_unit(tool.name if key == "value" else key)
        if key == reading.quantity:
            return health
        if quantity == reading.quantity and (not unit or in_base(1, unit)[1] == reading.unit):
            return Health(_in_base(health.warning, unit), _in_base(health.critical, unit))
    return None


def _in_base(limit: Limit | None, unit: str | None) -> Limit | None:
    return limit and Limit(
        *(None if one is None else in_base(one, unit)[0] for one in (limit.above, limit.below))
    )


def troubles(facts: Facts, values: Mapping[str, float]) -> list[tuple[Reading, Finding]]:
    """Worst first."""
    judged = [(one, health_of(facts.tool, one)) for one in facts.readings]
    limited = [health for _, health in judged if health]
    # A limit on one of `values` holds even where no reading has its name.
    judged += [
        (Reading(facts.subject, key, values[key]), health)
        for key, health in facts.tool.health.items()
        if key in values and not limited
    ]
    found = [trouble for reading, health in judged for trouble in _judge(facts, reading, health)]
    found.sort(key=lambda trouble: trouble[0])
    return [
        (reading, replace(finding, **facts.details.get(reading, {})))
        for _, reading, finding in found[:_MAX_FINDINGS]
    ]


def _judge(
    facts: Facts, reading: Reading, health: Health | None
) -> Iterator[tuple[tuple[int, float], Reading, Finding]]:
    subject = reading.subject or Entity("tool", facts.tool.name)
    said = f"{subject.label}: {phrase(reading)}"
    if isinstance(reading.value, str):
        if keys.is_bad_state(reading.quantity, reading.value):
            yield (0, 0), reading, Finding(subject, "bad_state", f"{said}.", at=reading.at)
        return
    for rank, level in enumerate(("critical", "warning")):
        limit: Limit | None = getattr(health, level, None)
        if limit and (excess := limit.excess(reading.value)) > 0:
            is_over = limit.above is not None and reading.value > limit.above
            side, bound = ("above", limit.above) if is_over else ("below", limit.below)
            summary = f"{said}, {side} the {level} limit of {in_unit(bound or 0, reading.unit)}."
            yield (rank, -excess), reading, Finding(subject, f"limit_{level}", summary, at=reading.at)
            return


def next_calls(facts: Facts, findings: list[Finding]) -> list[Call]:
    """For each subject in trouble, or else for the first. A template names a parameter, a kind or `subject`."""
    first = facts.readings[0].subject if facts.readings else facts.subject
    calls: list[Call] = []
    subjects: list[Entity | None] = [one.subject for one in findings]
    for subject in subjects or [first]:
        own = [one for one in facts.readings if one.subject == subject and isinstance(one.value, str)]
        names = {name: as_text(value) for name, value in facts.arguments.items()}
        names |= {one.quantity: str(one.value) for one in own}
        if subject and subject.kind != "tool":
            names |= {one.kind: one.name for one in subject.lineage} | {"subject": subject.name}
        for wanted in facts.tool.next:
            params = {name: render(text, names.get) for name, text in wanted.params.items()}
            call = Call(wanted.tool, params, render(wanted.reason, names.get) or "")
            if None not in params.values() and call not in calls and (findings or wanted.when == "always"):
                calls.append(call)
    return calls[:_MAX_NEXT_CALLS]
