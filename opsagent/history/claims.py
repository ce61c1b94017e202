"""Says which runs are under way. The kernel frees a lock however its process ends, and reuses none as it does pids."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from opsagent.core.database import StorageError
from opsagent.core.errors import UsageError

# Whoever only asks whether a run is claimed holds its lock for an instant.
_TRIES, _PAUSE_SECONDS = 10, 0.02


class Claim:
    """The sole right to add to a run. Raises UsageError where another has it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            for folder in (path.parent.parent, path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for _ in range(_TRIES):
                if self._take():
                    return
                time.sleep(_PAUSE_SECONDS)
        except OSError as error:
            raise StorageError(f"{path.parent.parent}: {error.strerror}") from None
        raise UsageError(f"Run {path.name} is still under way.")

    def _take(self) -> bool:
        self._file = self._path.open("ab")
        with suppress(BlockingIOError):
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(self._file.fileno()).st_nlink:  # or its last holder removed it meanwhile
                return True
        self._file.close()
        return False

    def release(self) -> None:
        if not self._file.closed:
            with self._file, suppress(OSError):
                self._path.unlink()


def is_claimed(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
