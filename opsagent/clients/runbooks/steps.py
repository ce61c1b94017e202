"""A runbook's sections and steps. Code is always passed on whole, and exactly as written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token

from opsagent.clients.runbooks.search import Match
from opsagent.language.vocabulary import words

_PLACEHOLDER = re.compile(r"\W*(TODO|TBD)\b.*|(\[\d+\]\(\S+\))?")
_FOLDING_TAG = re.compile(r"</?(details|summary)>")
_HUGO_LINK = re.compile(r'\{\{< *(?:rel)?ref "([^"\n]*)" *>\}\}')
NOTE_CHARS = 200


@dataclass(frozen=True)
class Instruction:
    text: str
    code: str = ""
    """The code block that follows the text."""


@dataclass
class Section:
    heading: str
    level: int
    action: bool
    """It says what to do, as opposed to what the alert means."""
    blocks: list[str] = field(default_factory=list)
    """Markdown, the heading first. A cut may fall only between these."""
    instructions: list[Instruction] = field(default_factory=list)


def sections(match: Match) -> list[Section]:
    found = parse(match.runbook.text)
    start = next((n for n, section in enumerate(found) if section.heading == match.heading), None)
    if start is None:
        return found
    return [found[start], *takewhile(lambda section: section.level > found[start].level, found[start + 1 :])]


def next_steps(parts: list[Section]) -> list[Instruction]:
    """What the runbook says to do, in its own order and words."""
    return [step for section in without_background(parts) for step in section.instructions]


def without_background(parts: list[Section]) -> list[Section]:
    """The sections that say what to do. Where no heading tells, all of them."""
    return [section for section in parts if section.action] or parts


def markdown(parts: list[Section]) -> str:
    return "".join(block for section in parts for block in section.blocks).strip("\n")


def excerpt(parts: list[Section], limit: int) -> tuple[str, str]:
    """At most `limit` characters, with what to do kept before background, and a note of what is missing."""
    if len(whole := markdown(parts)) <= limit:
        return whole, ""
    room, kept = limit - NOTE_CHARS, [0] * len(parts)
    for place in sorted(range(len(parts)), key=lambda place: not parts[place].action):
        blocks = parts[place].blocks
        while kept[place] < len(blocks) and len(blocks[kept[place]]) <= room:
            room -= len(blocks[kept[place]])
            kept[place] += 1
        if kept[place] < len(blocks):
            kept[place] = kept[place] if kept[place] > 1 else 0  # no heading alone
            if kept[place] or parts[place].action:
                break  # a later step may be unsafe without this one
    text = "".join(
        block for section, count in zip(parts, kept, strict=True) for block in section.blocks[:count]
    )
    missing = ", ".join(
        f"{'the rest of ' if count else ''}{section.heading or 'the opening'}"
        for section, count in zip(parts, kept, strict=True)
        if count < len(section.blocks)
    )
    return text.rstrip().lstrip("\n"), f"[Left out: {missing[: NOTE_CHARS - 50]}. The file has it all.]"


def parse(text: str) -> list[Section]:
    found = [Section("", 0, action=False)]
    parents: list[Section] = []
    for tokens, source in _blocks(text):
        if tokens[0].type == "heading_open":
            heading, level = tokens[1].content, int(tokens[0].tag[1])
            parents = [parent for parent in parents if parent.level < level]
            # A title such as "Health check failing" says nothing of the sections under it.
            action = any(parent.action for parent in parents) or (
                len(found) > 1 and any(word in heading.lower() for word in words("runbooks.action_headings"))
            )
            found.append(Section(heading, level, action))
            parents.append(found[-1])
        else:
            _add_instructions(found[-1].instructions, tokens)
        found[-1].blocks.append(source)
    return [section for section in found if section.blocks]


def _blocks(text: str) -> Iterator[tuple[list[Token], str]]:
    """Each top-level block or list item: its tokens, and its source without the site generator's markup."""
    tokens = MarkdownIt().disable("inline").parse(text)
    lines = [f"{line}\n" for line in text.split("\n")]
    starts = {
        token.map[0]: place
        for place, token in enumerate(tokens)
        if token.map and token.level == (1 if token.type == "list_item_open" else 0)
    }
    for (first_line, first), (last_line, last) in pairwise([*starts.items(), (len(lines), len(tokens))]):
        block, source = tokens[first:last], "".join(lines[first_line:last_line])
        if block[0].type == "html_block" and "```" not in source:
            source = "" if source.lstrip().startswith("<!--") else _FOLDING_TAG.sub("", source).lstrip()
        elif not any(map(_is_code, block)):
            source = _HUGO_LINK.sub(r"\1", source)
        if source:
            yield block, source


def _is_code(token: Token) -> bool:
    return token.type in ("fence", "code_block")


def _add_instructions(steps: list[Instruction], tokens: list[Token]) -> None:
    for token in tokens:
        content = token.content.strip("\n")
        if _PLACEHOLDER.fullmatch(content):
            continue
        if token.type == "inline":
            steps.append(Instruction(_HUGO_LINK.sub(r"\1", content).replace("\n", " ")))
        elif _is_code(token):
            steps.append(Instruction(steps.pop().text if steps and not steps[-1].code else "", content))
