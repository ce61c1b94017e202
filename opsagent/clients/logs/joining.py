"""Splits a block into entries: each a line, with the indented lines and the stack trace under it."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter

from opsagent.clients.logs import envelopes
from opsagent.clients.logs.formats import UPPER

_STAMPED = re.compile(rb'.{0,60}?\d:\d\d:\d\d|\{"')
# The journal drops the indentation of a frame, rsyslog spells a tab #011, and a store's further lines have \x1f.
_GOES_ON = (
    rb"[ \t](?![ \t]*+(?:\[?%b\b|\[?\d[\d/T -]{0,12}:\d\d:\d\d))|\x1f|#011|#\d+ [/{\[]|at [\w$.<>/]+\(|Caused by: "
    rb"|Traceback \(most|goroutine \d+ \[|\.\.\. \d+ (?:more|common)|Stack trace:|\[stacktrace\]"
    rb"|thread '[^\n]{0,99}panicked at"
) % UPPER.encode()
_GOES_ON_FIRST = b" \t\x1f#aCTtg.S["
_THIS_GOES_ON = re.compile(_GOES_ON)
_FRAME = re.compile(rb"(?:\s|#011)*at \S|#\d+ [/{\[]|\s+(?:from \S+:\d|\S+\.go:\d)|goroutine \d")
_GO_FRAME = re.compile(rb"\s+\S+\.go:\d|goroutine \d")
_EXCEPTION = re.compile(rb"[\w.$]*(?:Exception|Error|Throwable)\b")
_PYTHON_ENDING = re.compile(rb"[A-Za-z_][\w.]*(?::|$)")
_PYTHON_CHAIN = (b"During handling of", b"The above exception")
_CRASH = re.compile(
    rb"Exception in thread |panic: |fatal error: |Unhandled [Ee]xception|Traceback \(most|thread '"
)
_RUST_PANIC = re.compile(rb"thread '.{0,99}panicked at")
_RUST_GOES_ON = (b" ", b"\t", b"stack backtrace:", b"note: ")
_REACH = 20
"""The most lines of an exception's message, above or below its frames."""


def split(block: bytes) -> list[bytes]:
    lines = block.split(b"\n")
    return joined(block, lines) or lines


def joined(block: bytes, lines: list[bytes]) -> list[bytes] | None:
    """The entries, or None where those are simply the block's lines."""
    wrapping = envelopes.Wrapping(block)
    ends = [end for end in wrapping.ends if end != "\n" or _some_may_go_on(block, lines)]
    marked = _RUST_PANIC.match(block) or any(_goes_on_after(end).search(block) for end in ends)
    if not marked and not wrapping.has_parts(block):
        return None
    if wrapping:
        block = wrapping.untangled(block)
        lines = block.split(b"\n")
    if not marked:
        return lines
    inside = wrapping.inside(block)
    entries: list[bytes] = []
    done = 0
    for start, end in _spans(inside.split(b"\n") if wrapping else lines, inside):
        entries += [*lines[done:start], b"\n".join(lines[start:end])]
        done = end
    return entries + lines[done:]


def masked(block: bytes, mask: Callable[[str], str]) -> str:
    """As text. A secret that spans lines is found only once they are whole and bare, so then they stay so."""
    text = mask(block.decode(errors="replace"))
    if not (wrapping := envelopes.Wrapping(block)):
        return text
    bare = mask(wrapping.inside(wrapping.untangled(block)).decode(errors="replace"))
    return text if wrapping.inside(wrapping.untangled(text.encode())).decode() == bare else bare


def is_gap(above: bytes, below: bytes) -> bool:
    """Whether the two lines surely belong to different entries."""
    pair = envelopes.from_docker(above + b"\n" + below)
    *_, upper, lower = envelopes.Wrapping(pair).inside(pair).split(b"\n")
    if envelopes.is_part(pair) or not _STAMPED.match(below) or not upper.strip() or not lower.strip():
        return False
    within = _THIS_GOES_ON.match(upper) or _THIS_GOES_ON.match(lower) or lower.startswith(_PYTHON_CHAIN)
    return not (within or _EXCEPTION.match(lower))


def _some_may_go_on(block: bytes, lines: list[bytes]) -> bool:
    """A look at each line's first byte is quicker than a search of the block."""
    firsts = set(_GOES_ON_FIRST).intersection(map(itemgetter(0), filter(None, lines)))
    # Every line of logfmt opens with ts= or time=, and only Rust's "thread" matters.
    return block.rfind(b"panicked at") >= 0 if firsts == set(b"t") else bool(firsts)


@cache
def _goes_on_after(end: str) -> re.Pattern[bytes]:
    before, first = re.escape(end.encode()), re.escape(_GOES_ON_FIRST)
    return re.compile(rb"%b(?=[%b])(?=%b)" % (before, first, _GOES_ON))


def _spans(lines: list[bytes], block: bytes) -> list[tuple[int, int]]:
    """The first line of each entry that has several, and the one after its last."""
    spans: list[tuple[int, int]] = []
    for n in _marked(block):
        start, end = spans[-1] if spans else (0, 0)
        if n < end:
            continue
        if lines[n].startswith(b"Traceback"):
            chained = any(line.startswith(_PYTHON_CHAIN) for line in lines[max(0, n - 2) : n])
            first = start if chained and spans else n if n == end or not lines[n - 1].strip() else n - 1
            last = _after_python(lines, n + 1)
        elif _RUST_PANIC.match(lines[n]):
            first, last = n, _after_rust(lines, n)
        elif _FRAME.match(lines[n]):
            first, last = _above_frames(lines, n, end), _after_marked(lines, n + 1)
        else:
            first, last = n - 1, n + 1
        if first < end:
            first = spans.pop()[0]
        is_trace = lines[n].startswith(b"Traceback") or _FRAME.match(lines[n])
        spans.append(
            (first, _after_message(lines, last) if is_trace and _STAMPED.match(lines[first]) else last)
        )
    return spans


def _marked(block: bytes) -> Iterator[int]:
    n = at = 0
    if block.startswith(b"Traceback (most") or _RUST_PANIC.match(block):
        yield 0
    for match in _goes_on_after("\n").finditer(block):
        n, at = n + block.count(b"\n", at, match.end()), match.end()
        yield n


def _above_frames(lines: list[bytes], n: int, floor: int) -> int:
    """The line that logged the trace, or that the program crashed with. Lines below `floor` are taken."""
    for above in range(n - 1, max(floor, n - _REACH) - 1, -1):
        if _CRASH.match(lines[above]) or _STAMPED.match(lines[above]):
            return above
    # Go has a function's name above each frame, and a blank line above each goroutine.
    if floor and n - floor <= 1 and _GO_FRAME.match(lines[n]):
        return floor - 1
    has_head = n - 2 >= floor and (_EXCEPTION.match(lines[n - 1]) or not lines[n - 1].strip())
    return n - 1 - bool(has_head)


def _after_marked(lines: list[bytes], n: int) -> int:
    while (
        n < len(lines)
        and _THIS_GOES_ON.match(lines[n])
        and not lines[n].startswith((b"Traceback", b"thread "))
    ):
        n += 1
    return n


def _after_python(lines: list[bytes], n: int) -> int:
    while n < len(lines) and lines[n].startswith((b" ", b"\t", b'File "')):
        n += 1
    return n + bool(n < len(lines) and _PYTHON_ENDING.match(lines[n]))


def _after_rust(lines: list[bytes], n: int) -> int:
    """Since Rust 1.73 the first line ends in a colon, and the message has the next."""
    n += 2 if lines[n].endswith(b":") else 1
    while n < len(lines) and lines[n].startswith(_RUST_GOES_ON):
        n += 1
    return min(n, len(lines))


def _after_message(lines: list[bytes], n: int) -> int:
    """Where entries open with a time, the lines that have none still belong to the trace."""
    limit = min(len(lines), n + _REACH)
    while n < limit and not _STAMPED.match(lines[n]) and not _CRASH.match(lines[n]):
        n += 1
    return n
