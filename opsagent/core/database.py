"""Opens a SQLite file that only its owner can read, and brings its schema up to date."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from opsagent.core.errors import OpsagentError


class StorageError(OpsagentError):
    """A state file cannot be read or written."""


@contextmanager
def transaction(
    path: Path,
    migrations: Sequence[Sequence[str]],
    *,
    write: bool = True,
    wait: float = 5.0,
    crowd: float = 0.0,
) -> Iterator[sqlite3.Connection]:
    """One transaction, on a connection of its own. `wait` is how long another writer may hold it up.

    While other writers keep getting through, it waits for its own turn for up to `crowd` seconds.

    `migrations[n]` holds the statements that take the schema from version n to n + 1. Only ever append.
    """
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as db, db:
            patience = time.monotonic() + crowd
            if not _begin(db, path, migrations, write, patience):
                for statements in migrations[_version(db, path, migrations) :]:
                    for statement in statements:
                        db.execute(statement)
                db.execute(f"PRAGMA user_version = {len(migrations)}")
            yield db
    except (sqlite3.Error, OSError) as error:
        raise StorageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _begin(
    db: sqlite3.Connection, path: Path, migrations: Sequence[object], write: bool, until: float
) -> bool:
    """Whether the schema is up to date. If not, the transaction can write."""
    while True:
        changed = path.stat().st_mtime_ns
        try:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            current = _version(db, path, migrations) == len(migrations)
            if current or write:
                return current
            write = True
        except sqlite3.OperationalError as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            if not busy or path.stat().st_mtime_ns == changed or time.monotonic() > until:
                raise
        db.rollback()


def _version(db: sqlite3.Connection, path: Path, migrations: Sequence[object]) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations):
        raise StorageError(
            f"{path}: written by a newer opsagent (schema version {version}); upgrade to use it"
        )
    return version
