"""Piped input and --file, as evidence that a run starts with."""

import os
import select
import stat
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from opsagent.cli import screen
from opsagent.deadline import Deadline
from opsagent.errors import UsageError
from opsagent.records import Call, Step

if TYPE_CHECKING:
    from opsagent.service import Service

PIPE_WAIT_SECONDS = 5


def read(service: "Service", files: list[Path], use_stdin: bool, deadline: Deadline) -> list[Step]:
    steps = []
    if Path("-") in files or (use_stdin and _has_input(deadline)):
        # Unbuffered: a thread left waiting on a buffered sys.stdin would abort the interpreter's exit.
        with open(0, "rb", buffering=0, closefd=False) as stream:
            step = _step(service, stream, "piped input", deadline)
        steps += [step] if step.status != "empty" or Path("-") in files else []
    for path in files:
        if path != Path("-"):
            try:
                # Without blocking, or opening a named pipe that has no writer would outlast the deadline.
                with open(
                    path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)
                ) as stream:
                    os.set_blocking(stream.fileno(), True)
                    steps.append(_step(service, stream, str(path), deadline))
            except OSError as error:
                raise UsageError(f"--file {path}: {error.strerror}") from None
    return steps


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
    from opsagent.sources.logs import digest

    observation = digest(stream, label, service.config, deadline)
    return service.toolbox.record(Call("input", {"from": label}), replace(observation, subject=label))
