"""The words of all the tools together: which tool each belongs to, and how much it tells."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.profiles import GENERIC, Profile
from opsagent.language.words import CHINESE, terms

UNKNOWN_WEIGHT = 0.45
"""Of a word that no tool uses, beside nearly 1 for one that a single tool relies on."""
_AGREEMENT = 0.8
_CHAINING = ("<age>", "<derive>")


class Lexicon:
    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = profiles
        users: dict[str, dict[str, float]] = defaultdict(dict)
        for profile in profiles:
            for term, strength in profile.vocabulary.items():
                users[term][profile.tool.name] = strength
        self._users = dict(users)
        self._peaks = {term: max(strengths.values()) for term, strengths in users.items()}
        self._weights = {
            term: peak / math.sqrt(sum(users[term].values()) / peak) for term, peak in self._peaks.items()
        }
        self.titles = {term for profile in profiles for term in profile.title}
        values = (
            value for one in profiles for param in one.tool.params.values() for value in param.enum or []
        )
        self._listed = set(terms(" ".join(values))) - self.titles

    def knows(self, term: str) -> bool:
        return term in self._users

    def names_a_tool(self, phrase: Phrase) -> bool:
        return any(profile.title and profile.title <= phrase.terms for profile in self._profiles)

    def may_be_a_name(self, term: str) -> bool:
        return term[0] != "<" and (term not in self._users or term in self._listed)

    def weight(self, term: str) -> float:
        # Most pairs of Chinese characters straddle two words.
        return self._weights.get(term, UNKNOWN_WEIGHT) / (2 if CHINESE.match(term) else 1)

    def claim(self, term: str, profile: Profile) -> float:
        """The term's weight, as far as it belongs to this tool."""
        return self.weight(term) * profile.vocabulary[term] / self._peaks[term]

    def alike(self, one: frozenset[str], other: frozenset[str]) -> float:
        if not (shared := one & other):
            return 0
        sizes = [sum(map(self.weight, some)) for some in (shared, one, other)]
        return sizes[0] / math.sqrt(sizes[1] * sizes[2])

    def is_subject(self, term: str, profile: Profile) -> bool:
        """Whether the term tells what the tool is about, as "inode" does for one about disks."""
        strength = profile.vocabulary[term]
        is_its_own = strength > 0.6 and len(self._users[term]) <= 3 and strength == self._peaks[term]
        return term in profile.title or (is_its_own and term not in GENERIC)

    def is_only_of(self, term: str, profile: Profile) -> bool:
        return set(self._users.get(term, ())) == {profile.tool.name}

    def is_cued(self, phrase: Phrase, profile: Profile) -> bool:
        """Whether the phrase has a word or mark that belongs to this tool's chained examples alone."""
        has_number = bool(phrase.named("number", "duration"))
        cues = {
            term
            for example, its in zip(profile.tool.examples, profile.phrases, strict=True)
            if example.given and (has_number or not its.named("number"))
            for term in its.terms & phrase.terms
        }
        return any(term in _CHAINING if term[0] == "<" else self.is_only_of(term, profile) for term in cues)

    def taught(self, profile: Profile, name: str, phrase: Phrase) -> list[str]:
        """A parameter's values that a word of the phrase stands for, in two examples or more and nearly always.

        Tools whose examples give the parameter the same constant teach it together.
        """
        habit, own_word = profile.habits[name], set(terms(name))
        seen: dict[str, list[str | None]] = defaultdict(list)
        for other in self._profiles:
            if other is profile or (name in other.habits and other.habits[name].constants & habit.constants):
                for example, its in zip(other.tool.examples, other.phrases, strict=True):
                    for term in sorted(its.terms & phrase.terms):
                        seen[term].append(example.params.get(name))
        values = [
            value
            for term, found in seen.items()
            for value, count in Counter(found).most_common(1)
            if count >= _AGREEMENT * len(found) and (count > 1 or term in own_word)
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
        texts = [text for one in self._profiles for text in (one.heading, *(its.text for its in one.phrases))]
        words = set(re.findall(r"[a-z]{3,}", " ".join(texts).lower()))
        return {word for word in words if any(self._peaks.get(term, 0) > 0.7 for term in terms(word))}


def _is_slip(typed: str, right: str) -> bool:
    """Two letters swapped or, in a longer word, one left out or doubled."""
    swaps = (right[:n] + right[n + 1] + right[n] + right[n + 2 :] for n in range(len(right) - 1))
    drops = (right[:n] + right[n + 1 :] for n in range(1, len(right)) if len(right) > 5)
    doubles = (right[: n + 1] + right[n:] for n in range(len(right)))
    return abs(len(typed) - len(right)) < 2 and typed in {*swaps, *drops, *doubles}
