"""Keeps the newest few entries of a search whole."""

from heapq import nlargest
from typing import NamedTuple

from opsagent.clients.logs.stamps import Clock

RECORD_BYTES = 1 << 16
"""The most that is kept of an entry."""
_FEW = 500


class Record(NamedTuple):
    time: float
    """0 where none can be read."""
    order: tuple[int, int, int]
    """Among those of one second: by its file, its block and its place in that, the newest highest."""
    entry: bytes
    origin: str


class Newest:
    def __init__(self, most: int, clock: Clock) -> None:
        self._most, self._clock = most, clock
        self.records: list[Record] = []
        self._source = self._block = 0

    def next_source(self) -> None:
        """Files are read newest first."""
        self._source -= 1

    def add(self, batch: list[bytes], origin: str, is_older: bool) -> None:
        """`is_older` says whether the batch lies before the one that came last."""
        self._block += -1 if is_older else 1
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
                found.append(Record(time, (self._source, self._block, n), batch[n][:RECORD_BYTES], origin))
        self.records = nlargest(self._most, self.records + found)

    def absorb(self, older: list[Record]) -> None:
        self.next_source()
        moved = [record._replace(order=(self._source, *record.order[1:])) for record in older]
        self.records = nlargest(self._most, self.records + moved)
