"""Keeps the entries since a moment, in whatever order a log has them, without reading each one's time."""

from datetime import UTC
from itertools import compress
from operator import itemgetter, not_
from typing import BinaryIO

from opsagent.clients.logs import blocks
from opsagent.clients.logs.stamps import DRIFT, Clock, stamp_of

WHOLLY_READ_BYTES = 64 << 20
"""Every line of a file up to this size is looked at."""
_HURRIED_BYTES = 2 << 20
_FEW = 500
_PROBE_BYTES = 1024
_DISORDER_SECONDS = 300
"""Writers that share a file leave it a little out of order."""


class Window:
    def __init__(self, since: float, clock: Clock, is_hurried: bool = False) -> None:
        self._since, self._clock = since, clock
        self.has_doubts = False
        """An entry was left out that is out of order, and would be recent in UTC."""
        self._wholly_read = _HURRIED_BYTES if is_hurried else WHOLLY_READ_BYTES

    def recent(self, batch: list[bytes]) -> list[bytes] | None:
        """None where no time can be read."""
        keep = self._are_recent(batch)
        if isinstance(keep, list):
            return list(compress(batch, keep))
        return None if keep is None else batch if keep else []

    def sides(self, batch: list[bytes]) -> tuple[list[bytes], list[bytes]]:
        """The old entries and the recent ones. Where no time can be read, none is known to be recent."""
        keep = self._are_recent(batch)
        if isinstance(keep, list):
            return list(compress(batch, map(not_, keep))), list(compress(batch, keep))
        return ([], batch) if keep else (batch, [])

    def _are_recent(self, batch: list[bytes]) -> list[bool | None] | bool | None:
        """For each entry, or for all at once. An entry without a time has that of the one before it."""
        # The newest first, since it decides which zone an ambiguous name means.
        sample = next((entry for entry in reversed(batch) if self._clock.time(entry)), None)
        if sample is None:
            return None
        minutes = _minutes(batch, sample) if len(batch) > _FEW else batch
        verdicts = self._verdicts(minutes, batch) if minutes is not batch else {}
        if set(verdicts.values()) in ({True}, {False}):
            return verdicts[minutes[0]]
        keep = list(map(verdicts.get, minutes))
        is_recent = next(filter(None, map(self._clock.time, batch))) >= self._since
        for n, known in enumerate(keep):
            if known is None and (time := self._clock.time(batch[n])):
                known = time >= self._since
            keep[n] = is_recent = is_recent if known is None else known
        self.has_doubts = self.has_doubts or self._has_stray(batch, keep)
        return keep

    def _has_stray(self, batch: list[bytes], keep: list[bool | None]) -> bool:
        """Programs that share a file may not share a zone."""
        if not self._clock.now.utcoffset() or all(keep) or not any(keep):
            return False
        in_utc = Clock(self._clock.now.astimezone(UTC))
        for n in range(1, len(batch)):
            is_at_edge = not keep[n] and any(keep[n - 1 : n + 2])
            if is_at_edge and self._since <= (in_utc.time(batch[n]) or 0) <= (in_utc.now + DRIFT).timestamp():
                above, own = self._clock.time(batch[n - 1]), self._clock.time(batch[n])
                if above and own and own < above - _DISORDER_SECONDS:
                    return True
        return False

    def _verdicts(self, minutes: list[bytes], batch: list[bytes]) -> dict[bytes, bool | None]:
        """Whether each minute is recent, by its first and last entry. None where each entry must tell."""
        last = dict(zip(minutes, batch, strict=True))
        if len(last) > len(batch) // 4:
            return {}
        first = dict(zip(reversed(minutes), reversed(batch), strict=True))
        verdicts: dict[bytes, bool | None] = dict.fromkeys(last)
        for minute, entry in last.items():
            one, other, stamp = self._clock.time(entry), self._clock.time(first[minute]), stamp_of(entry)
            is_whole = stamp and stamp["minute"] and minute.endswith(stamp["minute"].encode())
            if is_whole and one and other and one // 60 == other // 60 != self._since // 60:
                verdicts[minute] = one >= self._since
        return verdicts

    def skippable(self, file: BinaryIO, size: int) -> int:
        """How many bytes at the start of a large file are old. None are, unless all of it is in order."""
        if size <= self._wholly_read:
            return 0
        floor, later = 0, float("inf")
        for offset in reversed(range(0, size - _PROBE_BYTES, blocks.BLOCK_BYTES)):
            time = self._time_at(file, offset, _PROBE_BYTES) or self._time_at(
                file, offset, blocks.BLOCK_BYTES
            )
            if not time or time > later + _DISORDER_SECONDS:
                return 0
            later = min(later, time)
            if not floor and time < self._since - _DISORDER_SECONDS:
                floor = offset
        return floor

    def _time_at(self, file: BinaryIO, offset: int, size: int) -> float | None:
        file.seek(offset)
        lines = file.read(size).splitlines()[bool(offset) : -1]
        return next(filter(None, map(self._clock.time, lines)), None)


def _minutes(batch: list[bytes], sample: bytes) -> list[bytes]:
    """Of each entry, the bytes where the sample has its date, hour and minute. Else the batch itself."""
    stamp = stamp_of(sample)
    if not stamp or not stamp["minute"]:
        return batch
    text = (stamp["date"] + stamp["minute"]).encode("latin-1")
    start = sample.find(text)
    # The text just before the stamp, such as `time":"`, finds it where its place varies.
    before = sample[max(0, start - 3) : start]
    while sample.find(before) + len(before) < start:
        before = sample[max(0, start - 2 * len(before)) : start]
    rests = [entry.partition(before)[2] for entry in batch] if before else batch
    minutes = list(map(itemgetter(slice(len(text))), rests))
    # The same figures in another zone are another minute.
    zone = (
        stamp.string[stamp.start("zone") : stamp.end("zone") + 1].encode("latin-1") if stamp["zone"] else b""
    )
    if zone and b"".join(rests).count(zone) != len(batch):
        return [minute if zone in rest[:50] else b"" for minute, rest in zip(minutes, rests, strict=True)]
    return minutes
