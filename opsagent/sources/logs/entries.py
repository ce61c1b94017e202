"""What one entry of a log says, and how severe it is. An entry is a line, with any stack trace under it."""

import json
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from opsagent.core.records import as_text
from opsagent.sources.logs.stamps import STAMP

JOINER = " | "
"""Between the parts of a message that are not adjacent in the log."""


class Level(IntEnum):
    OTHER = 0
    WARNING = 1
    ERROR = 2
    FATAL = 3


_LEVELS = {
    name: level
    for level, names in {
        Level.OTHER: "trace debug info information notice log i 10 20 30 信息",
        Level.WARNING: "warn warning wrn w 40 警告",
        Level.ERROR: "err error severe e 50 错误",
        Level.FATAL: "fatal crit critical emerg emergency alert panic f 60 严重",
    }.items()
    for name in names.split()
}
_NAME = "|".join(name for name in _LEVELS if len(name) > 1 and not name.isdigit())
_STATED = re.compile(
    rf"\b(?:level|lvl|severity)=\"?(\w+)|(?<![\w/=.-])({_NAME.upper()})(?![\w/=.])|^([IWEF])\d{{4}} "
    rf"|[\[<:]((?i:{_NAME})) *[\]>]|(?:^|\t)((?i:{_NAME}))[\s:]"
)
_STATUS = re.compile(r'(?:HTTP/[\d.]+" |\bstatus(?:_?code)?"?[=:] ?"?)([1-5]\d\d)\b')
_TELLING = {
    Level.FATAL: r"out of memory|outofmemory|oom.?kill|segfault|segmentation fault|\bpanic\b|\bfatal\b|core.dump",
    # Not in a name, such as liberror-perl or error.log, nor in a tally, such as failed=0.
    Level.ERROR: r"(?<![/=-])(?<!\b0 )(?<!\bno )\b(?:error|exception|failed|failure)\b"
    r'(?![/-]|\.\w|"?[=:] ?(?:0\b(?!\.)|<?nil|null|none|false|""))'
    r'|(?-i:[a-zA-Z](?:Error|Exception))\b(?![=("]|\.\w)'
    r"|\b(?:refused|denied|timed out|no space left)\b|错误|失败|异常",
    Level.WARNING: r"\bwarn(?:ing)?\b|警告",
}

_PYTHON_TRACE = rb"Traceback \(most recent call last\):(?:\n[ \t].*)*+(?:\n[A-Za-z_][\w.]*(?::.*)?$)?"
_FRAME = rb"\n[ \t]+(?:at |\.\.\. \d|Suppressed: ).*"
_ENTRY = re.compile(
    rb"^(?:(?:.*\n)??%b(?:\n\n(?:During handling|The above exception).*\n\n%b)*+"
    % (_PYTHON_TRACE, _PYTHON_TRACE)
    + rb"|.*(?:(?:\n[\w.$]*(?:Exception|Error)\b.*)?%b(?:%b|\n\s*Caused by: .*)*+)?)" % (_FRAME, _FRAME),
    re.MULTILINE,
)

_JSON_LEVEL = ("level", "severity", "levelname", "lvl", "log.level", "loglevel", "s", "@l")
_JSON_MESSAGE = ("msg", "message", "log", "event", "error", "err", "exception")


@dataclass(frozen=True)
class Entry:
    level: Level
    line: str
    """On one line: of a stack trace, only the exception at its root."""
    message: str
    """Without the time and the level that open it."""


def split(block: bytes) -> list[bytes]:
    traces = b"\tat " in block or b"  at " in block or b"Traceback (" in block
    return _ENTRY.findall(block) if traces else block.split(b"\n")


def read(text: str) -> Entry:
    head, *trace = text.split("\n")
    cause = [line for line in trace if line[:1].strip()][-1:]
    fields = _json(head)
    if said := [as_text(fields[key]).strip() for key in _JSON_MESSAGE if fields.get(key)]:
        message = JOINER.join(said)
    else:
        message = head if fields else _message(head)
    message = JOINER.join(filter(None, [message, *cause]))
    named = (_LEVELS.get(str(fields[key]).lower()) for key in _JSON_LEVEL if key in fields)
    level = next((level for level in named if level is not None), None)
    if level is None:
        level = _level(message if said else head, status(head))
    return Entry((level or Level.ERROR) if trace else level, JOINER.join([head, *cause]), message)


def is_level(name: str) -> bool:
    return re.fullmatch(_NAME, name.lower()) is not None


def states_level(entry: bytes) -> bool:
    return _STATED.search(entry[:200].decode(errors="replace")) is not None


def status(line: str) -> str:
    """The HTTP status that a line reports, if any."""
    match = _STATUS.search(line)
    return match[1] if match else ""


def _json(line: str) -> dict[str, Any]:
    """The object that is the line, or that ends it after a collector's prefix."""
    try:
        fields: dict[str, Any] = json.loads(line[line.index('{"') :], parse_constant=str, parse_float=str)
    except (ValueError, RecursionError):
        return {}
    return fields if line.lstrip().startswith("{") or fields.keys() & _JSON_LEVEL else {}


def _message(line: str) -> str:
    # Twice, since a collector puts its own time before the program's. A time after some words is content.
    for words_before in (2, 0):
        stamp = STAMP.search(line, 0, 120)
        if stamp and len(re.findall(r"[^\W\d]\S*", line[: stamp.start()])) <= words_before:
            line = line[stamp.end() :].lstrip(' \t]"|:,-') or line
        line = re.sub(rf"^\[?(?:{_NAME.upper()}|(?<=\[)(?:{_NAME}))\b[\]\s:|-]+", "", line)
    return line.strip()


def _level(line: str, http_status: str) -> Level:
    if stated := _STATED.search(line, 0, 200):
        level = _LEVELS.get(stated[stated.lastindex or 0].lower())
        if level is not None:
            return level
    if http_status:
        return Level.ERROR if http_status >= "500" else Level.OTHER
    told = (level for level, words in _TELLING.items() if re.search(f"(?i){words}", line[:1000]))
    return next(told, Level.OTHER)
