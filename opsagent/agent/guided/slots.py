"""The values that each parameter may take: from the question, from what was observed, or from the YAML."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice, product

from opsagent.agent.guided.combining import combined
from opsagent.agent.guided.conversions import conversions
from opsagent.agent.guided.entities import Kind
from opsagent.agent.guided.parts import Part
from opsagent.agent.guided.phrases import HERE, Phrase
from opsagent.agent.guided.profiles import Habit
from opsagent.agent.guided.routing import Router
from opsagent.agent.guided.shortlist import Match
from opsagent.agent.guided.wording import Wording, strangers
from opsagent.language.figures import figures_in
from opsagent.language.words import terms
from opsagent.tools.parameters import Param, Value

_NOW = re.compile(r"(?i)\b(?:now|currently|current|today|rn)\b|现在|目前|当前|今天|今日")
_YEAR = re.compile(r"\b[12]\d{3}\b(?![-.]\d)")
_WITH_DIGITS = re.compile(r"[A-Za-z_][\w.:-]*\d[\w:-]*|\d+(?:[-:.]\d+)*", re.ASCII)
_STATUSES = re.compile(r"[2-5]0\ds")
_MOST_FIGURES = 100
_NAMES: set[Kind] = {"quoted", "name"}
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
    router: Router
    part: Part
    match: Match
    question: Phrase
    notes: Sequence[str]
    """What each earlier call showed, for a part that follows them."""
    now: datetime

    @cached_property
    def seen(self) -> Phrase:
        return self.router.phrase("\n".join(self.notes))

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
            param, self.router.shortlist.lexicon.taught(self.match.profile, name, phrase or self.part.phrase)
        )

    def _composed(self) -> Slot:
        phrase = self.part.phrase
        if "query" in self.match.profile.takes and (queries := self._queries()):
            return Slot([*queries], each=True)
        if self.part.follows and "<age>" in phrase.terms and not _YEAR.search(self.seen.text):
            return Slot()
        if self.match.tool.is_built_in and self.match.profile.computes:
            formula = combined(phrase, self.notes)
            if formulas := [formula] if formula else conversions(phrase.text, self.seen.text):
                return Slot([*formulas])
            if self.part.only_combines:
                return Slot()
        text = f"{phrase.text}\n{self.seen.text}"
        words = _WITH_DIGITS.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text))
        amounts = [f"{one.value:.15g}" for one in figures_in(text, every_word=True) if not one.readings]
        # With two things looked up, "how many years" is between them.
        today = [] if "between" in phrase.terms else [str(self.now.year), str(self.now.date())]
        return Slot(figures=list(dict.fromkeys([*words, *amounts, *today]))[:_MOST_FIGURES])

    def _queries(self) -> list[str]:
        phrase, metrics = self.part.phrase, self.router.metrics
        hosts = next(filter(None, (one.named("host") for one in (phrase, *self.part.borrowed))), [])
        return [
            metrics.query(text, phrase, hosts) if metrics and text in metrics.names else text
            for text in phrase.named("query")
        ] or self._standing_queries()

    def _standing_queries(self) -> list[str]:
        """Those of the examples that name no metric and share a subject with the phrase, such as `up == 0`."""
        profile, phrase = self.match.profile, self.part.phrase
        return [
            value
            for example in self.match.examples[:1]
            if not phrase.named("name") and not profile.phrases[profile.tool.examples.index(example)].entities
            if self.match.named.intersection(terms(example.ask))
            for name, value in example.params.items()
            if profile.habits[name].composed
        ]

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
            texts = [text for text in phrase.named(*habit.kinds) if not _STATUSES.fullmatch(text)]
            if param.type == "date" and not param.is_required:
                # Of a host, "today" asks for the present and not for the day's mean.
                is_of_host = "host" in self.match.profile.takes
                days = [text for text in texts if not (is_of_host and _NOW.search(text))]
                now = is_of_host and bool(_NOW.search(phrase.text))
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
            if hosts := phrase.named("host") or ([] if here else strangers(self.router, phrase)):
                return Slot([*hosts, *here], each=True)
            if here:
                return Slot()
            if taught := self._taught(name, param, phrase):
                return Slot(taught)
        return self._text(name, param, Habit(words=True)) if param.is_required else Slot()

    def _text(self, name: str, param: Param, habit: Habit) -> Slot:
        phrase, habits = self.part.phrase, self.match.profile.habits
        taken = {kind for other, one in habits.items() if other != name for kind in one.kinds}
        kinds = habit.kinds | (_NAMES - taken if habit.words and not habit.constants else set())
        if self.part.follows and param.is_required and (seen := self.seen.named(*kinds)):
            return Slot([*seen])
        for source in (phrase, self.question) if param.is_required else (phrase,):
            if named := self._valid(param, source.named(*kinds)):
                return Slot(named, each=not self.match.tool.mutates)
        said = sorted(value for value in habit.constants if value.isalpha() and _says(phrase, value))
        values = self._taught(name, param) or self._valid(param, said)
        return Slot(values or (self._words(name, param) if habit.words else []))

    def _words(self, name: str, param: Param) -> list[Value | None]:
        wording, phrase = Wording(self.router, self.match, name), self.part.phrase
        if not param.is_required:
            words = wording.optional(phrase)
            values = self._valid(param, filter(None, words))
            return [*values, None] if values and None in words else values
        if wording.is_sentence and self.seen.text:
            return self._valid(param, self.seen.text.splitlines())
        for source in (phrase, self.question, self.seen):
            if values := self._valid(param, wording.required(source)):
                return values
        return self._valid(param, wording.last_resort(phrase))


def _says(phrase: Phrase, value: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-])", phrase.text, re.IGNORECASE | re.ASCII))
