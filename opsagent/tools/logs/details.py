"""Words what `by` and `show` ask for: counts by a value, and whole records."""

from dataclasses import dataclass, field

from opsagent.clients.logs.breakdown import Breakdown
from opsagent.clients.logs.formats import Level
from opsagent.clients.logs.search import Search
from opsagent.core.readings import Entity, Reading
from opsagent.core.text import counted, shorten
from opsagent.tools.logs import facts

_IN_LEAD = 5
_MOST_ROWS = 40
_LEAST_ROOM = 300
_SPARE = 200
"""For the line that says what was left out."""


@dataclass
class Counts:
    sentence: str
    rows: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)


def counts(breakdown: Breakdown, log: Entity, search: Search, room: int) -> Counts:
    """The most frequent values, and those with the most errors."""
    by, groups = facts.cut(breakdown.by, 60), breakdown.groups
    frequent = sorted(filter(None, groups), key=lambda value: (-groups[value].count, value))
    if not frequent:
        return Counts(f"None of them has a {by} that can be read.")
    failing = sorted((value for value in frequent if groups[value].errors), key=lambda v: -groups[v].errors)
    in_turn = (value for n in range(_MOST_ROWS) for value in (*frequent[n : n + 1], *failing[n : n + 1]))
    chosen = list(dict.fromkeys(in_turn))[:_MOST_ROWS]
    names = {value: facts.cut(breakdown.masked(value, search.config.redactor.text), 100) for value in chosen}

    top = ", ".join(f"{names[value]} ({groups[value].count:,})" for value in frequent[:_IN_LEAD])
    more = f" and {len(frequent) - _IN_LEAD:,} more" if frequent[_IN_LEAD:] else ""
    sentence = f"By {by}: {top}{more}."
    if (
        failing
        and (more or by.lower() not in ("status", "level"))
        and any(g.errors < g.count for g in groups.values())
    ):
        worst = ", ".join(f"{names[value]} ({groups[value].errors:,})" for value in failing[:_IN_LEAD])
        sentence += f" Most errors: {worst}."

    room -= len(sentence) + _SPARE
    rows: dict[str, str] = {}
    for value in chosen:
        errors = f" ({counted(groups[value].errors, 'error')})" if groups[value].errors else ""
        row = f"{groups[value].count:,}x {names[value]}{errors}"
        if (room := room - len(row) - 1) < 0:
            break
        rows[value] = row
    shown = [value for value in frequent if value in rows]
    table = [f"Records by {by}:", *map(rows.__getitem__, shown)]
    if rest := breakdown.crowded_out + sum(groups[value].count for value in frequent if value not in rows):
        table.append(f"Not shown: {counted(rest, 'record')} with other values.")
    if "" in groups:
        table.append(f"With no {by}: {counted(groups[''].count, 'record')}.")
    readings = [
        Reading(Entity(by, names[value], log), "records", groups[value].count, statistic="count")
        for value in shown
    ]
    return Counts(sentence, table, readings)


def records(search: Search) -> dict[str, str]:
    """The newest, each under its heading. Then the newest error and stack trace, where they are not among those."""
    newest = search.newest.records if search.newest else []
    several = len({record.origin for record in newest}) > 1
    found = {}
    for n, record in enumerate(newest, 1):
        where = f", in {record.origin}" if several else ""
        found[f"Record {n}{' (the newest)' if n == 1 else ''}{where}:"] = record.entry
    errors = [pattern.newest for pattern in search.patterns if pattern.level >= Level.ERROR]
    traces = [pattern.newest for pattern in search.patterns if b"\n" in pattern.newest.entry]
    for heading, candidates in (("The newest error:", errors), ("The newest stack trace:", traces)):
        if candidates and max(candidates).entry not in found.values():
            found[heading] = max(candidates).entry
    return {heading: _printable(search.whole(entry)) for heading, entry in found.items()}


def fitted(whole: dict[str, str], room: int) -> tuple[list[str], bool]:
    """As many records as fit, and whether that is all of them. Only the first that does not fit is cut."""
    room -= _SPARE
    shown: list[str] = []
    for heading, text in whole.items():
        room -= len(heading) + 2
        if len(text) > room:
            if room >= _LEAST_ROOM:
                shown += [heading, shorten(text, room)]
            return shown, False
        shown += [heading, text]
        room -= len(text)
    return shown, True


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char in "\n\t" else " " for char in text)
