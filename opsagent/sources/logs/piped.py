"""Evidence that is piped in, or named with --file."""

import os
import select
from collections.abc import Iterator
from dataclasses import replace
from io import UnsupportedOperation
from itertools import chain
from typing import BinaryIO

from opsagent import amounts
from opsagent.config import Config
from opsagent.deadline import Deadline
from opsagent.errors import ToolError
from opsagent.records import Observation
from opsagent.sources.logs import blocks, reading
from opsagent.sources.logs.report import report
from opsagent.sources.logs.search import Search


def digest(stream: BinaryIO, label: str, config: Config, deadline: Deadline) -> Observation:
    """The input whole where it fits one observation, and else its patterns. Raises ToolError for binary."""
    search = Search(config, deadline)
    limit = config.settings.tools.observation_chars
    try:
        size = _file_size(stream)
        chunks = _chunks(stream, label, search)
        head = b""
        # A character has at most four bytes, so past that the input cannot fit.
        while len(head) <= 4 * limit and (chunk := next(chunks, b"")):
            head += chunk
        if size and (size > len(head) or reading.is_packed(head)):
            reading.read_file(stream, size, label, search)
        else:
            reading.read_chunks(chain([head], chunks), label, search)
    except OSError as error:
        raise ToolError(f"Cannot read {label}: {error.strerror}.") from None
    observation = report(search, label)
    if len(head) > 4 * limit or reading.is_packed(head):
        return observation
    whole = config.redactor.text(blocks.clean(head).decode(errors="replace")).rstrip()
    return replace(observation, text=whole) if 0 < len(whole) <= limit else observation


def _file_size(stream: BinaryIO) -> int:
    """0 for all but a file on disk that is still at its start."""
    try:
        return os.fstat(stream.fileno()).st_size if stream.seekable() and not stream.tell() else 0
    except UnsupportedOperation:
        return 0


def _chunks(stream: BinaryIO, label: str, search: Search) -> Iterator[bytes]:
    # read1 returns what has arrived, where read would wait for a full chunk.
    read = getattr(stream, "read1", stream.read)
    deadline, done = search.deadline, 0
    while not deadline.expired:
        if stream.seekable() or select.select([stream], [], [], min(deadline.remaining, 60))[0]:
            if not (chunk := read(reading.CHUNK_BYTES)):
                return
            done += len(chunk)
            yield chunk
    search.missed(f"Time ran out before {label} ended: only its first {amounts.size(done)} was read.")
