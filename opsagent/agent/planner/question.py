"""A question, or a clause of one, reduced to the things that it names, its words and its cues."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import pairwise

from opsagent.core.readings import Entity
from opsagent.language import vocabulary
from opsagent.language.spans import WORD, Span, spans_in
from opsagent.language.units import UNITS
from opsagent.language.words import Word, located_terms, one_of, stem, terms, vague_terms

TIMES = ("date", "duration", "clock")
# In a shorter word, a slip as often makes another word.
_SHORTEST_TYPO = 4


@dataclass(frozen=True)
class Mention(Span):
    kinds: frozenset[str] = frozenset()
    """What a catalogue knows by this name: a host, a service."""

    @property
    def is_name(self) -> bool:
        return self.shape in ("address", "camel", "snake", "word")


@dataclass(frozen=True)
class Question:
    text: str
    mentions: tuple[Mention, ...]
    words: tuple[Word, ...]
    """Those outside the mentions, less the ones that carry no meaning."""
    cues: frozenset[str]
    """How it asks, such as `why` or `every`: the keys of questions.cues in the word files."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(word.term for word in self.words)

    @property
    def manners(self) -> frozenset[str]:
        """Ways of asking that tell a tool as well as a word does."""
        # Asking whether a thing is well tells the tool only where nothing else does.
        telling = {"howto", "who"} | ({"well"} if len(self.terms - vague_terms()) < 3 else set())
        return frozenset(f"<{cue}>" for cue in self.cues & telling)

    @cached_property
    def names(self) -> list[Mention]:
        return [one for one in self.mentions if one.is_name]

    @cached_property
    def times(self) -> list[Mention]:
        """Less "today", which any tool's present is part of."""
        today = vocabulary.table("times.days_back")["0"]
        return [one for one in self.shaped(*TIMES) if one.text.lower() not in today]

    @cached_property
    def gist(self) -> str:
        """Without its names and days, which say nothing about the tool and would blur a comparison of meaning."""
        text = self.text
        for one in reversed(self.mentions):
            before, after = text[: one.start], text[one.end :].removeprefix("'s")
            if one.shape == "promql" or "metric" in one.kinds:
                text = f"{before} PromQL metric {after}"
            elif one.is_name or one.shape == "date":
                text = re.sub(f"(?i){one_of('questions.prepositions')} (?:the )?$", "", before) + after
        return re.sub(r" (?=[?？.,])", "", " ".join(text.split())) or self.text

    @cached_property
    def is_a_question(self) -> bool:
        return bool(
            re.search(
                rf"(?i)^{one_of('questions.asking')}|[?？]$|{one_of('questions.asking_anywhere')}", self.text
            )
        )

    @cached_property
    def is_order(self) -> bool:
        """It asks for something to be done, not found out."""
        polite, order = one_of("questions.polite"), one_of("questions.orders")
        return bool(re.match(rf"(?i)(?:{polite}[ ,]*)*{order}", self.text)) and not (
            self.text.rstrip().endswith(("?", "？")) and not re.match(f"(?i){polite}", self.text)
        )

    def shaped(self, *shapes: str) -> list[Mention]:
        return [one for one in self.mentions if one.shape in shapes]

    def follows(self, section: str, start: int) -> bool:
        """Whether one of a section's words stands just before that place."""
        return bool(re.search(rf"(?i){one_of(section)} ?(?:the )?$", self.text[:start]))


class Reader:
    """Reads questions with the names that the catalogues hold, and forgives slips in those and in `known` terms."""

    def __init__(self, entities: Iterable[Entity] = (), known: Collection[str] = ()) -> None:
        self._known = known
        self._entities: dict[str, list[Entity]] = defaultdict(list)
        for entity in entities:
            # A metric called `up`, or a workload called `cache`, is more often meant as the plain word.
            is_a_word = entity.name.isalpha() and (
                entity.kind in ("metric", "job") or stem(entity.name) in known
            )
            if entity.kind in ("host", "service") or not (is_a_word or entity.kind == "quantity"):
                for name in (entity.name, *entity.aliases):
                    self._entities[_plain(name)].append(entity)

    def read(self, text: str) -> Question:
        text = " ".join(text.split())
        mentions = sorted(self._mentions(text), key=lambda one: one.start)
        prose = list(text)
        for one in mentions:
            prose[one.start : one.end] = "\0" * (one.end - one.start)
        rest = "".join(prose)
        cues = {cue for cue in vocabulary.table("questions.cues") if re.search(_cue(cue), rest)}
        rest = re.sub(_cue("here"), lambda match: " " * len(match[0]), rest)
        words = [replace(word, term=self._respelt(word.term)) for word in located_terms(rest)]
        if re.search(f"(?i){one_of('questions.well_endings')}[?.!]*$", rest):
            cues.add("well")
        if {"compare", "margin"} <= cues and not any(one.shape == "number" for one in mentions):
            cues.add("difference")
        if re.search(
            rf"(?i)(?:^|{one_of('questions.asking')}(?:'s| is)? )[\d.%]+ {one_of('questions.scaling')}", text
        ):
            cues.add("arithmetic")
        if cues & {"most", "least"} and not {word.term for word in words}.isdisjoint(terms("host")):
            cues.add("every")
        return Question(text, tuple(mentions), tuple(words), frozenset(cues))

    def clauses(self, question: Question) -> list[Question]:
        """Cut wherever one request may end and the next begin."""
        text, start, found = question.text, 0, []
        for cut in re.finditer(
            rf"(?i)(?:(?:[,;:?!.](?= |$)|[，；：？！。、]|{one_of('questions.joiners')}) ?)+", text
        ):
            if not any(one.start <= cut.start() < one.end for one in question.mentions):
                found.append(text[start : cut.start()] + "?" * bool(set(cut[0]) & set("?？")))
                start = cut.end()
        return [self.read(one) for one in (*found, text[start:]) if one.strip(" ?")]

    def _mentions(self, text: str) -> Iterator[Mention]:
        periods = [
            Span("duration", match[0], *match.span())
            for match in re.finditer(f"(?i){one_of('questions.periods')}", text)
        ]
        # MiB is spelt as a name is.
        shaped = (one for one in spans_in(text) if not (one.shape == "camel" and one.text.lower() in UNITS))
        spans = [*periods, *(one for one in shaped if not _overlaps(one, periods))]
        for span in spans:
            known = self._entities.get(_plain(span.text), []) if span.shape != "number" else []
            yield _mention(span, known)
        words = [Span("word", match[0], *match.span()) for match in re.finditer(WORD, text, re.ASCII)]
        # People put a space into a name: "check out", "order service".
        pairs = [
            Span("word", text[one.start : other.end], one.start, other.end) for one, other in pairwise(words)
        ]
        for span in (*pairs, *words):
            if not _overlaps(span, spans) and (known := self._named(span.text, _is_counted(span, spans))):
                spans.append(span)
                yield _mention(span, known)

    def _named(self, word: str, is_counted: bool) -> list[Entity]:
        if _cue("every").fullmatch(word):
            return []
        if found := self._entities.get(_plain(word)):
            # "Is redis up?" is about the service, though a metric is called redis_up.
            first = self._entities.get(_plain(word.split()[0]), []) if " " in word else []
            is_of_a_service = any(one.kind == "service" for one in first)
            return [one for one in found if not (is_of_a_service and one.kind == "metric")]
        if is_counted or " " in word or all(term in self._known for term in terms(word)):
            return []
        return self._entities.get(_nearest(_plain(word), self._entities), [])

    def _respelt(self, term: str) -> str:
        return term if term in self._known else _nearest(term, self._known)


def _mention(span: Span, known: list[Entity]) -> Mention:
    """Spelt as the catalogue has it, unless it was called by another of its names."""
    aliases = {alias for entity in known for alias in entity.aliases}
    text = known[0].name if known and span.text not in aliases else span.text
    return Mention(span.shape, text, span.start, span.end, frozenset(entity.kind for entity in known))


def _is_counted(word: Span, spans: Iterable[Span]) -> bool:
    """As in "4 workers", which is no slip for a service called worker."""
    return any(one.shape == "number" and one.end + 1 == word.start for one in spans)


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(span.start < one.end and one.start < span.end for one in others)


def _plain(name: str) -> str:
    """People leave out the hyphen of db-1."""
    return re.sub(r"(?<=[a-z])[-_ ]", "", name.lower())


def _nearest(word: str, known: Iterable[str]) -> str:
    if len(word) < _SHORTEST_TYPO or not (word.isascii() and word.isalpha()):
        return word
    alike = [one for one in known if one[:1] == word[0] and abs(len(one) - len(word)) < 2 and one.isalpha()]
    swapped = [one for one in alike if sorted(one) == sorted(word)]
    return next(
        iter(
            get_close_matches(word, swapped, 1, 0.7)
            or get_close_matches(word, alike if word[4:] else [], 1, 0.85)
        ),
        word,
    )


@cache
def _cue(name: str) -> re.Pattern[str]:
    return re.compile(one_of(f"questions.cues.{name}"), re.IGNORECASE)
