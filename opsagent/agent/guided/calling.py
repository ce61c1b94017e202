"""The prompt that asks for one part's calls, and the schema that holds the reply to its slots."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from opsagent.agent.free import describe
from opsagent.agent.guided.slots import Slot, Slots
from opsagent.models.base import Message, Prompt
from opsagent.records import to_json
from opsagent.tools.spec import Example, Tool

SYSTEM = "Call the tool that answers the question. Reply with the call as JSON."

_EXAMPLES = 6
"""For one tool. Each costs time only once, since the embedded model keeps a prompt's fixed beginning."""
_EXAMPLES_TO_COMPOSE = 32
_MOST_TOKENS = 300


@dataclass(frozen=True)
class Option:
    tool: Tool
    slots: Slots


def call_prompt(question: str, facts: str, calls: Sequence[Sequence[Option]], now: datetime) -> Prompt:
    """`calls` has, for each call to be made, the options that the model chooses from."""
    options = {option.tool.name: option for choice in calls for option in choice}
    tools = [options[name].tool for name in sorted(options)]
    messages = [Message(role="system", content="\n".join([SYSTEM, *map(describe, tools)]))]
    shown = [_examples(options[tool.name], len(tools), bool(facts)) for tool in tools]
    # Tools take turns, so that the last example does not favour one of them.
    for n in range(max(map(len, shown))):
        for tool, examples in zip(tools, shown, strict=True):
            for example in examples[n : n + 1]:
                messages.append(Message(role="user", content=_asking(example.ask, example.given or "")))
                messages.append(Message(role="assistant", content=_call(tool, example, now)))
    messages.append(Message(role="user", content=_asking(question, facts)))
    schemas = [_one_of([_schema(option) for option in choice]) for choice in calls]
    many = {"type": "array", "prefixItems": schemas, "minItems": len(calls), "maxItems": len(calls)}
    return Prompt(messages, many if len(calls) > 1 else schemas[0], max_tokens=_MOST_TOKENS * len(calls))


def _asking(question: str, facts: str) -> str:
    return f"{facts}\n{question}".strip()


def _examples(option: Option, tools: int, chained: bool) -> list[Example]:
    examples = option.tool.examples
    if any(slot.figures is not None for slot in option.slots.values()):
        alike = [example for example in examples if bool(example.given) == chained]
        return (alike or examples)[:_EXAMPLES_TO_COMPOSE]
    is_open = any(len(slot.values) > 1 for slot in option.slots.values())
    return examples[: 2 * _EXAMPLES if is_open and tools == 1 else _EXAMPLES if tools > 1 else 1]


def _call(tool: Tool, example: Example, now: datetime) -> str:
    params: dict[str, object] = {name: example.params[name] for name in tool.params if name in example.params}
    for name, value in params.items():
        if tool.params[name].type in ("integer", "number", "boolean"):
            with suppress(ValueError):
                params[name] = tool.params[name].read(value, now)
    return to_json({"tool": tool.name, "params": params})


def _one_of(schemas: list[dict[str, Any]]) -> dict[str, Any]:
    return {"anyOf": schemas} if len(schemas) > 1 else schemas[0]


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(option: Option) -> dict[str, Any]:
    properties = {
        name: schema for name, slot in option.slots.items() if (schema := _values(slot, option, name))
    }
    required = [name for name in properties if None not in option.slots[name].values]
    return _object(
        {"tool": {"const": option.tool.name}, "params": _object(properties, required)}, ["tool", "params"]
    )


def _values(slot: Slot, option: Option, name: str) -> dict[str, Any] | None:
    if slot.figures is None:
        values = [value for value in slot.values if value is not None]
        return {"enum": values} if values else None
    # A figure that an example uses without being told it, such as the 60 of minutes, is a constant.
    constants = [
        figure
        for example in option.tool.examples
        for figure in re.findall(r"\d+(?:\.\d+)?", example.params.get(name, ""))
        if figure not in f"{example.ask} {example.given}"
    ]
    figure = "|".join(re.sub(r"([.+])", r"\\\1", text) for text in dict.fromkeys([*slot.figures, *constants]))
    other = r"[ -\-/:-\[\]-~]"
    return {"type": "string", "pattern": f"^({figure})?({other}+({figure}))*{other}*$", "maxLength": 160}
