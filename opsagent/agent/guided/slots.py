"""The values that each parameter may take: from the question, from what was observed, or from the YAML."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice, product

from opsagent.agent.figures import figures_in
from opsagent.agent.guided.entities import Kind, without
from opsagent.agent.guided.phrases import HERE, VAGUE, Phrase
from opsagent.agent.guided.plan import Part
from opsagent.agent.guided.profiles import SENTENCES, Habit
from opsagent.agent.guided.shortlist import Match, Shortlist
from opsagent.agent.guided.spans import spans
from opsagent.agent.words import terms
from opsagent.tools.params import Param, Value

_NOW = re.compile(r"(?i)\b(?:now|currently|current|today|rn)\b|现在|目前|当前|今天|今日")
_AFTER_A_PLACE_WORD = (
    r"(?i)\b(?:on|host|server|node|for|of) (?:the )?{0}\b(?!\s+[a-z]{{3,}}s\b)|\b{0}'s\b|^{0}\b ?[:：的]"
)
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
    shortlist: Shortlist
    part: Part
    match: Match
    question: Phrase
    seen: Phrase
    """What earlier calls showed, for a part that follows them."""
    now: datetime
    hosts: Sequence[str]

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
        # With two things looked up, "how many years" is between them.
        today = [str(self.now.year), str(self.now.date())] if "between" not in self.part.phrase.terms else []
        return Slot(figures=list(dict.fromkeys([*words, *amounts, *today])))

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
                # Of a host, "today" asks for the present and not for the day's mean.
                is_of_host = "host" in self.match.profile.takes
                days, now = (
                    [text for text in texts if not (is_of_host and _NOW.search(text))],
                    now and is_of_host,
                )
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
            for word in spans(phrase.prose, 1, self.shortlist.lexicon.knows)
            if re.fullmatch(r"[A-Za-z][\w-]+", word)
        ]
        words = [word for word in words if VAGUE.isdisjoint(terms(word)) and not phrase.is_remark]
        return [word for word in words if re.search(_AFTER_A_PLACE_WORD.format(word), phrase.text)][:1]

    def _text(self, name: str, param: Param, habit: Habit) -> Slot:
        phrase = self.part.phrase
        taken = {
            kind for other, one in self.match.profile.habits.items() if other != name for kind in one.kinds
        }
        kinds = habit.kinds | (_NAMES - taken if habit.words and not habit.constants else set())
        if self.part.follows and param.is_required and (seen := self.seen.named(*kinds)):
            return Slot([*seen])
        for source in (phrase, self.question) if param.is_required else (phrase,):
            if named := self._valid(param, source.named(*kinds)):
                return Slot(named, each=not self.match.tool.mutates)
        if taught := self._taught(name, param) or self._valid(
            param, (c for c in habit.constants if c.isalpha() and _says(phrase, c))
        ):
            return Slot(taught)
        if not habit.words:
            return Slot()
        return Slot(self._words(name, param))

    def _words(self, name: str, param: Param) -> list[Value | None]:
        profile = self.match.profile
        lengths = [len(one.params[name].split()) for one in self.match.examples if name in one.params]
        if name in SENTENCES or max(lengths, default=0) >= 5:
            sentences = spans(self.part.phrase.text, 40, profile.is_filler)
            return self._valid(param, self.seen.text.splitlines() or sentences)
        most = 4 if not lengths else 1 if max(lengths) == 1 else 6
        if not param.is_required:
            return self._optional_words(name, param, most)
        for source in (self.part.phrase, self.question, self.seen):
            # What is shaped like a name is the name. A limit, or a figure to calculate with, is none.
            shaped = [text for text in source.named("host", "url") if text not in self.hosts]
            figures = [one for one in source.entities if one.kind in ("number", "duration", "date")]
            words = spans(without(source.text, figures), most, self._is_filler)
            if values := self._valid(
                param, shaped if most < 6 and not self._has_rival(name) else []
            ) or self._valid(param, words):
                return values
        return self._valid(param, spans(self.part.phrase.text, most, lambda term: term in profile.title))

    def _optional_words(self, name: str, param: Param, most: int) -> list[Value | None]:
        """A small model fills in whatever it is offered, so a word is offered only with a reason."""
        phrase, examples, habit = self.part.phrase, self.match.examples, self.match.profile.habits[name]
        kept = [one for one in phrase.entities if one.kind != "number" or not one.text.isdigit()]
        words = spans(without(phrase.text, kept), most, self._is_filler)
        is_called_for = not phrase.terms.isdisjoint(terms(name))
        if self._has_rival(name) and not is_called_for:
            words = [word for word in words if re.search(rf"\b(?:in|on) {re.escape(word)}\b", phrase.text)]
        elif habit.constants and not is_called_for:
            words = [word for word in words if re.search(rf"\b(?:in|from) {re.escape(word)}\b", phrase.text)]
        if not any(name in one.params for one in examples[:2]):
            if examples:
                return []
            words = [
                word
                for word in words
                if word.isascii() and not any(map(self.shortlist.lexicon.knows, terms(word)))
            ]
        values = self._valid(param, words)
        return (
            values
            if not values or is_called_for or (examples and name in examples[0].params)
            else [*values, None]
        )

    def _has_rival(self, name: str) -> bool:
        """Whether another required parameter takes the question's words too."""
        habits, params = self.match.profile.habits, self.match.tool.params
        return any(habits[other].words and params[other].is_required for other in params if other != name)

    def _is_filler(self, term: str) -> bool:
        computing = (one for one in self.shortlist.profiles if one.computes)
        return (
            self.match.profile.is_filler(term)
            or term in VAGUE
            or any(self.shortlist.lexicon.is_only_of(term, one) for one in computing)
        )


def _says(phrase: Phrase, value: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-])", phrase.text, re.IGNORECASE | re.ASCII))
