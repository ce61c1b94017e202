"""Reads a stream that may never end."""

import os
import select
from collections.abc import Iterator
from io import UnsupportedOperation
from typing import BinaryIO

from opsagent.clients.logs import blocks, reading
from opsagent.clients.logs.search import Search
from opsagent.language import amounts


def file_size(stream: BinaryIO) -> int:
    """0 for all but a file on disk that is still at its start."""
    try:
        return os.fstat(stream.fileno()).st_size if stream.seekable() and not stream.tell() else 0
    except UnsupportedOperation:
        return 0


def chunks(stream: BinaryIO, label: str, search: Search) -> Iterator[bytes]:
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
    yield blocks.CUT
