"""The `runbook` tool."""

import re

from opsagent.analysis.alerts.firing import Alert
from opsagent.clients.runbooks.blocks import Code, background, parse, section, with_headings
from opsagent.clients.runbooks.claims import may_restrict
from opsagent.clients.runbooks.library import Library, load_library
from opsagent.clients.runbooks.quoting import Quote
from opsagent.clients.runbooks.search import Match, for_alert, general_guide, search
from opsagent.clients.runbooks.symptoms import says
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Entity
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.tools.context import Context

LEAD_PART_CHARS = 240
QUOTE_CHARS = 10_000
"""Of each runbook, for a report. People read that, so it need not fit a prompt."""
MASK_CHARS = 100
"""Room in case the dispatcher masks more, since its own cut could fall inside a command."""
_PLACEHOLDER = re.compile(r"\W*(TODO|TBD)\b")


def runbook(context: Context, query: str) -> Result:
    library = load_library(context.config, context.deadline)
    matches = search(library.runbooks, query)
    return _found(matches, library, context.config) if matches else _none(query, library)


def for_firing(alert: Alert, config: Config, deadline: Deadline) -> Result:
    """The runbooks that are for the alert, and never one that only shares words with it."""
    library = load_library(config, deadline)
    url = alert.annotations.get("runbook_url") or alert.annotations.get("runbook", "")
    shown = one_line(config.redactor.text(url), 300)
    if matches := for_alert(library.runbooks, alert.labels, url):
        return _found(matches, library, config, shown)
    hints = [f"Its runbook_url was not fetched: {shown}"] if url else []
    if guide := general_guide(library.runbooks, alert.name):
        hints.append(f'A general guide may help: opsagent runbook "{guide.title}"')
    return _none(alert.name, library, *hints)


def _quoted(match: Match, config: Config, url: str = "") -> Quote:
    """All of the match. It is masked before any cut, which could leave half a secret."""
    blocks = section(parse(config.redactor.text(match.runbook.text)), match.heading)
    return Quote(match.title, match.runbook.file, tuple(blocks), url, match.exact)


def _none(query: str, library: Library, *hints: str) -> Result:
    text = "\n".join([f"There is no runbook for {one_line(query, LEAD_PART_CHARS)}.", "", *hints]).strip()
    return Result(text, status="empty", warnings=library.warnings, partial=bool(library.warnings))


def _found(matches: list[Match], library: Library, config: Config, url: str = "") -> Result:
    best, *others = matches
    # Of two that the user wrote for one alert, neither can be passed over.
    rivals = [match for match in others if best.exact and match.exact and not match.runbook.bundled]
    quotes = [_quoted(best, config, url), *(_quoted(match, config) for match in rivals)]
    head = (
        f"{_lead(quotes[0], bool(rivals))}\n\nFile: {'bundled' if best.runbook.bundled else quotes[0].file}\n"
    )
    if others:
        head += f"Other runbooks: {'; '.join(f'{match.title} ({match.runbook.file})' for match in others)}\n"
    body = quotes[0].within(config.settings.tools.page_chars - len(head) - MASK_CHARS).body
    entities = {match.runbook.file: _entity(match) for match in matches}
    return Result(
        f"{head}\n{body}",
        subject=best.title,
        warnings=library.warnings,
        readings=[
            reading
            for quote in quotes
            for reading in quote.within(QUOTE_CHARS).to_readings(entities[quote.file])
        ],
        entities=list(entities.values()),
        verbatim=[body],
    )


def _entity(match: Match) -> Entity:
    return Entity("runbook", match.title, aliases=(str(match.runbook.path),))


def _lead(quote: Quote, has_rivals: bool) -> str:
    name = f'The {"" if quote.exact else "closest "}runbook "{quote.title}"'
    steps = [
        place
        for place, (block, is_background) in enumerate(
            zip(quote.blocks, background(quote.blocks), strict=True)
        )
        if not is_background and block.kind != "heading" and not _PLACEHOLDER.match(block.source)
    ]
    if not steps:
        return f"{name} lists no steps."
    first = "" if has_rivals else _first_step(quote, steps[0])
    return f"{name} says first: {first}" if first else f"{name} applies."


def _first_step(quote: Quote, place: int) -> str:
    """The whole step, or nothing. A lead is shown alone, so a step that may have a condition stays out of it."""
    blocks, end = quote.blocks, place + 1
    if blocks[place].kind == "prose" and blocks[end:] and blocks[end].kind == "code":
        end += 1
    placed = list(with_headings(blocks[:end]))
    above = placed[-1][1]
    headings = [outer.heading for outer in above if outer.level > 1 or outer is not blocks[0]]
    are_plain = all(
        heading == quote.title or (len(heading.split()) == 1 and says(heading, "action_headings"))
        for heading in headings
    )
    opens_its_section = not place or blocks[place - 1].kind == "heading"
    is_a_label = blocks[end - 1].source.rstrip("* \n").endswith((":", "："))
    nearby = [block for block, under in placed if under == above[: len(under)]]
    nearby += [block for block in blocks[end : end + 1] if block.kind == "prose"]
    prose = [piece for block in nearby for piece in block.pieces if isinstance(piece, str)]
    if is_a_label or not (are_plain and opens_its_section) or any(map(may_restrict, prose)):
        return ""
    parts = [
        _inline(piece) if isinstance(piece, Code) else " ".join(piece.split())
        for block in blocks[place:end]
        for piece in block.pieces
    ]
    text = " ".join(parts)
    # Nothing is cut or changed to fit, and a blank line would end the lead.
    return "" if len(text) > 2 * LEAD_PART_CHARS or "\n\n" in text else text


def _inline(code: Code) -> str:
    return f"\n```\n{code.text}\n```" if "\n" in code.text or "`" in code.text else f"`{code.text}`"
