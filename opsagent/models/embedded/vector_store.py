"""Remembers vectors on disk by the hash of their text. A broken disk only costs time."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path


class VectorStore:
    def __init__(self, file: Path, limit: int = 10_000) -> None:
        self._file = file
        self._limit = limit

    def load(self, keys: list[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with suppress(OSError, sqlite3.Error), self._open() as database:
            for key in keys:
                found.update(database.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
            database.executemany(
                "UPDATE vectors SET used = ? WHERE key = ?", [(time.time(), k) for k in found]
            )
        return found

    def save(self, vectors: dict[bytes, bytes]) -> None:
        with suppress(OSError, sqlite3.Error), self._open() as database:
            rows = [(key, time.time(), vector) for key, vector in vectors.items()]
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            oldest = "SELECT rowid FROM vectors ORDER BY used DESC LIMIT -1 OFFSET ?"
            database.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest})", [self._limit])

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        if not self._file.exists():
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch(mode=0o600)
        with closing(sqlite3.connect(self._file, timeout=1)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, used REAL, vector BLOB)"
            )
            database.execute("CREATE INDEX IF NOT EXISTS by_use ON vectors (used)")
            yield database
