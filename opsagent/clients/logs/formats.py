"""The formats of formats.yaml, ready to use."""

import re
from enum import IntEnum
from pathlib import Path
from typing import Any

import yaml

from opsagent.language.vocabulary import any_of, filled, meanings


class Level(IntEnum):
    OTHER = 0
    WARNING = 1
    ERROR = 2
    FATAL = 3


# The base loader leaves every value a text.
DECLARED: dict[str, Any] = yaml.load(
    Path(__file__).with_name("formats.yaml").read_text(encoding="utf-8"),
    getattr(yaml, "CBaseLoader", yaml.BaseLoader),
)
FIELDS: dict[str, list[str]] = {kind: names.split() for kind, names in DECLARED["fields"].items()}
LEVELS = {name: Level[level.upper()] for level, names in DECLARED["names"].items() for name in names.split()}
LEVELS |= {name: Level[level.upper()] for name, level in meanings("logs.levels").items()}
_NAME = any_of(name for name in LEVELS if len(name) > 1)
# "FAIL" and "NOTE" are words of a message more often than levels.
UPPER = any_of(name.upper() for name in LEVELS if len(name) > 1 and name not in ("fail", "note"))
LEVEL_FORMS = [
    re.compile(filled(form["pattern"], {"NAME": _NAME, "UPPER": UPPER}))
    for form in DECLARED["levels"].values()
]
SYSLOG_LEVELS = (Level.FATAL,) * 3 + (Level.ERROR, Level.WARNING) + (Level.OTHER,) * 3
SCALES = {
    name: [(int(lowest), Level[level.upper()]) for lowest, level in scale["from"].items()]
    for scale in DECLARED["numbers"]
    for name in scale["fields"].split()
}
FIGURES = [
    (re.compile(one["when"].encode()), re.compile(one["keep"].encode())) for one in DECLARED["figures"]
]


def without_groups(pattern: str) -> str:
    """So that several patterns can be alternatives in one."""
    plain = re.sub(r"\?P<\w+>", "?:", pattern)
    return f"(?x:{plain.removeprefix('(?x)')})" if plain.startswith("(?x)") else f"(?:{plain})"
