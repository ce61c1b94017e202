"""Splits a reply at its labels: `Thought:`, `Action:`, `<tool_call>` and the like."""

import re
from typing import NamedTuple

from opsagent.language.vocabulary import any_of, filled, table
from opsagent.models.protocol.literals import Literal, UnreadableError, find_literals

_WORDS = {name.upper(): any_of(words) for name, words in table("labels").items()}
_LABEL = re.compile(
    filled(
        r"""
    ^[ \t#*]*+
    (?: (?: (?P<thought> THOUGHT )
          | (?P<input> INPUT )
          | (?P<params> PARAMS )
          | (?P<action> ACTION )
          | (?P<observation> OBSERVATION )
          | (?P<result> RESULT )
          | (?P<answer> ANSWER )
        ) [ \d*]*+ [:：] (?:\*\*)?
      | (?P<pause> (?-i:PAUSE) ) [*. \t\r]*+$
    )
    | (?<!`)
    (?: (?P<tag> <tool_call> | <function= | \[TOOL_CALLS\] | <\|python_tag\|> | <invoke[ ] | <｜tool )
      | (?P<response> <(?:tool_response|tool_result|observation)> )
    )
    """,
        _WORDS,
    ),
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_OPENING = re.compile(r"```(?:\w*+[ \t\r]*+(?:\n|\Z)|json)?")
_CLOSINGS = ("</tool_call>", "</function>", "```json", "```")


class Section(NamedTuple):
    label: str
    """A group's name in _LABEL, or empty for the text before the first label."""
    text: str
    start: int
    text_start: int
    literals: list[Literal]
    """Placed within `text`."""


def split_sections(reply: str) -> list[Section]:
    labels = list(_LABEL.finditer(_without_json(reply)))
    names = ["", *("observation" if label["response"] else str(label.lastgroup) for label in labels)]
    spans = [(0, 0), *(label.span() for label in labels)]
    ends = [*(label.start() for label in labels), len(reply)]
    sections: list[Section] = []
    for name, (start, text_start), end in zip(names, spans, ends, strict=True):
        text = reply[text_start:end]
        if name == "tag":
            text = re.sub(r"^([\w.-]++)(?:\[ARGS\]|>)", r"\1 ", text)
        if name == "input" and not (sections and sections[-1].label == "action"):
            raise UnreadableError("An Action Input must come straight after its Action.")
        if name or unwrap(text):
            sections.append(Section(name, text, start, text_start, list(find_literals(text))))
    return sections


def first_label(reply: str) -> re.Match[str] | None:
    return _LABEL.search(reply)


def _without_json(reply: str) -> str:
    """Text of the same length. A label inside a JSON string is content."""
    visible = list(reply)
    for literal in find_literals(reply):
        visible[literal.start : literal.end] = "_" * (literal.end - literal.start)
    return "".join(visible)


def unwrap(text: str) -> str:
    """The text without a code fence or closing tags around it."""
    text = text.strip()
    if opening := _OPENING.match(text):
        text = text[opening.end() :]
    for closing in _CLOSINGS:
        text = text.removesuffix(closing).strip()
    return text
