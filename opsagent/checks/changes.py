"""Decides what a new result changes, and whether that is worth a message."""

import hashlib
import secrets
import socket
import time

from opsagent.checks.declaration import Broken, Check
from opsagent.checks.judgement import Judgement
from opsagent.checks.loader import Checks
from opsagent.checks.state import Letter, Memories, Memory, scope
from opsagent.config.loading import Config
from opsagent.core.limits import SEVERITY
from opsagent.core.records import Verdict

MAX_LETTERS = 10
"""Undelivered, for one check. The oldest give way."""
_PAUSES_KEPT = 5
_ASKED_KEPT_SECONDS = 40 * 86400


def record(memory: Memory, result: Judgement) -> None:
    now = time.time()
    if memory.checked:
        memory.pauses = [*memory.pauses, round(now - memory.checked, 1)][-_PAUSES_KEPT:]
    # An explanation stays with the problem that it explains.
    memory.run = result.run or (memory.run if memory.status == result.status else None)
    memory.condition = result.condition
    if result.subjects is not None:
        memory.subjects = result.subjects
    memory.since = memory.since if memory.checked and memory.status == result.status else now
    memory.status, memory.summary, memory.checked = result.status, result.summary, now
    memory.value, memory.unit = result.value, result.unit
    memory.failures = 0 if result.status == "ok" else memory.failures + 1


def settle(memory: Memory, check: Check | Broken, config: Config, stored: bool) -> bool:
    """Post any message that the recorded result calls for. Returns whether the check got worse."""
    settings = config.settings
    own = check if isinstance(check, Check) else settings.checks
    now, status, before = time.time(), memory.status, memory.settled
    # A count that is not stored would never be reached.
    if stored and 0 < memory.failures < (own.notify_after or settings.checks.notify_after):
        return False
    memory.settled = status
    every = own.remind_every or settings.checks.remind_every
    waiting = any(not letter.taken_by for letter in memory.outbox)
    remind = every and status != "ok" and not waiting and not 0 <= now - memory.told_at < every
    if settings.notify and (status != memory.told or remind):
        _open_incident(memory, check.name, config)
        letter = Letter(secrets.token_hex(8), status, memory.told, memory.summary, now, memory.incident)
        memory.outbox = [*memory.outbox, letter][-MAX_LETTERS:]
        memory.told, memory.told_at = status, now
    return SEVERITY[status] > SEVERITY[before]


def recall(memory: Memory, name: str, told: Verdict, config: Config) -> None:
    """Take in what an earlier run told but could not store. While the status is that one, it is told again."""
    if memory.status != told:
        if told != "ok":
            _open_incident(memory, name, config)
        memory.told = told


def _open_incident(memory: Memory, name: str, config: Config) -> None:
    if memory.told == "ok":
        # The same again where this cannot be stored, so that a repeat opens no second incident.
        origin = f"{socket.gethostname()} {scope(config)} {name} {memory.incident}"
        memory.incident = f"opsagent-{hashlib.sha256(origin.encode()).hexdigest()[:24]}"


def forget_removed(memories: Memories, declared: Checks) -> None:
    if any(isinstance(check, Broken) for check in declared.values()):
        return  # a broken file may hold a check under a name that could not be read
    for name, memory in list(memories.items()):
        kept = memory.asked and time.time() - memory.checked < _ASKED_KEPT_SECONDS
        if name not in declared and not kept and not memory.outbox:
            del memories[name]
