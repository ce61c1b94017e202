"""The `readings` and `next` keys of a tool's file."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from opsagent.config.fields import ParamText, Regex
from opsagent.core.errors import FieldError

FIELD = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}|\{([^{}]+)\}")
"""`{name}`, or `{{ name }}` as in the rest of the file: a field of the row, or a parameter of the call."""
_STATISTIC = r"now|mean|max|min|count|p\d{1,3}(\.\d+)?|before|usual|forecast|limit"


def fields_in(template: str) -> list[str]:
    return [double or single for double, single in FIELD.findall(template)]


def render(template: str, text_of: Callable[[str], str | None]) -> str | None:
    """None where a field has no value."""
    texts = {name: text_of(name) for name in fields_in(template)}
    if None in texts.values():
        return None
    return FIELD.sub(lambda match: texts[match[1] or match[2]] or "", template)


@dataclass(frozen=True)
class Within:
    kind: str
    name: str


@dataclass(frozen=True)
class FindingSpec:
    """What to say where the reading is past a limit, or is a bad state. Texts are templates of the row."""

    cause: str | None = None
    role: Literal["symptom", "change", "cause"] = "symptom"
    summary: str | None = None
    at: str | None = None
    """The field that says when it began."""
    remedy: str | None = None
    """A command that would put it right."""


@dataclass(frozen=True)
class ReadingSpec:
    """One quantity, read from each row of JSON or from each match of a pattern."""

    quantity: str | None = None
    each: str | None = None
    pattern: Regex | None = None
    value: str | None = None
    unit: str | None = None
    subject: str | None = None
    kind: str | None = None
    within: Within | None = None
    statistic: str = "now"
    time: str | None = None
    optional: bool = False
    """The output may lack it, and is complete all the same."""
    finding: FindingSpec | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(_STATISTIC, self.statistic):
            raise FieldError(
                "statistic", "must be now, mean, max, min, count, limit or a quantile such as p95"
            )
        if self.pattern is None:
            return
        if self.each:
            raise FieldError("each", "walks JSON, and `pattern` reads text; keep one of them")
        groups = re.compile(self.pattern).groupindex
        began = self.finding.at if self.finding else None
        for key, group in (("pattern", self.value or "value"), ("time", self.time), ("finding.at", began)):
            if group and group not in groups:
                raise FieldError(key, f"the pattern needs a group named {group}, such as (?P<{group}>\\S+)")


@dataclass(frozen=True)
class NextCall:
    """A call that would say more about what the tool found."""

    tool: str
    params: dict[str, ParamText] = field(default_factory=dict)
    reason: str = ""
    when: Literal["always", "trouble"] = "always"
