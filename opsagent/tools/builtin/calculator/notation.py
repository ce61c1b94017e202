"""Reads an expression as people write it into a syntax tree and its operands."""

import ast
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial, reduce
from operator import add
from typing import Any

from opsagent.core.errors import InvalidCallError, suggest
from opsagent.language import times, vocabulary
from opsagent.language.vocabulary import any_of, meanings, table
from opsagent.tools.builtin.calculator import counts, quantities
from opsagent.tools.builtin.calculator.arithmetic import CONSTANTS, FUNCTIONS, Percent


def _any(section: str) -> str:
    return any_of(vocabulary.words(f"calculator.{section}"))


_OPERATORS = {
    **meanings("calculator.operators"),
    **{"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**"},
    **{symbol: symbol for symbol in "** // + - * / % ( ) [ ] ,".split()},
}
_MULTIPLIERS = {word: int(power) for word, power in meanings("calculator.multipliers").items()}
_REPHRASINGS = [
    *((pattern, plainer) for pattern, (plainer,) in table("calculator.rephrasings").items()),
    (r"(?<![\w.])(\d+)!", r"factorial(\1)"),
    (r"\bmath\.|[$€£¥]", ""),
    (r"((?<![\w.])[\d.]+|\)) ?(?=\(|pi\b|π)", r"\1 * "),
    (r" % -(?=\d)", " mod -"),
]
_END = r"(?![A-Za-z])"
_OPERATOR = times.either(re.escape(name) + (_END if name[0].islower() else "") for name in _OPERATORS)
_UNIT_IN_OTHER_SCRIPT = any_of(word for word in quantities.ALIASES if not word.isascii())
_UNIT = rf"(?!{_OPERATOR})(?:[A-Za-z°µμ][A-Za-z_]*+|{_UNIT_IN_OTHER_SCRIPT})(?!\()"
_RATE = rf"(?:/ ?|per ){_any('rate_units')}{_END}"
_UNITS = rf"(?:{_UNIT}(?:\^\d(?!\d))?(?:(?: ?/ ?| per ){_UNIT}){{0,2}}|{_RATE})"
# Atomic, or the e of 1e6 and the k of 5k would be given back to be read as units.
_NUMBER = rf"(?>(\d+\.?\d*|\.\d+)(?:[eE]([-+]?\d{{1,4}})(?!\d))?(?: ?({'|'.join(_MULTIPLIERS)}){_END})?)"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_TOKEN = re.compile(
    rf" ?(?:(?P<moment>\d{{4}}-\d\d-\d\d(?![\d.])(?:[T ]{_CLOCK}(?:Z|[-+]\d\d:\d\d)?)?"
    rf"|{_CLOCK}|{_any('moments')}{_END})"
    # A % with an operand after it is the remainder, but a sign after it is read as an operator.
    rf"|(?P<percent>{_NUMBER} ?(?:%(?! ?[\d(.])|percent{_END}))"
    rf"|(?P<based>0x[\da-fA-F]{{2,}}|0b[01]+|0o[0-7]+)"
    rf"|(?P<quantity>(?:{_NUMBER} ?{_UNITS} ?)+)|(?P<number>{_NUMBER})"
    rf"|(?P<operator>{_OPERATOR})|(?P<name>[A-Za-z_]\w*)|(?P<other>.))"
)


@dataclass(frozen=True)
class Formula:
    tree: ast.expr
    operands: dict[str, Any]
    """By the names that stand for them in the tree."""
    target: str
    """The unit asked for with `to`, if any."""
    counts: list[str]
    """The words that were taken for things counted."""


def read(expression: str, now: datetime) -> Formula:
    text = unicodedata.normalize("NFKC", expression.replace("²", "^2").replace("³", "^3"))
    for pattern, replacement in _REPHRASINGS:
        text = re.sub(pattern, replacement, text)
    # In max(100,200) the comma parts two numbers, unless other commas do that with a space.
    if ", " in text or not re.search(r"(?i)(?:min|max|sum|mean|avg|average|median|pow|gcd) ?\(", text):
        text = re.sub(
            r"(?<![\d.])\d{1,3}(?:[,_]\d{3})+(?!\d)", lambda match: re.sub("[,_]", "", match[0]), text
        )
    target = ""
    if match := re.fullmatch(rf"(.+) (?:{_any('into')}|->) (%|{_UNITS})", text):
        text, target = match[1], re.sub("^percent(age)?$", "%", match[2])
    tokens = [(kind, token[kind].strip()) for token in _TOKEN.finditer(text) if (kind := token.lastgroup)]
    units = [unit for kind, word in tokens if kind == "quantity" for _, unit in _terms(word)]
    counted = counts.counted(units, target)
    # Where nothing shows what m is, it is worked as metres, which are written m again.
    only_m = {*quantities.words_in(*units, target)} - {*counted} == {"m"} and "moment" not in dict(tokens)
    spell = partial(
        quantities.spelling, metres=only_m or quantities.speaks_of_length(expression), counts=counted
    )
    operands: dict[str, Any] = {}
    words = []
    for kind, word in tokens:
        if kind == "operator":
            words.append(_OPERATORS[word])
        elif word.lower() in FUNCTIONS:
            words.append(word.lower())
        else:
            words.append(f"_{len(operands)}")
            operands[words[-1]] = _operand(kind, word, now, spell)
    try:
        tree = ast.parse(" ".join(words), mode="eval").body
    except (SyntaxError, MemoryError):
        raise InvalidCallError(
            f"Cannot read {expression!r}. Write arithmetic, such as (2 + 3) * 4."
        ) from None
    return Formula(tree, operands, spell(target), counted)


def _terms(quantity: str) -> list[tuple[float, str]]:
    return [(_number(*number), unit) for *number, unit in re.findall(rf"{_NUMBER} ?({_UNITS})", quantity)]


def _operand(kind: str, word: str, now: datetime, spell: Callable[[str], str]) -> Any:
    match kind:
        case "moment":
            return times.parse_time(f"today {word}" if ":" in word[:3] else word, now)
        case "based":
            return int(word, 0)
        case "number":
            return _number(*re.findall(_NUMBER, word)[0])
        case "percent":
            return Percent(_number(*re.findall(_NUMBER, word)[0]))
        case "quantity":
            # Terms side by side, as in 1h30m, are added.
            terms = [quantities.make(number, spell(unit)) for number, unit in _terms(word)]
            if terms[1:] and not all(map(quantities.is_quantity, terms)):
                raise InvalidCallError(f"Put an operator, such as + or *, between the numbers of {word!r}.")
            return reduce(add, terms)
    if word.lower() in CONSTANTS:
        return CONSTANTS[word.lower()]
    hint = suggest(word, [*FUNCTIONS, *CONSTANTS]) if kind == "name" else ""
    raise InvalidCallError(f"{word!r} is not a number, an operator or a function. {hint}".strip())


def _number(digits: str, exponent: str, multiplier: str) -> float:
    power = int(exponent or 0) + _MULTIPLIERS.get(multiplier, 0)
    whole, _, decimals = digits.partition(".")
    if power >= len(decimals):
        return int(whole + decimals + "0" * min(power - len(decimals), 3000))
    return float(f"{digits}e{power}")
