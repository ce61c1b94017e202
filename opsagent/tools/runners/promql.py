"""Runs a PromQL template. A value can fill a string or stand as one word, but never adds to the query."""

import re
from dataclasses import replace

from opsagent.clients.prometheus.promql import STRING, quote
from opsagent.core.errors import InvalidCallError
from opsagent.core.records import Result, as_text
from opsagent.tools.builtin.prometheus_query import prometheus_query
from opsagent.tools.context import Context
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Value
from opsagent.tools.placeholders import PLACEHOLDER, fill
from opsagent.tools.readings.facts import Facts
from opsagent.tools.readings.findings import troubles
from opsagent.tools.readings.interpret import conclude
from opsagent.tools.readings.keys import quantity_and_unit
from opsagent.tools.readings.lead import lead
from opsagent.tools.readings.spec import ReadingSpec

_PART = re.compile(
    rf"""(?P<string>{STRING})|(?P<comment>#.*)"""
    rf"""|(?P<matcher>(?<![=<>])(?:=~|!~|!=|=)\s*+)?(?P<bare>{PLACEHOLDER.pattern})"""
)
_OF_THE_REPLY = {("series", "count"), ("not_finite", "count")}
"""These count the reply's series, and are not of what the tool measures."""
_WORD = re.compile(r"-?[\d.]+(e[-+]?\d+)?|[A-Za-z\d_:]*")


def run(tool: Tool, arguments: dict[str, Value], context: Context) -> Result:
    result = prometheus_query(context, render(tool, arguments))
    spec = tool.readings[0] if isinstance(tool.readings, list) else ReadingSpec()
    quantity, in_name = quantity_and_unit(tool.name)
    facts = Facts(tool, arguments, context.config.now())
    for one in result.readings:
        if (one.quantity, one.statistic) in _OF_THE_REPLY:
            continue
        unit = spec.unit or one.unit or (None if spec.quantity else in_name)
        subject = one.subject and replace(one.subject, kind=spec.kind or one.subject.kind)
        statistic = one.statistic if spec.statistic == "now" else spec.statistic
        facts.add(subject, spec.quantity or quantity, one.value, unit, statistic, one.at)
    if tool.readings and facts.readings:
        opening, facts.readings = lead(facts.readings, troubles(facts, result.values), context.config.zone)
        result = replace(result, text=f"{' '.join([opening, *result.warnings])}\n\n{result.text}")
    return conclude(facts, result)


def render(tool: Tool, arguments: dict[str, Value]) -> str:
    # For =~, a list is any one of its items.
    arguments = {
        name: "|".join(re.escape(as_text(item)) for item in value) if isinstance(value, list) else value
        for name, value in arguments.items()
    }

    def part(match: re.Match[str]) -> str:
        if match["comment"]:
            return ""
        if text := match["string"]:
            return fill(text, tool.params, arguments, lambda value: _inside(text[0], value))
        name = match["bare"].strip("{}").strip()
        if name not in tool.params:
            return match[0]
        param, value = tool.params[name], as_text(arguments.get(name, ""))
        if match["matcher"] and param.type in ("string", "list"):
            return match["matcher"] + quote(value)
        if not (param.enum or _WORD.fullmatch(value)):
            raise InvalidCallError(f"Parameter {name!r} must be one name, number or duration, not {value!r}.")
        return (match["matcher"] or "") + value

    return _PART.sub(part, tool.promql or "").strip()


def _inside(mark: str, value: str) -> str:
    if mark == "`":
        if "`" in value:
            raise InvalidCallError("This tool's query cannot take a value with a backtick.")
        return value
    escaped = quote(value)[1:-1]
    return escaped if mark == '"' else escaped.replace('\\"', '"').replace("'", "\\'")
