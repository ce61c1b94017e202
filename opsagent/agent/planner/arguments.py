"""The values that a call may have. Each comes from the question, from an earlier result or from the tool's YAML."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice, product
from typing import Any

from opsagent.agent.planner.moments import timings
from opsagent.agent.planner.profile import Profile, Takes
from opsagent.agent.planner.quantities import Asked
from opsagent.agent.planner.question import TIMES, Mention, Question
from opsagent.core.records import Call
from opsagent.language import vocabulary
from opsagent.language.figures import figures_in
from opsagent.language.units import UNITS
from opsagent.language.words import Word, is_descriptive, one_of, terms, vague_terms
from opsagent.tools.parameters import Param

_MOST_CALLS = 8
_FEW_CHOICES = 4


@dataclass
class Slot:
    values: list[Any] = field(default_factory=list)
    """Each gets a call of its own, as with two hosts. None leaves the parameter out."""
    guesses: list[Any] = field(default_factory=list)
    """Where there is no value: the question's words that might be one."""


@dataclass
class Arguments:
    profile: Profile
    request: Question
    around: Sequence[Question]
    """The clauses and earlier questions that it may borrow from, the nearest first."""
    known: Collection[str]
    catalogued: Collection[tuple[str, str]]
    now: datetime
    quantity: Asked | None = None
    slots: dict[str, Slot] = field(default_factory=dict)
    used: set[Mention] = field(default_factory=set)

    def __post_init__(self) -> None:
        params = self.profile.tool.params
        self.slots = {name: Slot() for name in params}
        # First what plainly belongs to a parameter, so that no other takes it for want of better.
        for fill in (self._plain, self._loose):
            for name, param in params.items():
                if not self.slots[name].values:
                    self.slots[name] = fill(name, param)

    @property
    def missing(self) -> list[str]:
        params = self.profile.tool.params
        timed = {name for timing in self._timings() for name in timing}
        return [
            name
            for name, slot in self.slots.items()
            if params[name].is_required and not slot.values and name not in timed
        ]

    @property
    def misfits(self) -> int:
        """How many kinds of thing the request names that the tool cannot take, or that it needs and is not given."""
        named = [
            one for one in self.request.mentions if one.shape not in (*TIMES, "number")
        ] + self.request.times
        numbers = self.request.shaped("number")
        if self.profile.computes:
            return 3 * any(one.shape not in TIMES for one in named) + 2 * (not named and not numbers)
        is_timed = bool(self._timings())
        unused = {
            one.shape for one in named if one not in self.used and not (is_timed and one.shape in TIMES)
        }
        unused -= {
            one.shape for one in named if any(one.text in slot.guesses for slot in self.slots.values())
        }
        lacking = [
            name
            for name in self.missing
            if name in self.profile.takes
            and (self.profile.takes[name].is_text or not self.profile.takes[name].kinds)
        ]
        is_narrow = (
            "every" in self.request.cues
            and not self.request.names
            and not ("host" in self.profile.kinds or self.profile.gives("host"))
        )
        # A query is for the tool that runs it, whatever is said around it.
        return (
            len(unused)
            + 3 * ("promql" in unused)
            + bool(unused & {"path", "address"})
            + 2 * len(lacking)
            + is_narrow
            + (len(numbers) > 1)
        )

    def calls(self, reason: str) -> list[Call]:
        given = {name: slot.values for name, slot in self.slots.items() if slot.values}
        ways = islice(product(*given.values(), self._timings() or [{}]), _MOST_CALLS)
        return [
            Call(
                self.profile.tool.name,
                {k: v for k, v in zip(given, way, strict=False) if v is not None} | way[-1],
                reason,
            )
            for way in ways
        ]

    def valid(self, name: str, texts: Iterable[str]) -> list[Any]:
        values = []
        for text in texts:
            with suppress(ValueError):
                values.append(self.profile.tool.params[name].read(text, self.now))
        return list(dict.fromkeys(values))

    def _timings(self) -> list[dict[str, str]]:
        tool = self.profile.tool
        return next(filter(None, (timings(tool, one, self.now) for one in (self.request, *self.around))), [])

    def _plain(self, name: str, param: Param) -> Slot:
        if param.enum:
            return self._choice(name, param)
        if param.type in ("integer", "number"):
            return self._number(name, param)
        if param.type != "string":
            return Slot(self._taught(name, self.request) if param.type == "boolean" else [])
        takes = self.profile.takes[name]
        if "quantity" in takes.kinds and self.quantity and self.quantity.is_all:
            return Slot([self.quantity.name])
        # As in "by route", where an example shows that the parameter's name introduces its value.
        if any(f"{name} {one.example.params.get(name)}" in one.example.ask for one in self.profile.samples):
            introduced = re.search(rf"\b{re.escape(name)} ([\w/.-]+)", self.request.text)
            # The "host" of "which host uses the most?" is part of the asking, and introduces nothing.
            is_plain = introduced and not self._is_in_a_cue(introduced.start())
            if introduced and is_plain and terms(introduced[1]) and not param.is_required:
                return Slot(self.valid(name, [introduced[1]]))
        for source in (self.request, *self.around):
            here = [None] if "here" in source.cues and "host" in takes.kinds and not param.is_required else []
            fitting = [one for one in self._free(source) if _fits(one, takes)]
            if values := [*self._take(name, fitting), *here] or (
                not takes.is_text and self._taught(name, source)
            ):
                return Slot(values)
            # An address of its own, though nothing knows it, comes before another clause's name.
            if takes.kinds and any(one.shape == "address" and not one.kinds for one in self._free(source)):
                break
        return Slot()

    def _loose(self, name: str, param: Param) -> Slot:
        takes = self.profile.takes.get(name)
        if not takes or param.enum or takes.is_formula:
            return Slot()
        if takes.is_text:
            return self._text(name, param)
        if "promql" in takes.shapes or (takes.shapes & {"path", "url"} and not param.is_required):
            return Slot()
        # Another parameter that must be given has the first claim.
        if not param.is_required and set(self.missing) & set(self.profile.takes):
            return Slot()
        if not param.is_required and name != self._first_named():
            return Slot()
        shapes = ("address", "camel", "snake", "quoted") if param.is_required else ("address",)
        for source in (self.request, *self.around):
            # A name that nothing knows goes to the tool, which says so. Left out, it would mean all, or this machine.
            if strangers := [
                one for one in self._free(source) if one.shape in shapes and not one.kinds - {"metric"}
            ]:
                return Slot(self._take(name, strangers))
        return self._bare_words(name, param)

    def _free(self, source: Question) -> list[Mention]:
        return [one for one in source.mentions if one not in self.used and not self.is_verb(one)]

    def is_verb(self, mention: Mention) -> bool:
        """As the opening "search" of "search the logs" is, though a service has that name too."""
        return (mention.start, mention.text) == (0, self.profile.tool.name.split("_")[0])

    def _take(self, name: str, mentions: list[Mention]) -> list[Any]:
        taken = [one for one in mentions if self.valid(name, [one.text])]
        self.used.update(taken)
        return self.valid(name, (one.text for one in taken))

    def _choice(self, name: str, param: Param) -> Slot:
        for source in (self.request, *self.around):
            said = source.terms.union(*(terms(one.text) for one in source.mentions))
            said -= self.quantity.terms if self.quantity else set()
            named = [one for one in param.enum or [] if terms(one) and said.issuperset(terms(one))]
            named += [
                one for one in param.enum or [] if not terms(one) and one in source.text.lower().split()
            ]
            # The "all" and "up" of "are all targets up?" choose nothing.
            named = [one for one in named if param.is_required or set(terms(one)) - vague_terms()]
            if named:
                self.used.update(one for one in source.mentions if one.text in named and param.is_required)
                return Slot(self.valid(name, named))
            if taught := self._taught(name, source):
                return Slot(taught)
        return Slot(guesses=self.valid(name, param.enum or []) if param.is_required else [])

    def _number(self, name: str, param: Param) -> Slot:
        mentions = [one for one in self.request.shaped("number") if one not in self.used]
        # "Over 80%" is no limit on a number of lines.
        figures = {one: figure for one in mentions for figure in figures_in(one.text, every_word=True)[:1]}
        for mention, figure in figures.items():
            is_taught = figure.unit in ("", "count") and any(
                name in one.example.params for one in self.profile.samples
            )
            if (param.is_required or is_taught) and (values := self.valid(name, [f"{figure.value:.15g}"])):
                self.used.add(mention)
                return Slot(values)
        return Slot()

    def _taught(self, name: str, source: Question) -> list[Any]:
        """The value that examples give whenever they have a word or a cue of this request, and never otherwise."""

        def marks(question: Question) -> set[str]:
            return {*question.terms - vague_terms(), *(f"<{cue}>" for cue in question.cues & {"every"})}

        samples, mine = self.profile.samples, marks(source)
        votes: dict[str, int] = {}
        for mark in mine:
            values = {one.constants.get(name) for one in samples if mark in marks(one.question)}
            # One example may have a word by chance. A choice among a few is a smaller risk than any text.
            is_shown = (
                name not in self.profile.takes or self.profile.tool.params[name].enum or mark == "<every>"
            )
            if (
                len(values) == 1
                and (value := values.pop())
                and (is_shown or sum(mark in marks(one.question) for one in samples) > 1)
            ):
                votes[value] = votes.get(value, 0) + 1
        if "host" in getattr(self.profile.takes.get(name), "kinds", ()) and (
            "every" not in source.cues or any(one.kinds for one in source.names)
        ):
            return []
        return self.valid(name, sorted(votes, key=lambda value: -votes[value])[:1])

    def _text(self, name: str, param: Param) -> Slot:
        request, profile = self.request, self.profile
        if quoted := self._take(name, request.shaped("quoted")):
            return Slot(quoted)
        if profile.tool.mutates:
            return Slot([request.text] if param.is_required else [])
        if named := self._take(
            name, [one for one in self._free(request) if one.shape in ("camel", "snake", "url")]
        ):
            return Slot(named)
        words = self._unexplained(profile.vocabulary)
        if not param.is_required:
            # A filter that nobody asked for would turn a result into "nothing found".
            texts = [
                _whole_name(request.text, one)
                for one in words
                if one.term not in self.known and request.text[one.start].isascii()
            ]
            numbers = [one.text for one in request.shaped("number") if one not in self.used]
            return Slot(guesses=[None, *self.valid(name, [*numbers, *texts])[:3]] if texts or numbers else [])
        own = [
            one
            for one in self._unexplained(profile.name_terms)
            if one.term not in vague_terms() and one.term not in UNITS
        ]
        words = [one for one in own if one in words] or own
        if kinds := profile.takes[name].kinds:
            endings = vocabulary.words("questions.descriptive_endings")
            listed = [one for one in own if any((kind, one.term) in self.catalogued for kind in kinds)]
            labels = [
                one
                for one in words
                if one.term not in self.known and not request.text[one.start : one.end].endswith(endings)
            ]
            taken = {str(value) for slot in self.slots.values() for value in slot.values}
            texts = [request.text[one.start : one.end] for one in own if one in (*listed, *labels)]
            if listed:
                return Slot([" ".join(text for text in texts if text not in taken)])
        proper = [one for one in own if one.start and request.text[one.start].isupper()]
        names = [one for one in self._free(request) if one.shape == "word"]
        self.used.update(names)
        return Slot(self._stretches([*(proper or words), *names]))

    def _stretches(self, pieces: Sequence[Word | Mention]) -> list[str]:
        """From the first piece to the last. Two things that are to be compared each get their own."""
        if not pieces:
            return []
        text = self.request.text[min(one.start for one in pieces) : max(one.end for one in pieces)]
        between = f"{one_of('questions.joiners')}|{one_of('questions.cues.compare')}"
        are_two = self.request.cues & {"difference", "compare", "arithmetic", "elapsed"}
        return re.split(f", | ?(?:{between}) ?", text) if are_two else [text]

    def _bare_words(self, name: str, param: Param) -> Slot:
        """A name that only its place in the sentence gives away, as in "is mailer up?"."""
        request, profile = self.request, self.profile
        words = [
            one
            for one in self._unexplained(profile.title)
            if one.term not in vague_terms() and not any(one.start == its.start for its in self.used)
            if not (one.term in UNITS and request.follows("questions.target_units", one.start))
        ]
        texts = {one: _whole_name(request.text, one) for one in words}
        labelled = [
            one for one in words if self._is_labelled(one, name) and one.term not in profile.vocabulary
        ]
        plain = [one for one in words if one in labelled or self._may_be_a_name(one)]
        # A word that is searched for is no name as well.
        searched = " ".join(str(value) for slot in self.slots.values() for value in slot.values).split()
        strange = [one for one in plain if one.term not in self.known and texts[one] not in searched]
        if param.is_required:
            others = [
                one.text for source in (request, *self.around) for one in self._free(source) if one.is_name
            ]
            fresh = [one for one in plain if one.term not in profile.vocabulary]
            guesses = self.valid(name, [*others, *(texts[one] for one in [*strange, *fresh])])
            return Slot(guesses=guesses[:_FEW_CHOICES])
        if (
            self.used
            or request.cues & {"here", "every"}
            or any(slot.guesses for slot in self.slots.values() if None not in slot.guesses)
        ):
            return Slot()
        sure = [
            one
            for one in strange
            if one in labelled
            or request.follows("questions.prepositions", one.start)
            or (request.cues & {"why", "well"} and request.follows("questions.auxiliaries", one.start))
            or request.text[one.end :].startswith("'s")
        ]
        if len(sure) == 1 and name == self._first_named():
            return Slot(self.valid(name, [texts[sure[0]]]))
        guesses = self.valid(name, (texts[one] for one in [*labelled, *strange]))[:_FEW_CHOICES]
        return Slot(guesses=[None, *guesses] if guesses and name == self._first_named() else [])

    def _first_named(self) -> str | None:
        """The optional parameter that a bare word is likeliest to be for."""
        params, takes = self.profile.tool.params, self.profile.takes
        open_ones = [
            name
            for name, one in takes.items()
            if one.kinds and not (one.is_text or one.shapes - {"address"} or params[name].enum)
        ]
        said = [
            name for name in open_ones if self.request.terms.intersection(terms(" ".join(takes[name].kinds)))
        ]
        hosts = [name for name in open_ones if "host" in takes[name].kinds and self.request.shaped("address")]
        return next(iter(said or hosts or open_ones), None)

    def _is_labelled(self, word: Word, name: str) -> bool:
        """As "prod" is in "the prod namespace" and "namespace prod"."""
        kinds = terms(" ".join(self.profile.takes[name].kinds))
        return not is_descriptive(self.request.text[word.start : word.end]) and any(
            one.term in kinds and min(abs(one.start - word.end), abs(word.start - one.end)) < 2
            for one in self.request.words
        )

    def _may_be_a_name(self, word: Word) -> bool:
        text = _whole_name(self.request.text, word)
        taught = any(
            not value.isascii() for one in self.profile.samples for value in one.example.params.values()
        )
        is_inflected = text.endswith(vocabulary.words("questions.descriptive_endings"))
        is_a_state = is_descriptive(text) or (
            is_inflected and self.request.follows("questions.auxiliaries", word.start)
        )
        return (
            text.isascii() or (taught and not self.profile.kinds & {"host", "service"})
        ) and not is_a_state

    def _unexplained(self, vocabulary: Collection[str]) -> list[Word]:
        return [
            one
            for one in self.request.words
            if one.term not in vocabulary and not self._is_in_a_cue(one.start)
        ]

    def _is_in_a_cue(self, position: int) -> bool:
        return any(start <= position < end for start, end in self._cue_spans)

    @cached_property
    def _cue_spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in re.finditer(f"(?i){one_of('questions.cues')}", self.request.text)]


def _fits(mention: Mention, takes: Takes) -> bool:
    if "promql" in takes.shapes:
        return mention.shape == "promql" or "metric" in mention.kinds or mention.text.count("_") > 1
    return bool(takes.kinds & mention.kinds) or (mention.shape in takes.shapes and not mention.kinds)


def _whole_name(text: str, word: Word) -> str:
    """With what hyphens join to it, and the capitalised words beside a capitalised one, as in Asia/Tokyo."""
    if not text[word.start].isascii():
        return text[word.start : word.end]
    is_proper = word.start > 0 and text[word.start].isupper()
    for path in re.finditer(r"(?<![\w/])[A-Z][a-z]+(?:/[A-Z][\w-]+)+", text):
        if path.start() <= word.start < path.end():
            return path[0]
    before = re.search(r"(?:(?<= )[A-Z][a-z]+ )*$" if is_proper else r"[\w-]*$", text[: word.start], re.ASCII)
    after = re.match(r"[\w-]*" + r"(?: [A-Z][a-z]+)*" * is_proper, text[word.end :], re.ASCII)
    return f"{before[0] if before else ''}{text[word.start : word.end]}{after[0] if after else ''}"
