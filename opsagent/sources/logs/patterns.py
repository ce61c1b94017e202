"""Groups entries into a bounded number of patterns.

Most of the work is done on whole blocks: with digits and hex letters deleted, entries fall into few shapes,
and only a new shape is read and compared word by word. No Python code runs for an entry of a known shape.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import chain

from opsagent.core.masking import Redactor
from opsagent.sources.logs import entries
from opsagent.sources.logs.formats import FIGURES, Level
from opsagent.sources.logs.origins import HostMarks, Origin
from opsagent.sources.logs.stamps import Clock
from opsagent.sources.logs.tally import Pattern

SAMPLE_CHARS = 240
_MAX_WORDS = 40
_MAX_PER_GROUP = 64
"""Patterns with one level and one number of words. Errors get four times the room, and a burst twice that."""
_BURST = 10
_MAX_SHAPE_BYTES = 12 << 20
_FAMILY = 5
"""So many patterns that differ in a word or two are one message with a name in it."""
_MARKS = 64
_PLENTY = 2000
"""Past so many entries, fewer of a pattern's times are read."""

_DIGITS_AS_LETTERS = bytes.maketrans(b"0123456789", b"GHIJKLMNOP")
_SWAP = bytes.maketrans(b"\0\n", b"\n\0")
_ID = re.compile(rb"\b(?=\w{6})[A-Za-z_]*+\d\w*")
_WORD = re.compile(r"[^\s=,\"]+")
_DIGIT = re.compile(r"\d")

GroupKey = tuple[Level, bool, int, str]
"""The level, whether it is stated, the number of words, and the class of any HTTP status."""


class Patterns:
    def __init__(self, clock: Clock, redactor: Redactor, hosts: HostMarks) -> None:
        self._clock, self._redactor, self._hosts = clock, redactor, hosts
        self._groups: defaultdict[GroupKey, list[Pattern]] = defaultdict(list)
        self._rest: dict[tuple[Level, bool], Pattern] = {}
        """For the entries for which there was no room in a pattern."""
        self._merged: list[tuple[Pattern, Pattern]] = []
        self._shapes: dict[bytes, list[bytes]] = {}
        """Each known shape, with its pattern's `held`."""
        self._crowded_out: dict[bytes, Pattern] = {}
        self._shape_bytes = 0
        self._figures: list[re.Pattern[bytes]] = []
        """Those of FIGURES that this log has."""

    def __iter__(self) -> Iterator[Pattern]:
        return (pattern for pattern in self._every() if pattern.count and pattern not in self._rest.values())

    def _every(self) -> Iterator[Pattern]:
        return chain(*self._groups.values(), self._rest.values())

    def count(self, level: Level | None = None, stated: bool | None = None) -> int:
        """Entries, also those for which there was no room in a pattern."""
        return sum(
            one.count for one in self._every() if level in (None, one.level) and stated in (None, one.stated)
        )

    def add(self, batch: list[bytes], joined: bytes, origin: Origin) -> None:
        """Count entries, which are in the order of the log. `joined` has a NUL between them."""
        if self._shape_bytes > _MAX_SHAPE_BYTES:
            self._shapes, self._crowded_out, self._shape_bytes = {}, {}, 0
        deque(map(list.append, self._holders(batch, joined), batch), 0)
        for part, family in self._merged:
            family.held += part.held
            part.held.clear()
        for pattern in self._every():
            if pattern.held:
                self._count(pattern, origin)
                pattern.held.clear()

    def harvest(self) -> tuple[dict[GroupKey, list[Pattern]], list[Pattern]]:
        return dict(self._groups), list(self._rest.values())

    def absorb(self, groups: dict[GroupKey, list[Pattern]], rest: list[Pattern]) -> None:
        """Take in the harvest of another part of the log."""
        for other in rest:
            self._rest.setdefault(
                (other.level, other.stated), Pattern(other.level, stated=other.stated)
            ).absorb(other)
        for key, other in ((key, other) for key, others in groups.items() for other in others):
            group = self._groups[key]
            near = _near(group, other.words)
            if known := [pattern for pattern in near if pattern.family or pattern.words == other.words]:
                known[0].absorb(other)
                continue
            group.append(other)
            if near and (other.family or len(near) + 1 >= _FAMILY):
                self._merge(group, [*near, other])

    def _holders(self, batch: list[bytes], joined: bytes) -> list[list[bytes]]:
        """For each entry, the list to put it in."""
        kept = joined
        for figure in self._figures:
            kept = figure.sub(lambda match: match[0].translate(_DIGITS_AS_LETTERS), kept)
        shapes = _shapes(kept)
        try:
            return list(map(self._shapes.__getitem__, shapes))
        except KeyError:
            new = set(shapes).difference(self._shapes)
        if len(new) > len(shapes) // 4:
            # Slower, but ids that are not hexadecimal would make each line a shape of its own.
            shapes = _shapes(_ID.sub(b"", kept))
            new = set(shapes).difference(self._shapes)
        samples, counts = dict(zip(shapes, batch, strict=True)), Counter(shapes)
        unseen = [samples[shape] for shape in new.difference(self._crowded_out)]
        if more := [
            keep for when, keep in FIGURES if keep not in self._figures and any(map(when.search, unseen))
        ]:
            self._figures += more
            return self._holders(batch, joined)
        for_now = {
            shape: self._holder(shape, sample, counts[shape])
            for shape, sample in samples.items()
            if shape in new
        }
        return [for_now[shape] if shape in new else self._shapes[shape] for shape in shapes]

    def _holder(self, shape: bytes, sample: bytes, count: int) -> list[bytes]:
        if shape in self._crowded_out and count < _BURST:
            return self._crowded_out[shape].held
        pattern = self._place(sample.decode(errors="replace"), count >= _BURST)
        self._shape_bytes += len(shape) + 120
        if pattern in self._rest.values():
            self._crowded_out[shape] = pattern
        else:
            self._shapes[shape] = pattern.held
        return pattern.held

    def _count(self, pattern: Pattern, origin: Origin) -> None:
        # A blank line has the shape of one that holds only a number.
        raws = pattern.held if pattern.words else [raw for raw in pattern.held if raw.strip()]
        if not raws:
            return
        ends = {raws[0], raws[-1]}
        if pattern.level or pattern.count < _PLENTY:
            ends |= {min(raws), max(raws)}  # the lines may be out of order
        pattern.seen(len(raws), *map(self._clock.time, ends))
        if pattern.level and self._hosts and not origin.place:
            for host, count in Counter(map(self._hosts.host_of, raws)).items():
                pattern.came_from(replace(origin, place=host), count)
        else:
            pattern.came_from(origin, len(raws))
        if pattern.level:
            # Once there are many, a few from each block tell enough.
            some = raws[:: len(raws) // (_MARKS if pattern.count < _PLENTY else 2) + 1]
            pattern.mark([(time, len(raws) / len(some)) for time in map(self._clock.time, some) if time])
        if pattern.uniform and pattern.level >= Level.ERROR:
            pattern.uniform = all(part in raw for part in pattern.parts for raw in raws)

    def _place(self, text: str, burst: bool) -> Pattern:
        entry = entries.read(text)
        found = [word for word in _WORD.findall(entry.message[:1000]) if not _DIGIT.search(word)]
        words = frozenset(found[:_MAX_WORDS])
        group = self._groups[entry.level, entry.stated, len(words), entries.status(entry.line)[:1]]
        near = _near(group, words)
        if known := [pattern for pattern in near if pattern.family or pattern.words == words]:
            return known[0]
        if len(near) + 1 >= _FAMILY:
            return self._merge(group, near)
        if len(group) >= _MAX_PER_GROUP * (4 if entry.level >= Level.ERROR else 1) * (2 if burst else 1):
            return self._rest.setdefault(
                (entry.level, entry.stated), Pattern(entry.level, stated=entry.stated)
            )
        # Masked here, once a pattern, and before the cut, which could leave half a secret.
        masked = entries.read(text, self._redactor.text)
        sample = masked.line if len(masked.line) <= SAMPLE_CHARS else masked.message
        parts = tuple(part[:SAMPLE_CHARS].encode() for part in (masked.sender, *masked.parts))
        cut = SAMPLE_CHARS + 1
        group.append(Pattern(entry.level, words, sample[:cut], masked.message[:cut], parts, entry.stated))
        return group[-1]

    def _merge(self, group: list[Pattern], near: list[Pattern]) -> Pattern:
        family, *others = sorted(near, key=lambda pattern: -pattern.count)
        family.family, family.uniform = True, False
        for other in others:
            family.absorb(other)
            group.remove(other)
            self._merged.append((other, family))
        return family


def _near(group: list[Pattern], words: frozenset[str]) -> list[Pattern]:
    shared = max(2, len(words) - max(1, len(words) // 6))
    return [pattern for pattern in group if len(pattern.words & words) >= min(shared, len(words))]


def _shapes(joined: bytes) -> list[bytes]:
    # readlines is twice as fast as split, so the NULs between entries change places with their newlines.
    return BytesIO((joined + b"\0").translate(_SWAP, b"0123456789abcdef")).readlines()
