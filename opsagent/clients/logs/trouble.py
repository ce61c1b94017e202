"""The kinds of error and warning in some logs, as data: how often before an onset, and how often since."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from opsagent.clients.logs.formats import Level
from opsagent.clients.logs.origins import Origin
from opsagent.clients.logs.places import Places, read
from opsagent.clients.logs.search import Search
from opsagent.clients.logs.tally import Pattern
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError
from opsagent.core.readings import Entity

_MOST = 50
_SURGE_TIMES, _SURGE_COUNT = 5, 5
_SHORTEST_SECONDS = 10
"""A rate over less would be noise."""
_PAUSE_SECONDS, _PAUSE_GAPS = 120, 5
"""A kind has stopped once it has been quiet for so long, and for so many of its usual gaps."""


@dataclass(frozen=True)
class Trouble:
    """Entries that differ only in numbers, ids and names. All its text is masked."""

    level: Level
    message: str
    """Without the time and the level; of a stack trace, with the exception at its root."""
    line: str
    """One entry, on one line."""
    before: int
    since: int
    """Entries since the onset. With no onset, or no times, all count as before."""
    rate_before: float | None
    """A second. None where the time before the onset was not read."""
    rate_since: float | None
    first: datetime | None
    last: datetime | None
    is_new: bool
    """It began after a quiet that its own pace does not explain. That may be somewhat before the onset."""
    surged_at: datetime | None
    """When a kind that is not new became several times more frequent."""
    has_stopped: bool
    origin: Origin
    """The file or the store that most of it came from."""
    places: list[tuple[Entity, int]]
    """Its hosts or pods with their counts, where the log tells."""
    unreachable: list[str]
    """What it could not reach, as `host:port`, `host` or a socket's path, the latest first. Needs an onset."""
    sample: Callable[[], str] = field(repr=False, compare=False)
    """Gives the newest entry whole, with its stack trace. Masking is slow, so it is done when asked."""

    @property
    def count(self) -> int:
        return self.before + self.since


@dataclass(frozen=True)
class Troubles:
    kinds: list[Trouble]
    lines: int
    """Of any level. With none, the logs show nothing about health."""
    unread: list[str]
    """Why the read was partial, if it was."""


def read_troubles(
    config: Config, places: Places, start: datetime, onset: datetime, deadline: Deadline
) -> Troubles:
    """What these logs hold from `start` on, the most severe and frequent first. A failure is told in `unread`."""
    search = Search(config, deadline, "", start, places.hosts, places.only_host, onset)
    try:
        read(places, search, start)
    except OpsagentError as error:
        search.missed(str(error))
    if search.timeless:
        search.missed("Some lines state no time that can be read.")
    return Troubles(troubles(search), search.lines, list(search.warnings) if search.partial else [])


def troubles(search: Search) -> list[Trouble]:
    patterns = list(search.patterns)
    earliest = min((pattern.first for pattern in patterns if pattern.first), default=None)
    # What was not read was not quiet, and reading goes from the newest line back.
    start = search.since.timestamp() if search.since and not search.partial else earliest
    troubled = [pattern for pattern in patterns if pattern.level]
    troubled.sort(key=lambda p: (-p.level, -p.since_onset, -p.count, -(p.last or 0)))
    return [_trouble(pattern, start, search) for pattern in troubled[:_MOST]]


def moment(time: float | None) -> datetime | None:
    return datetime.fromtimestamp(time, UTC) if time else None


def _trouble(pattern: Pattern, start: float | None, search: Search) -> Trouble:
    now, since, before = (
        search.config.now().timestamp(),
        pattern.since_onset,
        pattern.count - pattern.since_onset,
    )
    is_new, surged_at, rate_before, rate_since = pattern.is_new(start), pattern.burst(start), None, None
    onset = search.onset.timestamp() if search.onset else None
    if onset and start and pattern.last:
        rate_since = since / max(_SHORTEST_SECONDS, now - onset)
        if onset - start >= _SHORTEST_SECONDS:
            rate_before = before / (onset - start)
            # A few stray entries long before a flood do not date the flood.
            is_new = not before or (is_new and not pattern.burst(pattern.first))
            if not surged_at and since >= _SURGE_COUNT and rate_since >= _SURGE_TIMES * rate_before:
                surged_at = onset
    gap = ((pattern.last or 0) - (pattern.first or 0)) / max(1, pattern.count - 1)
    latest = sorted(pattern.unreachable.items(), key=lambda seen: -seen[1])
    # What was unreachable only before the onset is not what these entries are about now.
    addresses = [address for address, time in latest if not since or not time or time >= (onset or 0)]
    return Trouble(
        level=pattern.level,
        message=pattern.message,
        line=pattern.sample,
        before=before,
        since=since,
        rate_before=rate_before,
        rate_since=rate_since,
        first=moment(pattern.first),
        last=moment(pattern.last),
        is_new=is_new,
        surged_at=None if is_new else moment(surged_at),
        has_stopped=bool(pattern.last and now - pattern.last > max(_PAUSE_SECONDS, _PAUSE_GAPS * gap)),
        origin=pattern.origin,
        places=pattern.places,
        unreachable=list(map(search.config.redactor.text, addresses)),
        sample=partial(search.whole, pattern.newest.entry),
    )
