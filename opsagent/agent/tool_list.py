"""The tools that a capable model is shown: as many as fit a short prompt, and a way to find the others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from opsagent.agent.state import State
from opsagent.core.records import to_json
from opsagent.core.text import one_line
from opsagent.language.words import overlap
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param

SEARCH = Tool(
    "find_tools",
    "Describes more tools, by name or by words for what you need.",
    {"query": Param()},
    # Never run: the harness answers it.
    python=f"{__name__}:ToolList",
)

# With the instructions, this keeps a first prompt under 1,000 tokens.
_FIRST_BYTES = 2300
_HEADING_BYTES = 50
_MOST_FOUND = 6
_MOST_PASSED_OVER = 3
_DESCRIPTION_CHARS = 200


@dataclass(frozen=True)
class Listing:
    described: list[Tool]
    others: str = ""
    """A line that names as many of the rest as fit."""


class ToolList:
    """One for each run."""

    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        self._found: list[str] = []

    def search(self, query: str) -> list[str]:
        """The best matches, which are described from now on."""
        scores = self._scores(query)
        found = sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:_MOST_FOUND]
        self._found += found
        return found

    def listing(self, state: State, native: bool, room: int) -> Listing:
        """`room` is the bytes that the context can spare."""

        def size(name: str) -> int:
            tool = self._tools.get(name, SEARCH)
            return len((to_json(function(tool)) if native else describe(tool)).encode()) + 1

        first, names = min(room, _FIRST_BYTES), list(self._tools)
        if _within(names, size, first) == names:
            return Listing(list(self._tools.values()))
        scores = self._scores(" ".join(run.question for run in (*state.earlier[-1:], state.run)))
        ranked = sorted(names, key=lambda name: (-scores[name], not self._tools[name].is_built_in))
        for_names = min(first // 4, sum(len(name) + 2 for name in names))
        shown = _within(ranked, size, first - for_names - size(SEARCH.name) - _HEADING_BYTES)
        shown = shown or _within(ranked, size, _FIRST_BYTES // 2)[:1]
        # What the run has come to need goes on top of that, and last, so that a server's cache still serves.
        steps = state.run.steps
        needed = [*(step.tool for step in steps), *(call.tool for step in steps for call in step.next_calls)]
        added = [name for name in dict.fromkeys(self._found + needed) if name in scores and name not in shown]
        shown += _within(added, size, room - first) or added[-1:]
        rest = [name for name in ranked if name not in shown]
        named = _within(rest, lambda name: len(name) + 2, for_names)
        others = f"{len(rest)} more: {', '.join(named + ['...'] * (len(named) < len(rest)))}"
        search = [SEARCH] if rest and SEARCH.name not in self._tools else []
        return Listing([*search, *(self._tools[name] for name in shown)], others if rest else "")

    def _scores(self, text: str) -> dict[str, float]:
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


def _within(names: list[str], size: Callable[[str], int], room: int) -> list[str]:
    """The first that fit. It stops after a few that don't, since an MCP tool's parameters take time to read."""
    kept: list[str] = []
    for tried, name in enumerate(names):
        if tried - len(kept) == _MOST_PASSED_OVER:
            break
        if (needs := size(name)) <= room:
            kept.append(name)
            room -= needs
    return kept
