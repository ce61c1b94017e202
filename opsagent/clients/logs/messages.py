"""Feeds a search from a store that keeps each message's time and level apart from its text."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from opsagent.clients.logs import blocks, envelopes, fields, joining
from opsagent.clients.logs.formats import LEVELS, Level
from opsagent.clients.logs.origins import Origin, Scope
from opsagent.clients.logs.search import Search
from opsagent.core.errors import DeadlineError, OpsagentError
from opsagent.core.readings import Entity

MAX_FETCHED = 100_000
"""From a server, which other people need during an incident too."""
_KEY_LINES = 200
_NAMES: dict[Level | None, str] = {level: level.name.lower() if level else "info" for level in Level}


@dataclass(frozen=True)
class Message:
    time: float
    text: str
    level: Level | None = None
    """Stated for the whole record, so it overrules the text."""
    hint: Level | None = None
    """The store's guess, which a level in the text overrules."""
    sender: str = ""
    place: Entity | None = None
    record: dict[str, Any] = field(default_factory=dict)
    """Its document, or its stream's labels."""

    @property
    def line(self) -> bytes:
        """In the envelope that formats.yaml calls `store`."""
        stamp = f"{datetime.fromtimestamp(self.time, UTC):%Y-%m-%dT%H:%M:%SZ}"
        level = _NAMES[self.level].upper() if self.level is not None else _NAMES.get(self.hint, "")
        sender = " ".join(self.sender[:100].split())
        text = envelopes.from_docker(self.text.strip("\r\n").encode(errors="replace"))
        head = " ".join(filter(None, (stamp, level, sender and f"{sender}:"))).encode(errors="replace")
        return b"\x1f".join([head, b"\n\x1f".join(text.splitlines())])


def described(time: float, text: str, record: dict[str, Any], scope: Scope) -> Message | None:
    """The message with what its document or its labels say of it. None where it is outside the scope."""
    services, hosts = (list(fields.texts(record, kind)) for kind in ("service", "host"))
    pod, namespace = (next(fields.texts(record, kind), "") for kind in ("pod", "namespace"))
    if not scope.keeps(services, pod, hosts):
        return None
    place = Entity("pod", pod, Entity("namespace", namespace) if namespace else None) if pod else None
    return Message(
        time,
        text,
        fields.level(record),
        LEVELS.get(str(record.get("detected_level")).lower()),
        services[0] if services else "",
        place or (Entity("host", hosts[0]) if hosts else None),
        record,
    )


def feed(
    messages: Iterable[Message | None], origin: Origin, search: Search, limit: int | None = None
) -> None:
    """Read messages that come newest first. A failure after some have matched keeps those, as a part.

    None stands for one that was fetched and is not wanted.
    """
    held: list[tuple[tuple[str, Entity | None, str], bytes]] = []
    size = in_key = read = 0
    oldest, found_before = search.config.now().timestamp(), search.lines

    def flush() -> None:
        # Writer by writer, or one's stack trace would be torn by another's lines.
        writers = defaultdict(list)
        for writer, line in reversed(held):
            writers[writer].append(line)
        for (_, place, stored), lines in writers.items():
            search.begin(replace(origin, place=place), stored=stored)
            search.add(b"\n".join(lines))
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
            read += 1
            if not message:
                continue
            held.append(((message.sender, message.place, _stored(message, search)), line := message.line))
            size, oldest = size + len(line), message.time
            # A private key logged line by line can be masked only while it is in one block.
            mark = blocks.KEY_MARK.search(line)
            in_key = _KEY_LINES * (mark[1] == b"END") if mark else max(0, in_key - 1)
            if size >= blocks.BLOCK_BYTES and not in_key and (size > 2 * blocks.BLOCK_BYTES or _opens(line)):
                flush()
                size = 0
    except OpsagentError as error:
        late = isinstance(error, DeadlineError)
        if in_key:
            del held[in_key - _KEY_LINES - 1 :]
        flush()
        if not (read if late else search.lines - found_before):
            raise
        search.missed(f"Time ran out: {part()}" if late else f"{str(error).rstrip('.')}. So {part()}")
    flush()


def _stored(message: Message, search: Search) -> str:
    if not search.breakdown:
        return ""
    if search.breakdown.by.lower() == "host":
        return next(fields.texts(message.record, "host"), "")
    return search.breakdown.of_record(message.record)


def _opens(line: bytes) -> bool:
    """Whether a block may begin with it, and tear no entry."""
    return joining.is_gap(line, line)
