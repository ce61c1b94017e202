"""Ranks the tools for a request, by meaning, by shared words, and by what they can do with what it names."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from opsagent.agent.planner.arguments import Arguments
from opsagent.agent.planner.conversions import conversions
from opsagent.agent.planner.profile import Profile, Sample
from opsagent.agent.planner.quantities import Quantities
from opsagent.agent.planner.question import Question
from opsagent.core.readings import Entity
from opsagent.language.words import glossary_terms, terms, vague_terms
from opsagent.tools.declaration import Tool

_DESCRIPTION_BONUS = 0.2
_DESCRIPTION_WORD, _EXAMPLE_WORD = 0.8, 0.7
_NEAR_WORD = 0.5
_WORDING = 0.6
_MISFIT = 0.2
_NEAREST = 16
_LIKE_AN_EXAMPLE = 0.8


class Embed(Protocol):
    def __call__(self, texts: list[str], *, keep: bool = False) -> Any:
        """One unit vector for each text, as the rows of a NumPy array. `keep` stores them for later runs."""
        ...


@dataclass(frozen=True)
class Match:
    profile: Profile
    meaning: float
    """How like the request the tool's description or likest example is, from 0 to 1."""
    wording: float
    """The share of the request's words that the tool uses, the rare ones counting most."""
    misfits: int
    """Things that the request names and the tool cannot take, or that it needs and the request lacks."""
    samples: list[Sample]
    """The likest first."""
    found: Entity | None = None
    """What its catalogue has for the request's words."""

    @property
    def description(self) -> str:
        return (f"Has {self.found.name}. " if self.found else "") + self.profile.tool.description

    @property
    def score(self) -> float:
        return self.meaning + _WORDING * self.wording - _MISFIT * self.misfits


class Shortlist:
    def __init__(
        self, tools: Mapping[str, Tool], embed: Embed | None, now: datetime, entities: Sequence[Entity] = ()
    ) -> None:
        self._now = now
        self.profiles = [Profile(tool) for tool in tools.values()]
        self._spread = Counter(term for one in self.profiles for term in one.vocabulary)
        self.known = {*self._spread, *glossary_terms(), *vague_terms()}
        """The terms that are ordinary words here. Any other may be a name."""
        self.subjects = _rare(one.name_terms for one in self.profiles) | _rare(
            one.title for one in self.profiles
        )
        """The terms that tell one tool, or a few, from the others."""
        self.kinds = {term for one in self.profiles for kind in one.kinds for term in terms(kind)} - set(
            terms("name path source")
        )
        self._quantities = Quantities(one for one in entities if one.kind == "quantity")
        entities = [one for one in entities if one.kind != "quantity"]
        words = {word: terms(word) for word in {word for one in entities for word in one.name.split("_")}}
        self._entities: dict[Entity | None, set[str]] = {
            one: {term for word in one.name.split("_") for term in words[word]} for one in entities
        }
        self.catalogued = {(one.kind, term) for one in entities for term in self._entities[one]}
        """Each kind of thing, with each term in the names of such things."""
        self._embed = embed
        texts = [text for one in self.profiles for text in _references(one)]
        self._places = {text: n for n, text in enumerate(dict.fromkeys(texts))}
        self._references: Any = embed(list(self._places), keep=True) if embed else None
        self._likeness: dict[str, list[float]] = {}

    def profile(self, name: str) -> Profile:
        return next(one for one in self.profiles if one.tool.name == name)

    def sharing(self, sample: Sample) -> list[Profile]:
        """The tools that have that example."""
        return [
            one for one in self.profiles if any(its.example.ask == sample.example.ask for its in one.samples)
        ]

    def prepare(self, requests: Iterable[Question]) -> None:
        """Embedding many texts at once costs little more than one."""
        texts = {text for one in requests for text in (one.gist, *self._strange(one).values())}
        if (new := sorted(texts.difference(self._likeness))) and self._embed and self._places:
            self._likeness |= zip(new, (self._embed(new) @ self._references.T).tolist(), strict=True)

    def rank(self, request: Question) -> list[Match]:
        """The best first. An order is for the tools that change things, and a question for those that do not."""
        eligible = [
            one
            for one in self.profiles
            if (request.is_order or not request.is_a_question if one.tool.mutates else not request.is_order)
        ]
        # Trying a tool's parameters on the request costs more than the rest, so only the nearest get that far.
        self.prepare([request])
        eligible.sort(
            key=lambda one: -self._meaning(request, one)[0] - _WORDING * self._wording(request, one)
        )
        matches = [self.match(request, one) for one in eligible[:_NEAREST]]
        # A service's own memory is not its host's, which a tool that cannot take the service would give.
        if any(self._reads(request, one.profile) and not one.misfits for one in matches):
            matches = [one for one in matches if not one.misfits]
        return sorted(matches, key=lambda match: -match.score)

    def match(self, request: Question, profile: Profile) -> Match:
        self.prepare([request])
        meaning, samples = self._meaning(request, profile)
        arguments, wording = self.arguments(profile, request), self._wording(request, profile)
        if not arguments.misfits and any("metric" in one.kinds for one in arguments.used):
            wording = (1 + wording) / 2  # a metric's name says as much as all the other words
        misfits = arguments.misfits + (bool(profile.tool.mutates) and not request.is_order)
        return Match(profile, meaning, wording, misfits, samples, self._searched(request, profile))

    def reaches(self, profile: Profile, described: Question) -> bool:
        """Whether a tool takes the kind of thing that is described, or another leads from that to one it takes."""

        def takes_it(one: Profile) -> bool:
            return not described.terms.isdisjoint(terms(" ".join(one.kinds)))

        searches = any(
            takes.is_text and profile.tool.params[name].is_required for name, takes in profile.takes.items()
        )
        leads = (one for one in self.profiles if any(map(one.gives, profile.kinds)))
        return searches or takes_it(profile) or any(map(takes_it, leads))

    def arguments(self, profile: Profile, request: Question, around: Sequence[Question] = ()) -> Arguments:
        quantity = self._quantities.asked(request) if profile.reads_quantities else None
        return Arguments(profile, request, around, self.known, self.catalogued, self._now, quantity)

    def _reads(self, request: Question, profile: Profile) -> bool:
        """Whether all that is asked is a quantity of a named service, which the tool can read."""
        is_named = any("host" not in one.kinds for one in request.names)
        asked = self._quantities.asked(request) if profile.reads_quantities and is_named else None
        return bool(asked and asked.is_all)

    def _meaning(self, request: Question, profile: Profile) -> tuple[float, list[Sample]]:
        likeness = [self._like(request, one.question.gist, one.question) for one in profile.samples]
        # A description is never as like a question as an example is, and a tool may have no examples.
        described = _DESCRIPTION_BONUS + self._like(request, profile.heading, None)
        order = sorted(range(len(likeness)), key=lambda n: -likeness[n])
        known = _LIKE_AN_EXAMPLE * self._reads(request, profile)
        return min(1, max([described, known, *likeness])), [profile.samples[n] for n in order]

    def _wording(self, request: Question, profile: Profile) -> float:
        numbers = (
            request.shaped("number", "duration")
            if profile.computes and not (request.names or "every" in request.cues)
            else []
        )
        if numbers and (numbers[1:] or conversions(request.text)):
            return 1  # what its figures count says nothing against a calculation
        if self._reads(request, profile):
            return 1
        own = request.terms - vague_terms()
        own |= request.manners
        credit = {
            term: 1
            if term in profile.name_terms
            else _DESCRIPTION_WORD
            if term in profile.title
            else _EXAMPLE_WORD
            for term in own & profile.vocabulary
        }
        for term, word in self._strange(request).items() if self._embed else ():
            near = max((self._likeness[word][self._places[one]] for one in profile.keywords), default=0)
            credit[term] = max(0, near - _NEAR_WORD) / (1 - _NEAR_WORD)
        for term in own & self._entities.get(self._searched(request, profile), set()):
            credit[term] = max(credit.get(term, 0), _EXAMPLE_WORD if term in self._spread else 1)
        # Words that nothing here knows speak for a tool that searches the world at large.
        is_open = profile.takes_any_words and not (request.names or own & glossary_terms())
        # What would be passed on as a name or a search says nothing against the tool.
        needed = [takes for name, takes in profile.takes.items() if profile.tool.params[name].is_required]
        if any(takes.is_text for takes in needed) and own & profile.vocabulary & {
            *profile.name_terms,
            "<howto>",
        }:
            own &= profile.vocabulary
        elif any(not takes.is_formula for takes in needed) and not (request.names or is_open):
            own -= set(sorted(own - self.known, key=lambda term: credit.get(term, 0))[:1])
        if is_open:
            credit |= dict.fromkeys(own - self.known, _NEAR_WORD)
        return sum(self._weight(term) * credit.get(term, 0) for term in own) / (
            sum(map(self._weight, own)) or 1
        )

    def _searched(self, request: Question, profile: Profile) -> Entity | None:
        """For a tool that searches a catalogue: the entry whose name has most of the request's words."""
        kinds = {kind for takes in profile.takes.values() if takes.is_text for kind in takes.kinds}
        own, named = request.terms - vague_terms(), set(terms(" ".join(one.text for one in request.names)))
        fitting = (
            {one: said for one, said in self._entities.items() if one and one.kind in kinds and said & own}
            if kinds
            else {}
        )
        return max(
            fitting, key=lambda one: (len(fitting[one] & (own | named)), -len(fitting[one])), default=None
        )

    def _strange(self, request: Question) -> dict[str, str]:
        """By their terms, the first few words that no tool uses."""
        words = [
            one for one in request.words if one.term not in self._spread and one.term not in vague_terms()
        ]
        return {one.term: request.text[one.start : one.end].lower() for one in words[:6]}

    def _weight(self, term: str) -> float:
        return 1 / math.sqrt(self._spread.get(term, 1))

    def _like(self, request: Question, reference: str, sample: Question | None) -> float:
        """An embedder misses jargon and how a thing is asked, so an example's own words and cues count too."""
        mine, theirs = _marks(request), _marks(sample) if sample else set()
        shared = len(mine & theirs) / (len(mine | theirs) or 1)
        if not self._embed:
            return 0.4 + 0.6 * shared
        meaning = self._likeness[request.gist][self._places[reference]]
        return meaning + (1 - meaning) * shared / 2


def _rare(titles: Iterable[frozenset[str]]) -> set[str]:
    spread = Counter(term for title in titles for term in title)
    return {term for term, count in spread.items() if count <= 2} - vague_terms()


def _references(profile: Profile) -> list[str]:
    return [profile.heading, *profile.keywords, *(one.question.gist for one in profile.samples)]


def _marks(question: Question) -> set[str]:
    shapes: set[str] = {str(one.shape) for one in question.mentions} & {"promql", "camel", "path", "number"}
    shapes |= {kind for one in question.mentions for kind in one.kinds} & {"metric"}
    return {*question.terms, *(f"<{mark}>" for mark in (*question.cues & _TELLING, *shapes))}


_TELLING = {"why", "well", "every", "who", "howto", "compare", "arithmetic", "elapsed"}
