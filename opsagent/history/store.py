"""Stores each run's events as they happen, so that a run that is killed can be shown and resumed."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from opsagent.config.settings import HistorySettings
from opsagent.core.database import transaction
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.records import Event, Run, to_json
from opsagent.history.fold import fold

_MIGRATIONS = [
    [
        # pid and until say who is writing an unfinished run, and when its deadline is.
        """CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
           kind TEXT NOT NULL, started REAL NOT NULL, failed INTEGER NOT NULL DEFAULT 1, pid INTEGER, until REAL)""",
        "CREATE INDEX runs_by_age ON runs (failed, started)",
        "CREATE INDEX runs_by_number ON runs (failed, number)",
        "CREATE TABLE events (run INTEGER NOT NULL, name TEXT NOT NULL, data TEXT NOT NULL)",
        "CREATE INDEX events_by_run ON events (run)",
    ]
]
_PRUNED_AT_ONCE = 500
_WAIT_SECONDS = 2.0
# A run that has not ended this long after its deadline counts as interrupted, whoever has its pid now.
_OVERDUE_SECONDS = 60


class History:
    """Raises StorageError where the file cannot be used, and UsageError for an id that it does not have."""

    def __init__(self, folder: Path, settings: HistorySettings) -> None:
        self.path = folder / "history.db"
        self._settings = settings
        # SQLite makes a second writer poll, which starves some of many threads. A lock queues them.
        self._lock = threading.Lock()

    @contextmanager
    def _open(self, write: bool = True, wait: float = _WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        if not write and not os.path.lexists(self.path):
            raise UsageError(f"There is no run yet in {self.path.parent}.")
        with self._lock, transaction(self.path, _MIGRATIONS, write=write, wait=wait) as db:
            yield db

    def check_writable(self) -> None:
        with self._open() as db:
            db.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")

    def add(self, run_id: str, event: Event, deadline: Deadline) -> None:
        # A locked file must not use up the time that the run has.
        with self._open(wait=min(_WAIT_SECONDS, 0.1 + deadline.remaining / 10)) as db:
            if event.name in ("start", "final"):
                ended, now = event.name == "final", time.time()
                db.execute(
                    "INSERT INTO runs (id, kind, started) VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING",
                    (run_id, event.data["kind"], now),
                )
                failed = not ended or Run.from_json(event.data).exit_code != 0
                db.execute(
                    "UPDATE runs SET failed = ?, pid = ?, until = ? WHERE id = ?",
                    (
                        failed,
                        None if ended else os.getpid(),
                        now + deadline.remaining + _OVERDUE_SECONDS,
                        run_id,
                    ),
                )
            db.execute(
                "INSERT INTO events SELECT number, ?, ? FROM runs WHERE id = ?",
                (event.name, to_json(event.data), run_id),
            )
            if event.name == "final":
                self._prune(db)

    def _prune(self, db: sqlite3.Connection) -> None:
        (newest,) = db.execute("SELECT coalesce(max(number), 0) FROM runs").fetchone()
        for failed, factor in ((False, 1), (True, 2)):
            old = db.execute(
                "SELECT number FROM runs WHERE failed = :failed AND number <= :number UNION ALL "
                "SELECT number FROM runs WHERE failed = :failed AND started < :started LIMIT :limit",
                {
                    "failed": failed,
                    "number": newest - factor * min(self._settings.keep_runs, newest),
                    "started": time.time() - factor * self._settings.keep_days * 86400.0,
                    "limit": _PRUNED_AT_ONCE,
                },
            ).fetchall()
            db.executemany("DELETE FROM events WHERE run = ?", old)
            db.executemany("DELETE FROM runs WHERE number = ?", old)

    def get(self, run_id: str) -> Run:
        """The run with this id, or the only one whose id starts so."""
        with self._open(write=False) as db:
            return _run(db, *_find(db, run_id))

    def events(self, run_id: str) -> list[Event]:
        with self._open(write=False) as db:
            return _events(db, _find(db, run_id)[0])

    def recent(self, limit: int, *, with_checks: bool = True) -> list[Run]:
        """Newest first."""
        with suppress(UsageError), self._open(write=False) as db:
            rows = db.execute(
                "SELECT number, pid, until FROM runs WHERE ? OR kind != 'check' ORDER BY number DESC LIMIT ?",
                (with_checks, min(limit, 2**62)),
            )
            return [_run(db, *row) for row in rows.fetchall()]
        return []


def _find(db: sqlite3.Connection, run_id: str) -> tuple[int, int | None, float]:
    prefix = run_id.encode(errors="replace").decode()
    query = "SELECT number, pid, until FROM runs WHERE id >= ? AND id < ? LIMIT 2"
    rows: list[tuple[int, int | None, float]] = db.execute(query, (prefix, prefix + "~")).fetchall()
    if len(rows) != 1 or not run_id:
        problem = "Several runs have ids that start with" if rows else "There is no run"
        raise UsageError(f"{problem} {run_id!r}. `opsagent runs list` shows them.")
    return rows[0]


def _events(db: sqlite3.Connection, number: int) -> list[Event]:
    rows = db.execute("SELECT name, data FROM events WHERE run = ? ORDER BY rowid", (number,))
    return [Event(name, json.loads(data)) for name, data in rows]


def _run(db: sqlite3.Connection, number: int, pid: int | None, until: float) -> Run:
    name, data = db.execute(
        "SELECT name, data FROM events WHERE run = ? ORDER BY rowid DESC LIMIT 1", (number,)
    ).fetchone()
    events = [Event(name, json.loads(data))] if name == "final" else _events(db, number)
    return fold(events, stopped=pid is None or time.time() > until or not _alive(pid))


def _alive(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
