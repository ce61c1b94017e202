"""Words a search as an observation that fits, and in which rare severe lines keep their place."""

from datetime import datetime

from opsagent.core.records import Result, StepStatus
from opsagent.sources.logs.entries import Level
from opsagent.sources.logs.patterns import SAMPLE_CHARS, Pattern
from opsagent.sources.logs.search import Search

_LEAD_CHARS = 140
_MAX_WARNINGS = 5
_RARE = 5
"""So many times rarer than the main error."""
_TAGS = {Level.FATAL: " fatal", Level.ERROR: " error", Level.WARNING: " warning", Level.OTHER: ""}


def report(search: Search, label: str) -> Result:
    patterns = sorted(search.patterns, key=lambda p: (-p.level, -p.count, -(p.last or 0)))
    count = {level: search.patterns.count(level) for level in Level}
    values = {
        "lines": search.lines,
        "errors": count[Level.ERROR] + count[Level.FATAL],
        "fatal": count[Level.FATAL],
        "warnings": count[Level.WARNING],
        "patterns": len(patterns),
    }
    warnings = list(search.warnings)[-_MAX_WARNINGS:]
    if more := len(search.warnings) - len(warnings):
        warnings.append(f"There were {counted(more, 'more warning')}.")
    subject = f"The part of {label} that was read" if search.partial else label
    lead = f"{subject} has {_scope(search)}{_finding(patterns, values, search)}."
    notes = [*search.notes, *warnings]
    room = search.config.settings.tools.observation_chars - len("\n\n".join([lead, *notes]))
    detail = "\n".join([*notes, *_table(patterns, sum(count.values()), search, room)])
    return Result(
        f"{lead}\n\n{detail}".strip(),
        dict(values),
        _status(search),
        subject=label,
        warnings=warnings,
        partial=search.partial,
    )


def counted(count: int, noun: str) -> str:
    return f"{count or 'no':{',' if count else ''}} {noun}{'' if count == 1 else 's'}"


def _status(search: Search) -> StepStatus:
    if search.lines:
        return "ok"
    return "timeout" if search.partial and search.deadline.expired else "empty"


def _scope(search: Search) -> str:
    contains = (
        f' containing "{_cut(search.config.redactor.text(search.contains), 80)}"' if search.contains else ""
    )
    since = f" since {search.since:%Y-%m-%d %H:%M}" if search.since else ""
    return counted(search.lines, "line") + contains + since


def _finding(patterns: list[Pattern], values: dict[str, int], search: Search) -> str:
    if not patterns:
        return ""
    worst = patterns[0]
    if errors := values["errors"]:
        main = max((p for p in patterns if p.level >= Level.ERROR), key=lambda p: p.count)
        text = (
            f", {errors:,} of them {'an error' if errors == 1 else 'errors'}; the main error {_quote(main)}"
        )
        rare = min((p for p in patterns if p.level == worst.level), key=lambda p: p.count)
        if rare.level > main.level:
            return f"{text}. The most severe {_quote(rare)}"
        return f"{text}. The rarest {_quote(rare)}" if rare.count * _RARE <= main.count else text
    if values["warnings"]:
        return (
            f", with no errors and {counted(values['warnings'], 'warning')}; the main warning {_quote(worst)}"
        )
    clean = "" if search.contains else ", none marked as an error"
    return (
        f"{clean}; {'the most common' if worst.count > 1 else 'one'} {_quote(worst).removeprefix('(once) ')}"
    )


def _quote(pattern: Pattern) -> str:
    exact = pattern.count == 1 or (pattern.uniform and pattern.level >= Level.ERROR)
    times = "once" if pattern.count == 1 else f"{pattern.count:,} times"
    return f'({times}) is {"" if exact else "like "}"{_cut(pattern.message, _LEAD_CHARS)}"'


def _table(patterns: list[Pattern], total: int, search: Search, room: int) -> list[str]:
    if not patterns:
        return []
    heading = f"Patterns (count, first and last time in {search.config.now():%Z}, one sample):"
    room -= len(heading) + 80  # for the closing line
    origins = len({pattern.origin for pattern in patterns}) > 1
    rows: dict[int, str] = {}
    for index in _by_priority(patterns):
        row = _row(patterns[index], search, origins)
        room -= len(row) + 1
        if room < 0:
            break
        rows[index] = row
    rest = total - sum(patterns[index].count for index in rows)
    closing = [f"Not shown: {counted(rest, 'line')} of other patterns."]
    return [heading, *(rows[index] for index in sorted(rows)), *(closing if rest else [])]


def _by_priority(patterns: list[Pattern]) -> list[int]:
    """Each level's most frequent pattern; then level by level, the rarest and the most frequent in turn."""
    tops: list[int] = []
    rest: list[int] = []
    for level in reversed(Level):
        frequent = [index for index, pattern in enumerate(patterns) if pattern.level == level]
        rare = sorted(frequent, key=lambda index: patterns[index].count)
        tops += frequent[:1]
        rest += [index for pair in zip(rare, frequent, strict=True) for index in pair]
    return list(dict.fromkeys(tops + rest))


def _row(pattern: Pattern, search: Search, with_origin: bool) -> str:
    first, last = (
        f" {datetime.fromtimestamp(time, search.config.zone):%Y-%m-%d %H:%M:%S}" if time else ""
        for time in (pattern.first, pattern.last)
    )
    when = first if first == last else f"{first} to{last.removeprefix(first[:11])}"
    origin = f" in {pattern.origin}" if with_origin else ""
    return f"{pattern.count:,}x{_TAGS[pattern.level]}{when}{origin}: {_cut(pattern.sample, SAMPLE_CHARS)}"


def _cut(text: str, limit: int) -> str:
    line = "".join(char if char.isprintable() else " " for char in text).strip()
    return line if len(text) <= limit else f"{line[: limit - 3]}..."
