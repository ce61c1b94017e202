"""Groups the pieces of a question into parts, each of which one tool can answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from opsagent.agent.guided.phrases import HERE, Phrase
from opsagent.agent.guided.pieces import Piece
from opsagent.agent.guided.profiles import Profile
from opsagent.agent.guided.routing import Router
from opsagent.agent.guided.shortlist import Match
from opsagent.language.words import terms
from opsagent.sources.machine import is_this_machine


@dataclass(frozen=True)
class Part:
    phrase: Phrase
    matches: list[Match]
    """To choose from. Empty, where no tool can answer."""
    opens: bool = True
    follows: bool = False
    """It takes values from what the calls before it showed."""
    feeds: bool = False
    """It is there for the sake of another part, so its own score is no reason for doubt."""
    only_combines: bool = False
    """It is a calculation that is wanted only if several calls gave figures of one kind."""
    borrowed: list[Phrase] = field(default_factory=list)
    """Other parts of the question, whose hosts and days hold for this one if it names none."""

    @property
    def is_elsewhere(self) -> bool:
        """It is about a host other than this machine."""
        for phrase in (self.phrase, *self.borrowed):
            if HERE.search(phrase.text):
                return False
            if hosts := phrase.named("host"):
                return not any(map(is_this_machine, hosts))
        return False


def beside_a_calculation(
    router: Router, whole: Phrase, pieces: list[Piece], tools: list[Match]
) -> list[Part]:
    """A sum in words runs across commas. Only a piece that is certainly for another tool is apart."""
    others, sums = [], [""]
    for piece, after in zip(pieces, [*(one.start for one in pieces[1:]), len(whole.text)], strict=True):
        phrase = router.phrase(whole.text[piece.start : piece.end])
        is_apart = piece.opens and not phrase.named("number", "duration") and router.is_certain(phrase)
        if is_apart and not router.standing(phrase)[0].profile.computes:
            others.append(Part(phrase, router.standing(phrase)))
            continue
        if "<sum>" in phrase.terms and "<sum>" in router.phrase(sums[-1]).terms:
            sums.append("")
        sums[-1] += whole.text[piece.start : after]
    return [*others, *(Part(router.phrase(text), tools) for text in sums if text)]


def grouped(router: Router, whole: Phrase, pieces: list[Piece]) -> Iterator[Part]:
    """Each piece that stands, with the pieces beside it that do not."""
    phrases = [router.phrase(whole.text[piece.start : piece.end]) for piece in pieces]
    options = [_for_a_piece(router, phrase) for phrase in phrases] if pieces[1:] else []
    heads = [n for n, found in enumerate(options) if found]
    heads = [n for n in heads if not phrases[n].is_remark] or heads
    feeds = not heads and any(one.profile.computes for one in router.options(whole))
    if not heads:
        found = router.options(whole, feeding=feeds)
        if not (found and options):
            yield Part(whole, found, feeds=feeds)
            return
        heads = [max(range(len(pieces)), key=lambda n: len(phrases[n].terms))]
        options[heads[0]] = found
    groups: list[tuple[int, int, list[Match]]] = []
    for n, phrase in enumerate(phrases):
        near = options[max((head for head in heads if head <= n), default=heads[0])]
        first, _, last_tools = groups[-1] if groups else (0, 0, [])
        if n not in heads and (pieces[n].opens or phrase.is_order) and router.is_beyond(phrase, n == 0):
            groups.append((n, n, router.options(phrase)))
        elif (
            last_tools
            and last_tools[0].tool is near[0].tool
            and _joins(router, phrases[first:n], phrase, near[0])
        ):
            groups[-1] = (first, n, last_tools)
        else:
            groups.append((n, n, near))
    for first, last, found in groups:
        phrase = router.phrase(whole.text[pieces[first].start : pieces[last].end])
        # The examples that are likest are those for the whole group.
        again = {one.tool.name: one for one in router.shortlist.rank(phrase)}
        matches = [
            replace(again[one.tool.name], score=max(one.score, again[one.tool.name].score)) for one in found
        ]
        yield Part(phrase, matches, pieces[first].opens, feeds=feeds)


def _for_a_piece(router: Router, phrase: Phrase) -> list[Match]:
    if "<numbers>" in phrase.terms and (computing := router.computing(phrase)):
        return computing
    return [one for one in router.standing(phrase) if not one.profile.computes]


def _joins(router: Router, group: list[Phrase], phrase: Phrase, match: Match) -> bool:
    """Pieces for one tool make one part, unless each has values of its own for it."""
    earlier = (_has_values(router, one, match.profile, one is group[0]) for one in group)
    return not (_has_values(router, phrase, match.profile, False) and any(earlier))


def _has_values(router: Router, phrase: Phrase, profile: Profile, is_first: bool) -> bool:
    if phrase.is_remark:
        return False
    choices = terms(" ".join(value for param in profile.tool.params.values() for value in param.enum or []))
    has_own_place = phrase.named("host") and phrase.named("date", "path")
    if phrase.named("query", "quoted", "name") or has_own_place or not phrase.terms.isdisjoint(choices):
        return True
    new = [term for term in terms(phrase.prose) if not profile.is_filler(term)]
    if not new or not any(habit.words for habit in profile.habits.values()):
        return False
    is_item = len(phrase.text.split()) <= 2 and len(new) == len(terms(phrase.prose))
    return is_first or (phrase.text.isascii() and (is_item or bool(router.standing(phrase))))
