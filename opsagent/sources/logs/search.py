"""One search: its filter, and what it has found so far. Every source feeds it blocks of lines."""

from collections.abc import Iterable
from datetime import datetime

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.sources.logs import blocks, entries
from opsagent.sources.logs.patterns import Patterns
from opsagent.sources.logs.stamps import Clock


class Search:
    def __init__(
        self, config: Config, deadline: Deadline, contains: str = "", since: datetime | None = None
    ) -> None:
        self.config = config
        self.deadline = deadline
        self.contains = contains
        self.since = since
        self._clock = Clock(config.now())
        self.patterns = Patterns(self._clock, config.redactor)
        self.lines = 0
        self.notes: list[str] = []
        """What was searched, beyond what the label says."""
        self.warnings: dict[str, None] = {}
        self.partial = False

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None

    def missed(self, warning: str) -> None:
        """Say which lines that were asked for were not read."""
        self.partial = True
        self.warn(warning)

    def add(self, block: bytes, origin: str = "") -> None:
        if not block.strip(b"\0"):
            return
        if len(block) > blocks.MAX_LINE_BYTES and max(map(len, block.split(b"\n"))) > blocks.MAX_LINE_BYTES:
            report = self.missed if self.contains else self.warn
            report(f"Of a line over {blocks.MAX_LINE_BYTES >> 20} MiB, only the start is read.")
        block = blocks.clean(block)
        needle = self.contains.casefold()
        if needle and needle not in _folded(block):
            return
        batch = entries.split(block)
        if self.since:
            batch = self._recent(batch, self.since.timestamp())
        if needle:
            batch = self._matching(batch, needle)
            self.lines += sum(needle in line for line in _folded(b"\n".join(batch)).split("\n"))
        elif batch:
            self.lines += b"\n".join(batch).count(b"\n") + 1
        self.patterns.add(batch, origin)

    def _matching(self, batch: list[bytes], needle: str) -> list[bytes]:
        """The entries that match once masked too, or a count could confirm a guess at a secret."""

        def masked(data: bytes) -> str:
            return self.config.redactor.text(data.decode(errors="replace")).casefold()

        batch = [entry for entry in batch if needle in _folded(entry)]
        # Masking is slow, so one entry stands for all that differ from it only in numbers and ids.
        samples = b"\n".join({entry.translate(None, b"0123456789abcdef"): entry for entry in batch}.values())
        if masked(samples).count(needle) == _folded(samples).count(needle):
            return batch
        return [entry for entry in batch if needle in masked(entry)]

    def is_log(self, block: bytes) -> bool:
        """Whether most entries state a time or a level."""
        batch = [entry for entry in entries.split(block)[:200] if entry.strip()]
        marked = sum(bool(self._clock.time(entry)) or entries.states_level(entry) for entry in batch)
        return 2 * marked > len(batch)

    def is_old(self, block: bytes) -> bool:
        """Whether the block begins and ends before `since`."""
        if not self.since:
            return False
        ends = (block.split(b"\n", 50)[:50], block.rsplit(b"\n", 50)[:-51:-1])
        return all((self._first_time(lines) or float("inf")) < self.since.timestamp() for lines in ends)

    def _first_time(self, lines: Iterable[bytes]) -> float | None:
        return next(filter(None, map(self._clock.time, lines)), None)

    def _recent(self, batch: list[bytes], since: float) -> list[bytes]:
        """An entry without a time has that of the one before it."""
        time = self._first_time(batch)
        if time is None:
            self.warn("Some lines state no time that can be read, so they are counted whatever their age.")
            return batch
        return [entry for entry in batch if (time := self._clock.time(entry) or time) >= since]


def _folded(data: bytes) -> str:
    return data.decode(errors="replace").casefold()
