"""Puts an answer together from the tools' own words. The model writes one only about text that it was handed."""

import re
from collections.abc import Sequence

from opsagent.agent.planner.choosing import Moves
from opsagent.agent.planner.notes import (
    asked_readings,
    candidates,
    has_result,
    is_blank,
    note,
    ranked,
    sentence,
)
from opsagent.agent.planner.question import Question
from opsagent.agent.planner.workbench import Workbench
from opsagent.agent.replies.parse import Answer, Unable
from opsagent.core.records import Step
from opsagent.core.text import one_line
from opsagent.evidence.claims import unverified
from opsagent.language import vocabulary
from opsagent.models.base import Prompt, few_shot

_SYSTEM = "Answer the question briefly, using only the facts. Copy figures and names exactly."
_EXAMPLES = [
    ("mx-1 is at 61 °C.\nmx-2 is at 48 °C.", "which is hotter", "mx-1 is hotter, at 61 °C."),
    ("bay  pallets\nA    14\nB    3", "how many in bay B?", "Bay B has 3 pallets."),
    ("12 invoices are unpaid.", "who drives van-3", "The facts do not say."),
]
_CIRCLING = re.compile(r"(.{8,80})\1\1")


class Voice:
    """The program's own sentences, in the language of the question."""

    def __init__(self, question: str) -> None:
        self.language = vocabulary.language_of(re.sub(r'"[^"]*"', "", question))

    def __call__(self, what: str, *texts: str) -> str:
        return vocabulary.phrase(f"answers.{what}", self.language).format(*texts)


def ending(bench: Workbench, gaps: Sequence[str], say: Voice) -> Answer | Unable:
    """Incomplete where nothing was found, or a part of the question is left."""
    own = [(one, step) for one in bench.served for step in one.steps if step in bench.state.run.steps]
    is_answered = any(has_result(step) and not one.is_a_means for one, step in own)
    lines = [
        _told(bench, step, one.request, say)
        for one, step in sorted(own, key=lambda pair: pair[0].is_a_means)
        if not ((one.is_a_means or candidates(step)) and is_answered and step.status != "ok")
    ]
    text = "\n".join(dict.fromkeys([*gaps, *lines]))
    if gaps or not any(
        step.succeeded and not (is_blank(step) or candidates(step)) for one, step in own if not one.is_a_means
    ):
        return Unable(text)
    return Answer(text, composed=True)


def _told(bench: Workbench, step: Step, request: Question, say: Voice) -> str:
    if step.status in ("denied", "invalid") and bench.tools[step.tool].mutates:
        return say("refused", one_line(step.observation, 400))
    if not step.succeeded:
        return say("failed", f"{step.tool}: {one_line(step.observation, 400)}")
    if is_blank(step):
        return say("failed", f"{step.label}: {step.lead}")
    if step.status == "empty":
        return say("empty", step.lead if bench.tools[step.tool].is_built_in else f"{step.label}: {step.lead}")
    quoted = say("quoted", note(step, bench.tools, request))
    if say.language == vocabulary.DEFAULT_LANGUAGE:
        return quoted
    # Tools write English, so the figure that was asked for comes first, in the question's language.
    asked = (ranked(step, request) or asked_readings(step, request))[:1]
    return "".join([*(sentence(one, say.language) for one in asked if not one.inferred), quoted])


def written(bench: Workbench, question: Question, steps: Sequence[Step], say: Voice) -> Moves[Answer]:
    """The model's words where they keep to the evidence, and else the evidence itself."""
    facts = "\n".join(note(step, bench.tools, question) for step in steps[-4:])
    shown = [(_asking(asked, known), answer) for known, asked, answer in _EXAMPLES]
    reply = yield Prompt(
        few_shot(_SYSTEM + say("write"), shown, _asking(question.text, facts)), max_tokens=140
    )
    draft = reply.text.strip()
    if (
        not draft
        or reply.cut_off
        or _CIRCLING.search(draft)
        or unverified(draft, question.text, steps, bench.state.now.date())
    ):
        return Answer(say("quoted", facts))
    return Answer(draft)


def _asking(question: str, facts: str) -> str:
    return f"Facts:\n{facts}\nQuestion: {question}"
