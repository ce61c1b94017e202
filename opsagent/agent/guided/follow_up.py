"""Plans a question that comes with evidence: piped input, or the runs that it follows."""

import re
from dataclasses import replace

from opsagent.agent.guided.parts import Part
from opsagent.agent.guided.phrases import PRONOUN
from opsagent.agent.guided.plan import plan
from opsagent.agent.guided.routing import Router
from opsagent.agent.state import State
from opsagent.core.records import Step, as_text

_GOES_ON = re.compile(r"(?i)^(?:and|also|(?:what|how) about|same|now)\b|^那|呢[？?]?$")


def latest(state: State) -> list[Step]:
    """The steps of the last run that made any."""
    return next((run.steps for run in reversed(state.earlier) if run.steps), [])


def parts(router: Router, state: State) -> list[Part]:
    """None, where the evidence at hand is to answer by itself."""
    question, before = state.run.question, latest(state)
    found = plan(router, question)
    if any(step.turn == 0 for step in state.run.steps):
        # "Which disk is fullest?" with `df` piped in is about that text. Only a named host is not.
        return [
            part for part in found if part.matches and part.phrase.named("host", "query") and _is_remote(part)
        ]
    if not before:
        return found
    values = " ".join(as_text(value) for step in before for value in step.params.values())
    context = router.phrase(values)
    if any(part.matches and part.matches[0].named for part in found):
        if not (_GOES_ON.search(question) or PRONOUN.search(question)):
            return found
        follows = not context.named("host") and bool(PRONOUN.search(question))
        return [
            replace(part, borrowed=[*part.borrowed, context], follows=part.follows or (follows and n == 0))
            for n, part in enumerate(found)
        ]
    phrase = router.phrase(question)
    if not (_GOES_ON.search(question) or phrase.entities):
        return []
    # "And db-2?" asks the same tools again.
    names = dict.fromkeys(step.tool for step in before)
    again = [
        match
        for match in router.shortlist.rank(phrase)
        if match.tool.name in names and not match.tool.mutates
    ]
    return [Part(phrase, [match], borrowed=[context]) for match in again]


def _is_remote(part: Part) -> bool:
    return bool({"host", "query"} & part.matches[0].profile.takes)
