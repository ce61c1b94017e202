"""Slack's part of the inbox: questions until they are answered, and messages until they are shown."""

import json
import time
from dataclasses import dataclass

from opsagent.core.readings import Json
from opsagent.core.records import Run, to_json
from opsagent.server.inbox import Inbox


@dataclass(frozen=True)
class Question:
    channel: str
    ts: str
    """With the channel, it names the message, however often and as whichever event that is delivered."""
    thread: str
    user: str
    text: str
    run: str = ""
    attempts: int = 0


@dataclass(frozen=True)
class Post:
    key: str
    channel: str
    thread: str | None
    body: Json
    made: float
    due: float
    failures: int
    tried: float | None
    """When it was first sent, if Slack may have taken it."""
    ts: str | None
    """Slack's name for it, once it has been posted."""


class Store:
    """Raises StorageError where the file cannot be used."""

    def __init__(self, inbox: Inbox, keep_seconds: float) -> None:
        self._open = inbox.open
        self._keep_seconds = keep_seconds

    def add(self, question: Question) -> bool:
        """Whether it is new. It gets its run's id now, so that a restart finds that run."""
        row = (question.channel, question.ts, question.thread, question.user, question.text, Run().id)
        with self._open() as db:
            added = db.execute(
                "INSERT OR IGNORE INTO questions (channel, ts, thread, user, text, run, received) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*row, time.time()),
            )
            return bool(added.rowcount)

    def has_asked(self, user: str, channel: str, thread: str) -> bool:
        with self._open() as db:
            query = "SELECT 1 FROM questions WHERE channel = ? AND thread = ? AND user = ?"
            return bool(db.execute(query, (channel, thread, user)).fetchone())

    def unanswered(self) -> list[Question]:
        """Oldest first."""
        with self._open() as db:
            rows = db.execute(
                "SELECT channel, ts, thread, user, text, run, attempts FROM questions "
                "WHERE text IS NOT NULL ORDER BY received"
            )
            return [Question(*row) for row in rows]

    def earlier_runs(self, question: Question) -> list[str]:
        """Those of its thread, newest first. The last may be the investigation that the thread is under."""
        place = (question.channel, question.thread)
        with self._open() as db:
            answers = db.execute(
                "SELECT run FROM questions WHERE channel = ? AND thread = ? AND text IS NULL "
                "ORDER BY received DESC LIMIT 20",
                place,
            ).fetchall()
            head = db.execute("SELECT run FROM posts WHERE channel = ? AND ts = ? AND run NOT NULL", place)
            return [run for (run,) in (*answers, *head)]

    def count_attempts(self, question: Question, attempts: int) -> None:
        with self._open() as db:
            db.execute(
                "UPDATE questions SET attempts = ? WHERE channel = ? AND ts = ?",
                (attempts, question.channel, question.ts),
            )

    def settle(self, question: Question) -> None:
        """The row stays, without its text, to tell a repeat and to link the thread's next question."""
        before = time.time() - self._keep_seconds
        with self._open() as db:
            db.execute(
                "UPDATE questions SET text = NULL WHERE channel = ? AND ts = ?",
                (question.channel, question.ts),
            )
            db.execute("DELETE FROM questions WHERE text IS NULL AND received < ?", (before,))

    def put(self, key: str, channel: str, thread: str | None, body: Json, run: str | None = None) -> None:
        """One message for each key. Another body for the same key edits it."""
        now = time.time()
        with self._open() as db:
            db.execute("DELETE FROM posts WHERE due IS NULL AND made < ?", (now - self._keep_seconds,))
            db.execute(
                "INSERT INTO posts (key, channel, thread, body, run, made, due) VALUES (?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (key) DO UPDATE SET body = excluded.body, run = excluded.run, "
                "due = coalesce(due, excluded.due) WHERE body != excluded.body",
                (key, channel, thread, to_json(body), run, now, now),
            )

    def unshown(self) -> list[Post]:
        return self._posts("due IS NOT NULL")

    def with_buttons(self) -> list[Post]:
        return self._posts("json_extract(body, '$.blocks[#-1].type') = 'actions'")

    def _posts(self, condition: str) -> list[Post]:
        with self._open() as db:
            rows = db.execute(
                "SELECT key, channel, thread, body, made, due, failures, tried, ts FROM posts "
                f"WHERE {condition} ORDER BY made"
            )
            return [
                Post(key, channel, thread, json.loads(body), *rest)
                for key, channel, thread, body, *rest in rows
            ]

    def sending(self, post: Post) -> None:
        with self._open() as db:
            db.execute("UPDATE posts SET tried = coalesce(tried, ?) WHERE key = ?", (time.time(), post.key))

    def shown(self, post: Post, ts: str | None) -> None:
        """It stays due where it has got another body meanwhile."""
        with self._open() as db:
            db.execute(
                "UPDATE posts SET ts = ?, failures = 0, due = CASE WHEN body = ? THEN NULL ELSE due END WHERE key = ?",
                (ts, to_json(post.body), post.key),
            )

    def postpone(self, post: Post, seconds: float, is_unsure: bool) -> None:
        with self._open() as db:
            db.execute(
                "UPDATE posts SET due = ?, failures = failures + 1, tried = CASE WHEN ? THEN tried END WHERE key = ?",
                (time.time() + seconds, is_unsure, post.key),
            )
