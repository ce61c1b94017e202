"""Turns episodes into what the model is shown: a tool list, and messages with fresh names and slips of typing."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from opsagent.agent import stating
from opsagent.agent.guided import wording
from opsagent.agent.guided.lines import as_shown
from opsagent.core.records import to_json
from opsagent.language.words import overlap
from training import names
from training.corpus import KINDS, SLOT, Episode, Offered, Site, bundled

_KNOWN_AS = {"host": "host", "svc": "service", "metric": "metric"}
_PROGRAMS = re.compile(r"(?i)\b(?:postgres|redis|nginx)\b", re.ASCII)


class Said(NamedTuple):
    role: str
    text: str
    is_taught: bool = False


@dataclass(frozen=True)
class Listing:
    stem: str
    """The start of `system` that many sites share."""
    system: str
    year: int
    renamed: dict[str, str]


def listing(site: Site, episodes: list[Episode], strangers: dict[str, Offered], chance: Random) -> Listing:
    """The tools that these episodes call, and others that they could have."""
    if site.states_conditions:
        return Listing(stating.SYSTEM, stating.SYSTEM, 0, {})
    used = {made.tool for episode in episodes for run in episode for turn in run.turns for made in turn}
    packs = {bundled()[name].pack for name in used & bundled().keys()}
    packs |= {pack for pack in sorted(site.packs) if pack in ("base", "prometheus") or chance.random() < 0.5}
    # An order to tell the team is `unable` only where there is no tool for it, so `notify` goes with the site.
    whole_site = {made.tool for one in site.episodes for run in one for turn in run.turns for made in turn}
    ours = {name: tool for name, tool in bundled().items() if tool.pack in packs and name not in site.tools}
    ours = {name: tool for name, tool in ours.items() if name != "notify" or name in whole_site}
    own = {name: tool for name, tool in site.tools.items() if name in used or chance.random() < 0.8}
    own = _unrelated(strangers, episodes, chance.choice([0, 0, 1, 3] if own else [0, 2, 4]), chance) | own
    own = {name: own[name] for name in chance.sample(list(own), len(own)) if name not in ours}
    # A name that says little, or is new, makes the model read the description.
    renamed = {name: _renamed(name, chance) for name in own if chance.random() < 0.15}
    rows = [
        wording.tool(
            tool.description.replace(name, renamed.get(name, name), 1),
            tool.examples * (chance.random() < 0.8),
        )
        for name, tool in (ours | own).items()
    ]
    year = chance.randint(2026, 2034)
    system = wording.system(rows, year)
    last = [tool for tool in ours.values() if tool.pack in ("base", "prometheus")][-1].description
    return Listing(system[: system.index(last) + len(last)], system, year, renamed)


def messages(episode: Episode, site: Site, shown: Listing, chance: Random) -> Iterator[Said]:
    kinds: dict[str, str] = {}
    fresh, number = _freshener(site, shown.year, kinds, chance), 1
    for run in episode:
        copied = fresh(to_json([made.params for turn in run.turns for made in turn])).lower()
        ask = _hurried(fresh(chance.choice(run.asks)), copied, chance)
        is_told = chance.random() < 0.85 and not site.states_conditions
        yield Said("user", wording.question(ask, _known(ask, kinds) if is_told else []))
        starred = []
        for turn in run.turns:
            calls = wording.calls((shown.renamed.get(made.tool, made.tool), made.params) for made in turn)
            yield Said("assistant", fresh(calls), not turn[0].is_a_slip)
            if not turn[0].lines:
                return
            groups = [
                as_shown([fresh(text) for text, _ in made.lines], made.tool in bundled()) for made in turn
            ]
            yield Said("user", wording.results(groups, number))
            for _, is_starred in (line for made in turn for line in made.lines):
                starred += [number] * is_starred
                number += 1
        if run.end == "answer" and not starred:
            return
        is_final = bool(run.turns) and all(
            made.tool in bundled() and bundled()[made.tool].is_final and not made.lines[0][0].startswith("[")
            for made in run.turns[-1]
        )
        yield Said(
            "assistant", wording.ending("answer" if run.end == "answer" else "unable", starred), not is_final
        )


def _freshener(site: Site, year: int, kinds: dict[str, str], chance: Random) -> Callable[[str], str]:
    """Gives each placeholder and listed name one new name, and notes its kind in `kinds`."""
    listed = "|".join(map(re.escape, sorted(site.names, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"{SLOT.pattern}|(?<![A-Za-z\d])(?:{listed})(?![A-Za-z\d])")
    chosen: dict[str, str] = {}

    def name(found: re.Match[str]) -> str:
        kind = site.names.get(found[0]) or (found[1] if found[2] else "")
        if kind not in KINDS:
            return str(year) if found[0] == "{year}" else found[0]
        while found[0] not in chosen:
            if (made := names.make(kind, chance)) not in kinds:
                chosen[found[0]], kinds[made] = made, kind
        return chosen[found[0]]

    return lambda text: pattern.sub(name, text)


def _known(ask: str, kinds: dict[str, str]) -> list[tuple[str, str]]:
    found = {name: _KNOWN_AS[kind] for name, kind in kinds.items() if kind in _KNOWN_AS and name in ask}
    found |= dict.fromkeys(_PROGRAMS.findall(ask), "service")
    return sorted(found.items(), key=lambda pair: ask.index(pair[0]))


def _hurried(text: str, copied: str, chance: Random) -> str:
    """Words that a call copies stay whole."""
    words = text.split(" ")
    free = [
        n for n, word in enumerate(words) if word.isalpha() and word.isascii() and word.lower() not in copied
    ]
    if chance.random() < 0.1 and (long := [n for n in free if len(words[n]) > 4]):
        word = words[place := chance.choice(long)]
        at = chance.randrange(1, len(word) - 1)
        words[place] = word[:at] + chance.choice([word[at + 1], word[at + 1] + word[at]]) + word[at + 2 :]
    if chance.random() < 0.2 and 0 in free:
        words[0] = words[0][0].swapcase() + words[0][1:]
    text = " ".join(words)
    if chance.random() < 0.2:
        return text.rstrip("?.？") if text.endswith(("?", ".", "？")) else f"{text}?"
    return text


def _unrelated(
    strangers: dict[str, Offered], episodes: list[Episode], count: int, chance: Random
) -> dict[str, Offered]:
    """Other sites' tools. One that fitted a question would make its episode wrong."""
    some = chance.sample(sorted(strangers), min(6 * count, len(strangers)))
    asked = " ".join(ask for episode in episodes for run in episode for ask in run.asks)
    scores = overlap(asked, {name: strangers[name].description for name in some})
    return {name: strangers[name] for name in sorted(some, key=scores.__getitem__)[:count]}


def _renamed(name: str, chance: Random) -> str:
    odd = chance.choice(names.ODD)
    backwards = "_".join(reversed(name.split("_")))
    return chance.choice([f"{odd}_{name}", f"get_{name}", backwards, f"{odd}{chance.randint(1, 99)}"])
