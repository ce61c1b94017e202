"""What a search found, as data: readings, entities and findings, with the phrases that tell of them."""

from datetime import UTC, datetime

from opsagent.clients.logs.formats import Level
from opsagent.clients.logs.search import Search
from opsagent.clients.logs.tally import Pattern
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.text import first_few

_QUOTE_CHARS = 140
_MOST_FINDINGS = 4
_CANDIDATES = 50
_OVER_SECONDS = 3600
"""What has not been logged for so long comes after what goes on."""
_REPEATED = 5
"""Fewer warnings than this are no finding."""


def readings(
    subject: Entity, values: dict[str, int], quoted: list[Pattern], blind: bool, search: Search
) -> list[Reading]:
    """With no lines, or no levels, there is no count of errors: a zero would read as good news."""
    counts = {"matches": search.lines} if search.contains else {}
    if search.lines and not blind:
        counts |= {name: values[name] for name in ("errors", "fatal", "warnings")}
    found = [Reading(subject, name, count, statistic="count") for name, count in counts.items()]
    found.append(Reading(subject, "lines", search.lines, statistic="count"))
    return found + [Reading(subject, "repeats", pattern.count, statistic="count") for pattern in quoted]


def entities(about: Entity | None, patterns: list[Pattern]) -> list[Entity]:
    troubled = [pattern for pattern in patterns[:_CANDIDATES] if pattern.level]
    seen = (one for p in troubled for one in (p.origin.service, *(place for place, _ in p.places)))
    return list(dict.fromkeys(filter(None, [about, *seen])))


def findings(subject: Entity, patterns: list[Pattern], search: Search) -> list[Finding]:
    """A pattern that began or surged within the search may explain something. A steady one is a symptom."""
    times_seen = [pattern.first for pattern in patterns if pattern.first]
    start = search.since.timestamp() if search.since else min(times_seen, default=None)
    notable = [p for p in patterns if p.level >= Level.ERROR or (p.level and p.count >= _REPEATED)]
    found = [(pattern, _finding(subject, pattern, start, search)) for pattern in notable[:_CANDIDATES]]
    end = max((pattern.last or 0 for pattern in patterns), default=0)
    found.sort(
        key=lambda pair: (
            end - (pair[0].last or end) > _OVER_SECONDS,
            pair[1].role != "cause",
            -pair[0].level,
        )
    )
    return [finding for _, finding in found[:_MOST_FINDINGS]]


def _finding(subject: Entity, pattern: Pattern, start: float | None, search: Search) -> Finding:
    is_new = pattern.is_new(start)
    burst = None if is_new else pattern.burst(start)
    began = burst or pattern.first
    subject = pattern.origin.service or subject
    kind = "fatal error" if pattern.level == Level.FATAL else pattern.level.name.lower()
    place = f" {places(pattern)}" if pattern.places else ""
    surge = f", far more often since {_moment(burst, search)}" if burst else ""
    said = f'{subject.name} logged the {"new " * is_new}{kind} "{quote(pattern)}"'
    return Finding(
        subject,
        "log_warnings" if pattern.level == Level.WARNING else "log_errors",
        f"{said} {times(pattern)}{place}{_period(pattern, search)}{surge}.",
        "cause" if is_new or burst else "symptom",
        datetime.fromtimestamp(began, UTC) if began else None,
        evidence=(cut(pattern.sample, 240),),
        affected=tuple(one.name for one, _ in pattern.places[:20]),
    )


def whereabouts(pattern: Pattern, search: Search) -> str:
    """A sentence on the lead's main pattern, with a space before it."""
    told = (f" {places(pattern)}" if pattern.places else "") + _period(pattern, search)
    return f" The main {'warning' if pattern.level == Level.WARNING else 'error'} was logged{told}." * bool(
        told
    )


def places(pattern: Pattern) -> str:
    found = pattern.places
    names = first_few([cut(place.name, 80) for place, _ in found], 3)
    partly = "partly " * (sum(count for _, count in found) < pattern.count)
    return (
        f"{partly}in pod{'s' * (len(found) > 1)} {names}"
        if found[0][0].kind == "pod"
        else f"{partly}on {names}"
    )


def times(pattern: Pattern) -> str:
    return "once" if pattern.count == 1 else f"{pattern.count:,} times"


def quote(pattern: Pattern) -> str:
    return cut(pattern.message, _QUOTE_CHARS)


def quotation(pattern: Pattern) -> str:
    exact = pattern.count == 1 or (pattern.uniform and pattern.level >= Level.ERROR)
    return f'{"" if exact else "like "}"{quote(pattern)}"'


def cut(text: str, limit: int) -> str:
    line = "".join(char if char.isprintable() else " " for char in text).strip()
    return line if len(text) <= limit else f"{line[: limit - 3]}..."


def _period(pattern: Pattern, search: Search) -> str:
    if not pattern.first or not pattern.last:
        return ""
    first, last = _moment(pattern.first, search), _moment(pattern.last, search)
    return f" at {first}" if first == last else f" from {first} to {last}"


def _moment(time: float, search: Search) -> str:
    at = datetime.fromtimestamp(time, search.config.zone)
    return f"{at:%H:%M}" if at.date() == search.config.now().date() else f"{at:%Y-%m-%d %H:%M}"
