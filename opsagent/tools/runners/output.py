"""Turns what a user's tool put out into an observation with values."""

import json
from collections.abc import Iterator
from itertools import islice

from opsagent.config.fields import parse_number
from opsagent.core.records import Result

NO_OUTPUT = "(no output)"
_MAX_VALUES = 1000
_MAX_DEPTH = 16


def observe(output: object) -> Result:
    """A bare number becomes `value`. An object's numbers become values, nested keys joined by dots."""
    if not isinstance(output, str):
        return Result(json.dumps(output, ensure_ascii=False, default=str), _values(output))
    text = output.strip("\r\n").rstrip()
    try:
        return Result(text, _values(json.loads(text)))
    except (ValueError, RecursionError):
        pass
    try:
        # JSON refuses some numbers that programs print, such as .5 from bc and 007.
        return Result(text, {"value": parse_number(text)})
    except ValueError:
        return Result(text or NO_OUTPUT)


def _values(data: object) -> dict[str, float]:
    return dict(islice(_numbers(data, ()), _MAX_VALUES))


def _numbers(data: object, keys: tuple[str, ...]) -> Iterator[tuple[str, float]]:
    if isinstance(data, int | float) and not isinstance(data, bool):
        yield ".".join(keys) or "value", data
    elif isinstance(data, dict) and len(keys) < _MAX_DEPTH:
        for key, item in data.items():
            yield from _numbers(item, (*keys, str(key)))
