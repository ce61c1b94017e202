"""Remembers vectors on disk by the hash of their text. A broken disk only costs time."""

import time
from contextlib import suppress
from pathlib import Path

from opsagent.core.database import StorageError, transaction

_MIGRATIONS = [
    [
        "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, used REAL, vector BLOB)",
        "CREATE INDEX IF NOT EXISTS by_use ON vectors (used)",
    ]
]
_WAIT_SECONDS = 1


class VectorStore:
    def __init__(self, file: Path, limit: int = 10_000) -> None:
        self._file = file
        self._limit = limit

    def load(self, keys: list[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        # Opened for reading, so that a file that cannot note their use still gives its vectors.
        with (
            suppress(StorageError),
            transaction(self._file, _MIGRATIONS, write=False, wait=_WAIT_SECONDS) as db,
        ):
            for key in keys:
                found.update(db.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
            db.executemany("UPDATE vectors SET used = ? WHERE key = ?", [(time.time(), k) for k in found])
        return found

    def save(self, vectors: dict[bytes, bytes]) -> None:
        with suppress(StorageError), transaction(self._file, _MIGRATIONS, wait=_WAIT_SECONDS) as db:
            rows = [(key, time.time(), vector) for key, vector in vectors.items()]
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            oldest = "SELECT rowid FROM vectors ORDER BY used DESC LIMIT -1 OFFSET ?"
            db.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest})", [self._limit])
