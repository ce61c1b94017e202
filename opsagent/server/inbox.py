"""Alerts that a webhook brought, stored until their investigation has been reported."""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from opsagent.config.loading import Config
from opsagent.core.database import transaction
from opsagent.core.records import Run, to_json
from opsagent.sources.alerts.firing import Alert, grouped

HOUR = 3600
REMEMBERED_SECONDS = 7 * 24 * HOUR
"""After an alert's last repeat. Alertmanager repeats every four hours by default."""

_MIGRATIONS = [
    [
        # A row with no name is the notice that alerts were skipped. `due` is null once a row is settled.
        """CREATE TABLE work (id INTEGER PRIMARY KEY, name TEXT, rank INTEGER NOT NULL, alerts TEXT NOT NULL,
           received REAL NOT NULL, due REAL, attempts INTEGER NOT NULL DEFAULT 0, run TEXT)""",
        "CREATE TABLE seen (alert TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID",
        "CREATE INDEX seen_by_age ON seen (at)",
    ]
]


@dataclass
class Receipt:
    """What became of a webhook's firing alerts."""

    accepted: int = 0
    repeated: int = 0
    skipped: int = 0


@dataclass(frozen=True)
class Work:
    id: int
    name: str | None
    """None for the notice that alerts were skipped."""
    alerts: list[Alert]
    attempts: int
    run: Run | None
    """The finished investigation, where only its notification is left to do."""


class Inbox:
    """Raises StorageError where the file cannot be used."""

    def __init__(self, config: Config) -> None:
        self.path = config.state_dir / "inbox.db"
        self._redactor = config.redactor
        self._budget = config.settings.server.investigations_per_hour
        self._lock = threading.Lock()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock, transaction(self.path, _MIGRATIONS) as db:
            yield db

    def add(self, alerts: list[Alert]) -> Receipt:
        """One investigation for each name among the new alerts, worst first, while the budget lasts."""
        receipt, now = Receipt(), time.time()
        with self._open() as db:
            db.execute("DELETE FROM seen WHERE at < ?", (now - REMEMBERED_SECONDS,))
            db.execute("DELETE FROM work WHERE due IS NULL AND received < ?", (now - HOUR,))
            new = {
                key: alert
                for alert in alerts
                if not db.execute(
                    "UPDATE seen SET at = ? WHERE alert = ?", (now, key := _key(alert))
                ).rowcount
            }
            receipt.repeated = len(alerts) - len(new)
            taken = [name for (name,) in db.execute("SELECT name FROM work")]
            for group in grouped(new.values()):
                name: str | None = self._redactor.text(group[0].name)
                # One noisy rule may take half of the budget, so that it cannot hide every other alert.
                if len(taken) - taken.count(None) < self._budget and taken.count(name) < self._budget / 2:
                    receipt.accepted += len(group)
                    db.executemany("INSERT INTO seen VALUES (?, ?)", [(_key(alert), now) for alert in group])
                else:
                    # Not marked as seen, so that Alertmanager's next repeat gets another chance.
                    receipt.skipped += len(group)
                    if None in taken:
                        continue
                    name = None
                taken.append(name)
                db.execute(
                    "INSERT INTO work (name, rank, alerts, received, due) VALUES (?, ?, ?, ?, 0)",
                    (name, group[0].rank, to_json(self._redactor.data(list(map(_as_json, group)))), now),
                )
        return receipt

    def take(self, retry_seconds: float) -> Work | None:
        """The most urgent work that is due. Unless it is settled, it falls due again."""
        with self._open() as db:
            row = db.execute(
                "SELECT id, name, alerts, attempts, run FROM work WHERE due <= ? ORDER BY rank, id LIMIT 1",
                (time.time(),),
            ).fetchone()
            if not row:
                return None
            number, name, alerts, attempts, run = row
            db.execute(
                "UPDATE work SET attempts = attempts + 1, due = ? WHERE id = ?",
                (time.time() + retry_seconds, number),
            )
        finished = Run.from_json(json.loads(run)) if run else None
        return Work(number, name, list(map(Alert.from_json, json.loads(alerts))), attempts + 1, finished)

    def reopen(self) -> None:
        """What an earlier process left unfinished is due at once."""
        with self._open() as db:
            db.execute("UPDATE work SET due = 0 WHERE due IS NOT NULL")

    def investigated(self, work: Work, run: Run) -> None:
        with self._open() as db:
            db.execute("UPDATE work SET run = ? WHERE id = ?", (to_json(run.to_json()), work.id))

    def settle(self, work: Work) -> None:
        """The row stays for the rest of its hour, to count against the budget."""
        with self._open() as db:
            db.execute("UPDATE work SET due = NULL, alerts = '[]', run = NULL WHERE id = ?", (work.id,))


def _as_json(alert: Alert) -> dict[str, Any]:
    return {
        "labels": alert.labels,
        "annotations": alert.annotations,
        "startsAt": alert.started and alert.started.isoformat(),
        "generatorURL": alert.generator_url,
    }


def _key(alert: Alert) -> str:
    """An alert that resolves and fires again has a new start, and is news again."""
    identity = [alert.labels, alert.started and alert.started.timestamp()]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]
