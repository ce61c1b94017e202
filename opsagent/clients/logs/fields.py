"""The level and the message of a structured record: a JSON line, a document, or a stream's labels."""

import re
from collections.abc import Iterator
from typing import Any

from opsagent.clients.logs.formats import FIELDS, LEVELS, SCALES, Level
from opsagent.core.records import as_text

NOTHING = ("", "null", "nil", "<nil>", "none", "false", "0", "{}", "[]", "-")
_LEVEL_KEY = re.compile(r"(?i)(?<!min_)(?<!max_)(?:lev|lvl|sev|prio)|^(?:l|lv)$")
_PLAIN_LEVELS = frozenset("debug info notice warn warning err error severe crit critical fatal panic".split())
_DEEPEST = 3


def value(record: Any, name: str) -> Any:
    """A dotted name may be one key, a path through objects, or some of each. None where it is absent."""
    if not isinstance(record, dict):
        return None
    found, dot = record.get(name), name.find(".")
    while found is None and dot > 0:
        found, dot = value(record.get(name[:dot]), name[dot + 1 :]), name.find(".", dot + 1)
    return found


def texts(record: dict[str, Any], kind: str) -> Iterator[str]:
    """What the fields of this kind hold, where it is plain text."""
    found = (value(record, name) for name in FIELDS[kind])
    return (one.strip() for one in found if isinstance(one, str) and one.strip())


def level(record: dict[str, Any]) -> Level | None:
    for name in FIELDS["level"]:
        if (found := value(record, name)) is None:
            continue
        said = str(found).strip().lower()
        if said.isdecimal() and len(said) < 5:
            if reached := [one for lowest, one in SCALES.get(name, []) if int(said) >= lowest]:
                return reached[-1]
        # OpenTelemetry numbers its finer levels, as in ERROR2.
        elif (named := LEVELS.get(said.rstrip("234"))) is not None:
            return named
    return None


def level_under_any_key(record: dict[str, Any]) -> Level | None:
    """From a field that holds nothing but a level's name. One whose key suggests a level decides."""
    plain: list[Level] = []
    for key, text in _leaves(record):
        name = text.strip().lower()
        if name in LEVELS and _LEVEL_KEY.search(key):
            return LEVELS[name]
        if name in _PLAIN_LEVELS and key not in FIELDS["message"]:
            plain.append(LEVELS[name])
    # An `info` under some other key, such as a route's name, must not hide an error.
    return max(plain, default=None)


def _leaves(record: dict[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    for key, inner in record.items():
        if isinstance(inner, str):
            yield within + key, inner
        elif isinstance(inner, dict) and within.count(".") < _DEEPEST:
            yield from _leaves(inner, f"{within}{key}.")


def error(record: dict[str, Any]) -> str:
    """The error that the record carries, if any."""
    found = (as_text(one).strip() for name in FIELDS["error"] if (one := value(record, name)))
    return next((text for text in found if text.lower() not in NOTHING), "")
