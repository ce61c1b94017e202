"""The tools that a capable model is shown: all of them where they fit, and else a way to find the others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opsagent.core.records import to_json
from opsagent.core.text import one_line
from opsagent.models.budget import Budget
from opsagent.models.protocol.transcript import RELAY_NAME
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param

# These three are never run: the harness answers them.
_OWN = f"{__name__}:ToolList"
SEARCH = Tool(
    "find_tools",
    "Describes more tools, by name or by words for what you need.",
    {"query": Param()},
    python=_OWN,
)
READ = Tool(
    "read_result",
    "Shows a page of a long result, or again one that was folded away.",
    {"result": Param("integer"), "page": Param("integer")},
    python=_OWN,
)
RELAY = Tool(
    RELAY_NAME,
    "Calls a tool that a message described.",
    {"name": Param(), "arguments": Param(description="A JSON object, as text.")},
    python=_OWN,
)
"""Declaring a function in mid-run would change the start of the prompt, and so void a server's cache."""

_MOST_DECLARED = 120
"""OpenAI takes 128 functions."""
_MOST_NAME_BYTES = 4000
_HEADING_BYTES = 50
_MOST_FOUND = 6
_MOST_PASSED_OVER = 3
_DESCRIPTION_CHARS = 200


@dataclass(frozen=True)
class Listing:
    declared: list[Tool]
    """In the system message, or as native functions."""
    fitting: list[Tool] = field(default_factory=list)
    """Chosen for this question, and so described after it."""
    others: str = ""
    """A line that names as many of the rest as fit."""


class ToolList:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools

    def search(self, query: str) -> list[Tool]:
        """The best matches."""
        scores = self._scores(query)
        found = sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:_MOST_FOUND]
        return [self._tools[name] for name in found]

    def listing(self, question: str, native: bool, budget: Budget) -> Listing:
        def size(tool: Tool) -> int:
            return len((to_json(function(tool)) if native else describe(tool)).encode()) + 1

        tools, room = list(self._tools.values()), budget.tool_bytes
        if len(tools) <= _MOST_DECLARED and len(_within(tools, size, room)) == len(tools):
            return Listing(tools)
        own = [tool for tool in ([SEARCH, RELAY] if native else [SEARCH]) if tool.name not in self._tools]
        for_names = min(room // 4, _MOST_NAME_BYTES, sum(len(tool.name) + 2 for tool in tools))
        room -= for_names + sum(map(size, own)) + _HEADING_BYTES
        scores = self._scores(question)
        ranked = sorted(tools, key=lambda tool: (-scores[tool.name], not tool.is_built_in))
        if budget.is_ample:
            local = [tool for tool in tools if tool.runner != "mcp"]
            declared = _within(local[:_MOST_DECLARED], size, room * 3 // 4)
            matching = [tool for tool in _without(ranked, declared) if scores[tool.name]]
            fitting = _within(matching[:_MOST_FOUND], size, room // 4)
        else:
            best = _within(ranked, size, room) or _within(ranked, size, 1200)[:1]
            # A small model does better with real functions than with the relay.
            declared, fitting = (best, []) if native else ([], best)
        rest = _without(ranked, declared + fitting)
        names = [tool.name for tool in _within(rest, lambda tool: len(tool.name) + 2, for_names)]
        if len(names) < len(rest):
            names.append("...")
        others = f"{SEARCH.name} describes {len(rest)} more: {', '.join(names)}" if rest else ""
        return Listing(own + declared, fitting, others)

    def _scores(self, text: str) -> dict[str, float]:
        from opsagent.language.words import overlap

        scores = overlap(text, {name: tool.wording for name, tool in self._tools.items()})
        words = text.replace(",", " ").split()
        return {name: score + 1000 * (name in words) for name, score in scores.items()}


def describe(tool: Tool) -> str:
    params = []
    for name, param in tool.params.items():
        kind = (
            "|".join(param.enum) if param.enum else "" if param.type in ("string", name) else param.signature
        )
        notes = ", ".join(filter(None, (kind, one_line(param.description, _DESCRIPTION_CHARS).rstrip("."))))
        params.append(f"{name}{'' if param.is_required else '?'}{f': {notes}' if notes else ''}")
    return f"- {tool.name}({'; '.join(params)}): {_purpose(tool)}"


def function(tool: Tool) -> dict[str, Any]:
    """As Chat Completions declares one."""
    # Calls are validated here anyway, so what only restates that is not worth its tokens.
    schema = {key: value for key, value in tool.json_schema().items() if value or key == "properties"}
    return {
        "type": "function",
        "function": {"name": tool.name, "description": _purpose(tool), "parameters": schema},
    }


def _purpose(tool: Tool) -> str:
    return one_line(tool.description, 2 * _DESCRIPTION_CHARS) + (" Needs approval." if tool.mutates else "")


def _without(tools: list[Tool], others: list[Tool]) -> list[Tool]:
    names = {tool.name for tool in others}
    return [tool for tool in tools if tool.name not in names]


def _within(tools: list[Tool], size: Callable[[Tool], int], room: int) -> list[Tool]:
    """The first that fit. It stops after a few that don't, since an MCP tool's parameters take time to read."""
    kept: list[Tool] = []
    for tried, tool in enumerate(tools):
        if tried - len(kept) == _MOST_PASSED_OVER:
            break
        if (needs := size(tool)) <= room:
            kept.append(tool)
            room -= needs
    return kept
