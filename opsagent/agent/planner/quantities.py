"""The map's quantity that a request asks for, by the words that the conventions give it."""

from collections.abc import Iterable
from dataclasses import dataclass

from opsagent.agent.planner.question import Question
from opsagent.core.readings import Entity
from opsagent.language.words import terms, vague_terms

_OF_ANY_QUANTITY = "use, per second"


@dataclass(frozen=True)
class Asked:
    name: str
    terms: frozenset[str]
    """The request's words that say so."""
    is_all: bool
    """The request speaks of nothing else but names and times."""


class Quantities:
    def __init__(self, entities: Iterable[Entity] = ()) -> None:
        self._spellings = {
            spelt: one.name
            for one in entities
            for text in (*one.aliases, one.name)
            if (spelt := frozenset(terms(text)))
        }

    def asked(self, request: Question) -> Asked | None:
        """The one that explains the most, so that "cache hit rate" is no "rate"."""
        said = [spelt for spelt in self._spellings if spelt <= request.terms]
        if not said or any("metric" in one.kinds or one.shape == "snake" for one in request.mentions):
            return None
        best = max(said, key=lambda spelt: (len(spelt - vague_terms()), len(spelt)))
        rest = request.terms.difference(best, vague_terms(), terms(_OF_ANY_QUANTITY))
        return Asked(self._spellings[best], best, not rest)
