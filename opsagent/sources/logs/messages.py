"""Feeds a search from a store that keeps each message's time and level apart from its text."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from opsagent.core.errors import DeadlineError, OpsagentError
from opsagent.sources.logs import blocks, entries
from opsagent.sources.logs.search import Search

MAX_FETCHED = 100_000
"""From a server, which other people need during an incident too."""
_KEY_LINES = 200


@dataclass(frozen=True)
class Message:
    time: float
    level: str
    sender: str
    text: str

    @property
    def line(self) -> bytes:
        """As a log file would have it."""
        stamp = f"{datetime.fromtimestamp(self.time, UTC):%Y-%m-%dT%H:%M:%SZ}"
        level = self.level.upper() if entries.is_level(self.level) else ""
        parts = (stamp, level, self.sender and f"{self.sender}:", self.text.strip("\n"))
        return " ".join(filter(None, parts)).encode(errors="replace")


def feed(messages: Iterable[Message], search: Search, limit: int | None = None) -> None:
    """Read messages that come newest first. A failure after some have matched keeps those, as a part."""
    held: list[bytes] = []
    size = in_key = read = 0
    oldest = 0.0

    def flush() -> None:
        search.add(b"\n".join(reversed(held)))
        held.clear()

    def part() -> str:
        reached = datetime.fromtimestamp(oldest, search.config.zone)
        return f"only the newest {read:,} messages were read, back to {reached:%Y-%m-%d %H:%M:%S}."

    try:
        for message in messages:
            if read == limit:
                search.missed(f"There are more than the limit: {part()} Narrow with contains or since.")
                break
            search.deadline.check()
            held.append(line := message.line)
            read, size, oldest = read + 1, size + len(line), message.time
            # A private key logged line by line can be masked only while it is in one block.
            mark = blocks.KEY_MARK.search(line)
            in_key = _KEY_LINES * (mark[1] == b"END") if mark else max(0, in_key - 1)
            if size >= blocks.BLOCK_BYTES and not in_key:
                flush()
                size = 0
    except OpsagentError as error:
        late = isinstance(error, DeadlineError)
        if in_key:
            del held[in_key - _KEY_LINES - 1 :]
        flush()
        if not (read if late else search.lines):
            raise
        search.missed(f"Time ran out: {part()}" if late else f"{str(error).rstrip('.')}. So {part()}")
    flush()
