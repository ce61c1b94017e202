"""Finds the JSON objects in a reply, and arrays of them, also where they are written as in Python.

Only the wrapping is repaired: quotes, bare keys, comments and trailing commas. Nothing is completed.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from opsagent.core.records import to_json

MAX_DEPTH = 32
CUT_OFF = "The JSON ends before it is complete."
_INVALID = (
    'The JSON is not valid. Inside a string, write each double quote as \\" and each backslash as \\\\.'
)

_START = re.compile(r"(?:\[\s*+)?\{")
_TOKEN = re.compile(
    r"""
    \s*+
    (?: (?P<comment> //[^\n]*+ )
      | (?P<string> "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' )
      | (?P<key> [A-Za-z_]\w*+ ) (?=\s*+:)
      | (?P<other> [{}\[\],:] | -?[0-9][0-9.eE+-]*+ | (?:[Tt]rue|[Ff]alse|null|None|NaN|-?Infinity)\b )
    )""",
    re.VERBOSE | re.DOTALL,
)
_END = re.compile(r"\s*+\Z")
_MORE_FIELDS = re.compile(r"""\s*+,\s*+["']\w++["']\s*+:|["']\s*+[,}]""")
_UNFINISHED_TOKEN = re.compile(r"""\s*+(?:["']|\w*+\s*+\Z)""")
_AS_JSON = {"True": "true", "False": "false", "None": "null", "\\'": "'", '"': '\\"'}


class UnreadableError(Exception):
    """The message tells the model what is wrong with its reply."""


class Literal(NamedTuple):
    start: int
    end: int
    """Of a broken one, where reading stopped."""
    value: Any = None
    problem: str = ""

    def check_closed(self, text: str) -> None:
        """A brace that comes too early leaves a valid call, but without some of its parameters."""
        if _MORE_FIELDS.match(text, self.end):
            raise UnreadableError("The JSON goes on after its closing brace.")


def find_literals(text: str) -> Iterator[Literal]:
    """The outermost ones. Each search goes on from where the last stopped, which keeps the time linear."""
    position = 0
    while start := _START.search(text, position):
        literal = _read(text, start.start())
        yield literal
        position = literal.end


def _read(text: str, start: int) -> Literal:
    tokens: list[str] = []
    position, depth = start, 0
    while match := _TOKEN.match(text, position):
        position = match.end()
        if match["comment"]:
            continue
        token = _as_json(match)
        if token in ("{", "["):
            depth += 1
        elif token in ("}", "]"):
            depth -= 1
            if tokens[-1] == "," and tokens[-2] not in ("{", "["):
                tokens.pop()
        tokens.append(token)
        if depth > MAX_DEPTH:
            return Literal(start, position, problem=f"The JSON is nested more than {MAX_DEPTH} deep.")
        if depth == 0:
            try:
                return Literal(start, position, _decode(" ".join(tokens)))
            except UnreadableError as error:
                return Literal(start, position, problem=str(error))
    # A word straight after a closing quote shows that the quote was meant as content.
    ran_out = (_END if tokens[-1][0] == '"' else _UNFINISHED_TOKEN).match(text, position)
    return Literal(start, position, problem=CUT_OFF if ran_out else _INVALID)


def _as_json(match: re.Match[str]) -> str:
    if match["string"]:
        content = re.sub(r'\\.|"', lambda part: _AS_JSON.get(part[0], part[0]), match["string"][1:-1])
        return f'"{content}"'
    return f'"{match["key"]}"' if match["key"] else _AS_JSON.get(match["other"], match["other"])


def _decode(text: str) -> Any:
    try:
        value = json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except ValueError:
        raise UnreadableError(_INVALID) from None
    try:
        to_json(value).encode()
    except UnicodeError:
        raise UnreadableError("The JSON holds half of a \\u surrogate pair.") from None
    except ValueError:
        raise UnreadableError("The JSON holds a number that is not finite.") from None
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise UnreadableError(f"The key {key[:40]!a} appears twice. For two calls, send an array of two.")
        fields[key] = value
    return fields
