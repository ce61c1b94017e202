"""Label matchers, as silences and rules have them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Json
from opsagent.core.text import one_line
from opsagent.sources.prometheus.promql import quote

_MATCHER = re.compile(
    r"""\s*+([\w.]++)\s*+(=~|!~|!=|=)\s*+(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^,"'=]*+))\s*+(?:,\s*+|$)"""
)


@dataclass(frozen=True)
class Matcher:
    label: str
    value: str
    operator: str = "="

    def matches(self, labels: Mapping[str, str]) -> bool:
        text, found = labels.get(self.label, ""), False
        if "~" not in self.operator:
            found = text == self.value
        else:
            with suppress(re.error):  # Go's dialect has a few forms that Python's lacks
                found = bool(re.fullmatch(self.value, text))
        return found != self.operator.startswith("!")

    def __str__(self) -> str:
        return f"{self.label}{self.operator}{quote(self.value)}"

    def to_json(self) -> Json:
        is_equal = not self.operator.startswith("!")
        return {"name": self.label, "value": self.value, "isRegex": "~" in self.operator, "isEqual": is_equal}

    @classmethod
    def from_json(cls, data: Json) -> "Matcher":
        sign = "=" if data.get("isEqual", True) else "!"
        return cls(data["name"], data["value"], f"{sign}~" if data["isRegex"] else sign.replace("!", "!="))


def parse_matchers(text: str) -> list[Matcher]:
    """`job=api, path="/a,b"`, with or without braces. Any part that can't be read is an error, never left out."""
    text = text.strip().replace("，", ",")
    text = text[1:-1].strip() if text.startswith("{") and text.endswith("}") else text
    matchers, at = [], 0
    while at < len(text):
        if not (found := _MATCHER.match(text, at)):
            raise InvalidCallError(
                f"{one_line(text[at:], 60)!r} is not a matcher. Write label=value, with commas between."
            )
        quoted = found[3] or found[4]
        value = re.sub(r"""\\(["'\\])""", r"\1", quoted) if quoted else (found[5] or "").strip()
        matchers.append(Matcher(found[1], value, found[2]))
        at = found.end()
    return matchers
