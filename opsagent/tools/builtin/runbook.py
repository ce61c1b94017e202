"""The `runbook` tool."""

import re

from opsagent.analysis.alerts.firing import Alert
from opsagent.clients.runbooks.library import Library, load_library
from opsagent.clients.runbooks.search import Match, for_alert, general_guide, search
from opsagent.clients.runbooks.steps import (
    Instruction,
    excerpt,
    markdown,
    next_steps,
    parse,
    sections,
    without_background,
)
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Result, Step
from opsagent.core.text import one_line
from opsagent.language.vocabulary import any_of, words
from opsagent.tools.context import Context

LEAD_PART_CHARS = 240
MASK_CHARS = 100
"""Room for masked secrets to grow into, since the dispatcher's own cut could fall inside a command."""


def runbook(context: Context, query: str) -> Result:
    library = load_library(context.config, context.deadline)
    matches = search(library.runbooks, query)
    return _found(matches, library, context.config) if matches else _none(query, library)


def for_firing(alert: Alert, config: Config, deadline: Deadline) -> Result:
    """The alert's own runbook, and never one that only shares words with it."""
    library, url = load_library(config, deadline), alert.annotations.get("runbook_url", "")
    if match := for_alert(library.runbooks, alert.name, url):
        return _found([match], library, config)
    hints = [f"Its runbook_url was not fetched: {one_line(url, 300)}"] if url else []
    if guide := general_guide(library.runbooks, alert.name):
        hints.append(f'A general guide may help: opsagent runbook "{guide.title}"')
    return _none(alert.name, library, *hints)


def what_to_do(step: Step) -> str:
    """Of a step of this tool, the runbook's instructions without its background."""
    told = {reading.quantity: reading.value for reading in step.readings}
    # It found none, or was stored by a release that kept only the text.
    if "instructions" not in told:
        return step.observation if step.status == "ok" else step.observation.replace("\n\n", "\n")
    return f"{step.subject} ({told['file']})\n\n{told['instructions']}"


def _none(query: str, library: Library, *hints: str) -> Result:
    text = "\n".join([f"There is no runbook for {one_line(query, LEAD_PART_CHARS)}.", "", *hints]).strip()
    return Result(text, status="empty", warnings=library.warnings, partial=bool(library.warnings))


def _found(matches: list[Match], library: Library, config: Config) -> Result:
    best, *others = matches
    parts = sections(best)
    file = "bundled" if best.runbook.bundled else best.runbook.path
    head = f"{_lead(best, next_steps(parts))}\n\nFile: {file}\n"
    if others:
        head += f"Other runbooks: {'; '.join(match.title for match in others)}\n"
    room = config.settings.tools.observation_chars - len(head) - MASK_CHARS
    text, left_out = excerpt(parts, room)
    kept = parse(text)
    steps = next_steps(kept)
    instructions = markdown(without_background(kept)) if steps else "It lists no steps."
    entities = [Entity("runbook", match.title, aliases=(str(match.runbook.path),)) for match in matches]
    told = {"instructions": f"{instructions}\n\n{left_out}".rstrip(), "file": str(file)}
    return Result(
        f"{head}\n" + "\n\n".join(filter(None, [text, left_out])),
        subject=best.title,
        warnings=library.warnings,
        readings=[Reading(entities[0], name, value) for name, value in told.items()],
        entities=entities,
        verbatim=[quote for step in steps for quote in (step.text, step.code) if quote],
    )


def _lead(match: Match, steps: list[Instruction]) -> str:
    name = f'The {"" if match.exact else "closest "}runbook "{match.title}"'
    if not steps:
        return f"{name} lists no steps."
    no_abbreviation = "".join(f"(?<!{re.escape(word)})" for word in words("runbooks.abbreviations"))
    # A full stop inside backticks is part of a command.
    sentence = re.match(
        rf"(?:`[^`]*`|.)*?(?:{no_abbreviation}\.(?= )|{any_of(words('full_stops'))}|$)",
        steps[0].text[: LEAD_PART_CHARS + 1],
    )
    opening = sentence[0] if sentence and len(sentence[0]) <= LEAD_PART_CHARS else ""
    lead = f"{name} says first: {opening}" if opening else f"{name} applies."
    code = next((step.code for step in steps if step.code), "")
    # Code is never cut or changed to fit, and a blank line would end the lead.
    if not code or len(code) > LEAD_PART_CHARS or "\n\n" in code or (not steps[0].code and "`" in opening):
        return lead
    joint = "" if steps[0].code and opening == steps[0].text != "" else " Its first command:"
    return lead + joint + (f"\n```\n{code}\n```" if "\n" in code or "`" in code else f" `{code}`")
