"""What the text of one field may mean."""

import math
import re
from typing import Annotated

from opsagent.language.times import parse_duration


def parse_boolean(text: str) -> bool:
    if text.lower() not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f"must be true or false, not {text!r}")
    return text.lower() in ("true", "yes", "on")


def parse_integer(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9][0-9_]{0,30}", text.strip()):
        raise ValueError(f"must be a whole number, not {text!r}")
    return int(text.replace("_", ""))


def parse_number(text: str) -> float:
    if not re.fullmatch(r"[-+]?([0-9][0-9_]*(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", text.strip()):
        raise ValueError(f"must be a plain number such as 80 or 0.5, not {text!r}")
    number = float(text.replace("_", ""))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is too large")
    return number


def _positive(number: float) -> float:
    if number <= 0:
        raise ValueError("must be more than 0")
    return number


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return text


# An annotation holds the function that reads the scalar.
Count = Annotated[int, lambda text: _positive(parse_integer(text))]
Seconds = Annotated[float, lambda text: _positive(parse_duration(text))]
SecondsOrZero = Annotated[float, parse_duration]
Regex = Annotated[str, _regex]
ParamText = Annotated[str, str]
"""A parameter's value as text. A list or a mapping in its place becomes JSON."""
