"""Stores each run's events as they happen, so that a run that is killed can be shown and resumed."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from opsagent.config.settings import HistorySettings
from opsagent.core.database import transaction
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.readings import Entity
from opsagent.core.records import Event, Run, to_json
from opsagent.history import index
from opsagent.history.claims import Claim, is_claimed
from opsagent.history.fold import fold
from opsagent.history.index import Search

_MIGRATIONS = [
    [
        # pid and until are no longer used.
        """CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
           kind TEXT NOT NULL, started REAL NOT NULL, failed INTEGER NOT NULL DEFAULT 1, pid INTEGER, until REAL)""",
        "CREATE INDEX runs_by_age ON runs (failed, started)",
        "CREATE INDEX runs_by_number ON runs (failed, number)",
        "CREATE TABLE events (run INTEGER NOT NULL, name TEXT NOT NULL, data TEXT NOT NULL)",
        "CREATE INDEX events_by_run ON events (run)",
    ],
    index.SCHEMA,
]
_AT_ONCE = 500
"""Runs pruned or indexed in one transaction, so that no other writer waits long."""
_WAIT_SECONDS = 2.0
_CROWD_SECONDS = 30.0
_NO_END = 2**62


class History:
    """Raises StorageError where the file cannot be used, and UsageError for an id that it does not have."""

    def __init__(self, folder: Path, settings: HistorySettings) -> None:
        self.path = folder / "history.db"
        self._claims = folder / "running"
        self._settings = settings
        # SQLite makes a second writer poll, which starves some of many threads. A lock queues them.
        self._lock = threading.Lock()

    @contextmanager
    def _open(self, write: bool = True, deadline: Deadline | None = None) -> Iterator[sqlite3.Connection]:
        if not write and not os.path.lexists(self.path):
            raise UsageError(f"There is no run yet in {self.path.parent}.")
        left = min(deadline.remaining, _CROWD_SECONDS) if deadline else _CROWD_SECONDS
        # A file that stays locked must not use up the time that the run has. A busy one is worth the wait.
        wait, crowd = min(_WAIT_SECONDS, 0.1 + left / 10), max(left, _WAIT_SECONDS)
        with self._lock, transaction(self.path, _MIGRATIONS, write=write, wait=wait, crowd=crowd) as db:
            yield db

    def check_writable(self) -> None:
        with self._open() as db:
            db.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")

    def claim(self, run_id: str) -> Claim:
        return Claim(self._claims / run_id)

    def take_over(self, run_id: str) -> tuple[Run, Claim]:
        """A run that nobody else can add to any more, read only once that is so."""
        claim = self.claim(whole_id := self.get(run_id).id)
        return fold(self.events(whole_id), stopped=True), claim

    def add(
        self, run_id: str, events: Sequence[Event], deadline: Deadline | None = None, afresh: bool = False
    ) -> None:
        """All of them or none. A run's first event is its `start`. `afresh` drops those stored before."""
        with self._open(deadline=deadline) as db:
            if events[0].name == "start":
                start = events[0].data
                db.execute(
                    "INSERT OR IGNORE INTO runs (id, kind, started) VALUES (?, ?, ?)",
                    (run_id, start["kind"], datetime.fromisoformat(start["started"]).timestamp()),
                )
            for (number,) in db.execute("SELECT number FROM runs WHERE id = ?", (run_id,)).fetchall():
                if afresh:
                    db.execute("DELETE FROM events WHERE run = ?", (number,))
                rows = [(number, event.name, to_json(event.data)) for event in events]
                db.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
                # The first step says what an investigation is about.
                if any(event.name in ("start", "final") or event.data.get("index") == 0 for event in events):
                    run = _fold(db, number, stopped=False)
                    db.execute("UPDATE runs SET failed = ? WHERE number = ?", (run.exit_code != 0, number))
                    index.put(db, number, run)
            if events[-1].name == "final":
                self._prune(db)

    def amend(self, run_id: str, event: Event) -> None:
        """Replace the run's newest event."""
        with self._open() as db:
            db.execute(
                "UPDATE events SET data = ? WHERE rowid = (SELECT max(rowid) FROM events WHERE run = ?)",
                (to_json(event.data), _find(db, run_id)[0]),
            )

    def _prune(self, db: sqlite3.Connection) -> None:
        (newest,) = db.execute("SELECT coalesce(max(number), 0) FROM runs").fetchone()
        for failed, factor in ((False, 1), (True, 2)):
            found = db.execute(
                "SELECT number, id FROM runs WHERE failed = :failed AND number <= :number UNION ALL "
                "SELECT number, id FROM runs WHERE failed = :failed AND started < :started LIMIT :limit",
                {
                    "failed": failed,
                    "number": newest - factor * min(self._settings.keep_runs, newest),
                    "started": time.time() - factor * self._settings.keep_days * 86400.0,
                    "limit": _AT_ONCE,
                },
            )
            old = {number: run_id for number, run_id in found if not is_claimed(self._claims / run_id)}
            numbers = [(number,) for number in old]
            db.executemany("DELETE FROM events WHERE run = ?", numbers)
            db.executemany("DELETE FROM runs WHERE number = ?", numbers)
            index.remove(db, numbers)
            for run_id in old.values():
                with suppress(OSError):  # only a run that was killed leaves its claim behind
                    (self._claims / run_id).unlink()

    def get(self, run_id: str) -> Run:
        """The run with this id, or the only one whose id starts so."""
        with self._open(write=False) as db:
            return self._run(db, *_find(db, run_id))

    def events(self, run_id: str) -> list[Event]:
        with self._open(write=False) as db:
            return _events(db, _find(db, run_id)[0])

    def recent(self, limit: int, *, with_checks: bool = True) -> list[Run]:
        return self.search(Search(with_checks=with_checks), limit)

    def search(self, search: Search, limit: int) -> list[Run]:
        """Newest first."""
        if not (search.before or os.path.lexists(self.path)):
            return []
        if search.text or search.status:
            self._index_the_rest()
        with self._open(write=False) as db:
            below = _find(db, search.before)[0] if search.before else _NO_END
            runs = (self._run(db, *row) for row in index.matching(db, search, below))
            return list(
                islice((run for run in runs if search.status in (None, run.status)), min(limit, _NO_END))
            )

    def investigations(self, about: Sequence[Entity], limit: int) -> list[Run]:
        """The newest runs about any of these alerts, checks or subjects, whatever their status."""
        if not os.path.lexists(self.path):
            return []
        self._index_the_rest("investigate")
        query = (
            "SELECT run, id FROM topics JOIN runs ON number = run WHERE topic = ? ORDER BY run DESC LIMIT ?"
        )
        with self._open(write=False) as db:
            rows = {row for one in about for row in db.execute(query, (index.topic(one), limit))}
            return [self._run(db, *row) for row in sorted(rows, reverse=True)[:limit]]

    def _index_the_rest(self, kind: str | None = None) -> None:
        """An earlier release's runs are indexed when first searched, so that no run of cron's waits for it."""
        query = "SELECT number FROM runs WHERE status IS NULL AND kind = coalesce(?, kind) LIMIT ?"
        while True:
            with self._open(write=False) as db:
                if not db.execute(query, (kind, 1)).fetchall():
                    return
            with self._open() as db:
                for (number,) in db.execute(query, (kind, _AT_ONCE)).fetchall():
                    index.put(db, number, _fold(db, number, stopped=False))

    def _run(self, db: sqlite3.Connection, number: int, run_id: str) -> Run:
        return _fold(db, number, stopped=not is_claimed(self._claims / run_id))


def _find(db: sqlite3.Connection, run_id: str) -> tuple[int, str]:
    prefix = run_id.encode(errors="replace").decode()
    query = "SELECT number, id FROM runs WHERE id >= ? AND id < ? LIMIT 2"
    rows: list[tuple[int, str]] = db.execute(query, (prefix, prefix + "~")).fetchall()
    if len(rows) != 1 or not run_id:
        problem = "Several runs have ids that start with" if rows else "There is no run"
        raise UsageError(f"{problem} {run_id!r}. `opsagent runs list` shows them.")
    return rows[0]


def _events(db: sqlite3.Connection, number: int) -> list[Event]:
    rows = db.execute("SELECT name, data FROM events WHERE run = ? ORDER BY rowid", (number,))
    return [Event(name, json.loads(data)) for name, data in rows]


def _fold(db: sqlite3.Connection, number: int, stopped: bool) -> Run:
    name, data = db.execute(
        "SELECT name, data FROM events WHERE run = ? ORDER BY rowid DESC LIMIT 1", (number,)
    ).fetchone()
    return fold([Event(name, json.loads(data))] if name == "final" else _events(db, number), stopped)
