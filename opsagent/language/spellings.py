"""The ways to read an answer's digits. Each keeps every character's place, so that spans hold across them."""

import re

from opsagent.language import vocabulary

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
# In a suggested command, `-9`, `-n 20` and `[5m]` claim nothing about the world.
_OPTION = re.compile(r"""(?<=\s)(?:-\d+(?![\d.%])|--?[a-z][\w-]{0,40}[ =]["']?-?\d+)|\[\d+[smhdw]\]""")
_LINK = re.compile(r"(?<=://)[A-Za-z][\w./?=&%#:~+-]*", re.ASCII)
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])\d+,\d\d?(?![\d]|[,.]\d)")
_GROUPED = re.compile(
    r"(?<![\d.,])[1-9]\d{0,2}(?:(?:[ \u00a0\u202f\u2009'’]\d{3}){1,6}|(?:\.\d{3}){2,6})(?!\d)"
)
_LIST = re.compile(r"(?<![\d.,])(?!\d{1,3}(?:,\d{3})++(?!\d))\d++(?:,\d++)++(?! ?(?:%|[KMGT]i?B))")
_MONTH_AND_DAY = re.compile(r"(?<![\w/.-])[01]?\d[/-][0-3]?\d(?![\w/%]|[.-]\d)", re.ASCII)


def spellings(answer: str) -> list[str]:
    """The likeliest first. The others take `1 742` as one number, `22,80` as two and `10/1` as a day."""
    text = _CODE.sub(lambda code: _without(_OPTION, code[0]), _without(_LINK, answer))
    usual = _with_marks(_DECIMAL_COMMA, ".", text)
    others = [
        _with_marks(_GROUPED, ",", usual),
        _with_marks(_DECIMAL_COMMA, ".", _with_marks(_LIST, ";", text)),
        *(_with_marks(_MONTH_AND_DAY, mark, usual) for mark in vocabulary.words("figures.month_marks")),
    ]
    return list(dict.fromkeys([usual, *others]))


def _without(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)


def _with_marks(pattern: re.Pattern[str], mark: str, text: str) -> str:
    """With `mark` for whatever stands between the digits of each match."""
    return pattern.sub(lambda match: re.sub(r"\D", mark, match[0]), text)
