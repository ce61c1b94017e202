"""Limits on time, also for code that has no timeout of its own, and the way to stop a run before its limit."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from opsagent.core.errors import DeadlineError

T = TypeVar("T")


class _Clock:
    """A run's own time. Every deadline made from the run's shares it, so a stop or a pause reaches them all."""

    def __init__(self) -> None:
        self.stop: Future[str] = Future()
        self.stopped_at = math.inf
        self.lock = threading.RLock()
        self._pauses = 0
        self._paused_at = 0.0
        self._skipped = 0.0

    def now(self) -> float:
        with self.lock:
            return (self._paused_at if self._pauses else time.monotonic()) - self._skipped

    def hold(self, change: int) -> None:
        with self.lock:
            now = self.now()
            self._pauses += change
            self._paused_at = time.monotonic()
            self._skipped = self._paused_at - now


@dataclass(frozen=True)
class Deadline:
    """Make a shorter one with `within` or `dataclasses.replace`. A new one would not hear of a stop."""

    at: float
    seconds: float
    clock: _Clock = field(default_factory=_Clock, compare=False, repr=False)

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds, seconds)

    @property
    def remaining(self) -> float:
        return max(0.0, self._left())

    @property
    def expired(self) -> bool:
        return self._left() <= 0

    @property
    def stopped(self) -> bool:
        return self.clock.stop.done()

    def _left(self) -> float:
        return min(self.at, self.clock.stopped_at) - self.clock.now()

    def within(self, seconds: float) -> "Deadline":
        """The sooner of this deadline and one `seconds` from now."""
        at = self.clock.now() + seconds
        return Deadline(at, seconds, self.clock) if at < self.at else self

    def stop(self, ending: str = "was stopped") -> None:
        """Expire now, and wake whatever waits in `run`, `wait` or `sleep`. Any thread may call it."""
        with self.clock.lock:
            if not self.stopped:
                self.clock.stopped_at = self.clock.now()
                self.clock.stop.set_result(ending)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The time spent inside, such as a wait for a person, does not count."""
        self.clock.hold(+1)
        try:
            yield
        finally:
            self.clock.hold(-1)

    def error(self) -> DeadlineError:
        return DeadlineError(
            self.clock.stop.result() if self.stopped else f"timed out after {self.seconds:g} s"
        )

    def check(self) -> None:
        if self.expired:
            raise self.error()

    def sleep(self, seconds: float) -> None:
        """Raises DeadlineError as soon as time is up or the run is stopped."""
        wait([self.clock.stop], min(seconds, self.remaining))
        self.check()

    def run(self, work: Callable[[], T], grace: float = 0.0) -> T:
        """Return `work()`, or abandon it `grace` seconds after the deadline and raise DeadlineError."""
        self.check()
        future = in_background(work)
        if not self.wait(future, grace):
            raise self.error()
        return future.result()

    def wait(self, future: Future[Any], grace: float = 0.0) -> bool:
        """Whether the future was done by `grace` seconds after the deadline."""
        while not (future.done() or self.expired):
            wait([future, self.clock.stop], min(self.remaining, threading.TIMEOUT_MAX), FIRST_COMPLETED)
        # Work that began late, as after a slow write to the disk, still gets a part of the grace.
        return future.done() or bool(wait([future], max(self._left() + grace, grace / 4)).done)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start `work` on a daemon thread. A pool's threads are joined at exit, so a hung one would block it."""
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again by whoever asks for the result
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future
