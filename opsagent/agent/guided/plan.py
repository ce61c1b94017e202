"""Plans a question: its parts, in the order that they can be called, and what each takes from the others."""

from collections.abc import Iterator
from dataclasses import replace

from opsagent.agent.guided.combining import combines
from opsagent.agent.guided.conversions import lacks_an_amount
from opsagent.agent.guided.parts import Part, beside_a_calculation, grouped
from opsagent.agent.guided.phrases import HERE, PRONOUN, Phrase
from opsagent.agent.guided.pieces import cut, described_host
from opsagent.agent.guided.routing import Router, is_second
from opsagent.agent.guided.shortlist import Match
from opsagent.evidence.mentions import mentions_in


def plan(router: Router, question: str) -> list[Part]:
    whole = router.phrase(question)
    if not router.shortlist.profiles:
        return [Part(whole, [])]
    # To a tool that takes a name, "cups" is no slip for "cpus".
    if not whole.is_order and not any(one.profile.is_worded for one in router.standing(whole)[:1]):
        whole = router.phrase(router.shortlist.lexicon.respell(question))
    if router.metrics:
        whole = router.phrase(router.metrics.spelt(whole, router.shortlist.lexicon))
    pieces = cut(whole)
    router.shortlist.prepare([whole, *(router.phrase(whole.text[one.start : one.end]) for one in pieces)])
    options = router.options(whole)
    if options and options[0].tool.mutates and options[0].profile.takes_sentences:
        return [Part(whole, options)]
    if computing := router.computing(whole):
        return beside_a_calculation(router, whole, pieces, computing)
    parts = [found for part in grouped(router, whole, pieces) for found in _unfolded(router, part)]
    return [*_linked(parts), *_calculation(router, whole, parts)]


def _unfolded(router: Router, part: Part) -> list[Part]:
    """One part may need several tools: "cpu mem disk", or one tool's result for another."""
    if not part.matches:
        return [part]
    best, phrase = part.matches[0], part.phrase
    if halves := described_host(phrase.text):
        clause, rest = map(router.phrase, halves)
        finders, users = router.standing(clause), router.standing(rest)
        if finders and users and "host" in users[0].profile.takes:
            return [Part(clause, finders, feeds=True), Part(rest, users, follows=True)]
    lacks_a_name = (
        is_second(best) and not best.profile.computes and not phrase.named("name", "quoted", "query")
    )
    if lacks_a_name and (feeders := router.options(phrase, feeding=True)):
        return [Part(phrase, feeders, feeds=True), replace(part, matches=[best], follows=True)]
    ranked = [
        one for one in router.shortlist.rank(phrase) if one.tool is not best.tool and not one.tool.mutates
    ]
    others = [one for one in ranked if _is_named_beside(one, best)]
    if not others and best.examples and best.score > 0 and not best.shared & best.profile.title:
        # The same example in several tools means that such a question needs them all.
        others = [
            one for one in ranked if best.examples[0].ask in (example.ask for example in one.tool.examples)
        ]
    if not others:
        return [part]
    wanted = [replace(part, matches=[best]), *(replace(part, matches=[one], opens=False) for one in others)]
    return [replace(one, feeds=True) for one in wanted]


def _is_named_beside(other: Match, best: Match) -> bool:
    """Whether the phrase names the subject of a tool of the same family, which the best knows nothing of."""
    is_family = not set(other.tool.params).isdisjoint(best.tool.params) and not best.profile.is_worded
    return is_family and bool(best.named) and bool((other.shared & other.profile.title) - best.shared)


def _linked(parts: list[Part]) -> Iterator[Part]:
    """Lets each part borrow from those before it, and from those after it in the same sentence."""
    for n, part in enumerate(parts):
        before, after = parts[:n][::-1], []
        for other in parts[n + 1 :]:
            if other.opens:
                break
            after.append(other)
        is_placed = any(one.phrase.named("host") or HERE.search(one.phrase.text) for one in [*before, part])
        finds_a_host = any("<fleet>" in one.phrase.terms or not _is_built_in(one) for one in before)
        takes_host = any("host" in one.profile.takes for one in part.matches)
        refers = takes_host and finds_a_host and not is_placed and bool(PRONOUN.search(part.phrase.text))
        order = [*after, *before] if part.opens else [*before, *after]
        yield replace(part, follows=part.follows or refers, borrowed=[one.phrase for one in order])


def _is_built_in(part: Part) -> bool:
    return all(one.tool.is_built_in for one in part.matches)


def _calculation(router: Router, whole: Phrase, parts: list[Part]) -> list[Part]:
    """A last step that works on what the others found, where the question's words call for one."""
    tools = [match for part in parts for match in part.matches]
    if not tools or any(match.profile.computes for match in tools):
        return []
    # A sum or a mean of series is the query's to take.
    if whole.named("query") and not (whole.named("number") or "<derive>" in whole.terms):
        return []
    stated = mentions_in(whole.text)
    if stated and all(one.limit for one in stated) and not combines(whole) and "<derive>" not in whole.terms:
        return []
    ranked, lexicon = router.shortlist.rank(whole), router.shortlist.lexicon
    fitting = [one for one in router.options(whole) if one.profile.computes]
    fitting += [one for one in ranked if one.profile.computes and lexicon.is_cued(whole, one.profile)]
    general = [one for one in ranked if one.profile.computes and one.tool.is_built_in]
    if fitting := fitting or (general if lacks_an_amount(whole.text) else []):
        return [Part(whole, fitting[:1], follows=True)]
    is_of_one_tool = len({part.matches[0].tool.name for part in parts if part.matches}) == 1
    if general and is_of_one_tool and combines(whole):
        return [Part(whole, general, follows=True, only_combines=True)]
    return []
