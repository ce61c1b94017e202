"""Starts programs so that none outlives its deadline or this process."""

import atexit
import os
import selectors
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError

_KEPT_BYTES = 1 << 19
_LONGEST_START_SECONDS = 1.0
_groups: set[int] = set()
_starts: set[Future[None]] = set()
_exiting = threading.Event()


@dataclass
class Capture:
    """The head and the tail of a stream of any length."""

    head: bytearray = field(default_factory=bytearray)
    tail: bytearray = field(default_factory=bytearray)
    skipped: int = 0

    def add(self, chunk: bytes) -> None:
        room = _KEPT_BYTES - len(self.head)
        self.head += chunk[:room]
        self.tail += chunk[room:]
        extra = max(0, len(self.tail) - _KEPT_BYTES)
        self.skipped += extra
        del self.tail[:extra]

    @property
    def text(self) -> str:
        return (self.head + self.tail).decode("utf-8-sig", "replace")


class Finished(NamedTuple):
    code: int | None
    """None where the deadline ended it."""
    stdout: Capture
    stderr: Capture


def ending(code: int) -> str:
    return f"exit code {code}" if code >= 0 else f"signal {-code}"


@contextmanager
def starting(program: str) -> Iterator[None]:
    """Start a program and adopt its group inside: an exit waits for that. Explains one that cannot be started."""
    _starts.add(start := Future[None]())
    try:
        if _exiting.is_set():
            raise ToolError(f"{program} was not started, since opsagent is ending.")
        yield
    except FileNotFoundError:
        raise ToolError(f"The program {program} was not found. Install it, or give its full path.") from None
    except OSError as error:
        raise ToolError(f"Cannot run {program}: {error.strerror}") from None
    finally:
        _starts.remove(start)
        start.set_result(None)


@contextmanager
def _as_input(data: bytes) -> Iterator[IO[bytes] | int]:
    """A file and not a pipe, which could fill while nobody reads the program's output."""
    if not data:
        yield subprocess.DEVNULL
        return
    import tempfile

    # In memory where that can be had: the disk may be full, and that may be what is being looked into.
    with (
        open(os.memfd_create("input"), "w+b")
        if hasattr(os, "memfd_create")
        else tempfile.TemporaryFile() as file
    ):
        file.write(data)
        file.seek(0)
        yield file


@contextmanager
def started(argv: list[str], env: Mapping[str, str], data: bytes = b"") -> Iterator[subprocess.Popen[bytes]]:
    """A program with no terminal, and no input but `data`. Its whole process group is killed on leaving."""
    with starting(argv[0]), _as_input(data) as stdin:
        child = subprocess.Popen(
            argv,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            start_new_session=True,
        )
        adopt_group(child.pid)
    with child:
        try:
            yield child
        finally:
            kill_group(child.pid)


def run(argv: list[str], env: Mapping[str, str], deadline: Deadline, data: bytes = b"") -> Finished:
    stdout, stderr = Capture(), Capture()
    with started(argv, env, data) as child:
        for stream, chunk in chunks(child, deadline):
            (stdout if stream is child.stdout else stderr).add(chunk)
        with suppress(subprocess.TimeoutExpired):
            child.wait(deadline.remaining)
        return Finished(child.returncode, stdout, stderr)


def chunks(child: subprocess.Popen[bytes], deadline: Deadline) -> Iterator[tuple[IO[bytes], bytes]]:
    """Output as it comes, until the program ends or time runs out."""
    with selectors.DefaultSelector() as selector:
        for stream in (child.stdout, child.stderr):
            assert stream
            selector.register(stream, selectors.EVENT_READ, stream)
        while selector.get_map() and not deadline.expired:
            # A program may end and leave its pipes open in a background child, so the pipes can't tell.
            ended = child.poll() is not None
            ready = selector.select(min(0.05, deadline.remaining))
            if ended and not ready:
                return
            for key, _ in ready:
                if chunk := os.read(key.fd, 1 << 16):
                    yield key.data, chunk
                else:
                    selector.unregister(key.fileobj)


def adopt_group(group: int) -> None:
    """It is killed when this process ends, if not before."""
    _groups.add(group)


def kill_group(group: int) -> None:
    """Only once, since the number may later be another's."""
    with suppress(KeyError, ProcessLookupError, PermissionError):
        _groups.remove(group)
        os.killpg(group, signal.SIGKILL)


@atexit.register
def kill_all() -> None:
    """Calls run on daemon threads, which an exit does not unwind."""
    _exiting.set()
    wait(_starts.copy(), _LONGEST_START_SECONDS)
    for group in list(_groups):
        kill_group(group)
