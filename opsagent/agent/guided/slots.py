"""The values that each parameter may take: from the question, from what was observed, or from the YAML."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice, product

from opsagent.agent.figures import figures_in
from opsagent.agent.guided.entities import without
from opsagent.agent.guided.phrases import HERE, Phrase
from opsagent.agent.guided.plan import Part
from opsagent.agent.guided.profiles import Habit
from opsagent.agent.guided.shortlist import Match, Shortlist
from opsagent.agent.guided.spans import spans
from opsagent.agent.words import terms
from opsagent.tools.params import Param, Value

_NOW = re.compile(r"(?i)\b(?:now|currently|current|today|rn)\b|现在|目前|当前|今天|今日")
_AFTER_A_PLACE_WORD = (
    r"(?i)\b(?:on|host|server|node|for|of) (?:the )?{0}\b(?!\s+[a-z]{{3,}}s\b)|\b{0}'s\b|^{0}\b ?[:：的]"
)
_VAGUE = frozenset(
    terms(
        "times fine healthy work good bad wrong alive up running status name remember latest last 上次 正常"
    )
)
_MOST_CALLS = 12
_FEW_CHOICES = 4


@dataclass(frozen=True)
class Slot:
    values: list[Value | None] = field(default_factory=list)
    """None among them leaves the parameter out."""
    each: bool = False
    """Every value gets a call of its own, as with two hosts. Otherwise the model picks one."""
    figures: list[str] | None = None
    """Where the model writes the value: the only words with digits that it may use."""


Slots = dict[str, Slot]


@dataclass
class Filler:
    shortlist: Shortlist
    part: Part
    match: Match
    question: Phrase
    seen: Phrase
    """What earlier calls showed, for a part that follows them."""
    now: datetime

    def calls(self) -> list[Slots]:
        """The slots of each call that the part needs. None, if a required parameter has no value."""
        slots = {name: self._slot(name, param) for name, param in self.match.tool.params.items()}
        for name, slot in slots.items():
            if self.match.tool.params[name].is_required and not (slot.values or slot.figures is not None):
                return []
        ways = [[Slot([value]) for value in slot.values] if slot.each else [slot] for slot in slots.values()]
        every = product(*(way or [Slot()] for way in ways))
        return [dict(zip(slots, one, strict=True)) for one in islice(every, _MOST_CALLS)]

    def _slot(self, name: str, param: Param) -> Slot:
        habit = self.match.profile.habits[name]
        if habit.composed:
            return self._composed()
        if param.enum:
            return self._choice(name, param)
        if param.type == "boolean":
            return Slot([True, False] if param.is_required else self._taught(name, param))
        if param.type in ("integer", "number"):
            return self._number(name, param)
        if param.type != "string":
            return self._moment(name, param, habit)
        if "host" in habit.kinds and not habit.words:
            return self._host(name, param)
        return self._text(name, param, habit)

    def _valid(self, param: Param, texts: Iterable[str]) -> list[Value | None]:
        values: list[Value | None] = []
        for text in texts:
            with suppress(ValueError):
                value = param.read(text, self.now)
                values.append(text if param.type in ("time", "duration") else value)
        return list(dict.fromkeys(values))

    def _taught(self, name: str, param: Param, phrase: Phrase | None = None) -> list[Value | None]:
        """The value that examples give whenever they have a word of this phrase, such as `all` for "fleet"."""
        return self._valid(
            param, self.shortlist.lexicon.taught(self.match.profile, name, phrase or self.part.phrase)
        )

    def _composed(self) -> Slot:
        if queries := self.part.phrase.named("query"):
            if "query" in self.match.profile.takes:
                return Slot([*queries], each=True)
        if (
            self.part.follows
            and "<age>" in self.part.phrase.terms
            and not re.search(r"\b[12]\d{3}\b(?![-.]\d)", self.seen.text)
        ):
            return Slot()
        text = f"{self.part.phrase.text}\n{self.seen.text}"
        words = re.findall(
            r"[A-Za-z_][\w.:-]*\d[\w:-]*|\d+(?:[-:.]\d+)*", re.sub(r"(?<=\d),(?=\d{3})", "", text), re.ASCII
        )
        amounts = [f"{one.value:.15g}" for one in figures_in(text, every_word=True) if not one.readings]
        return Slot(figures=list(dict.fromkeys([*words, *amounts, str(self.now.year), str(self.now.date())])))

    def _choice(self, name: str, param: Param) -> Slot:
        enum = param.enum or []
        for phrase in (self.part.phrase, *self.part.borrowed, self.seen):
            said = set(terms(phrase.text))
            named = [
                one for one in enum if (terms(one) and said.issuperset(terms(one))) or _says(phrase, one)
            ]
            if named:
                return Slot(
                    self._valid(param, named), each=phrase is not self.seen and not self.match.tool.mutates
                )
            if taught := self._taught(name, param, phrase):
                return Slot(taught)
        shown = [(one, one.params[name]) for one in self.match.examples if name in one.params]
        if any(not _says(Phrase(one.ask, ()), value) for one, value in shown) and not self.match.tool.mutates:
            return Slot(self._valid(param, enum))
        if not param.is_required or self.match.tool.mutates:
            return Slot()
        # With nothing to go by, a guess would be a true figure on the wrong subject.
        return Slot(self._valid(param, enum), each=len(enum) <= _FEW_CHOICES)

    def _number(self, name: str, param: Param) -> Slot:
        sources = [self.part.phrase, self.seen] if param.is_required else [self.part.phrase]
        texts = [text for phrase in sources for text in phrase.named("number", "duration")]
        figures = [one for text in texts for one in figures_in(text, every_word=True)[:1]]
        # "Over 80%" is no limit on a number of lines.
        figures = [one for one in figures if param.is_required or one.unit not in ("%", "percent")]
        values = self._valid(param, (f"{one.value:.15g}" for one in figures))
        numeric = [one for one in self.match.tool.params.values() if one.type in ("integer", "number")]
        return Slot(values if param.is_required or len(numeric) == 1 else [*values, None])

    def _moment(self, name: str, param: Param, habit: Habit) -> Slot:
        for phrase in (self.part.phrase, *self.part.borrowed):
            texts, now = phrase.named(*habit.kinds), bool(_NOW.search(phrase.text))
            if param.type == "date" and not param.is_required:
                days = [text for text in texts if not _NOW.search(text)]
                # A day that cannot be read goes to the tool as typed, which then says why.
                values = [value for day in days for value in self._valid(param, [day]) or [day]]
                if values or now:
                    return Slot([*values, None] if now else values, each=True)
            elif texts:
                return Slot(self._valid(param, self.match.profile.moments(name, phrase)) or [None])
        return Slot()

    def _host(self, name: str, param: Param) -> Slot:
        if self.part.follows and (seen := self.seen.named("host")):
            return Slot([*seen])
        for phrase in (self.part.phrase, *self.part.borrowed):
            here = [None] if HERE.search(phrase.text) and not param.is_required else []
            if hosts := phrase.named("host") or ([] if here else self._strangers(phrase)):
                return Slot([*hosts, *here], each=True)
            if here:
                return Slot()
            if taught := self._taught(name, param, phrase):
                return Slot(taught)
        return self._text(name, param, Habit(words=True)) if param.is_required else Slot()

    def _strangers(self, phrase: Phrase) -> list[str]:
        """A word in a host's place, as in "cpu on zeus". Left out, it would get this machine's figure."""
        words = [
            word
            for word in spans(phrase, 1, self.shortlist.lexicon.knows)
            if re.fullmatch(r"[A-Za-z][\w-]+", word)
        ]
        return [word for word in words if re.search(_AFTER_A_PLACE_WORD.format(word), phrase.text)][:1]

    def _text(self, name: str, param: Param, habit: Habit) -> Slot:
        phrase = self.part.phrase
        taken = {
            kind for other, one in self.match.profile.habits.items() if other != name for kind in one.kinds
        }
        kinds = habit.kinds | ({"quoted", "name"} - taken if habit.words else set())
        if self.part.follows and param.is_required and (seen := self.seen.named(*kinds)):
            return Slot([*seen])
        for source in (phrase, self.question) if param.is_required else (phrase,):
            if named := self._valid(param, source.named(*kinds)):
                return Slot(named, each=not self.match.tool.mutates)
        if taught := self._taught(name, param):
            return Slot(taught)
        if not habit.words:
            return Slot()
        return Slot(self._words(name, param))

    def _words(self, name: str, param: Param) -> list[Value | None]:
        profile, examples = self.match.profile, self.match.examples
        lengths = [len(one.params[name].split()) for one in examples if name in one.params]
        most = 4 if not lengths else 1 if max(lengths) == 1 else 6 if max(lengths) < 5 else 40
        if not param.is_required:
            if examples and not any(name in one.params for one in examples[:2]):
                return []
            values = self._valid(param, spans(Phrase(self.part.phrase.prose, ()), most, self._is_filler))
            return values if not values or (examples and name in examples[0].params) else [*values, None]
        for source in (self.part.phrase, self.question, self.seen):
            # A limit, or a figure to calculate with, is no name.
            text = without(
                source.text, [one for one in source.entities if one.kind in ("number", "duration")]
            )
            if most > 6:
                text = source.text
            if values := self._valid(
                param, spans(Phrase(text, ()), most, self._is_filler if most <= 6 else profile.is_filler)
            ):
                return values
        return self._valid(param, spans(self.part.phrase, most, lambda term: term in profile.title))

    def _is_filler(self, term: str) -> bool:
        computing = (one for one in self.shortlist.profiles if one.computes)
        return (
            self.match.profile.is_filler(term)
            or term in _VAGUE
            or any(self.shortlist.lexicon.is_only_of(term, one) for one in computing)
        )


def _says(phrase: Phrase, value: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-])", phrase.text, re.IGNORECASE | re.ASCII))
