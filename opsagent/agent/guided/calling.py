"""The prompt that asks for one part's calls."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from opsagent.agent.free import describe
from opsagent.agent.guided.schemas import calls_of
from opsagent.agent.guided.slots import Slots
from opsagent.core.records import to_json
from opsagent.models.base import Prompt, few_shot
from opsagent.tools.declaration import Example, Tool

SYSTEM = "Call the tool that answers the question. Reply with the call as JSON."

# Examples cost time only once, since the embedded model keeps a prompt's fixed beginning.
_EXAMPLES_TO_CHOOSE = 12
_EXAMPLES_TO_COMPOSE = 40
_TOKENS_PER_CALL = 400


def call_prompt(question: str, facts: str, tool: Tool, calls: Sequence[Slots], now: datetime) -> Prompt:
    shown = [
        (_asking(example.ask, example.given or ""), _call(tool, example, now))
        for example in _examples(tool, calls[0], bool(facts))
    ]
    messages = few_shot(f"{SYSTEM}\n{describe(tool)}", shown, _asking(question, facts))
    return Prompt(messages, calls_of(tool, calls), max_tokens=_TOKENS_PER_CALL * len(calls))


def _asking(question: str, facts: str) -> str:
    return f"{facts}\n{question}".strip()


def _examples(tool: Tool, slots: Slots, chained: bool) -> list[Example]:
    if any(slot.figures is not None for slot in slots.values()):
        alike = [example for example in tool.examples if bool(example.given) == chained]
        return (alike or tool.examples)[:_EXAMPLES_TO_COMPOSE]
    is_open = any(len(slot.values) > 1 for slot in slots.values())
    return tool.examples[: _EXAMPLES_TO_CHOOSE if is_open else 1]


def _call(tool: Tool, example: Example, now: datetime) -> str:
    params: dict[str, object] = {name: example.params[name] for name in tool.params if name in example.params}
    for name, value in params.items():
        if tool.params[name].type in ("integer", "number", "boolean"):
            with suppress(ValueError):
                params[name] = tool.params[name].read(value, now)
    return to_json({"tool": tool.name, "params": params})
