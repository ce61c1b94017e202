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

from opsagent.analysis.alerts.firing import Alert, grouped
from opsagent.config.loading import Config
from opsagent.core.database import transaction
from opsagent.core.records import Run, to_json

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
    ],
    ["ALTER TABLE work ADD COLUMN truncated INTEGER NOT NULL DEFAULT 0"],
    ["ALTER TABLE work ADD COLUMN environment TEXT"],
    [
        # Slack: the questions that were acknowledged, and the messages to post. `due` is null once one is shown.
        """CREATE TABLE questions (channel TEXT NOT NULL, ts TEXT NOT NULL, thread TEXT NOT NULL, user TEXT NOT NULL,
           text TEXT, run TEXT NOT NULL, received REAL NOT NULL, attempts INTEGER NOT NULL DEFAULT 0,
           PRIMARY KEY (channel, ts))""",
        "CREATE INDEX questions_by_thread ON questions (channel, thread)",
        "CREATE INDEX questions_open ON questions (received) WHERE text IS NOT NULL",
        """CREATE TABLE posts (key TEXT PRIMARY KEY, channel TEXT NOT NULL, thread TEXT, body TEXT NOT NULL, run TEXT,
           made REAL NOT NULL, due REAL, failures INTEGER NOT NULL DEFAULT 0, tried REAL, ts TEXT)""",
        "CREATE INDEX posts_due ON posts (due) WHERE due IS NOT NULL",
    ],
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
    truncated: int
    """How many more alerts fired than their webhook held."""
    environment: str | None = None


class Inbox:
    """Raises StorageError where the file cannot be used."""

    def __init__(self, config: Config) -> None:
        self.path = config.state_dir / "inbox.db"
        self._redactor = config.redactor
        self._budget = config.settings.server.investigations_per_hour
        self._lock = threading.Lock()

    @contextmanager
    def open(self) -> Iterator[sqlite3.Connection]:
        with self._lock, transaction(self.path, _MIGRATIONS) as db:
            yield db

    def add(self, alerts: list[Alert], truncated: int = 0, environment: str | None = None) -> Receipt:
        """One investigation for each name among the new alerts, worst first, while the budget lasts."""
        receipt, now = Receipt(), time.time()
        with self.open() as db:
            db.execute("DELETE FROM seen WHERE at < ?", (now - REMEMBERED_SECONDS,))
            db.execute("DELETE FROM work WHERE due IS NULL AND received < ?", (now - HOUR,))
            new = {
                key: alert
                for alert in alerts
                if not db.execute(
                    "UPDATE seen SET at = ? WHERE alert = ?", (now, key := _key(alert, environment))
                ).rowcount
            }
            receipt.repeated = len(alerts) - len(new)
            for group in grouped(new.values()):
                name: str | None = self._redactor.text(group[0].name)
                # Less severe alerts never use up the budget of a more severe one.
                total, as_severe, same, noticed = db.execute(
                    "SELECT count(name), total(name NOT NULL AND rank <= :rank), "
                    "total(name = :name AND rank <= :rank), total(name IS NULL) FROM work",
                    {"name": name, "rank": group[0].rank},
                ).fetchone()
                # One noisy rule may take half of the budget, so that it cannot hide every other alert.
                if as_severe < self._budget and same < self._budget / 2:
                    if total >= self._budget:
                        _make_room(db, group[0].rank)
                    receipt.accepted += len(group)
                    db.executemany(
                        "INSERT INTO seen VALUES (?, ?)", [(_key(alert, environment), now) for alert in group]
                    )
                else:
                    # Not marked as seen, so that Alertmanager's next repeat gets another chance.
                    receipt.skipped += len(group)
                    if noticed:
                        continue
                    name = None
                stored = to_json(self._redactor.data(list(map(_as_json, group))))
                db.execute(
                    "INSERT INTO work (name, rank, alerts, received, due, truncated, environment) "
                    "VALUES (?, ?, ?, ?, 0, ?, ?)",
                    (name, group[0].rank, stored, now, truncated, environment),
                )
        return receipt

    def take(self, retry_seconds: float) -> Work | None:
        """The most urgent work that is due. Unless it is settled, it falls due again."""
        with self.open() as db:
            row = db.execute(
                "SELECT id, name, alerts, attempts, run, truncated, environment FROM work "
                "WHERE due <= ? ORDER BY rank, id LIMIT 1",
                (time.time(),),
            ).fetchone()
            if not row:
                return None
            number, name, alerts, attempts, run, truncated, environment = row
            db.execute(
                "UPDATE work SET attempts = attempts + 1, due = ? WHERE id = ?",
                (time.time() + retry_seconds, number),
            )
        finished = Run.from_json(json.loads(run)) if run else None
        return Work(number, name, _alerts(alerts), attempts + 1, finished, truncated, environment)

    def reopen(self) -> None:
        """What an earlier process left unfinished is due at once."""
        with self.open() as db:
            db.execute("UPDATE work SET due = 0 WHERE due IS NOT NULL")

    def investigated(self, work: Work, run: Run) -> None:
        with self.open() as db:
            db.execute("UPDATE work SET run = ? WHERE id = ?", (to_json(run.to_json()), work.id))

    def postpone(self, work: Work, seconds: float) -> None:
        with self.open() as db:
            db.execute("UPDATE work SET due = ? WHERE id = ?", (time.time() + seconds, work.id))

    def settle(self, work: Work, failed: bool = False) -> None:
        """The row stays for the rest of its hour, to count against the budget."""
        with self.open() as db:
            if failed:
                _forget(db, work.alerts, work.environment)
            db.execute("UPDATE work SET due = NULL, alerts = '[]', run = NULL WHERE id = ?", (work.id,))


def _make_room(db: sqlite3.Connection, rank: int) -> None:
    """Drop the least urgent work that has not begun, if it is less urgent than `rank`."""
    waiting = "name IS NOT NULL AND attempts = 0 AND rank > ?"
    query = f"SELECT id, alerts, environment FROM work WHERE {waiting} ORDER BY rank DESC, id DESC LIMIT 1"
    if row := db.execute(query, (rank,)).fetchone():
        db.execute("DELETE FROM work WHERE id = ?", row[:1])
        _forget(db, _alerts(row[1]), row[2])


def _forget(db: sqlite3.Connection, alerts: list[Alert], environment: str | None) -> None:
    """Alertmanager's next repeat of them is news again."""
    db.executemany("DELETE FROM seen WHERE alert = ?", [(_key(alert, environment),) for alert in alerts])


def _alerts(stored: str) -> list[Alert]:
    return list(map(Alert.from_json, json.loads(stored)))


def _as_json(alert: Alert) -> dict[str, Any]:
    return {
        "labels": alert.labels,
        "annotations": alert.annotations,
        "startsAt": alert.started and alert.started.isoformat(),
        "generatorURL": alert.generator_url,
    }


def _key(alert: Alert, environment: str | None) -> str:
    """An alert that resolves and fires again has a new start, and is news again."""
    identity: list[object] = [alert.labels, alert.started and alert.started.timestamp()]
    if environment:
        identity.append(environment)
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]
