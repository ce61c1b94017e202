"""Wall-clock limits, also for code that has no timeout of its own."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar

from opsagent.core.errors import DeadlineError

T = TypeVar("T")


@dataclass(frozen=True)
class Deadline:
    at: float
    seconds: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds, seconds)

    @property
    def remaining(self) -> float:
        return max(0.0, self.at - time.monotonic())

    @property
    def expired(self) -> bool:
        return time.monotonic() >= self.at

    def within(self, seconds: float) -> "Deadline":
        """The sooner of this deadline and one `seconds` from now."""
        return min(self, Deadline.after(seconds), key=lambda deadline: deadline.at)

    def error(self) -> DeadlineError:
        return DeadlineError(f"timed out after {self.seconds:g} s")

    def check(self) -> None:
        if self.expired:
            raise self.error()

    def run(self, work: Callable[[], T], grace: float = 0.0) -> T:
        """Return `work()`, or abandon it `grace` seconds after the deadline and raise DeadlineError."""
        self.check()
        future = in_background(work)
        if not wait([future], min(self.remaining + grace, threading.TIMEOUT_MAX)).done:
            raise self.error()
        return future.result()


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
