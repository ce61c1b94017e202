"""Turns the output of a user's tool into a result with readings, findings and next calls."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from opsagent.core.masking import MASK, Redactor
from opsagent.core.readings import Entity, Finding
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.tools.context import Context
from opsagent.tools.declaration import Tool
from opsagent.tools.packs import BUNDLED
from opsagent.tools.parameters import Value
from opsagent.tools.readings import declared, failures, from_json, from_text, nagios
from opsagent.tools.readings.facts import Facts
from opsagent.tools.readings.findings import next_calls, troubles
from opsagent.tools.readings.lead import lead
from opsagent.tools.runners.output import observe
from opsagent.tools.toolbox import MAX_READINGS

MAX_INFERRED_CHARS = 300_000
"""Nothing is inferred from longer output: some of its readings would pass for all of them."""
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def interpret(
    tool: Tool, arguments: Mapping[str, Value], context: Context, output: object, code: int = 0
) -> Result:
    """`code` is a monitoring plugin's exit status."""
    result = observe(output)
    facts = Facts(tool, arguments, context.config.now())
    if tool.readings is None and len(result.text) > MAX_INFERRED_CHARS:
        return conclude(facts, result)
    text, data = _masked(result.text if output != "" else "", context.config.redactor)
    if tool.readings == "nagios":
        return _of_plugin(facts, result, text, code)
    if isinstance(tool.readings, list):
        declared.read(facts, tool.readings if text.strip() else [], text, data)
        facts.readings = [
            one for one in facts.readings if context.config.redactor.may_show(one.quantity, one.value)
        ]
        return _with_failures(facts, _of_declared(facts, result, context), data)
    if not isinstance(data, str):
        from_json.infer(facts, data)
    elif data.count("\n") <= MAX_READINGS:
        from_text.infer(facts, data)
    if len(facts.readings) > MAX_READINGS:
        result = conclude(facts, result)
        numbers = [one for one in facts.readings if not isinstance(one.value, str)]
        return replace(result, readings=numbers if len(numbers) <= MAX_READINGS else [])
    return _with_failures(facts, conclude(facts, result), data)


def _with_failures(facts: Facts, result: Result, data: object) -> Result:
    """Only beside a figure, which it voids. A bundled tool declares its states itself."""
    has_figure = result.values or any(not isinstance(reading.value, str) for reading in result.readings)
    if not has_figure or facts.tool.path.is_relative_to(BUNDLED.resolve()):
        return result
    told = {finding.subject for finding in result.findings if not finding.cause.startswith("limit_")}
    found = [finding for finding in failures.reported(facts, data) if finding.subject not in told]
    return replace(result, findings=[*result.findings, *found])


def conclude(facts: Facts, result: Result) -> Result:
    """The result, with the facts and what follows from them."""
    findings = [*result.findings, *(finding for _, finding in troubles(facts, result.values))]
    return replace(
        result,
        readings=facts.readings,
        entities=[*(one.subject for one in findings), *facts.entities],
        findings=findings,
        next_calls=[*next_calls(facts, findings), *result.next_calls],
    )


def _of_declared(facts: Facts, result: Result, context: Context) -> Result:
    if not facts.readings:
        said = " ".join([f"{facts.tool.name} found nothing to measure.", *facts.missing])
        text = f"{said}\n\n{result.text}"
        return conclude(facts, replace(result, text=text, status="empty", partial=bool(facts.missing)))
    opening, facts.readings = lead(facts.readings, troubles(facts, result.values), context.config.zone)
    text = f"{' '.join([opening, *facts.missing])}\n\n{result.text}"
    return conclude(facts, replace(result, text=text, warnings=facts.missing, partial=bool(facts.missing)))


def _of_plugin(facts: Facts, result: Result, text: str, code: int) -> Result:
    words, data = nagios.split(text)
    nagios.read(facts, code, data)
    state = nagios.STATES[code]
    summary, gap, details = words.partition("\n\n")
    # The exit status decides, whatever the plugin's words say.
    if state.upper() not in summary:
        summary = f"{state.upper()}: {summary or 'no output'}"
    subject = facts.subject or Entity("tool", facts.tool.name)
    summary = f"{subject.label}: {summary}"
    found = conclude(facts, replace(result, text=f"{summary}\n\n{details}{gap}{data.strip()}".strip()))
    own = [Finding(subject, f"plugin_{state}", one_line(summary, 300))] * bool(code)
    findings = [*own, *(one for one in found.findings if one.cause != "bad_state")]
    named = {reading.quantity: reading for reading in reversed(facts.readings) if reading.statistic == "now"}
    return replace(found, values={}, named=named, findings=findings, next_calls=next_calls(facts, findings))


def _masked(text: str, redactor: Redactor) -> tuple[str, Any]:
    """The text, and its JSON or else the text again. Masked first: what gives a secret away is often beside it."""
    masked = redactor.text(text)
    data = _parsed(text)
    if isinstance(data, str) or masked == text:
        return masked, masked if isinstance(data, str) else data
    # Masking may leave no valid JSON, so keep the structure and drop each string that it touched.
    kept = set(_JSON_STRING.findall(masked))
    return masked, _parsed(
        _JSON_STRING.sub(lambda match: match[0] if match[0] in kept else f'"{MASK}"', text)
    )


def _parsed(text: str) -> Any:
    """JSON, or one object on each line, as docker prints them. Any other text stays."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    lines = [line for line in text.splitlines() if line.strip()]
    if lines and all(line.lstrip().startswith("{") for line in lines):
        with suppress(ValueError, RecursionError):
            return [json.loads(line) for line in lines]
    return text
