"""The level and the message of a structured record: a JSON line, a document, or a stream's labels."""

from collections.abc import Iterator
from typing import Any

from opsagent.clients.logs.formats import FIELDS, LEVELS, SCALES, Level
from opsagent.core.records import as_text

NOTHING = ("", "null", "nil", "<nil>", "none", "false", "0", "{}", "[]", "-")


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


def error(record: dict[str, Any]) -> str:
    """The error that the record carries, if any."""
    found = (as_text(one).strip() for name in FIELDS["error"] if (one := value(record, name)))
    return next((text for text in found if text.lower() not in NOTHING), "")
