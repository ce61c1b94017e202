"""Ranks the tools for a phrase, by meaning and by shared words."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from itertools import islice
from typing import Any

from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.profiles import GENERIC, Profile
from opsagent.agent.words import CHINESE, terms
from opsagent.tools.spec import Example, Tool

Embed = Callable[..., Any]
"""Gives one unit vector for each text, as the rows of a NumPy array. With `keep`, it may store them."""

_WORDS = 0.75
"""The weight of shared words, beside 1 for likeness of meaning."""
_UNKNOWN_WORD = 0.45
"""The weight of a word that no tool uses, beside 1 for one that a single tool does."""
_DESCRIPTION_BONUS = 0.08
_TITLE_BONUS = 0.1
_OWN_TOOL_BONUS = 0.08
"""A user's tool has fewer examples for a question to be like."""
_MISFIT = 0.12
_NEAR = 0.45


@dataclass(frozen=True)
class Match:
    profile: Profile
    score: float
    shared: frozenset[str]
    """The phrase's terms that the tool uses."""
    named: frozenset[str]
    """Those of them that tell its subject, as "ram" does for a tool about memory."""
    examples: list[Example]
    """The likest first."""

    @property
    def tool(self) -> Tool:
        return self.profile.tool


class Shortlist:
    """Without `embed`, likeness of meaning is stood in for by the words that two phrases share."""

    def __init__(self, tools: Mapping[str, Tool], embed: Embed | None) -> None:
        self.profiles = [Profile(tool) for tool in tools.values()]
        self._embed = embed
        self._ranks: dict[Phrase, list[Match]] = {}
        self._likeness: dict[str, list[float]] = {}

    @cached_property
    def beyond(self) -> Profile:
        """Stands for the questions that nothing answers, less those that a user's tool is near to."""
        lines = files(__package__).joinpath("beyond.txt").read_text(encoding="utf-8").splitlines()
        asks = [line for line in lines if line and not line.startswith("#")]
        if own := [profile for profile in self.profiles if not profile.tool.is_built_in]:
            subjects = {term for profile in own for term in profile.title}
            asks = [ask for ask in asks if subjects.isdisjoint(terms(ask))]
            if self._embed:
                nearest = (self._embed(asks) @ self._embed([_heading(one.tool) for one in own]).T).max(axis=1)
                asks = [ask for ask, likeness in zip(asks, nearest, strict=True) if likeness < _NEAR]
        return Profile(Tool("_", "-", examples=[Example(ask) for ask in asks], prompt="-"))

    @cached_property
    def _users(self) -> dict[str, dict[str, float]]:
        users: dict[str, dict[str, float]] = defaultdict(dict)
        for profile in [*self.profiles, self.beyond]:
            for term, strength in profile.vocabulary.items():
                users[term][profile.tool.name] = strength
        return dict(users)

    @cached_property
    def _references(self) -> list[Phrase]:
        """For each tool in turn: its name with its description, then its examples."""
        return [
            phrase
            for profile in [*self.profiles, self.beyond]
            for phrase in [Phrase(_heading(profile.tool), ()), *profile.phrases]
        ]

    @cached_property
    def _titles(self) -> set[str]:
        return {term for profile in self.profiles for term in profile.title}

    @cached_property
    def _names(self) -> set[str]:
        """The terms that some tool lists as values."""
        params = [param for profile in self.profiles for param in profile.tool.params.values()]
        return set(terms(" ".join(value for param in params for value in param.enum or []))) - self._titles

    def knows(self, term: str) -> bool:
        return term in self._users

    def is_cued(self, phrase: Phrase, profile: Profile) -> bool:
        """Whether the phrase has a word or mark that belongs to this tool's chained examples alone."""
        pairs = list(zip(profile.tool.examples, profile.phrases, strict=True))
        has_number = bool(phrase.named("number", "duration"))
        cues = {
            term
            for one, its in pairs
            if one.given and (has_number or not its.named("number"))
            for term in its.terms
        }
        return any(term == "<age>" or self.is_only_of(term, profile) for term in cues & phrase.terms)

    def is_only_of(self, term: str, profile: Profile) -> bool:
        return set(self._users.get(term, ())) - {"_"} == {profile.tool.name}

    def taught(self, profile: Profile, name: str, phrase: Phrase) -> list[str]:
        """A parameter's values that a word of the phrase stands for, in two examples and with no exception.

        Tools that have a parameter of the same name teach it together.
        """
        seen: dict[str, list[str | None]] = defaultdict(list)
        for other in self.profiles:
            if name in other.tool.params:
                for example, its in zip(other.tool.examples, other.phrases, strict=True):
                    for term in its.terms & phrase.terms:
                        seen[term].append(example.params.get(name))
        habit, own_word = profile.habits[name], set(terms(name))
        values = [
            found[0]
            for term, found in seen.items()
            if len(set(found)) == 1 and (len(found) > 1 or term in own_word)
        ]
        allowed = habit.constants if habit.kinds or habit.words else values
        return [value for value in dict.fromkeys(values) if value and value in allowed]

    def respell(self, text: str) -> str:
        """With slips of one letter mended, in words that a tool relies on."""

        def mend(match: re.Match[str]) -> str:
            word = match[0]
            if all(map(self.knows, terms(word))):
                return word
            return min((right for right in self._spellings if _is_slip(word, right)), default=word)

        return re.sub(r"""(?<![\w./"'`-])[a-z]{3,}(?![\w/"`-]|\.\w)""", mend, text)

    @cached_property
    def _spellings(self) -> set[str]:
        words = {word for one in self._references for word in re.findall(r"[a-z]{3,}", one.text.lower())}
        return {
            word
            for word in words
            for term in terms(word)
            if max(self._users.get(term, {"": 0}).values()) > 0.7
        }

    def prepare(self, phrases: Iterable[Phrase]) -> None:
        """Compare many phrases at the price of one."""
        new = {phrase.gist: phrase for phrase in phrases if phrase.gist not in self._likeness}
        if new and self._embed:
            rows = (self._embed(list(new)) @ self._vectors.T).tolist()
        else:
            rows = [[self._alike(one, other) for other in self._references] for one in new.values()]
        self._likeness |= zip(new, rows, strict=True)

    @cached_property
    def _vectors(self) -> Any:
        assert self._embed
        return self._embed([phrase.gist for phrase in self._references], keep=True)

    def rank(self, phrase: Phrase) -> list[Match]:
        """Every tool and `beyond`, the best first."""
        if phrase not in self._ranks:
            self.prepare([phrase])
            row = iter(self._likeness[phrase.gist])
            profiles = [*self.profiles, self.beyond]
            matches = [self._match(phrase, one, list(islice(row, 1 + len(one.phrases)))) for one in profiles]
            self._ranks[phrase] = sorted(matches, key=lambda match: -match.score)
        return self._ranks[phrase]

    def _match(self, phrase: Phrase, profile: Profile, row: list[float]) -> Match:
        heading, *likeness = row
        shared = phrase.terms.intersection(profile.vocabulary)
        score = max([*likeness, 0 if profile is self.beyond else heading + _DESCRIPTION_BONUS])
        score += _WORDS * self._coverage(phrase, profile, shared) + _TITLE_BONUS * bool(
            shared & profile.title
        )
        if profile is not self.beyond:
            score += _OWN_TOOL_BONUS * bool(
                shared and not profile.tool.is_built_in
            ) - _MISFIT * self._misfits(phrase, profile)
        named = frozenset(term for term in shared if self._is_subject(term, profile))
        return Match(profile, score, shared, named, self._by_likeness(phrase, profile, likeness))

    def _coverage(self, phrase: Phrase, profile: Profile, shared: frozenset[str]) -> float:
        """The share of the phrase's terms that the tool accounts for."""
        others = set(phrase.terms - shared)
        if profile.is_worded:
            # What it would take as a parameter does not count against it: in "runbook for high CPU", the CPU.
            words = sorted(term for term in others if term[0] != "<")
            if shared & {*profile.title, "<howto>"}:
                is_about_tools = not self._titles.isdisjoint(profile.sample_words)
                others -= {term for term in words if is_about_tools or term not in self._titles}
            else:
                others -= set([term for term in words if not self.knows(term) or term in self._names][:2])
        total = sum(map(self._weight, [*shared, *others])) + _UNKNOWN_WORD
        return sum(self._weight(term) * self._claim(term, profile) for term in shared) / total

    def _misfits(self, phrase: Phrase, profile: Profile) -> int:
        """How many things the phrase names that the tool has no use for, or the tool needs and it lacks."""
        named = {entity.kind for entity in phrase.entities}
        if profile.computes:
            has_figures = named & {"number", "duration", "date", "clock"} or self.is_cued(phrase, profile)
            return 0 if has_figures else 3
        worded = any(habit.words for habit in profile.habits.values())
        unused: set[str] = set() if worded else (named & {"query", "path", "url"}) - profile.takes
        if (
            profile.is_worded
            and phrase.named("host")
            and "host" not in profile.takes
            and profile.title.isdisjoint(phrase.terms)
        ):
            unused.add("host")
        return (
            len(unused)
            + 2 * ("<numbers>" in phrase.terms)
            + 3 * ("<fleet>" in phrase.terms and profile.is_local)
        )

    def _by_likeness(self, phrase: Phrase, profile: Profile, likeness: Sequence[float]) -> list[Example]:
        def key(n: int) -> float:
            other = profile.phrases[n]
            same_hosts = bool(phrase.named("host")) == bool(other.named("host"))
            return -(likeness[n] + _WORDS * self._alike(phrase, other) + 0.1 * same_hosts)

        return [profile.tool.examples[n] for n in sorted(range(len(likeness)), key=key)]

    def _is_subject(self, term: str, profile: Profile) -> bool:
        if term in profile.title:
            return True
        strength = profile.vocabulary[term]
        rivals = [other for name, other in self._users[term].items() if name not in (profile.tool.name, "_")]
        return (
            term not in GENERIC
            and strength > 0.6
            and len(rivals) < 3
            and all(other <= strength for other in rivals)
        )

    @cached_property
    def _weights(self) -> dict[str, float]:
        """A term weighs most where one tool uses it much, and no other does."""
        peaks = {term: (max(users.values()), sum(users.values())) for term, users in self._users.items()}
        return {term: peak / math.sqrt(total / peak) for term, (peak, total) in peaks.items()}

    def _weight(self, term: str) -> float:
        # Most pairs of Chinese characters straddle two words.
        return self._weights.get(term, _UNKNOWN_WORD) / (2 if CHINESE.match(term) else 1)

    def _claim(self, term: str, profile: Profile) -> float:
        return profile.vocabulary[term] / max(self._users[term].values())

    def _alike(self, one: Phrase, other: Phrase) -> float:
        sizes = [sum(map(self._weight, some)) for some in (one.terms & other.terms, one.terms, other.terms)]
        return sizes[0] / (math.sqrt(sizes[1] * sizes[2]) or 1)


def _heading(tool: Tool) -> str:
    return f"{re.sub('[_-]', ' ', tool.name)}: {tool.description}"


def _is_slip(typed: str, right: str) -> bool:
    """Two letters swapped or, in a longer word, one left out or doubled."""
    swaps = (right[:n] + right[n + 1] + right[n] + right[n + 2 :] for n in range(len(right) - 1))
    drops = (right[:n] + right[n + 1 :] for n in range(1, len(right)) if len(right) > 5)
    doubles = (right[: n + 1] + right[n:] for n in range(len(right)))
    return abs(len(typed) - len(right)) < 2 and typed in {*swaps, *drops, *doubles}
