"""Label matchers, as silences and rules have them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from opsagent.clients.prometheus.promql import STRING, quote
from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Json
from opsagent.core.text import one_line

_PLAIN_NAME = r"""[^\s{}!=~,，\\"'`]++"""
_MATCHER = re.compile(
    rf"""\s*+({STRING}|{_PLAIN_NAME})\s*+(=~|!~|!=|=)\s*+({STRING}|[^,，"'`=]*+)\s*+(?:[,，]\s*+|\Z)""",
    re.DOTALL,
)
# Go's. Any other backslash stands for itself, as in Alertmanager's classic syntax.
_ESCAPE = re.compile(
    rb"""\\(?:(["'\\abfnrtv])|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4}))"""
)
_CONTROLS = bytes.maketrans(b"abfnrtv", b"\a\b\f\n\r\t\v")


@dataclass(frozen=True)
class Matcher:
    label: str
    value: str
    operator: str = "="

    def matches(self, labels: Mapping[str, str]) -> bool:
        """A pattern with a form that only Go's dialect has is given the benefit of the doubt."""
        text, is_negated = labels.get(self.label, ""), self.operator.startswith("!")
        if "~" not in self.operator:
            return (text == self.value) != is_negated
        # Python would take a class such as [[:digit:]] for a set of letters.
        if re.search(r"\[:\^?\w+:\]", self.value):
            return True
        try:
            return bool(re.fullmatch(self.value, text)) != is_negated
        except re.error:
            return True

    def __str__(self) -> str:
        is_plain = re.fullmatch(_PLAIN_NAME, self.label) and self.label.isprintable()
        return f"{self.label if is_plain else quote(self.label)}{self.operator}{quote(self.value)}"

    def to_json(self) -> Json:
        is_equal = not self.operator.startswith("!")
        return {"name": self.label, "value": self.value, "isRegex": "~" in self.operator, "isEqual": is_equal}

    @classmethod
    def from_json(cls, data: Json) -> "Matcher":
        sign = "=" if data.get("isEqual", True) else "!"
        return cls(data["name"], data["value"], f"{sign}~" if data["isRegex"] else sign.replace("!", "!="))


def parse_matchers(text: str) -> list[Matcher]:
    """`job=api, path="/a,b"`, with or without braces. Any part that can't be read is an error, never left out."""
    text = text.strip()
    text = text[1:-1].strip() if text.startswith("{") and text.endswith("}") else text
    matchers, at = [], 0
    while at < len(text):
        found = _MATCHER.match(text, at)
        # A route such as /items/{id} needs no quotes, but a brace alone is half of a selector's.
        if not found or (found[3][:1] not in "\"'`" and found[3].count("{") != found[3].count("}")):
            raise InvalidCallError(
                f"{one_line(text[at:], 60)!r} is not a matcher. Write label=value, with commas between."
            )
        matchers.append(Matcher(_unquoted(found[1]), _unquoted(found[3]), found[2]))
        at = found.end()
    return matchers


def _unquoted(token: str) -> str:
    if not token.startswith(('"', "'")):
        return token[1:-1] if token.startswith("`") else token.strip()
    try:
        return _ESCAPE.sub(_unescaped, token[1:-1].encode()).decode()
    except UnicodeError:
        raise InvalidCallError(f"{one_line(token, 60)!a} is not valid UTF-8.") from None


def _unescaped(found: re.Match[bytes]) -> bytes:
    char, byte, short, long = found.groups()
    if char:
        return char.translate(_CONTROLS)
    return bytes([int(byte, 16)]) if byte else chr(int(short or long, 16)).encode()
