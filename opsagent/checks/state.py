"""What is remembered of each check between runs, and the messages that are still to be delivered."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from opsagent.config.loading import Config
from opsagent.core.database import StorageError, transaction
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Json
from opsagent.core.records import Verdict, to_json

_MIGRATIONS = [
    ["CREATE TABLE checks (config TEXT, name TEXT, memory TEXT NOT NULL, PRIMARY KEY (config, name))"],
    # A memory gained `subjects`. One without them reads as having seen none, so only the version changes.
    [],
]
_LOCKED_SECONDS = 5.0

Seen = dict[str, int]
"""When each subject was last seen, as a Unix time."""


@dataclass
class Letter:
    """A message that some destination has not taken yet."""

    id: str
    status: Verdict
    before: Verdict
    summary: str
    at: float
    incident: str
    explanation: str | None = None
    taken_by: list[str] = field(default_factory=list)
    """Fingerprints of the URLs, which are secrets."""


@dataclass
class Memory:
    status: Verdict = "ok"
    summary: str = ""
    value: float | None = None
    unit: str = ""
    checked: float = 0.0
    since: float = 0.0
    failures: int = 0
    """Results in a row that were not OK."""
    settled: Verdict = "ok"
    """The status, once it has lasted for `notify_after` runs."""
    told: Verdict = "ok"
    """The status in the newest message. It starts as OK, so that a healthy first run sends nothing."""
    told_at: float = 0.0
    incident: str = ""
    """The same in every message from a failure to its recovery."""
    asked: bool = False
    """It came from --ask, so no file declares it."""
    outbox: list[Letter] = field(default_factory=list)
    pauses: list[float] = field(default_factory=list)
    """Seconds between its last few runs, which tell when it is overdue."""
    run: str | None = None
    """The id of the agent's run behind the verdict or the explanation."""
    condition: Json | None = None
    subjects: dict[str, Seen] = field(default_factory=dict)
    """By the call or the query that showed them."""


Memories = dict[str, Memory]


class Ledger:
    """The memories of one config file's checks. Where they can't be stored, they last for this run."""

    def __init__(self, config: Config, deadline: Deadline) -> None:
        self.problem: str | None = None
        self._config = config
        self._deadline = deadline
        self._unsaved: Memories | None = None

    @property
    def _wait(self) -> float:
        return min(_LOCKED_SECONDS, max(0.2, self._deadline.remaining / 4))

    @property
    def unsaved(self) -> Memories:
        return self._unsaved or {}

    def read(self) -> Memories:
        if self._unsaved is not None:
            return self._unsaved
        with suppress(StorageError):  # `edit` reports it
            return stored(self._config, self._wait)
        return {}

    @contextmanager
    def edit(self) -> Iterator[Memories]:
        """Change them in one transaction. Never fails for the file's sake: `problem` tells."""
        memories = self._unsaved
        try:
            with ExitStack() as stack:
                if memories is None:
                    db = stack.enter_context(_open(self._config, True, self._wait))
                    # A journal that is kept has its blocks already, so a full disk can still be recorded.
                    db.execute("PRAGMA journal_mode = PERSIST")
                    before = _rows(db, self._config)
                    yield (memories := _parse(before))
                    _save(db, self._config, before, memories)
                    return
        except StorageError as error:
            self.problem, self._unsaved = str(error), memories if memories is not None else self.read()
            if memories is not None:
                return
        assert self._unsaved is not None
        yield self._unsaved


def scope(config: Config) -> str:
    """Two config files may share a state folder and check names, yet watch different things."""
    path = os.path.abspath(config.file or config.folder / "config.yaml").encode(errors="replace").decode()
    # So may two runs of one file with different --env.
    return f"{path} in {config.environment}" if config.environment else path


def _open(config: Config, write: bool, wait: float) -> AbstractContextManager[sqlite3.Connection]:
    return transaction(config.state_dir / "checks.db", _MIGRATIONS, write=write, wait=wait)


def stored(config: Config, wait: float = _LOCKED_SECONDS) -> Memories:
    """Creates nothing. Raises StorageError."""
    if not os.path.exists(config.state_dir / "checks.db"):
        return {}
    with _open(config, False, wait) as db:
        return _parse(_rows(db, config))


def _rows(db: sqlite3.Connection, config: Config) -> dict[str, str]:
    return dict(db.execute("SELECT name, memory FROM checks WHERE config = ?", (scope(config),)))


def _parse(rows: dict[str, str]) -> Memories:
    memories = {name: json.loads(text) for name, text in rows.items()}
    return {
        name: Memory(**data | {"outbox": [Letter(**letter) for letter in data["outbox"]]})
        for name, data in memories.items()
    }


def _save(db: sqlite3.Connection, config: Config, before: dict[str, str], memories: Memories) -> None:
    key = scope(config)
    db.executemany(
        "DELETE FROM checks WHERE config = ? AND name = ?", [(key, name) for name in before.keys() - memories]
    )
    for name, memory in memories.items():
        text = to_json(vars(memory) | {"outbox": [vars(letter) for letter in memory.outbox]})
        if text != before.get(name):
            db.execute(
                "INSERT INTO checks VALUES (?, ?, ?) ON CONFLICT (config, name) DO UPDATE SET memory = ?",
                (key, name, text, text),
            )
