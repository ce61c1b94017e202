"""What a guided model is told of the tools, and the shapes that its reply may take."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opsagent.agent.guided import wording
from opsagent.agent.tool_list import describe
from opsagent.core.readings import Json
from opsagent.language.words import overlap
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param

_LIST_BYTES = 11_000
"""About 2,800 tokens, which are read once and stored."""
_MOST_ADDED, _MOST_CALLS, _MOST_LINES, _MOST_GUESSES = 5, 6, 16, 8


class Menu:
    def __init__(self, tools: Mapping[str, Tool], question: str, room: int | None) -> None:
        """The list is the same for every question. Tools that it has no room for come with those that they fit."""
        self._tools, self._question = tools, question
        left = min(_LIST_BYTES, room * 2 // 3) if room else _LIST_BYTES
        self.listed: dict[str, str] = {}
        for name, tool in tools.items():
            if (left := left - len((text := _described(tool)).encode())) < 0:
                break
            self.listed[name] = text
        rest = {name: tool.wording for name, tool in tools.items() if name not in self.listed}
        scores = overlap(question, rest) if rest else {}
        fitting = sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:_MOST_ADDED]
        self.added = {name: _described(tools[name]) for name in fitting}

    def schema(self, lines: int, may_call: bool) -> Json:
        """Only the shape is held. A grammar that lacked the right value would force a wrong one."""
        number = {"type": "integer", "minimum": 1, "maximum": lines}
        numbers = {"type": "array", "items": number, "maxItems": _MOST_LINES} if lines else {"const": []}
        options = [
            _object({"unable": numbers}),
            *[_object({"answer": numbers | {"minItems": 1}})] * bool(lines),
        ]
        tools = [self._tools[name] for name in self.listed | self.added]
        return {"anyOf": [*options, _calls(tools)] if may_call and tools else options}

    def reading(self, fits: Callable[[Tool], bool]) -> Json | None:
        """The shape of a reply that must be a call, and must change nothing. None where no tool is left."""
        offered = (self._tools[name] for name in self.listed | self.added)
        return (
            _calls(tools)
            if (tools := [tool for tool in offered if fits(tool) and not tool.mutates])
            else None
        )

    def likely_calls(self, names: Sequence[str]) -> list[str]:
        """Those of the examples that are most like the question, the likest last, with its names in them."""
        examples = [(tool.name, one) for tool in self._tools.values() for one in tool.examples]
        scores = overlap(self._question, {str(n): one.ask for n, (_, one) in enumerate(examples)})

        def renamed(n: int) -> tuple[str, Json]:
            tool, example = examples[n]
            copied = [key for key, value in example.params.items() if str(value) in example.ask]
            return tool, example.params | dict(zip(copied, names, strict=False))

        best = sorted(range(len(examples)), key=lambda n: scores[str(n)])[-_MOST_GUESSES:]
        return [wording.calls([renamed(n)]) for n in best]


def _described(tool: Tool) -> str:
    # The adapter knows our own tools.
    examples = [] if tool.is_built_in or tool.pack else [one for one in tool.examples if not one.given]
    return wording.tool(describe(tool), [(one.ask, one.params) for one in examples])


def _calls(tools: list[Tool]) -> Json:
    return {
        "type": "array",
        "items": {"anyOf": list(map(_call, tools))},
        "minItems": 1,
        "maxItems": _MOST_CALLS,
    }


def _call(tool: Tool) -> Json:
    params = {name: _shape(param) for name, param in tool.params.items()}
    needed = [name for name, param in tool.params.items() if param.is_required]
    return _object({"tool": {"const": tool.name}, "params": _object(params, needed)})


def _shape(param: Param) -> Json:
    if not param.is_scalar:
        return param.json_schema()
    return {"type": param.type if param.type in ("integer", "number", "boolean") else "string"}


def _object(properties: dict[str, Any], needed: list[str] | None = None) -> Json:
    required = list(properties) if needed is None else needed
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
