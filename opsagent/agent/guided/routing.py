"""Reads the shortlist's scores: which tools a phrase is for, and whether it is a request at all."""

from collections.abc import Sequence
from dataclasses import dataclass

from opsagent.agent.guided.conversions import lacks_an_amount
from opsagent.agent.guided.metrics import Metrics
from opsagent.agent.guided.phrases import NEW_QUESTION, PRONOUN, VAGUE, Phrase
from opsagent.agent.guided.shortlist import Match, Shortlist
from opsagent.evidence.mentions import mentions_in
from opsagent.language.words import terms

# These are on the scale of Match.score, where "no tool" has 0.
MARGIN = 0.7
"""Closer than this, the model picks better than the score does."""
_RIVALS = 2.0
_LIKELY, _SURE, _CERTAIN = 1.25, 2.5, 5.0
_FEEDER_FLOOR = -5.0
"""A tool that is needed for another's input is called on less."""

_MOST_OPTIONS = 3
_ASPECTS = frozenset(terms("average peak total usage"))


@dataclass
class Router:
    shortlist: Shortlist
    hosts: Sequence[str] = ()
    """The names that are known to be hosts."""
    metrics: Metrics | None = None

    def phrase(self, text: str) -> Phrase:
        return Phrase.of(text.strip(), self.hosts, self.metrics.names if self.metrics else ())

    def options(self, phrase: Phrase, *, feeding: bool = False) -> list[Match]:
        """The best tool, with its rivals if it is not clearly best. `feeding` keeps to tools that look up."""
        ranked = [
            one for one in self.shortlist.rank(phrase) if _may_run(one) and not (feeding and is_second(one))
        ]
        if not ranked or ranked[0].score < (_FEEDER_FLOOR if feeding else -MARGIN):
            return []
        best = ranked[0].score
        is_close = (ranked[1:] and ranked[1].score > best - MARGIN) or (best < MARGIN and not feeding)
        return [one for one in ranked[: _MOST_OPTIONS if is_close else 1] if one.score > best - _RIVALS]

    def standing(self, phrase: Phrase) -> list[Match]:
        """The tools for a piece of a question, if it is a request by itself and not the tail of one."""
        # "... and /home" only adds to a list.
        is_an_item = not terms(phrase.prose) and {one.kind for one in phrase.entities} <= {
            "host",
            "path",
            "date",
        }
        options = [] if is_an_item and "<howto>" not in phrase.terms else self.options(phrase)
        if not options or options[0].shared & {*options[0].profile.title, "<howto>"}:
            return options
        best = options[0]
        is_bare = best.signs["no_name"] or best.signs["choice_missing"] or "<derive>" in phrase.terms
        is_tail = PRONOUN.search(phrase.text) or all(
            t[0] == "<" or t in VAGUE | _ASPECTS for t in phrase.terms
        )
        return options if not is_bare and best.score > (_CERTAIN if is_tail else _LIKELY) else []

    def is_certain(self, phrase: Phrase) -> bool:
        return any(one.named and one.score > _CERTAIN for one in self.standing(phrase)[:1])

    def is_beyond(self, phrase: Phrase, is_first: bool) -> bool:
        """Whether a piece is a request that no tool fits, which must then not be passed over in silence."""
        strange = {term for term in terms(phrase.prose) if not self.shortlist.lexicon.knows(term)} - VAGUE
        asks = (NEW_QUESTION.match(phrase.text) and not is_first) or "<who>" in phrase.terms
        refers = PRONOUN.search(phrase.text) or "<derive>" in phrase.terms
        return bool(phrase.is_order or (asks and strange and not refers)) and not self.standing(phrase)

    def computing(self, phrase: Phrase) -> list[Match]:
        """The tools for a phrase that brings all its own figures, whatever they are figures of."""
        ranked = self.shortlist.rank(phrase)
        stated = [
            one for one in mentions_in(phrase.text, every_word=True) if not (one.limit or one.figure.readings)
        ]
        has_figures = (len(stated) > 1 and "<numbers>" in phrase.terms) or (
            stated and "<derive>" in phrase.terms
        )
        is_a_sum = has_figures and "number" not in ranked[0].profile.takes
        floor = 0 if is_a_sum else max(-MARGIN, ranked[0].score - MARGIN)
        found = [one for one in ranked if one.profile.computes and one.score >= floor]
        found = [one for one in found if one.score > found[0].score - MARGIN]
        return found if found and not self._wants_figures(phrase, found[0]) else []

    def _wants_figures(self, phrase: Phrase, match: Match) -> bool:
        """Whether a calculation needs something looked up first."""
        required = [param for param in match.tool.params.values() if param.is_required]
        stated = [one for one in phrase.entities if one.kind in ("number", "duration", "date", "clock")]
        if (
            phrase.named("host", "path", "query")
            or len(stated) < len(required)
            or lacks_an_amount(phrase.text)
        ):
            return True
        other = next((one for one in self.shortlist.rank(phrase) if not one.profile.computes), None)
        is_told = Phrase.of(phrase.text[: stated[0].end]).is_remark if stated else False
        if len(stated) > 1 or is_told or not other:
            return False
        is_chained = bool(match.examples and match.examples[0].given)
        if other.score < _LIKELY:
            # In "... and divide it by 4", the pronoun stands for a figure that is not given.
            return is_chained and bool(stated and PRONOUN.search(phrase.text[: stated[0].start]))
        return is_chained or (bool(other.named) and other.score > match.score - _SURE)


def is_second(match: Match) -> bool:
    """Whether the tool would work on what another found."""
    return match.profile.computes or bool(match.examples and match.examples[0].given)


def _may_run(match: Match) -> bool:
    """A tool that changes things is offered only where the words plainly ask for it."""
    return not match.tool.mutates or match.score > (_LIKELY if match.signs["change_asked"] else _CERTAIN)
