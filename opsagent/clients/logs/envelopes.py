"""Takes off what a collector wraps around a line: Docker's JSON, and the prefixes in formats.yaml."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain

from opsagent.clients.logs.formats import DECLARED, LEVELS, SYSLOG_LEVELS, Level, without_groups

_ENDS: dict[str, list[str]] = {one["pattern"]: one["ends"] for one in DECLARED["envelopes"].values()}
_PATTERNS = list(_ENDS)
_ANY = re.compile("|".join(map(without_groups, _PATTERNS)).encode())
_PART = re.compile(rb"P(?<= P)(?![^ \n])")
_DOCKER = b'{"log":'
_STREAMS = {"stdout": " stdout F ", "stderr": " stderr F "}
_SAMPLES = 24
_DEEPEST = 3


@dataclass
class Opened:
    text: str
    sender: str = ""
    level: Level | None = None
    """Stated for the whole record."""
    hint: Level | None = None
    """The collector's guess, or what it gives all that comes through one stream."""


def opened(line: str) -> Opened:
    """The line inside, which may have been wrapped more than once."""
    found = Opened(line)
    for _ in range(_DEEPEST):
        if not _ANY.match(found.text[:2000].encode(errors="replace")):
            break
        if not (match := next(filter(None, (re.match(one, found.text) for one in _PATTERNS)), None)):
            break
        parts = {name: text for name, text in match.groupdict().items() if text}
        found.text, found.sender = found.text[match.end() :], parts.get("sender", found.sender)
        found.level = LEVELS.get(parts.get("level", "").lower(), found.level)
        found.hint = LEVELS.get(parts.get("hint", ""), found.hint)
        if "priority" in parts:
            found.hint = SYSLOG_LEVELS[int(parts["priority"]) % 8]
    return found


def is_wrapped(line: bytes) -> bool:
    return bool(_ANY.match(line))


def from_docker(block: bytes) -> bytes:
    """With Docker's JSON lines as CRI would have written them."""
    if not block.startswith(_DOCKER) and not any(line.startswith(_DOCKER) for line in _samples(block)):
        return block
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return _all_as_cri(block.removesuffix(b"\n")) + b"\n" * block.endswith(b"\n")
    return b"\n".join(_as_cri(line) if line.startswith(_DOCKER) else line for line in block.split(b"\n"))


def _all_as_cri(block: bytes) -> bytes:
    """Several times quicker than line by line. Raises unless each line is Docker's, and holds one whole line."""
    records = json.loads("[%s]" % block.decode(errors="replace").replace("\n", ","))  # noqa: UP031
    text = "".join([f"{one['time']}{_STREAMS[one['stream']]}{one['log']}" for one in records])
    text = text.replace("\r\n", "\n") if "\r" in text else text
    is_whole = all(one["log"][-1] == "\n" for one in records)
    if not is_whole or "\r" in text or not text.count("\n") == len(records) == block.count(b"\n") + 1:
        raise ValueError
    return text[:-1].encode(errors="replace")


def _as_cri(line: bytes) -> bytes:
    try:
        fields = json.loads(line.decode(errors="replace"))
        text, prefix = fields["log"], f"{fields['time']} {fields['stream']} "
        prefix += "F " if text.endswith("\n") else "P "
    except (ValueError, KeyError, AttributeError, RecursionError):
        return line
    if fields["stream"] not in ("stdout", "stderr"):
        return line
    # Docker cuts a line only at 16 KiB. A shorter one without its newline is a program's last words.
    prefix = prefix if len(line) > 16_000 else f"{prefix[:-2]}F "
    return "\n".join(prefix + one for one in re.split(r"\r\n?|\n", text.rstrip("\r\n"))).encode(
        errors="replace"
    )


class Wrapping:
    """The prefixes that one block has."""

    def __init__(self, block: bytes) -> None:
        wrapped = [line for line in _samples(block) if _ANY.match(line)]
        self._patterns = tuple(one for one in _PATTERNS if any(map(_compiled(one).match, wrapped)))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    @property
    def ends(self) -> list[str]:
        """What stands just before a bare line."""
        return ["\n", *(end for one in self._patterns for end in _ENDS[one])]

    def has_parts(self, block: bytes) -> bool:
        return any("<part>" in one for one in self._patterns) and bool(_PART.search(block))

    def inside(self, block: bytes) -> bytes:
        """The same lines, bare."""
        return _after_newline(self._patterns).sub(b"\n", b"\n" + block)[1:] if self else block

    def untangled(self, block: bytes) -> bytes:
        """Each writer's lines together, and those that were cut in parts whole again."""
        if len(self._patterns) == 1 and not self.has_parts(block):
            return _by_stream(block, self._patterns[0])
        streams: dict[bytes, list[bytes]] = {}
        unfinished: dict[bytes, list[bytes]] = {}
        compiled, stream = [_compiled(one) for one in self._patterns], b""
        for line in block.split(b"\n"):
            match = next(filter(None, (one.match(line) for one in compiled)), None)
            parts = match.groupdict() if match else {}
            stream = parts.get("stream") or stream
            lines = streams.setdefault(stream, [])
            if match and (stream in unfinished or parts.get("part") == b"P"):
                unfinished.setdefault(stream, [match[0]]).append(line[match.end() :])
                lines += [] if parts.get("part") == b"P" else [b"".join(unfinished.pop(stream))]
            else:
                lines.append(line)
        for stream, pieces in unfinished.items():
            streams[stream].append(b"".join(pieces))
        return b"\n".join(line for lines in streams.values() for line in lines)


def _by_stream(block: bytes, pattern: str) -> bytes:
    """A line without the prefix stays with the one above it."""
    names = _streams(pattern).findall(b"\n" + block)
    if len(set(names)) == 1:
        return block
    streams: dict[bytes, list[bytes]] = {name: [] for name in names}
    lines = streams[names[0]]
    for name, line in zip(names, block.split(b"\n"), strict=True):
        lines = streams[name] if name else lines
        lines.append(line)
    return b"\n".join(chain.from_iterable(streams.values()))


def is_part(line: bytes) -> bool:
    """Whether the next line of its stream goes on with it."""
    return line[:80].split(b" ")[1:3] in ([b"stdout", b"P"], [b"stderr", b"P"])


def _samples(block: bytes) -> list[bytes]:
    """Every line of a small block, and the starts of some all over a large one."""
    if len(block) < 1 << 15:
        return block.split(b"\n")
    starts = {block.find(b"\n", at) + 1 for at in range(0, len(block), len(block) // _SAMPLES)}
    return [block[start : start + 500] for start in starts | {0}]


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode(), re.MULTILINE)


@cache
def _streams(pattern: str) -> re.Pattern[bytes]:
    """Matches once a line, with the stream's name as its only group."""
    if "<stream>" not in pattern:
        return re.compile(b"\n()")
    return re.compile(f"\n{without_groups(pattern.replace('?P<stream>', ''))}?".encode(), re.MULTILINE)


@cache
def _after_newline(patterns: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(
        f"\n(?:{'|'.join(map(without_groups, patterns))}){{1,{_DEEPEST}}}".encode(), re.MULTILINE
    )
