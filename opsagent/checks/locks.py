"""Keeps overlapping runs from doing the same work. The kernel frees a lock however its process ends."""

import errno
import fcntl
import hashlib
import os
from contextlib import suppress
from typing import Literal, Self

from opsagent.checks.state import scope
from opsagent.config.loading import Config

Job = Literal["judge", "tell"]


class Locks:
    """A byte of one empty file for each check and job, so that runs of different checks never wait.

    Where there can be no such file, every lock is granted: an overlap is better than no check.
    """

    def __init__(self, config: Config) -> None:
        self._scope = scope(config)
        self._file: int | None = None
        with suppress(OSError):
            config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = os.open(config.state_dir / "checks.lock", os.O_RDWR | os.O_CREAT, 0o600)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            os.close(self._file)

    def take(self, job: Job, name: str) -> bool:
        """Without waiting. False where another process has it."""
        return self._set(job, name, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def release(self, job: Job, name: str) -> None:
        self._set(job, name, fcntl.LOCK_UN)

    def _set(self, job: Job, name: str, operation: int) -> bool:
        offset = int.from_bytes(hashlib.sha256(f"{self._scope}\0{job}\0{name}".encode()).digest()[:7])
        try:
            if self._file is not None:
                fcntl.lockf(self._file, operation, 1, offset)
        except OSError as error:
            return error.errno not in (errno.EACCES, errno.EAGAIN)
        return True
