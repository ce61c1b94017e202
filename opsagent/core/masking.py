"""The one place that masks secrets. Text passes it on its way to the model, the screen or storage."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from opsagent.core import issued
from opsagent.core.secrets import knowledge
from opsagent.core.secrets.knowledge import Kind

MASK = knowledge.MASK
# Control characters, and those that reorder a line, but not the newline and the tab.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

# A shorter value would match ordinary words and figures all over the text.
_SHORTEST_SECRET = 6
_MOST_PASSES = 4
_REMEMBERED_CHARS = 4000
_REACH = 200
"""How far on a name can stand and still give a value away as a secret."""
_EVERYDAY_WORD = (
    r"[A-Z]?[a-z]{0,15}(?:'[a-z]{1,2})?(?:-\d{1,3})?|[A-Z]{1,5}|[KMGT]i?B|\d{1,3}(?:[.,:]\d{1,3})*%?"
)
_SCHEME = r"(?i)^(?:bearer|basic|token|api-?key|key|bot|splunk|ssws|geniekey|oauth) +"
_PLAIN_HEADER = (
    r"(?i)^(?:accept|content-|user-agent|host$|origin$|connection$|cache-control)"
    r"|(?:referer|title|version|beta|orgid|organization|tenant|project|region|namespace|model|user|name)(?:-id)?$"
)


def names_a_secret(name: str, value: str = "") -> bool:
    """Where the name leaves a doubt, as `token_prod` and `key` do, only the value can settle it."""
    name = name[-80:]
    return knowledge.holds_secret(name, value) if value else knowledge.kind_of(name) >= Kind.TOKEN


def named_secrets(values: Mapping[str, str]) -> Iterator[str]:
    """The values that their names give away as secrets, among variables or headers. Paths are not."""
    for name, value in values.items():
        upper = name.upper().replace("-", "_")
        # USE_AUTH=disabled is a switch, but a header that ends so carries a credential.
        by_ending = upper.endswith("_KEY") or (
            upper.endswith("_AUTH") and ("-" in name or not value.isalpha())
        )
        if (by_ending or names_a_secret(name, value)) and not value.startswith("/"):
            yield re.sub(_SCHEME, "", value)


def header_secrets(headers: Mapping[str, str]) -> Iterator[str]:
    """A gateway may want its key under any name, so a header is a secret unless it is plainly none."""
    for name, value in headers.items():
        is_word = len(value) < 12 and (len(value) < 8 or not re.search(r"\d", value))
        if knowledge.kind_of(name) or not (is_word or re.search(_PLAIN_HEADER, name)):
            yield re.sub(_SCHEME, "", value)
            # A server may echo one cookie alone.
            yield from re.findall(r"=([^;\s=]{12,})", value)


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self._patterns = [re.compile(pattern) for pattern in patterns]
        # Each turn's trace repeats the tools' declarations and most messages.
        self._remembered = lru_cache(2048)(lambda text, _secrets: self._masked(text))
        self.add(secrets)

    def __reduce__(self) -> tuple[Any, ...]:
        """For a second process, which cannot ask this one what has been issued."""
        return (
            Redactor,
            ((), [pattern.pattern for pattern in self._patterns]),
            {"_secrets": list(self._known())},
        )

    def add(self, secrets: Iterable[str]) -> None:
        """Mask these values wherever they occur, also as a URL, JSON or base64 would spell them."""
        spellings = _spelled(tuple(secrets))
        self._secrets = sorted(spellings.union(self._secrets), key=len, reverse=True)

    def text(self, text: str) -> str:
        if len(text) > _REMEMBERED_CHARS:
            return self._masked(text)
        return self._remembered(text, (len(self._secrets), issued.secrets()))

    def _masked(self, text: str) -> str:
        # Hiding one secret can change how the text around it reads, so look again until nothing is new.
        for _ in range(_MOST_PASSES):
            masked = _hide(text, self._find(text))
            if masked == text:
                break
            text = masked
        # Lone surrogates, from undecodable arguments or JSON escapes, could be neither printed nor stored.
        return text.encode("utf-8", "replace").decode()

    def settled(self, text: str) -> str:
        """The masked start of a text that is still being written, as far as what follows can't make it a secret.

        Everyday words pass once they are whole. Any other waits until enough has been written after it.
        """
        end = len(text)
        for word in re.compile(r"[!-~]+").finditer(text, max(0, end - _REACH)):
            bare = word[0].strip("*_`(),.:;!?-")
            is_everyday = re.fullmatch(_EVERYDAY_WORD, bare) and not knowledge.kind_of(bare)
            if not is_everyday or word.end() == len(text) or word[0].lower() == "value:":
                end = word.start()
                break
        if self._patterns:  # the user's own may match anything
            end = max(0, len(text) - _REACH)
        for secret in self._known():
            starts = range(max(0, len(text) - len(secret)), end)
            begun = (at for at in starts if text[at] == secret[0] and secret.startswith(text[at:].rstrip()))
            end = next(begun, end)
        while 0 < end < len(text) and "!" <= text[end - 1] <= "~" and "!" <= text[end] <= "~":
            end -= 1
        start, whole = self.text(text[:end]), self.text(text)
        # They differ where the cut fell inside a secret, or before the name that gives one away.
        differing = (at for at, char in enumerate(start) if char != whole[at : at + 1])
        return start[: next(differing, len(start))].rstrip()

    def _known(self) -> tuple[str, ...]:
        return (*self._secrets, *_spelled(issued.secrets()))

    def _find(self, text: str) -> Iterator[tuple[int, int]]:
        for secret in self._known():
            if secret[:_SHORTEST_SECRET] in text:
                yield from _places(secret, text)
        for pattern in self._patterns:
            yield from (match.span(match.lastgroup or 0) for match in pattern.finditer(text))
        # A short word, such as the key `prompt_tokens`, has no value beside it and is too short to be a token.
        if len(text) >= 20 or not (len(text) < 5 or (text.isascii() and text.isidentifier())):
            from opsagent.core.secrets import search

            yield from search.find(text)

    def values(self, values: Mapping[str, float]) -> dict[str, float]:
        return {self.text(name): value for name, value in values.items() if self.may_show(name, value)}

    def may_show(self, name: str, value: float | str) -> bool:
        """A number cannot be masked, so one that is a secret is left out."""
        text = str(value).removesuffix(".0")
        return not names_a_secret(name, text) and not self._is_secret(text)

    def _is_secret(self, number: str) -> bool:
        return number in self._secrets or any(pattern.fullmatch(number) for pattern in self._patterns)

    def data(self, value: Any) -> Any:
        """A masked copy of JSON-like data, with no NaN or infinity left in it."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            # In {"name": "DB_PASSWORD", "value": ...} one field names the other.
            named = value.get("name") or value.get("key") or ""
            return {
                self.text(str(key)): self._under(str(named if key == "value" else key), item)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            if len(value) == 2 and isinstance(value[0], str) and re.fullmatch(r"[\w.-]+", value[0]):
                return [self.text(value[0]), self._under(value[0], value[1])]
            return [self.data(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return value

    def _under(self, name: str, value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(item, str) for item in value) and names_a_secret(name):
            return [MASK for _ in value]
        return MASK if isinstance(value, str) and value and names_a_secret(name, value) else self.data(value)


@lru_cache(4)
def _spelled(secrets: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        spelling for secret in secrets if len(secret) >= _SHORTEST_SECRET for spelling in _spellings(secret)
    )


def _spellings(secret: str) -> tuple[str, ...]:
    data = secret.encode(errors="replace")
    encoded = base64.b64encode(data).decode().rstrip("=")
    return secret, quote(data, safe=""), quote_plus(data), json.dumps(secret)[1:-1], encoded


def _places(secret: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the secret is, whole or cut short by the " ..." that ends a shortened label."""
    start = -1
    while (start := text.find(secret[:_SHORTEST_SECRET], start + 1)) >= 0:
        if text.startswith(secret, start):
            yield start, start + len(secret)
        elif (cut := text.find(" ...", start, start + len(secret) + 4)) > 0 and secret.startswith(
            text[start:cut]
        ):
            yield start, cut


def _hide(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces: list[str] = []
    shown_from = 0
    for start, end in sorted(spans):
        if start < end:
            if start > shown_from or not pieces:
                pieces += [text[shown_from:start], MASK]
            shown_from = max(shown_from, end)
    return "".join(pieces) + text[shown_from:]
