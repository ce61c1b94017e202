"""Reads systemd's journal through journalctl."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from opsagent.config.logs import LogSource
from opsagent.core import process
from opsagent.core.errors import ToolError
from opsagent.core.text import one_line
from opsagent.sources.logs import blocks
from opsagent.sources.logs.messages import Message, feed
from opsagent.sources.logs.search import Search

# Not info or below: all that a service prints has that priority, so there the text must tell.
_PRIORITIES = {"0": "emerg", "1": "alert", "2": "crit", "3": "error", "4": "warning"}
_SENDERS = ("SYSLOG_IDENTIFIER", "_COMM")


def read(source: LogSource, since: datetime, search: Search) -> None:
    argv = ["journalctl", "--no-pager", *(f"--unit={unit}" for unit in source.units)]
    argv += [f"--directory={source.directory}"] if source.directory else []
    _check_access(argv, source, search)
    argv += ["--reverse", "--all", "--output=json", f"--since=@{max(0, int(since.timestamp()))}"]
    argv += [f"--output-fields=MESSAGE,PRIORITY,{','.join(_SENDERS)}"]
    feed(_messages(_output(argv, search), search), search)


def _check_access(argv: list[str], source: LogSource, search: Search) -> None:
    """With JSON output, journalctl keeps quiet about a journal that is missing or closed to this user."""
    probe = process.run([*argv, "--lines=1"], search.config.child_env, search.deadline)
    if probe.code is None:
        raise search.deadline.error()
    complaint = one_line(probe.stderr.text, 300)
    if probe.code or (complaint and "-- No entries --" in probe.stdout.text):
        raise ToolError(f"journalctl cannot read the journal: {complaint}")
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
            raise ToolError(f"journalctl failed: {one_line(complaint.text, 300)}")
    if complaint.text:
        search.missed(f"journalctl: {one_line(complaint.text, 300)}")


def _messages(output: Iterator[bytes], search: Search) -> Iterator[Message]:
    for block in blocks.forwards(output):
        for line in block.splitlines():
            try:
                fields = json.loads(line)
            except ValueError:
                search.missed(f"A message over {blocks.MAX_LINE_BYTES >> 20} MiB was left out.")
                continue
            yield Message(
                int(fields["__REALTIME_TIMESTAMP"]) / 1e6,
                _PRIORITIES.get(_text(fields.get("PRIORITY")), ""),
                next((_text(fields[name]) for name in _SENDERS if name in fields), ""),
                _text(fields.get("MESSAGE")),
            )


def _text(value: Any) -> str:
    """A field comes as a list of bytes where it is not printable, and as a list of values where it repeats."""
    if not isinstance(value, list):
        return value or ""
    if all(isinstance(item, int) for item in value):
        return bytes(value).decode(errors="replace")
    return " ".join(map(_text, value))
