"""Reads a call whose name stands outside any JSON: `Action: name: input`, or a name after a tag."""

import re
from collections.abc import Collection

from opsagent.models.protocol.intents import NO_TOOL, Intent, named_call
from opsagent.models.protocol.literals import UnreadableError, find_literals
from opsagent.models.protocol.sections import Section, unwrap

_NAME = re.compile(r"""[`*"'\[]*+(final answer|n/a|[\w-]++(?:\.[\w-]++)*+)[`*"'\].]*+""", re.I | re.ASCII)
_INPUT = re.compile(
    r"[ \t]*+[:：](?P<inline>.*) | \s*+(?P<object>(?:\{|```).*) | \(\s*+(?P<inside>\{.*\})?\s*+\) | \s*+(?:PAUSE)?",
    re.VERBOSE | re.DOTALL,
)
# A capitalised word, or another script. A query's next line starts in lower case or in capitals.
_SENTENCE = r"[A-Z][a-z]*+\b|[^\W\x00-\x7f]"
_UNCLEAR = "The Action line does not name one tool and its input."


def read_action(
    section: Section, following: Section | None, tools: Collection[str], expected: bool, alone: bool
) -> Intent | None:
    """None, where it is advice or holds JSON. A call is `expected` in a reply written in the line form."""
    if section.label not in ("action", "tag"):
        return None
    text = unwrap(section.text)
    match = _NAME.match(text)
    name, rest = (match[1], text[match.end() :]) if match else ("", text)
    if (not name and section.literals) or (name.lower() in NO_TOOL and len(rest.split()) < 2):
        return None
    next_label = following.label if following else ""
    shape = _INPUT.fullmatch(rest) if name else None
    if shape is None:
        if expected or (name in tools and ("_" in name or not rest.startswith(" "))):
            raise UnreadableError(_UNCLEAR)
        return None
    like_a_call = (
        next_label == "observation" or ("_" in name and (rest or not tools)) or (alone and "\n" not in rest)
    )
    if not (name in tools or expected or section.label == "tag" or like_a_call):
        return None
    given = shape["inline"] or shape["object"] or shape["inside"] or ""
    if following and next_label in ("input", "params"):
        if given.strip():
            raise UnreadableError(_UNCLEAR)
        given = following.text
    if name.lower() == "final answer":
        return named_call(name, given, tools)
    return named_call(name, _input(given, inline=bool(shape["inline"])), tools)


def _input(text: str, inline: bool) -> object:
    text = unwrap(text)
    literal = next(find_literals(text), None)
    if literal and literal.start == 0 and not literal.problem:
        literal.check_closed(text)
        return literal.value
    # Text ends at a blank line. On the Action line itself it also ends where a sentence starts.
    end = rf"\n(?:[ \t\r]*+\n|```{'|' + _SENTENCE if inline else ''})"
    text = re.split(end, text, maxsplit=1)[0].strip().removesuffix(" PAUSE").strip()
    quoted = re.fullmatch(r"""(["'`])((?:(?!\1)[^\\])*+)\1""", text)
    return quoted[2] if quoted else text
