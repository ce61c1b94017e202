"""Takes the values and comments out of a query, since they may be private."""

import threading
from functools import cache
from typing import TYPE_CHECKING, Literal

from opsagent.core.text import one_line

if TYPE_CHECKING:
    from sqlglot.tokens import Tokenizer

Dialect = Literal["postgres", "mysql"]
Span = tuple[int, int]
_READ_CHARS = 4000
_SHOWN_CHARS = 200
_IMPORTING = threading.Lock()
"""sqlglot's modules import one another, which fails if two threads begin at different ones."""


def without_values(query: str, dialect: Dialect) -> str:
    """`UPDATE t SET a = ? WHERE id = ?`. It may have been cut off anywhere."""
    query = query[:_READ_CHARS]
    tokens, is_sound = _scan(query, dialect, backslash_escapes=dialect == "mysql")
    if not is_sound and "\\" in query:
        # A session can change what a backslash means, so show only what is code under both rules.
        other, _ = _scan(query, dialect, backslash_escapes=dialect != "mysql")
        tokens = {span: is_code and other.get(span, False) for span, is_code in tokens.items()}
    words: list[str] = []
    reached = 0
    for (start, end), is_code in tokens.items():
        if is_code or words[-1:] != ["?"]:
            words += [" " if start > reached else "", query[start:end] if is_code else "?"]
        reached = end
    return one_line("".join(words), _SHOWN_CHARS).rstrip("; ")


def _scan(query: str, dialect: Dialect, backslash_escapes: bool) -> tuple[dict[Span, bool], bool]:
    """Whether each token is code, and whether the whole reads as SQL does. Comments are no tokens."""
    with _IMPORTING:
        from sqlglot.errors import TokenError

        tokenizer = _tokenizer(dialect, backslash_escapes)(dialect=dialect)
    is_whole = True
    try:
        tokenizer.tokenize(query)
    except TokenError:
        is_whole = False
    tokens: dict[Span, bool] = {}
    is_sound = is_whole
    for token in tokenizer.tokens:
        kind, start, end = token.token_type.name, token.start, token.end + 1
        is_placeholder = query[start - 1 : start] == "$" and kind == "NUMBER"
        is_value = "STRING" in kind or kind == "HINT" or (query[start].isdigit() and not is_placeholder)
        tokens[start, end] = not is_value
        if kind == "BACKSLASH" or (kind == "STRING" and query[end : end + 1].isalnum()):
            is_sound = False
        # A dollar quote that is never closed is read as a name, and what it holds as code.
        if (
            dialect == "postgres"
            and not is_value
            and query[start] == "$"
            and not query[start + 1 : start + 2].isdigit()
        ):
            del tokens[start, end]
            is_whole = is_sound = False
            break
    if not is_whole:
        reached = max((end for _, end in tokens), default=0)
        tokens[reached + query[reached : reached + 1].isspace(), len(query)] = False
    return tokens, is_sound


@cache
def _tokenizer(dialect: Dialect, backslash_escapes: bool) -> "type[Tokenizer]":
    from sqlglot.dialects.dialect import Dialect as Dialects

    usual = Dialects.get_or_raise(dialect).tokenizer_class
    escapes = [escape for escape in usual.STRING_ESCAPES if escape != "\\"]
    if backslash_escapes:
        escapes.append("\\")
    # What follows a word such as CALL or EXPLAIN would otherwise be one token.
    return type("Tokenizer", (usual,), {"COMMANDS": set(), "STRING_ESCAPES": escapes})
