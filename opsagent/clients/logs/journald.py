"""Reads systemd's journal through journalctl."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from opsagent.clients.logs import blocks
from opsagent.clients.logs.formats import SYSLOG_LEVELS, Level
from opsagent.clients.logs.messages import Message, feed
from opsagent.clients.logs.origins import Origin, Scope, names_of
from opsagent.clients.logs.search import Search
from opsagent.config.logs import LogSource
from opsagent.core import process
from opsagent.core.errors import ToolError
from opsagent.core.readings import Entity

_SENDERS = ("CONTAINER_NAME", "SYSLOG_IDENTIFIER", "_COMM")
_UNITS = ("_SYSTEMD_UNIT", "UNIT")
_COMPLAINT_CHARS = 600


def read(source: LogSource, since: datetime, scope: Scope, origin: Origin, search: Search) -> None:
    argv = ["journalctl", "--no-pager", *(f"--unit={unit}" for unit in source.units)]
    argv += [f"--directory={source.directory}"] if source.directory else []
    _check_access(argv, source, search)
    argv += ["--reverse", "--all", "--output=json", f"--since=@{max(0, int(since.timestamp()))}"]
    argv += [f"--output-fields=MESSAGE,PRIORITY,_HOSTNAME,{','.join([*_SENDERS, *_UNITS])}"]
    if not source.units:
        # journalctl takes several matches on one field as alternatives, and so it does terms around a +.
        names = names_of(scope.service)
        terms = [f"{field}={name}" for name in names for field in _SENDERS]
        terms += [f"{field}={name}.service" for name in names for field in _UNITS]
        argv += [word for term in terms for word in ("+", term)][1:]
    feed(_messages(_output(argv, search), scope, search), origin, search)


def _complaint(text: str) -> str:
    """journalctl gives its hints first and its reason last, so a long message keeps its end."""
    line = " ".join(text.split())
    return line if len(line) <= _COMPLAINT_CHARS else f"... {line[-_COMPLAINT_CHARS:].partition(' ')[2]}"


def _check_access(argv: list[str], source: LogSource, search: Search) -> None:
    """With JSON output, journalctl keeps quiet about a journal that is missing or closed to this user."""
    probe = process.run([*argv, "--lines=1"], search.config.child_env, search.deadline)
    if probe.code is None:
        raise search.deadline.error()
    complaint = _complaint(probe.stderr.text)
    if probe.code or (complaint and "-- No entries --" in probe.stdout.text):
        raise ToolError(f"journalctl cannot read the journal: {complaint or _complaint(probe.stdout.text)}")
    if probe.stdout.text.strip().endswith("-- No entries --"):
        units = f" of {' or '.join(source.units)}" if source.units else ""
        raise ToolError(f"The journal holds no message{units}, of any age.")
    if complaint:
        search.missed(f"journalctl: {complaint}")


def _output(argv: list[str], search: Search) -> Iterator[bytes]:
    complaint = process.Capture()
    with process.started(argv, search.config.child_env) as child:
        for stream, chunk in process.chunks(child, search.deadline):
            if stream is child.stdout:
                yield chunk
            else:
                complaint.add(chunk)
        search.deadline.check()
        if search.deadline.run(child.wait):
            raise ToolError(f"journalctl failed: {_complaint(complaint.text)}")
    if complaint.text:
        search.missed(f"journalctl: {_complaint(complaint.text)}")


def _messages(output: Iterator[bytes], scope: Scope, search: Search) -> Iterator[Message | None]:
    for block in blocks.forwards(output):
        for line in block.splitlines():
            try:
                fields = json.loads(line)
            except ValueError:
                search.missed(f"A message over {blocks.MAX_LINE_BYTES >> 20} MiB was left out.")
                continue
            yield _message(fields, scope)


def _message(fields: dict[str, Any], scope: Scope) -> Message | None:
    senders, units = (
        [_text(fields[name]) for name in names if name in fields] for names in (_SENDERS, _UNITS)
    )
    host, priority = _text(fields.get("_HOSTNAME")), _text(fields.get("PRIORITY"))
    if not scope.keeps([*senders, *units], "", [host]):
        return None
    hint = SYSLOG_LEVELS[int(priority) % 8] if priority.isdecimal() else None
    # Docker and Podman give priority 3 to all that a container writes to stderr.
    hint = Level.OTHER if "CONTAINER_NAME" in fields and hint == Level.ERROR else hint
    time, place = int(fields["__REALTIME_TIMESTAMP"]) / 1e6, Entity("host", host) if host else None
    return Message(
        time,
        _text(fields.get("MESSAGE")),
        None,
        hint,
        next(iter(senders), ""),
        place,
        fields | {"host": host},
    )


def _text(value: Any) -> str:
    """A field comes as a list of bytes where it is not printable, and as a list of values where it repeats."""
    if not isinstance(value, list):
        return value or ""
    if all(isinstance(item, int) for item in value):
        return bytes(value).decode(errors="replace")
    return " ".join(map(_text, value))
