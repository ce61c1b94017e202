"""A runbook's Markdown as blocks that keep their source, and what in them is background or a command."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from opsagent.clients.runbooks.symptoms import says

Kind = Literal["heading", "prose", "item", "code", "cut"]

_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|</?(?:details|summary)>", re.DOTALL)
_HUGO_LINK = re.compile(r'\{\{< *(?:rel)?ref "([^"\n]*)" *>\}\}')
_SHELLS = "sh bash zsh ksh fish shell powershell pwsh ps1 cmd bat".split()
_SESSIONS = "console terminal shell-session shellsession sh-session".split()
_QUERIES = "sql psql pgsql postgres postgresql mysql redis promql logql".split()
_PROGRAM = re.compile(r"(?:\s*#.*\n)*\s*(?:[a-z./~][\w./~+-]*(?:\s|\Z)|\w+=)")
_PROMPTED = re.compile(r"^[ \t]*\$ ((?:.*(?:\\|\||&&)\n)*.*)", re.MULTILINE)


@dataclass(frozen=True)
class Code:
    text: str
    command: str | None
    """What may be copied. None for sample output, a file's contents and the like."""


@dataclass(frozen=True)
class Block:
    """A heading, a paragraph, a code block, or a list item with all that is nested in it. It is never split."""

    kind: Kind
    source: str
    """As written, with the blank lines after it. For a cut, what was left out."""
    heading: str = ""
    level: int = 0
    pieces: tuple[str | Code, ...] = ()
    """Its prose and its code, in order."""


def parse(text: str) -> list[Block]:
    """The top-level blocks, without comments and a site generator's markup."""
    tokens = MarkdownIt().disable("inline").parse(text)
    lines = [f"{line}\n" for line in text.split("\n")]
    starts = {
        token.map[0]: place
        for place, token in enumerate(tokens)
        if token.map and token.level == (1 if token.type == "list_item_open" else 0)
    }
    blocks = []
    for (first_line, first), (last_line, last) in pairwise([*starts.items(), (len(lines), len(tokens))]):
        block = _block(tokens[first:last], lines[first_line:last_line], first_line)
        if block.source.strip():
            blocks.append(block)
    return blocks


def _block(tokens: list[Token], lines: list[str], first_line: int) -> Block:
    opening, source = tokens[0], "".join(lines)
    if opening.type == "heading_open":
        return Block("heading", source, tokens[1].content, int(opening.tag[1]))
    pieces: list[str | Code] = []
    done = 0
    for token in tokens:
        if token.type in ("fence", "code_block") and token.map:
            code = token.content.strip("\n")
            pieces += [
                "".join(lines[done : token.map[0] - first_line]),
                Code(code, command_in(token.info, code)),
            ]
            done = token.map[1] - first_line
    if not pieces:
        if opening.type == "html_block" and "```" not in source:
            source = _UNSEEN.sub("", source).lstrip()
        source = _HUGO_LINK.sub(r"\1", source)
    pieces.append("".join(lines[done:]) if pieces else source)
    kinds: dict[str, Kind] = {"list_item_open": "item", "fence": "code", "code_block": "code"}
    kept = tuple(piece for piece in pieces if isinstance(piece, Code) or piece.strip("> \t\n"))
    return Block(kinds.get(opening.type, "prose"), source, pieces=kept)


def command_in(label: str, code: str) -> str | None:
    """What a code block gives to be run: all of it, or of a session only what was typed at its prompts."""
    language = re.split(r"[^\w-]", label.strip().lower())[0]
    if language in _QUERIES:
        return code or None
    if language not in ("", *_SHELLS, *_SESSIONS):
        return None
    if typed := _PROMPTED.findall(code):
        # Where a here-document or a quoted text ends, and the output begins, is anyone's guess.
        runs_on = any("<<" in line or line.count("'") % 2 or line.count('"') % 2 for line in typed)
        return None if runs_on else "\n".join(typed)
    if language in _SHELLS:
        return code or None
    # It may be output, or a sentence that was indented too far, whose backticks a shell would run.
    return code if _PROGRAM.match(code) and "`" not in code else None


def with_headings(blocks: Sequence[Block]) -> Iterator[tuple[Block, list[Block]]]:
    """Each block with the headings that it is under, the outermost first. A heading is under itself."""
    above: list[Block] = []
    for block in blocks:
        if block.kind == "heading":
            above = [*(outer for outer in above if outer.level < block.level), block]
        yield block, above


def section(blocks: list[Block], heading: str | None) -> list[Block]:
    """What is under that heading, after the openings of the sections around it, which may set conditions."""
    placed = list(with_headings(blocks))
    path = next((above for block, above in placed if block.heading == heading), None)
    if path is None:
        return blocks
    return [
        block
        for block, above in placed
        if all(outer is wanted for outer, wanted in zip(above, path, strict=False))
    ]


def background(blocks: Sequence[Block]) -> list[bool]:
    """For each block, whether it comes before the first step or is under a heading such as Meaning."""
    flags: list[bool] = []
    begun = explains = False
    for place, (block, above) in enumerate(with_headings(blocks)):
        instructs = block.kind in ("item", "code")
        if block.kind == "heading":
            # A title such as "Health check failing" says nothing of what is under it.
            headings = [outer.heading for outer in above if outer is not blocks[0] or outer.level > 1]
            instructs = any(says(text, "action_headings") or says(text, "conditions") for text in headings)
            explains = not instructs and any(says(text, "background_headings") for text in headings)
        elif block.kind == "item" and any(isinstance(piece, Code) for piece in block.pieces):
            explains = False
        begun = begun or (instructs and not explains)
        flags.append(explains or not begun)
        # The sentence that leads into a step is part of it.
        if place and block.kind != "heading" and not flags[place]:
            flags[place - 1] &= not blocks[place - 1].source.rstrip("* \n").endswith((":", "："))
    return flags if begun else [False] * len(blocks)
