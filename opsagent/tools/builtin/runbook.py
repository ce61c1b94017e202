"""The `runbook` tool."""

import re

from opsagent.records import Observation
from opsagent.sources.runbook_search import Match, search
from opsagent.sources.runbook_text import Instruction, excerpt, next_steps, sections
from opsagent.sources.runbooks import load_library
from opsagent.tools.context import Context

LEAD_PART_CHARS = 240
MASK_CHARS = 100
"""Room for masked secrets to grow into, since the dispatcher's own cut could fall inside a command."""


def runbook(context: Context, query: str) -> Observation:
    library = load_library(context.config, context.deadline)
    matches = search(library.runbooks, query)
    if not matches:
        text = f"There is no runbook for {' '.join(query.split())[:LEAD_PART_CHARS]}."
        return Observation(text, status="empty", warnings=library.warnings, partial=bool(library.warnings))
    best, *others = matches
    parts = sections(best)
    head = f"{_lead(best, next_steps(parts))}\n\nFile: {best.runbook.path}\n"
    if others:
        head += f"Other runbooks: {'; '.join(match.runbook.title for match in others)}\n"
    room = context.config.settings.tools.observation_chars - len(head) - MASK_CHARS
    return Observation(
        f"{head}\n{excerpt(parts, room)}", subject=best.runbook.title, warnings=library.warnings
    )


def _lead(match: Match, steps: list[Instruction]) -> str:
    name = f'The {"" if match.exact else "closest "}runbook "{match.heading or match.runbook.title}"'
    if not steps:
        return f"{name} lists no steps."
    # A full stop inside backticks is part of a command.
    sentence = re.match(
        r"(?:`[^`]*`|.)*?(?:(?<!e\.g)(?<!i\.e)\.(?= )|。|$)", steps[0].text[: LEAD_PART_CHARS + 1]
    )
    opening = sentence[0] if sentence and len(sentence[0]) <= LEAD_PART_CHARS else ""
    lead = f"{name} says first: {opening}" if opening else f"{name} applies."
    # A blank line would end the lead.
    code = re.sub(r"\n\s*\n", "\n", next((step.code for step in steps if step.code), ""))
    if not code or len(code) > LEAD_PART_CHARS or (not steps[0].code and "`" in opening):
        return lead
    joint = "" if steps[0].code and opening == steps[0].text != "" else " Its first command:"
    return lead + joint + (f"\n```\n{code}\n```" if "\n" in code or "`" in code else f" `{code}`")
