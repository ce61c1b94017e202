"""Cuts a stream of any size into blocks of whole lines, never through a stack trace or a private key."""

import re
from collections.abc import Iterable, Iterator
from io import RawIOBase
from itertools import islice, pairwise
from typing import BinaryIO

from opsagent.clients.logs import envelopes, joining
from opsagent.core.masking import MASK

BLOCK_BYTES = 1 << 18
MAX_LINE_BYTES = 1 << 20
CUT = b""
"""The last chunk of a stream that was cut short."""
_LOOKAHEAD = 1 << 14
"""More than the longest private key, and than most stack traces."""
_GAP_LINES = 200

_LINE = re.compile(rb"^(.*)\n", re.MULTILINE)
_STAMPED_LINE = re.compile(rb"\n(?=[^\s].{0,60}?\d:\d\d:\d\d)")
KEY_MARK = re.compile(rb"-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY = re.compile(
    rb"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # To its end mark, or else over the lines that end in base64.
    rb"(?:(?s:(?!-----BEGIN).){0,%d}?-----END [A-Z ]{1,40}-----|.*(?:\n(?:.*[ \t])?[\w+/=]{20,}$)*)"
    % _LOOKAHEAD,
    re.MULTILINE,
)
_LONE_CR = re.compile(rb"\r(?=[^\r\n])")
_COLOUR = re.compile(rb"\x1b\[[\d;]*[A-Za-z]")
_CONTROL = re.compile(rb"\0+|[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_TEXT_LINE = re.compile(rb"^[\t -~]{8,}\r?\n", re.MULTILINE)


def is_binary(head: bytes) -> bool:
    """A run of NULs counts once: a crash or a truncation leaves one in a log that is still text."""
    head = head[:4096]
    odd = len(_CONTROL.findall(head)) > max(2, len(head.replace(b"\0", b"")) // 20)
    return odd and not _TEXT_LINE.search(head)


def whole_lines(data: bytes) -> bytes:
    """Without a line that was cut short: half a secret cannot be recognised, and half a figure misleads."""
    return data[: data.rfind(b"\n") + 1]


def with_newlines(data: bytes) -> bytes:
    """Of the same length, with a newline where a line ends in CR alone."""
    return _LONE_CR.sub(b"\n", data) if b"\r" in data else data


def clean(block: bytes) -> bytes:
    """Lines between newlines, without what only a terminal or an editor needs."""
    block = block.replace(b"\0", b"").removeprefix(b"\xef\xbb\xbf")
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    block = envelopes.from_docker(block).removesuffix(b"\n")
    if b"\x1b" in block:
        block = _COLOUR.sub(b"", block)
    if block.rfind(b"PRIVATE KEY") < 0:  # backwards is the quicker way to find these letters
        return block
    # The redactor knows a key's body only by the marks around it, which grouping and filtering would part it from.
    return _KEY.sub(
        lambda key: b"\n".join([f"{MASK} (private key)".encode()] * (key[0].count(b"\n") + 1)), block
    )


def _keep_freed_memory() -> None:
    """glibc hands each block's memory back, and faults it in for the next, at a fifth of the time of a search.

    It stops once it has seen a larger allocation freed (mallopt(3), M_MMAP_THRESHOLD). This one is never touched.
    """
    bytes(16 * BLOCK_BYTES)


def forwards(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Oldest first. A line keeps little more than its first MAX_LINE_BYTES."""
    _keep_freed_memory()
    held = bytearray()
    for chunk in map(with_newlines, chunks):
        if chunk == CUT:
            held = bytearray(whole_lines(bytes(held)))
        elif len(held) - held.rfind(b"\n") > MAX_LINE_BYTES + 1:
            chunk = b"".join(chunk.partition(b"\n")[1:])
        held += chunk
        if chunk and len(held) >= BLOCK_BYTES:
            data = bytes(held)
            cut = _boundary(data, len(data) - 3 * _LOOKAHEAD) or data.rfind(b"\n") + 1
            if cut:
                yield data[:cut]
                del held[:cut]
    if held:
        yield bytes(held)


def backwards(file: BinaryIO | RawIOBase, size: int) -> Iterator[tuple[int, bytes]]:
    """Newest first, each with its offset. Inside a very long line the blocks are empty."""
    _keep_freed_memory()
    start = end = size
    while start:
        start = max(0, start - BLOCK_BYTES)
        file.seek(start)
        data = with_newlines(file.read(min(end - start, BLOCK_BYTES + MAX_LINE_BYTES + 1)) or b"")
        cut = _boundary(data[: BLOCK_BYTES + 2 * _LOOKAHEAD], 0) if start else 0
        if start and (not cut or start + cut == end):
            yield end, b""
        else:
            end = start + cut
            yield end, data[cut:]


def _boundary(data: bytes, start: int) -> int:
    """Where an entry begins soon after `start`, or 0."""
    cut = _gap(data, start)
    if not cut:
        stamped = _STAMPED_LINE.search(data, start, start + _LOOKAHEAD)
        cut = stamped.end() if stamped else data.find(b"\n", start) + 1
    mark = KEY_MARK.search(data, cut, cut + _LOOKAHEAD)
    return data.find(b"\n", mark.end()) + 1 if cut and mark and mark[1] == b"END" else cut


def _gap(data: bytes, start: int) -> int:
    """Where a collector stamps every line, only what is inside can tell where an entry begins."""
    lines = _LINE.finditer(data, data.find(b"\n", max(0, start)) + 1 or len(data), start + 2 * _LOOKAHEAD)
    pairs = islice(pairwise(lines), _GAP_LINES)
    return next((below.start() for above, below in pairs if joining.is_gap(above[1], below[1])), 0)
