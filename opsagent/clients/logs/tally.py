"""One pattern of a log: how often, when and where it was seen."""

from collections import Counter
from dataclasses import dataclass, field

from opsagent.clients.logs.formats import Level
from opsagent.clients.logs.newest import Record
from opsagent.clients.logs.origins import Origin
from opsagent.core.readings import Entity

_MOST_MARKS = 512
_MOST_ORIGINS = 100
_MOST_ADDRESSES = 20
_QUIET_SECONDS = 120
_BURST_TIMES, _BURST_COUNT = 5, 10


@dataclass(eq=False)
class Pattern:
    level: Level
    words: frozenset[str] = frozenset()
    sample: str = ""
    message: str = ""
    parts: tuple[bytes, ...] = ()
    """Of the message, as every entry must hold them to be the very same."""
    stated: bool = True
    count: int = 0
    first: float | None = None
    last: float | None = None
    uniform: bool = True
    """Every entry holds the very same message. Followed for errors only."""
    family: bool = False
    origins: Counter[Origin] = field(default_factory=Counter)
    marks: list[tuple[float, float]] = field(default_factory=list)
    """Some of its times, each with the number of entries that it stands for."""
    since_onset: int = 0
    newest: Record = field(default_factory=Record)
    """Its last entry, not yet masked. Kept for errors and warnings."""
    unreachable: dict[str, float] = field(default_factory=dict)
    """The addresses that some of its entries could not reach, each with the last time."""
    held: list[bytes] = field(default_factory=list)
    """The entries of the block in hand."""

    def seen(self, count: int, *times: float | None) -> None:
        self.count += count
        if known := [time for time in (self.first, self.last, *times) if time is not None]:
            self.first, self.last = min(known), max(known)

    def absorb(self, other: "Pattern") -> None:
        self.newest = max(self.newest, other.newest)
        self.seen(other.count, other.first, other.last)
        self.since_onset += other.since_onset
        for address, time in other.unreachable.items():
            self.could_not_reach(address, time)
        self.origins += other.origins
        self.mark(other.marks)
        self.uniform &= other.uniform and other.parts == self.parts

    def could_not_reach(self, address: str, time: float) -> None:
        if address in self.unreachable or len(self.unreachable) < _MOST_ADDRESSES:
            self.unreachable[address] = max(time, self.unreachable.get(address, 0))

    def came_from(self, origin: Origin, count: int) -> None:
        self.origins[origin if origin in self.origins or len(self.origins) < _MOST_ORIGINS else Origin()] += (
            count
        )

    def mark(self, marks: list[tuple[float, float]]) -> None:
        self.marks += marks
        if len(self.marks) > _MOST_MARKS:
            kept: list[tuple[float, float]] = []
            total, held = sum(weight for _, weight in self.marks), 0.0
            for time, weight in sorted(self.marks):
                if (held := held + weight) >= 4 * total / _MOST_MARKS:
                    kept, held = [*kept, (time, held)], 0
            self.marks = [*kept, (time, held)]

    @property
    def origin(self) -> Origin:
        """Where most of it came from."""
        return max(self.origins, key=self.origins.__getitem__, default=Origin())

    @property
    def places(self) -> list[tuple[Entity, int]]:
        """Its pods or hosts, with their counts, the most first."""
        counts: Counter[Entity] = Counter()
        for origin, count in self.origins.items():
            counts.update({origin.place: count} if origin.place else {})
        return counts.most_common()

    def is_new(self, start: float | None) -> bool:
        """Whether it began after a quiet that its own pace does not explain."""
        if start is None or self.first is None or self.last is None:
            return False
        pace = (self.last - self.first) / max(1, self.count - 1)
        return (self.count > 1 or self.level == Level.FATAL) and self.first - start > max(
            _QUIET_SECONDS, 4 * pace
        )

    def burst(self, start: float | None) -> float | None:
        """When it became several times more frequent, if it did."""
        if start is None or self.last is None or self.last <= start or not self.marks:
            return None
        total, so_far, shortfalls = sum(weight for _, weight in self.marks), 0.0, []
        # The turning point is where the count has fallen furthest behind an even pace.
        for time, weight in sorted(self.marks):
            shortfalls.append((total * (time - start) / (self.last - start) - so_far, time, so_far))
            so_far += weight
        _, at, before = max(shortfalls)
        if total - before < _BURST_COUNT or at - start < _QUIET_SECONDS:
            return None
        return (
            at if (total - before) / max(1, self.last - at) >= _BURST_TIMES * before / (at - start) else None
        )
