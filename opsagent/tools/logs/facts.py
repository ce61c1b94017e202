"""What a search found, as data: readings, entities and findings, with the phrases that tell of them."""

from datetime import datetime

from opsagent.clients.logs.formats import Level
from opsagent.clients.logs.search import Search
from opsagent.clients.logs.tally import Pattern
from opsagent.clients.logs.trouble import Trouble, moment, troubles
from opsagent.config.loading import Config
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.text import first_few

_QUOTE_CHARS = 140
_MOST_FINDINGS = 4
_CANDIDATES = 50
_OVER_SECONDS = 3600
"""What has not been logged for so long comes after what goes on."""
_REPEATED = 5
"""Fewer warnings than this are no finding."""


def totals(subject: Entity, levels: dict[str, int], blind: bool, search: Search) -> dict[str, Reading]:
    """With no lines, or no levels, there is no count of errors: a zero would read as good news."""
    counts = {"matches": search.lines} if search.contains else {}
    counts |= {name: count for name, count in levels.items() if count or (search.lines and not blind)}
    counts["lines"] = search.lines
    return {name: Reading(subject, name, count, statistic="count") for name, count in counts.items()}


def entities(about: Entity | None, patterns: list[Pattern]) -> list[Entity]:
    troubled = [pattern for pattern in patterns[:_CANDIDATES] if pattern.level]
    seen = (one for p in troubled for one in (p.origin.service, *(place for place, _ in p.places)))
    return list(dict.fromkeys(filter(None, [about, *seen])))


def findings(subject: Entity, search: Search) -> list[Finding]:
    """A pattern that began or surged within the search may explain something. A steady one is a symptom."""
    notable = [
        trouble for trouble in troubles(search) if trouble.level >= Level.ERROR or trouble.count >= _REPEATED
    ]
    end = max((pattern.last or 0 for pattern in search.patterns), default=0)

    def rank(trouble: Trouble) -> tuple[bool, bool, int]:
        is_over = bool(trouble.last and end - trouble.last.timestamp() > _OVER_SECONDS)
        return is_over, not (trouble.is_new or trouble.surged_at), -trouble.level

    return [
        finding(subject, trouble, search.config) for trouble in sorted(notable, key=rank)[:_MOST_FINDINGS]
    ]


def finding(subject: Entity, trouble: Trouble, config: Config) -> Finding:
    subject = trouble.origin.service or subject
    kind = "fatal error" if trouble.level == Level.FATAL else trouble.level.name.lower()
    place = f" {places(trouble)}" if trouble.places else ""
    surge = f", far more often since {_moment(trouble.surged_at, config)}" if trouble.surged_at else ""
    said = f'{subject.name} logged the {"new " if trouble.is_new else ""}{kind} "{quote(trouble)}"'
    return Finding(
        subject,
        "log_warnings" if trouble.level == Level.WARNING else "log_errors",
        f"{said} {times(trouble)}{place}{_period(trouble.first, trouble.last, config)}{surge}.",
        "cause" if trouble.is_new or trouble.surged_at else "symptom",
        trouble.surged_at or trouble.first,
        evidence=(cut(trouble.line, 240),),
        affected=tuple(place.name for place, _ in trouble.places[:20]),
    )


def whereabouts(pattern: Pattern, search: Search) -> str:
    """A sentence on the lead's main pattern, with a space before it."""
    period = _period(moment(pattern.first), moment(pattern.last), search.config)
    told = (f" {places(pattern)}" if pattern.places else "") + period
    return f" The main {'warning' if pattern.level == Level.WARNING else 'error'} was logged{told}." * bool(
        told
    )


def places(pattern: Pattern | Trouble) -> str:
    found = pattern.places
    names = first_few([cut(place.name, 80) for place, _ in found], 3)
    partly = "partly " * (sum(count for _, count in found) < pattern.count)
    return (
        f"{partly}in pod{'s' * (len(found) > 1)} {names}"
        if found[0][0].kind == "pod"
        else f"{partly}on {names}"
    )


def times(pattern: Pattern | Trouble) -> str:
    return "once" if pattern.count == 1 else f"{pattern.count:,} times"


def quote(pattern: Pattern | Trouble) -> str:
    return cut(pattern.message, _QUOTE_CHARS)


def quotation(pattern: Pattern) -> str:
    exact = pattern.count == 1 or (pattern.uniform and pattern.level >= Level.ERROR)
    return f'{"" if exact else "like "}"{quote(pattern)}"'


def cut(text: str, limit: int) -> str:
    line = "".join(char if char.isprintable() else " " for char in text).strip()
    return line if len(text) <= limit else f"{line[: limit - 3]}..."


def _period(first: datetime | None, last: datetime | None, config: Config) -> str:
    if not first or not last:
        return ""
    began, ended = _moment(first, config), _moment(last, config)
    return f" at {began}" if began == ended else f" from {began} to {ended}"


def _moment(time: datetime, config: Config) -> str:
    at = time.astimezone(config.zone)
    return f"{at:%H:%M}" if at.date() == config.now().date() else f"{at:%Y-%m-%d %H:%M}"
