"""Piped input and --file, as evidence that a run starts with."""

import os
import select
import stat
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from opsagent.cli import screen
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError, UsageError
from opsagent.core.records import Call, Step

if TYPE_CHECKING:
    from opsagent.service import Service

PIPE_WAIT_SECONDS = 5
_STDIN = Path("-")


def read(service: "Service", files: list[Path], use_stdin: bool, deadline: Deadline) -> list[Step]:
    """Files first, since a pipe may never end."""
    paths = [path for path in dict.fromkeys(files) if path != _STDIN]
    # A share of the time each, so that one huge file does not leave the next unread.
    steps = [
        _file(service, path, deadline.within(deadline.remaining / (len(paths) - index)))
        for index, path in enumerate(paths)
    ]
    asked = _STDIN in files
    if asked and sys.stdin is None:
        raise UsageError("--file -: standard input is closed.")
    if asked or (use_stdin and _has_input(deadline)):
        with open(0, "rb", buffering=0, closefd=False) as stream:
            step = _step(service, stream, "piped input", deadline)
        steps += [step] if asked or step.status != "empty" else []
    return steps


def _file(service: "Service", path: Path, deadline: Deadline) -> Step:
    try:
        # Without blocking, or opening a named pipe that has no writer would outlast the deadline.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as stream:
            os.set_blocking(stream.fileno(), True)
            return _step(service, stream, str(path), deadline)
    except OSError as error:
        raise UsageError(f"--file {path}: {error.strerror}") from None


def _has_input(deadline: Deadline) -> bool:
    if sys.stdin is None or stat.S_ISCHR(os.fstat(0).st_mode):  # closed, a terminal, or /dev/null
        return False
    wait = min(PIPE_WAIT_SECONDS, deadline.remaining)
    if select.select([0], [], [], wait)[0]:
        return True
    screen.warn(
        f"no input came on standard input in {wait:.0f} s; going on. `--file -` waits, --no-stdin does not."
    )
    return False


def _step(service: "Service", stream: BinaryIO, label: str, deadline: Deadline) -> Step:
    from opsagent.tools.logs.digest import digest

    config, toolbox = service.config, service.toolbox
    if page_chars := service.page_chars(deadline):
        config, toolbox = config.with_page(page_chars), toolbox.paged(page_chars, 1)
    try:
        observation = digest(stream, label, config, deadline)
    except ToolError as error:
        raise UsageError(str(error)) from None
    return toolbox.record(Call("input", {"from": label}), observation)
