"""Divides a question into parts, each with the tools that fit it, in the order that they can be called."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from opsagent.agent.facts import mentions_in
from opsagent.agent.guided.phrases import HERE, VAGUE, Phrase
from opsagent.agent.guided.pieces import NEW_QUESTION, Piece, cut, described_host
from opsagent.agent.guided.shortlist import Match, Shortlist
from opsagent.agent.words import terms
from opsagent.sources.machine import is_this_machine

# These are on the scale of Match.score.
_SURE = 2.5
_FEEDER_FLOOR = -5.0
"""A tool that is needed for another's input is called on less."""
_MARGIN = 0.4
"""Tools this close to the best are left to the model to choose from."""
_ASPECTS = frozenset(terms("average peak total usage"))
_MOST_OPTIONS = 3
_MOST_PIECES = 24
PRONOUN = re.compile(
    r"(?i)\b(?:(?<!time is )(?<!day is )it|its|it's|(?<!is )(?<!are )there|that (?:one|host|server|machine|box|node|alert))\b|它|那台|该"
)


@dataclass(frozen=True)
class Part:
    phrase: Phrase
    matches: list[Match]
    """To choose from. None, where no tool can answer."""
    opens: bool = True
    follows: bool = False
    """It takes values from what the calls before it showed."""
    borrowed: list[Phrase] = field(default_factory=list)
    """Other parts of the question, whose hosts and days hold for this one if it names none."""


@dataclass
class Planner:
    shortlist: Shortlist
    hosts: Sequence[str] = ()
    """The names that are known to be hosts."""

    def phrase(self, text: str) -> Phrase:
        return Phrase.of(text.strip(), self.hosts)

    def parts(self, question: str) -> list[Part]:
        whole = self.phrase(question)
        # To a tool that takes a name, "cups" is no slip for "cpus".
        if not whole.is_order and not any(one.profile.is_worded for one in self._options(whole)):
            whole = self.phrase(self.shortlist.lexicon.respell(question))
        pieces = cut(whole)[:_MOST_PIECES]
        self.shortlist.prepare([whole, *(self.phrase(whole.text[one.start : one.end]) for one in pieces)])
        options = self._options(whole)
        if options and options[0].tool.mutates and options[0].profile.takes_sentences:
            return [Part(whole, options)]
        if computing := self._computing(whole):
            return self._beside_a_calculation(whole, pieces, computing)
        parts = [found for part in self._grouped(whole, pieces) for found in self._unfolded(part)]
        return [*_linked(parts), *self._calculation(whole, parts)]

    def is_elsewhere(self, part: Part) -> bool:
        """Whether the part is about a host other than this machine."""
        for phrase in (part.phrase, *part.borrowed):
            if HERE.search(phrase.text):
                return False
            if hosts := phrase.named("host"):
                return not any(map(is_this_machine, hosts))
        return False

    def _options(self, phrase: Phrase, *, feeding: bool = False) -> list[Match]:
        """`feeding` leaves out the tools that only work on what others found."""
        ranked = [
            one for one in self.shortlist.rank(phrase) if not (feeding and _is_second(one)) and _may_run(one)
        ]
        floor = max(_FEEDER_FLOOR if feeding else 0, ranked[0].score - _MARGIN) if ranked else 0
        return [one for one in ranked[:_MOST_OPTIONS] if one.score >= floor]

    def _stands(self, phrase: Phrase) -> list[Match]:
        """The tools for a piece, if it is a request by itself and not a remark or the tail of one."""
        options = self._options(phrase)
        if not options:
            return []
        best = options[0]
        if best.shared & {*best.profile.title, "<howto>"}:
            return options
        is_bare = best.signs["no_name"] or best.signs["choice_missing"] or "<derive>" in phrase.terms
        is_tail = (
            PRONOUN.search(phrase.text)
            or not terms(phrase.prose)
            or all(term[0] == "<" or term in VAGUE | _ASPECTS for term in phrase.terms)
        )
        return options if not is_bare and best.score > (_SURE * 2 if is_tail else _SURE / 2) else []

    def _computing(self, whole: Phrase) -> list[Match]:
        """The tools for a question that brings all its own figures, whatever they are figures of."""
        ranked = self.shortlist.rank(whole)
        stated = [
            one for one in mentions_in(whole.text, every_word=True) if not (one.limit or one.figure.readings)
        ]
        is_a_sum = len(stated) > 1 and "<numbers>" in whole.terms and not ranked[0].profile.takes & {"number"}
        floor = 0 if is_a_sum else max(0, ranked[0].score - _MARGIN)
        found = [one for one in ranked if one.profile.computes and one.score >= floor]
        found = [one for one in found if one.score >= found[0].score - _MARGIN]
        return found if found and not self._wants_figures(whole, found[0]) else []

    def _wants_figures(self, phrase: Phrase, match: Match) -> bool:
        """Whether a calculation needs something looked up first."""
        required = [name for name, param in match.tool.params.items() if param.is_required]
        stated = len([one for one in phrase.entities if one.kind in ("number", "duration", "date", "clock")])
        if phrase.named("host", "path", "query") or stated < len(required):
            return True
        others = [one for one in self.shortlist.rank(phrase) if not one.profile.computes]
        chained = bool(match.examples and match.examples[0].given)
        is_named = bool(others and others[0].named) and others[0].score > match.score - _SURE
        return stated < 2 and bool(others) and others[0].score > _SURE / 2 and (chained or is_named)

    def _beside_a_calculation(self, whole: Phrase, pieces: list[Piece], computing: list[Match]) -> list[Part]:
        """A sum in words runs across commas. Only a piece that names another tool's subject is apart."""
        others, sums = [], [""]
        for piece, after in zip(pieces, [*(one.start for one in pieces[1:]), len(whole.text)], strict=True):
            phrase = self.phrase(whole.text[piece.start : piece.end])
            options, numbers = self._stands(phrase), phrase.named("number", "duration")
            is_apart = options and not numbers and not options[0].profile.computes and piece.opens
            if is_apart and options[0].named and options[0].score > _SURE * 2:
                others.append(Part(phrase, options))
                continue
            if "<sum>" in phrase.terms and "<sum>" in self.phrase(sums[-1]).terms:
                sums.append("")
            sums[-1] += whole.text[piece.start : after]
        return [*others, *(Part(self.phrase(text), computing) for text in sums if text)]

    def _grouped(self, whole: Phrase, pieces: list[Piece]) -> Iterator[Part]:
        """Each piece that stands, with the pieces beside it that do not."""
        phrases = [self.phrase(whole.text[piece.start : piece.end]) for piece in pieces]
        options = [
            [one for one in self._stands(phrase) if not one.profile.computes or self._is_a_sum(phrase, one)]
            for phrase in phrases
        ]
        heads = [n for n, found in enumerate(options) if found]
        heads = [n for n in heads if not phrases[n].is_remark] or heads
        if not heads or len(pieces) == 1:
            computing = any(one.profile.computes for one in self._options(whole))
            fallback = self._options(whole, feeding=True) if computing else self._options(whole)
            if not fallback or len(pieces) == 1:
                yield Part(whole, fallback)
                return
            heads = [max(range(len(pieces)), key=lambda n: len(phrases[n].terms))]
            options[heads[0]] = fallback
        groups: list[tuple[int, int, list[Match]]] = []
        for n, phrase in enumerate(phrases):
            near = options[max((head for head in heads if head <= n), default=heads[0])]
            if n not in heads and (pieces[n].opens or phrase.is_order) and self._is_beyond(phrase, n == 0):
                groups.append((n, n, []))
            elif (
                groups
                and groups[-1][2]
                and self._joins(phrases[groups[-1][0] : n], groups[-1][2], phrase, near)
            ):
                groups[-1] = (groups[-1][0], n, groups[-1][2])
            else:
                groups.append((n, n, near))
        for first, last, found in groups:
            phrase = self.phrase(whole.text[pieces[first].start : pieces[last].end])
            again = [one for one in self.shortlist.rank(phrase) if any(one.tool is m.tool for m in found)]
            yield Part(phrase, again, pieces[first].opens)

    def _is_a_sum(self, phrase: Phrase, match: Match) -> bool:
        return "<numbers>" in phrase.terms and not self._wants_figures(phrase, match)

    def _is_beyond(self, phrase: Phrase, is_first: bool) -> bool:
        """Whether a piece that no tool fits is a request, which must then not be passed over in silence."""
        asks = (
            phrase.is_order or (NEW_QUESTION.match(phrase.text) and not is_first) or "<who>" in phrase.terms
        )
        refers = not phrase.is_order and (PRONOUN.search(phrase.text) or "<derive>" in phrase.terms)
        strange = [term for term in terms(phrase.prose) if not self.shortlist.lexicon.knows(term)]
        return bool(asks and not refers and (phrase.is_order or set(strange) - VAGUE)) and not self._options(
            phrase
        )

    def _joins(self, group: list[Phrase], found: list[Match], phrase: Phrase, near: list[Match]) -> bool:
        """Pieces for one tool make one part, unless each has values of its own for it."""
        profile = near[0].profile
        if found[0].profile is not profile:
            return False

        def has_values(one: Phrase) -> bool:
            if one.is_remark:
                return False
            if one.named("query", "quoted", "name") or (one.named("host") and one.named("date", "path")):
                return True
            if any(
                one.terms.intersection(terms(" ".join(p.enum or []))) for p in profile.tool.params.values()
            ):
                return True
            new = [term for term in terms(one.prose) if not profile.is_filler(term)]
            is_item = len(one.text.split()) <= 2 and one.text.isascii() and len(new) == len(terms(one.prose))
            worded = any(habit.words for habit in profile.habits.values())
            stands = bool(self._stands(one)) and one.text.isascii()
            return worded and bool(new) and (is_item or stands or one is group[0])

        return not (has_values(phrase) and any(map(has_values, group)))

    def _unfolded(self, part: Part) -> Iterator[Part]:
        """One part may need several tools: "cpu mem disk", or one tool's result for another."""
        if not part.matches:
            yield part
            return
        best, phrase = part.matches[0], part.phrase
        if halves := described_host(phrase.text):
            clause, rest = map(self.phrase, halves)
            finders, users = self._stands(clause), self._stands(rest)
            if finders and users and "host" in users[0].profile.takes:
                yield from (Part(clause, finders), Part(rest, users, follows=True))
                return
        if _is_second(best) and not best.profile.computes and not phrase.named("name", "quoted", "query"):
            if feeders := self._options(phrase, feeding=True):
                yield from (Part(phrase, feeders), replace(part, matches=[best], follows=True))
                return
        ranked = self.shortlist.rank(phrase)
        named = [one for one in ranked if _is_named_beside(one, best)]
        if not named and best.examples and not best.shared & best.profile.title:
            # The same example in several tools means that such a question needs them all.
            asked = best.examples[0].ask
            named = [one for one in ranked if one is not best and asked in (e.ask for e in one.tool.examples)]
            named = [one for one in named if one.tool is not best.tool]
        yield replace(part, matches=[best]) if named else part
        yield from (replace(part, matches=[one], opens=False) for one in named)

    def _calculation(self, whole: Phrase, parts: list[Part]) -> Iterator[Part]:
        """A last step that works on what the others found, where the question's words call for one."""
        if not any(part.matches for part in parts) or any(
            m.profile.computes for p in parts for m in p.matches
        ):
            return
        ranked = self.shortlist.rank(whole)
        for match in ranked:
            if match.profile.computes and (
                (match is ranked[0] and match.score > 0)
                or self.shortlist.lexicon.is_cued(whole, match.profile)
            ):
                yield Part(whole, [match], follows=True)
                return


def _is_second(match: Match) -> bool:
    return match.profile.computes or bool(match.examples and match.examples[0].given)


def _may_run(match: Match) -> bool:
    """A tool that changes things is offered only when asked for in its own words."""
    return not match.tool.mutates or bool(match.signs["change_asked"]) or match.score > _SURE * 2


def _is_named_beside(other: Match, best: Match) -> bool:
    """Whether the phrase names the subject of a tool of the same family, which the best knows nothing of."""
    family = set(other.tool.params) & set(best.tool.params)
    named = (other.shared & other.profile.title) - best.shared
    return bool(family and named and best.named) and not other.tool.mutates


def _linked(parts: list[Part]) -> list[Part]:
    """Lets each part borrow from those before it, and from those after it in the same sentence."""
    linked = []
    for n, part in enumerate(parts):
        before, after = parts[:n][::-1], []
        for other in parts[n + 1 :]:
            if other.opens:
                break
            after.append(other)
        takes_host = any("host" in one.profile.takes for one in part.matches)
        unnamed = takes_host and not any(
            one.phrase.named("host") or HERE.search(one.phrase.text) for one in [*before, part]
        )
        follows = part.follows or (bool(before) and unnamed and bool(PRONOUN.search(part.phrase.text)))
        order = [*after, *before] if part.opens else [*before, *after]
        linked.append(replace(part, follows=follows, borrowed=[one.phrase for one in order]))
    return linked
