"""Writes episodes from what the product really printed."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby

from opsagent.agent.guided.lines import Line, lines_of
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call, Run, Step, to_json
from opsagent.service import Service
from training.corpus import SLOT, bundled

_SECONDS_A_CALL = 60
_NEVER_RUN = "is not in the question or in a result"
_CUT = re.compile(r"(?:\s*\n[+#].*)*\s*\n= cut\b")


def episode_of(runs: list[Run]) -> Iterator[str]:
    """Stored runs, each a follow-up to the one before, as an episode that is ready to be corrected."""
    for number, run in enumerate(runs):
        yield f"{'F' if number else 'Q'} {' '.join(run.question.split())}"
        for _, steps in groupby(run.steps, lambda step: step.turn):
            for place, step in enumerate(steps):
                yield f"{'+' if place else '>'} {step.tool} {to_json(step.params)}"
                for line in _lines(step, run.question):
                    yield f"{'*' if line.text in (run.answer or '') else '<'} {line.shown}"
        yield f"= {'answer' if run.status == 'answered' else 'unable'}"


def filled(text: str, service: Service, again: bool) -> str:
    """With the result of each call that has none, or with `again` of each call. No change is made.

    A line `? words` after a call stars the lines that hold those words. A result that is read again keeps its
    stars, on the lines that are most like the old ones. The calls that an episode is cut at are not made.
    """
    out: list[str] = []
    question, read = "", 0
    for block in re.split(r"\n(?![<*?] )", text):
        first, *rest = block.split("\n")
        is_cut = _CUT.match(text, read + len(block))
        read += len(block) + 1
        head, _, said = first.partition(" ")
        question = said if head in ("Q", "F") else question
        name, _, params = said.partition(" ")
        is_due = not is_cut and (again or not any(row[0] in "<*" for row in rest))
        is_real = name in service.catalogue.tools and not SLOT.search(params) and _NEVER_RUN not in block
        if head in (">", "+", "!") and is_due and is_real:
            call = Call(name, json.loads(params or "{}"))
            lines = _lines(service.toolbox.run(call, Deadline.after(_SECONDS_A_CALL)), question)
            starred = _starred(lines, rest)
            rest = [f"{'*' if line in starred else '<'} {line.shown}" for line in lines]
        out += [first, *rest]
    return "\n".join(out)


def _lines(step: Step, question: str) -> list[Line]:
    return lines_of(step, question, step.tool in bundled())


def _starred(lines: list[Line], rows: list[str]) -> list[Line]:
    def likest(row: str) -> Line:
        return max(lines, key=lambda line: SequenceMatcher(None, line.shown, row[2:]).ratio())

    asked = [line for row in rows if row[0] == "?" for line in lines if row[2:] in line.shown]
    return asked + [likest(row) for row in rows if row[0] == "*"]
