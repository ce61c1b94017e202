"""Keeps the newest few entries of a search whole."""

import sys
from heapq import nlargest
from typing import NamedTuple

from opsagent.clients.logs.stamps import Clock

RECORD_BYTES = 1 << 16
"""The most that is kept of an entry."""
_FEW = 500


Order = tuple[int, int]
"""Of a block: its file, and its place in that. The newest is highest."""


class Record(NamedTuple):
    """They compare by age, also within one second."""

    time: float = 0
    """0 where none can be read."""
    order: Order = (-sys.maxsize, 0)
    place: int = 0
    """In its block."""
    entry: bytes = b""
    origin: str = ""


class Newest:
    def __init__(self, most: int, clock: Clock) -> None:
        self._most, self._clock = most, clock
        self.records: list[Record] = []

    def add(self, batch: list[bytes], origin: str, order: Order) -> None:
        places = range(len(batch))
        if self.records and len(batch) > _FEW:
            # Reading each time would be slow. The newest are last, or else have the highest text.
            highest = nlargest(self._most, places, key=batch.__getitem__)
            chosen = sorted({*places[-2 * self._most - 5 :], *highest})
        else:
            chosen = list(places)
        time, found = 0.0, []
        for n in chosen:
            time = self._clock.time(batch[n]) or time
            if batch[n].strip():
                found.append(Record(time, order, n, batch[n][:RECORD_BYTES], origin))
        self.absorb(found)

    def absorb(self, records: list[Record]) -> None:
        self.records = nlargest(self._most, self.records + records)
