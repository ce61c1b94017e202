"""Delivers the messages that wait in the state. One leaves it only when every destination has taken it."""

import hashlib
import socket
import threading
import time
from collections import Counter
from datetime import datetime
from functools import partial

from opsagent.checks.judgement import worst
from opsagent.checks.locks import Locks
from opsagent.checks.state import Ledger, Letter
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.limits import SEVERITY
from opsagent.core.text import one_line
from opsagent.sources import notify
from opsagent.sources.notify import Message, NotifyError

MAX_SEPARATE = 5
"""More messages than this go as one digest: chat services take only a few a minute."""
_LATE_SECONDS = 120

Post = list[tuple[str, Letter]]
"""Letters, oldest first, each with its check's name."""


def flush(config: Config, ledger: Ledger, locks: Locks, deadline: Deadline) -> list[str]:
    """Returns a line for each destination that failed."""
    urls = list(dict.fromkeys(config.settings.notify))
    mine = [name for name, memory in ledger.read().items() if memory.outbox and locks.take("tell", name)]
    if not urls or not mine:
        return []
    # Read again: the lock's last holder may have delivered some.
    memories = ledger.read()
    post = [(name, letter) for name in mine if name in memories for letter in memories[name].outbox]
    post.sort(key=lambda item: item[1].at)
    everyone, turn = set(map(_fingerprint, urls)), threading.Lock()

    def tick_off(ids: set[str], taker: list[str]) -> None:
        with turn, ledger.edit() as current:
            for memory in current.values():
                for letter in memory.outbox:
                    letter.taken_by += taker if letter.id in ids else []
                memory.outbox = [letter for letter in memory.outbox if everyone - set(letter.taken_by)]

    def serve(url: str) -> str | None:
        due = [(name, letter) for name, letter in post if _fingerprint(url) not in letter.taken_by]
        separate = len(due) <= MAX_SEPARATE or notify.tracks_incidents(url)
        for batch in [[item] for item in due] if separate else [due]:
            try:
                message = _message(config, *batch[0]) if separate else _digest(config, batch)
                notify.deliver(config, url, message, deadline)
            except NotifyError as error:
                # The later ones wait too, or a recovery would arrive before its failure.
                return f"A notification was not delivered, and is kept for the next run. {error}"
            tick_off({letter.id for _, letter in batch}, [_fingerprint(url)])
        return None

    if any(everyone <= set(letter.taken_by) for _, letter in post):
        tick_off(set(), [])  # the destination that they waited for is no longer configured
    servings = [in_background(partial(serve, url)) for url in urls]
    return [failure for serving in servings if (failure := serving.result())]


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _message(config: Config, name: str, letter: Letter) -> Message:
    lines = [f"{_headline(name, letter)} - {letter.summary}"]
    if time.time() - letter.at > _LATE_SECONDS:
        lines.append(f"Sent late: this is from {datetime.fromtimestamp(letter.at, config.zone):%F %H:%M %Z}.")
    if letter.explanation:
        lines += ["", f"The agent's finding: {letter.explanation}"]
    title = f"{letter.status.upper()}: {name} (opsagent on {socket.gethostname()})"
    return Message(title, "\n".join(lines), letter.status, letter.incident)


def _digest(config: Config, post: Post) -> Message:
    by_name: dict[str, list[Letter]] = {}
    for name, letter in post:
        by_name.setdefault(name, []).append(letter)
    ranked = sorted(by_name.items(), key=lambda item: -SEVERITY[item[1][-1].status])
    counts = Counter(letters[-1].status for _, letters in ranked)
    # Every name comes before any detail, since a long message is cut from its end.
    lines = [
        f"{status.upper()}: {', '.join(name for name, letters in ranked if letters[-1].status == status)}"
        for status in counts
    ]
    for name, letters in ranked:
        for letter in letters:
            finding = f" The agent's finding: {letter.explanation}" if letter.explanation else ""
            lines.append(f"{_headline(name, letter)} - {one_line(letter.summary, 200)}{finding}")
    tally = ", ".join(f"{count} {status.upper()}" for status, count in counts.items())
    return Message(f"{tally} (opsagent on {socket.gethostname()})", "\n".join(lines), worst(counts))


def _headline(name: str, letter: Letter) -> str:
    if letter.status == "ok":
        return f"{name} has recovered, and is OK"
    return f"{name} is {'still ' * (letter.status == letter.before)}{letter.status.upper()}"
