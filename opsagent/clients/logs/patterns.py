"""Groups entries into a bounded number of patterns.

Most of the work is done on whole blocks: with digits and hex letters deleted, entries fall into few shapes,
and only a new shape is read and compared word by word. No Python code runs for an entry of a known shape.
Where names or ids make every shape a new one, templates spare the reading.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import chain
from operator import indexOf
from typing import cast

from opsagent.clients.logs import access, addresses, entries
from opsagent.clients.logs.breakdown import Breakdown
from opsagent.clients.logs.formats import FIGURES, Level
from opsagent.clients.logs.newest import RECORD_BYTES, Order, Record
from opsagent.clients.logs.origins import HostMarks, Origin
from opsagent.clients.logs.stamps import Clock
from opsagent.clients.logs.tally import Pattern
from opsagent.clients.logs.templates import Templates, words_of
from opsagent.core.masking import Redactor

SAMPLE_CHARS = 240
_MAX_WORDS = 40
_MAX_PER_GROUP = 64
"""Patterns with one level and one number of words. Errors get four times the room, and a burst twice that."""
_BURST = 10
_MAX_SHAPE_BYTES = 8 << 20
_MAX_TEMPLATE_BYTES = 6 << 20
_FAMILY = 5
"""So many patterns that differ in a word or two are one message with a name in it."""
_MARKS = 64
_PLENTY = 2000
"""Past so many entries, fewer of a pattern's times are read."""

_KEPT_DIGITS = bytes(range(0x10, 0x1A))
_KEEP = bytes.maketrans(b"0123456789", _KEPT_DIGITS)
_ALL_BUT_KEPT = bytes(range(256)).translate(None, _KEPT_DIGITS + b"\n")
_SWAP = bytes.maketrans(b"\0\n", b"\n\0")
_WORD = re.compile(r"[^\s=,\"]+")
_DIGIT = re.compile(r"\d")

GroupKey = tuple[Level, bool, int, str]
"""The level, whether it is stated, the number of words, and the class of any HTTP status."""


class Patterns:
    def __init__(
        self,
        clock: Clock,
        redactor: Redactor,
        hosts: HostMarks,
        with_addresses: bool,
        breakdown: Breakdown | None,
    ) -> None:
        self._with_addresses, self._breakdown = with_addresses, breakdown
        self._clock, self._redactor, self._hosts = clock, redactor, hosts
        self._groups: defaultdict[GroupKey, list[Pattern]] = defaultdict(list)
        self._rest: dict[tuple[Level, bool], Pattern] = {}
        """For the entries for which there was no room in a pattern."""
        self._merged: list[tuple[Pattern, Pattern]] = []
        self._shapes: dict[bytes, list[bytes]] = {}
        """Each known shape, with its pattern's `held`."""
        self._crowded_out: dict[bytes, Pattern] = {}
        self._shape_bytes = 0
        self._is_timed = False
        self._templates = Templates()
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

    def add(self, batch: list[bytes], joined: bytes, origin: Origin, order: Order, since_onset: bool) -> None:
        """Count entries, which are in the order of the log. `joined` has a NUL between them."""
        if self._shape_bytes > _MAX_SHAPE_BYTES:
            self._shapes, self._crowded_out, self._shape_bytes = {}, {}, 0
        if self._templates.size > _MAX_TEMPLATE_BYTES:
            self._templates = Templates()
        self._is_timed = self._is_timed or any(map(self._clock.time, batch[:2] + batch[-2:]))
        deque(map(list.append, self._holders(batch, joined), batch), 0)
        for part, family in self._merged:
            family.held += part.held
            part.held.clear()
        for pattern in self._every():
            if pattern.held:
                self._count(pattern, origin, batch, order)
                pattern.since_onset += len(pattern.held) if since_onset else 0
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
            kept = figure.sub(lambda match: match[0].translate(_KEEP), kept)
        shapes = _shapes(kept)
        try:
            return list(map(self._shapes.__getitem__, shapes))
        except KeyError:
            holders = list(map(self._shapes.get, shapes))
        places = [n for n, holder in enumerate(holders) if holder is None]
        new = [shapes[n] for n in places]
        samples, counts = dict(zip(new, map(batch.__getitem__, places), strict=True)), Counter(new)
        figures = b"".join(samples).translate(None, _ALL_BUT_KEPT).split(b"\n")
        found: dict[bytes, list[bytes]] = {}
        # Shapes that a template explains may never come again, so they leave room for the others.
        has_room = self._shape_bytes < _MAX_SHAPE_BYTES // 2
        for shape, words, digits in zip(samples, words_of(list(samples.values())), figures, strict=False):
            is_burst = counts[shape] >= _BURST
            pattern = (
                None if is_burst else self._templates.find(words, digits) or self._crowded_out.get(shape)
            )
            if not pattern:
                if more := self._new_figures(samples[shape]):
                    self._figures += more
                    return self._holders(batch, joined)
                pattern, said = self._place(samples[shape].decode(errors="replace"), is_burst)
                self._templates.learn(words, digits, pattern, partial(_may_vary, pattern, said))
                self._remember(shape, pattern)
            elif has_room and pattern.sample:
                self._remember(shape, pattern)
            found[shape] = pattern.held
        for n, shape in zip(places, new, strict=True):
            holders[n] = found[shape]
        return cast(list[list[bytes]], holders)

    def _new_figures(self, sample: bytes) -> list[re.Pattern[bytes]]:
        return [keep for when, keep in FIGURES if keep not in self._figures and when.search(sample)]

    def _remember(self, shape: bytes, pattern: Pattern) -> None:
        self._shape_bytes += len(shape) + 120
        if pattern in self._rest.values():
            self._crowded_out[shape] = pattern
        else:
            self._shapes[shape] = pattern.held

    def _count(self, pattern: Pattern, origin: Origin, batch: list[bytes], order: Order) -> None:
        # A blank line has the shape of one that holds only a number.
        raws = pattern.held if pattern.words else [raw for raw in pattern.held if raw.strip()]
        if not raws:
            return
        if self._breakdown:
            self._breakdown.add(raws, pattern.level)
        ends = {raws[-1], raws[0]}
        if pattern.level or pattern.count < _PLENTY:
            ends |= {min(raws), max(raws)}  # the lines may be out of order
        times = {raw: self._clock.time(raw) for raw in ends}
        if pattern.level:
            # A crash states no time, and has that of the line before it.
            if self._is_timed:
                times = {raw: time or self._time_before(raw, batch) for raw, time in times.items()}
            newest = max([raws[-1], *times], key=lambda raw: times[raw] or 0)
            if (times[newest] or 0, order) >= pattern.newest[:2]:
                place = _place_of(newest, batch)
                pattern.newest = Record(times[newest] or 0, order, place, newest[:RECORD_BYTES], origin.name)
        pattern.seen(len(raws), *times.values())
        if pattern.level and self._hosts and not origin.place:
            for host, count in Counter(map(self._hosts.host_of, raws)).items():
                pattern.came_from(replace(origin, place=host), count)
        else:
            pattern.came_from(origin, len(raws))
        if pattern.level:
            # Once there are many, a few from each block tell enough.
            some = raws[:: len(raws) // (_MARKS if pattern.count < _PLENTY else 2) + 1]
            pattern.mark([(time, len(raws) / len(some)) for time in map(self._clock.time, some) if time])
            if self._with_addresses:
                # The last few in a row, since a proxy takes its upstreams in turn and a stride may meet only one.
                self._note_addresses(pattern, raws if pattern.count <= _MARKS else [raws[0], *raws[-8:]])
        if pattern.uniform and pattern.level >= Level.ERROR:
            pattern.uniform = all(part in raw for part in pattern.parts for raw in raws)

    def _time_before(self, raw: bytes, batch: list[bytes]) -> float | None:
        at = _place_of(raw, batch)
        return next(filter(None, map(self._clock.time, reversed(batch[max(0, at - 5) : at]))), None)

    def _note_addresses(self, pattern: Pattern, raws: list[bytes]) -> None:
        if not addresses.unreachable(raws[-1].decode(errors="replace")):
            return
        for raw in raws:
            for address in addresses.unreachable(raw.decode(errors="replace")):
                pattern.could_not_reach(address, self._clock.time(raw) or 0)

    def _place(self, text: str, burst: bool) -> tuple[Pattern, frozenset[str]]:
        """The entry's pattern, and the words of its message."""
        entry = entries.read(text)
        found = [word for word in _WORD.findall(entry.message[:1000]) if not _DIGIT.search(word)]
        words = frozenset(found[:_MAX_WORDS])
        return self._pattern(text, entry, words, burst), words

    def _pattern(self, text: str, entry: entries.Entry, words: frozenset[str], burst: bool) -> Pattern:
        group = self._groups[entry.level, entry.stated, len(words), access.status(entry.line)[:1]]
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


def _place_of(raw: bytes, batch: list[bytes]) -> int:
    """The last, where it repeats."""
    return len(batch) - 1 - indexOf(reversed(batch), raw)


def _near(group: list[Pattern], words: frozenset[str]) -> list[Pattern]:
    enough = _enough(words)
    return [pattern for pattern in group if len(pattern.words & words) >= enough]


def _enough(words: frozenset[str]) -> int:
    """How many of its words a message shares with the others of a family."""
    return min(len(words), max(2, len(words) - max(1, len(words) // 6)))


def _may_vary(pattern: Pattern, said: frozenset[str], varying: set[bytes]) -> bool:
    """Whether a message would be of this pattern with other words in place of some."""
    if not pattern.sample:  # there was no room for it, and only its level counts
        return pattern.stated and pattern.level < Level.ERROR
    pieces = words_of([word.encode() for word in said])
    left = {word for word, parts in zip(said, pieces, strict=True) if varying.isdisjoint(parts)}
    return len(left & pattern.words) >= _enough(said) if pattern.family else left == said


def _shapes(joined: bytes) -> list[bytes]:
    # readlines is twice as fast as split, so the NULs between entries change places with their newlines.
    return BytesIO((joined + b"\0").translate(_SWAP, b"0123456789abcdef")).readlines()
