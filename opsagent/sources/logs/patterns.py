"""Groups entries into a bounded number of patterns.

Most of the work is done on whole blocks: with digits and hex letters deleted, entries fall into few shapes,
and only a new shape is read and compared word by word.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from opsagent.core.masking import Redactor
from opsagent.sources.logs import entries
from opsagent.sources.logs.entries import JOINER, Level
from opsagent.sources.logs.stamps import Clock

SAMPLE_CHARS = 240
_MAX_WORDS = 40
_MAX_PER_GROUP = 64
"""Patterns with one level and one number of words. Errors get four times the room, and a burst twice that."""
_BURST = 10
_MAX_SHAPES = 50_000
_FAMILY = 5
"""So many patterns that differ in a word or two are one message with a name in it."""

# Figures that carry meaning. Apart, because a search for one literal prefix is many times faster.
_CODES = [
    re.compile(code)
    for code in (
        rb'" [345]\d\d ',
        rb'status\w*"?[=:] ?"?[345]\d\d',
        rb'level": ?[456]0',
        rb" 0 [ef]",
        rb'iled"?[=:] ?0',
        rb'rror"?[=:] ?0',
    )
]
_DIGITS_AS_LETTERS = bytes.maketrans(b"0123456789", b"GHIJKLMNOP")
_ID = re.compile(rb"\b(?=\w{6})[A-Za-z_]*+\d\w*")
_WORD = re.compile(r"[^\s=,\"]+")
_DIGIT = re.compile(r"\d")


@dataclass
class Pattern:
    level: Level
    words: frozenset[str]
    sample: str
    message: str
    origin: str
    count: int = 0
    first: float | None = None
    last: float | None = None
    uniform: bool = True
    """Every entry holds the very same message. Followed for errors only."""
    family: bool = False

    def seen(self, count: int, *times: float | None) -> None:
        self.count += count
        if known := [time for time in (self.first, self.last, *times) if time is not None]:
            self.first, self.last = min(known), max(known)


class Patterns:
    def __init__(self, clock: Clock, redactor: Redactor) -> None:
        self._clock = clock
        self._redactor = redactor
        self._groups: defaultdict[tuple[Level, int, str], list[Pattern]] = defaultdict(list)
        self._shapes: dict[int, Pattern] = {}
        self._rest: dict[Level, Pattern] = {}

    def __iter__(self) -> Iterator[Pattern]:
        return (pattern for group in self._groups.values() for pattern in group)

    def count(self, level: Level) -> int:
        """Entries, also those for which there was no room in a pattern."""
        return sum(pattern.count for pattern in (*self, *self._rest.values()) if pattern.level == level)

    def add(self, batch: list[bytes], origin: str) -> None:
        """Count entries, which are in the order of the log and hold no NUL."""
        joined = b"\0".join(batch)
        for code in _CODES:
            joined = code.sub(lambda match: match[0].translate(_DIGITS_AS_LETTERS), joined)
        shapes = _shapes(joined)
        if len(set(shapes)) > len(shapes) // 4:
            # Slower, but ids that are not hexadecimal would make each line a shape of its own.
            shapes = _shapes(_ID.sub(b"", joined))
        alike = defaultdict(list)
        for shape, raw in zip(shapes, batch, strict=False):
            alike[shape].append(raw)
        for shape, raws in alike.items():
            if raws := raws if shape.strip() else [raw for raw in raws if raw.strip()]:
                self._count(self._pattern(hash(shape), raws, origin), raws)

    def _count(self, pattern: Pattern, raws: list[bytes]) -> None:
        pattern.seen(len(raws), *map(self._clock.time, {raws[0], raws[-1], min(raws), max(raws)}))
        if pattern.uniform and pattern.level >= Level.ERROR:
            parts = pattern.message.encode().split(JOINER.encode())
            pattern.uniform = all(part in raw for part in parts for raw in raws)

    def _pattern(self, shape: int, raws: list[bytes], origin: str) -> Pattern:
        known, burst = self._shapes.get(shape), len(raws) >= _BURST
        if not known or (burst and known is self._rest.get(known.level)):
            if len(self._shapes) >= _MAX_SHAPES:
                self._shapes.clear()
            self._shapes[shape] = self._place(raws[-1].decode(errors="replace"), origin, burst)
        return self._shapes[shape]

    def _place(self, text: str, origin: str, burst: bool) -> Pattern:
        entry = entries.read(text)
        found = [word for word in _WORD.findall(entry.message[:1000]) if not _DIGIT.search(word)]
        words = frozenset(found[:_MAX_WORDS])
        group = self._groups[entry.level, len(words), entries.status(entry.line)[:1]]
        shared = max(2, len(words) - max(1, len(words) // 6))
        near = [pattern for pattern in group if len(pattern.words & words) >= min(shared, len(words))]
        if known := [pattern for pattern in near if pattern.family or pattern.words == words]:
            return known[0]
        if len(near) + 1 >= _FAMILY:
            return self._merge(group, near)
        if len(group) >= _MAX_PER_GROUP * (4 if entry.level >= Level.ERROR else 1) * (2 if burst else 1):
            return self._rest.setdefault(entry.level, Pattern(entry.level, frozenset(), "", "", ""))
        # Masked here, once a pattern, and before the cut, which could leave half a secret.
        masked = entries.read(self._redactor.text(text))
        message = self._redactor.text(masked.message)  # again: JSON's escapes are now undone
        sample = masked.line if len(masked.line) <= SAMPLE_CHARS else message
        group.append(
            Pattern(entry.level, words, sample[: SAMPLE_CHARS + 1], message[: SAMPLE_CHARS + 1], origin)
        )
        return group[-1]

    def _merge(self, group: list[Pattern], near: list[Pattern]) -> Pattern:
        family, *others = sorted(near, key=lambda pattern: -pattern.count)
        family.family, family.uniform = True, False
        for other in others:
            family.seen(other.count, other.first, other.last)
            group.remove(other)
        self._shapes.clear()
        return family


def _shapes(joined: bytes) -> list[bytes]:
    return joined.translate(None, b"0123456789abcdef").split(b"\0")
