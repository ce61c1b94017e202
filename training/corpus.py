"""Reads the episode files, whose format README.md gives."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal

from opsagent.agent.guided.wording import Ending
from opsagent.agent.stating import CONDITION
from opsagent.agent.tool_list import describe
from opsagent.config import paths, yamlfile
from opsagent.evidence.stated import KEYS, left_out, read_condition
from opsagent.tools.declaration import Tool

EPISODES = Path(__file__).parent / "episodes"
SLOT = re.compile(r"\{([a-z]+)(\d*)\}")
KINDS = set("host ip svc team alert ns pod dir log domain queue metric unit name version".split())
INPUT = "input"
"""The step that holds piped text. It is made before the model's first turn."""


class EpisodeError(ValueError):
    pass


@dataclass
class Offered:
    """A tool, as a model is told of it."""

    description: str
    pack: str = ""
    examples: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    is_final: bool = False

    @property
    def params(self) -> dict[str, bool]:
        """Whether each is required."""
        if not (inner := re.match(r"- [\w-]+\((.*?)\): ", self.description)):
            raise EpisodeError("write a tool as name(param; optional?: notes): What it tells.")
        found = (re.match(r"([a-zA-Z_][\w-]*)(\?)?(?::|$)", part) for part in inner[1].split("; "))
        return {one[1]: not one[2] for one in found if one}


@dataclass
class Made:
    """A call, with its result's lines and whether each belongs in the answer."""

    tool: str
    params: dict[str, Any]
    lines: list[tuple[str, bool]] = field(default_factory=list)
    is_a_slip: bool = False
    """A wrong move. The model learns how to go on after it, and not to make it."""


@dataclass
class Exchange:
    asks: list[str] = field(default_factory=list)
    turns: list[list[Made]] = field(default_factory=list)
    end: Ending | Literal["cut"] | None = None
    """`cut` ends the episode at its last turn's calls, which have no result."""


Episode = list[Exchange]


@dataclass
class Site:
    packs: set[str]
    tools: dict[str, Offered] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """Real names that stand for any, with the kind of each."""
    episodes: list[Episode] = field(default_factory=list)
    states_conditions: bool = False
    """Its episodes are health questions, each with its conditions and no result."""


@cache
def bundled() -> dict[str, Offered]:
    """The product's tools, in the order in which it lists them."""
    folder, tools = paths.BUNDLED / "tools.d", {}
    env = defaultdict(str, os.environ)
    for pack in [folder, *sorted(path for path in folder.iterdir() if path.is_dir())]:
        for path in yamlfile.files_in(pack):
            for tool in yamlfile.load_all(path, Tool, env, True) if path.stem != "pack" else ():
                name = pack.name if pack != folder else "prometheus" if tool.needs else "base"
                tools[tool.name] = Offered(describe(tool), name, is_final=tool.final)
    return tools


def read(path: Path, complaints: list[str]) -> list[Site]:
    """An episode with a fault is left out, and complained of."""
    reader = _Reader(complaints)
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        reader.place = f"{path}:{number}"
        try:
            reader.take(line.rstrip())
        except ValueError as error:
            reader.complain(str(error))
        except LookupError:
            reader.complain("this line is out of place")
    return reader.sites


def exchanges(sites: list[Site]) -> Iterator[Exchange]:
    return (exchange for site in sites for episode in site.episodes for exchange in episode)


class _Reader:
    def __init__(self, complaints: list[str]) -> None:
        self._complaints = complaints
        self.place = ""
        self.sites: list[Site] = []
        self._is_broken = False
        self._episode: Episode = []
        self._open = Exchange(end="unable")

    def complain(self, why: str) -> None:
        self._complaints.append(f"{self.place}: {why}")
        self._is_broken = True

    def take(self, line: str) -> None:
        head, _, rest = line.partition(" ")
        if unknown := [slot[0] for slot in SLOT.finditer(line) if slot[2] and slot[1] not in KINDS]:
            raise EpisodeError(f"{unknown[0]} is no placeholder")
        match head:
            case "SITE":
                self.sites.append(Site({"base", *re.findall(r"\w+", rest)}))
            case "NAMES":
                kind, *names = rest.split()
                if kind not in KINDS:
                    raise EpisodeError(f"{kind} is no kind of name")
                self.sites[-1].names |= dict.fromkeys(names, kind)
            case "TOOL":
                self.sites[-1].tools[rest.partition("(")[0]] = Offered(f"- {rest}")
            case "EX":
                ask, _, params = rest.rpartition(" => ")
                [*self.sites[-1].tools.values()][-1].examples.append((ask, json.loads(params)))
            case "Q" | "F":
                self._ask(rest, is_first=head == "Q")
            case "H":
                self._state(*rest.rpartition(" => ")[::2])
            case ">" | "+" | "!":
                self._call(head, rest)
            case "<" | "*":
                self._open.turns[-1][-1].lines.append((rest, head == "*"))
            case "=":
                self._end(rest)
            case _ if line and not head.startswith("#"):
                raise EpisodeError(f"no line starts with {head}")

    def _state(self, ask: str, text: str) -> None:
        site, conditions, now = self.sites[-1], json.loads(text), datetime.now(UTC)
        if not (isinstance(conditions, list) and all(isinstance(one, dict) for one in conditions)):
            raise EpisodeError("conditions are a JSON array of objects")
        if site.episodes and not site.states_conditions:
            raise EpisodeError("`H` lines need a site of their own")
        stated = [read_condition(one, ask, now) for one in conditions]
        if stated and (lacking := left_out(ask, stated, now)):
            raise EpisodeError(f"no condition has {lacking[0]}")
        calls = [Made(CONDITION.name, {key: one[key] for key in KEYS if key in one}) for one in conditions]
        site.states_conditions = True
        site.episodes.append([Exchange([ask], [calls]) if calls else Exchange([ask], end="unable")])

    def _ask(self, text: str, is_first: bool) -> None:
        if self.sites[-1].states_conditions:
            raise EpisodeError("`H` lines need a site of their own")
        if self._open.turns or self._open.end:
            if not (self._open.end or self._is_broken):
                self.complain("the run before this has no `=` line")
            if self._open.end == "cut" and not is_first:
                self.complain("nothing follows `= cut`")
            self._open = Exchange()
            if is_first:
                self._episode, self._is_broken = [], False
        self._open.asks.append(text)

    def _call(self, head: str, text: str) -> None:
        site, (name, _, given) = self.sites[-1], text.partition(" ")
        if not isinstance(params := json.loads(given or "{}"), dict):
            raise EpisodeError("a call's parameters are a JSON object")
        if name != INPUT:
            tool = site.tools.get(name) or bundled().get(name)
            if not tool or tool.pack not in {"", *site.packs}:
                raise EpisodeError(f"{name} is not at this site")
            declared = tool.params
            if extra := params.keys() - declared:
                raise EpisodeError(f"{name} has no {', '.join(extra)}")
            if lacking := [key for key, needed in declared.items() if needed and key not in params]:
                raise EpisodeError(f"{name} lacks {', '.join(lacking)}")
            params = {key: params[key] for key in declared if key in params}
        if self._open.end:
            raise EpisodeError("no run is open")
        if head != "+":
            self._open.turns.append([])
        self._open.turns[-1].append(Made(name, params, is_a_slip=head == "!" or name == INPUT))

    def _end(self, kind: str) -> None:
        made = [one for run in (*self._episode, self._open) for turn in run.turns for one in turn]
        if self._open.end or not self._open.asks:
            raise EpisodeError("no run is open")
        if kind not in ("answer", "unable", "cut"):
            raise EpisodeError("a run ends with `= answer`, `= unable` or `= cut`")
        if kind == "cut":
            last = self._open.turns[-1] if self._open.turns else []
            if not last or last[0].is_a_slip or any(one.lines for one in last):
                raise EpisodeError("`= cut` follows a turn of right calls with no result")
            made = made[: -len(last)]
        if not all(one.lines for one in made):
            raise EpisodeError("a call has no result")
        if kind == "answer" and not any(is_starred for one in made for _, is_starred in one.lines):
            raise EpisodeError("no line is starred")
        self._open.end = "answer" if kind == "answer" else "cut" if kind == "cut" else "unable"
        if not self._is_broken:
            self._episode.append(self._open)
            if len(self._episode) == 1:
                self.sites[-1].episodes.append(self._episode)
