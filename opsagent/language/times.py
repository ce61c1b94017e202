"""Dates, times and durations as people type them. A parser's ValueError says what to write instead."""

import calendar
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from opsagent.language import vocabulary
from opsagent.language.units import UNITS, seconds_in
from opsagent.language.vocabulary import languages, meanings, words

_SECONDS = {unit: seconds for unit in UNITS if (seconds := seconds_in(unit)) >= 0.001}
_COUNTS = {
    word: float(count)
    for section in ("times.counts", "numerals.digits", "numerals.places")
    for word, count in meanings(section).items()
    if 0 < float(count) <= 10
}


def either(listed: Iterable[str]) -> str:
    return "|".join(sorted(listed, key=len, reverse=True))


_UNIT = rf"(?:{either(_SECONDS)})(?![a-z])"
_COUNT = rf"(?:\d{{1,9}}(?:\.\d{{1,9}})?|(?<![a-z])(?:{either(_COUNTS)})(?![a-z]))"
_TERM = re.compile(rf"({_COUNT}) ?({_UNIT})")
_DURATION = rf"(?:{_COUNT} ?{_UNIT} ?){{1,6}}"
_CLOCK = r"([01]?\d|2[0-3])(?=:| ?[ap]m)(?::(\d\d)(?::(\d\d))?)? ?([ap]m)?"
_RECENT, _AGO = vocabulary.pattern("times.recent"), vocabulary.pattern("times.ago")

MONTHS = list(words("times.months", "en"))
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number
    for language in languages()
    for number, name in enumerate(words("times.months", language), 1)
    for spelling in (name, name[:3])
}
_WEEKDAYS, _DAYS_BACK = meanings("times.weekdays"), meanings("times.days_back")


def parse_duration(text: str) -> float:
    """Seconds, from `90`, `5m`, `1h30m`, `2 hours` or `last hour`."""
    typed = re.sub(rf"^{_RECENT}", "", text.strip().lower())
    if re.fullmatch(r"\d{1,10}(\.\d+)?", typed):
        return float(typed)
    if typed in _SECONDS and typed != text.strip().lower():
        return _SECONDS[typed]
    if not re.fullmatch(_DURATION, typed):
        raise ValueError(f"{text!r} is not a duration; write one like 30s, 5m, 2h or 1d")
    return sum((_COUNTS.get(count) or float(count)) * _SECONDS[unit] for count, unit in _TERM.findall(typed))


def format_duration(seconds: float) -> str:
    """The spelling that PromQL reads: `1h30m`."""
    rest, text = round(seconds * 1000), ""
    for unit in ("d", "h", "m", "s", "ms"):
        count, rest = divmod(rest, round(_SECONDS[unit] * 1000))
        text += f"{count}{unit}" if count else ""
    return text or "0s"


def _calendar_day(match: re.Match[str], today: date) -> date:
    parts = match.groupdict()
    name = parts["month"]
    month = int(name) if name.isdigit() else _MONTH_NUMBERS[name]
    day = int(parts["day"])
    if parts.get("year"):
        return date(int(parts["year"]), month, day)
    year = today.year if (month, day) <= (today.month, today.day) else today.year - 1
    while (month, day) == (2, 29) and not calendar.isleap(year):
        year -= 1
    return date(year, month, day)


class AmbiguousDateError(ValueError):
    pass


def _year_last(match: re.Match[str], _today: date) -> date:
    first, second, year = int(match[1]), int(match[2]), int(match[3])
    if first != second and max(first, second) <= 12:
        raise AmbiguousDateError(f"{match[0]!r} could be day/month or month/day; write it as YYYY-MM-DD")
    return date(year, min(first, second), max(first, second))


def _weekday(match: re.Match[str], today: date) -> date:
    return today - timedelta((today.weekday() - int(_WEEKDAYS[match["weekday"]])) % 7 or 7)


def _day_of_week(match: re.Match[str], today: date) -> date:
    day = today + timedelta(int(_WEEKDAYS[match["weekday"]]) - today.weekday())
    return day - timedelta(7) if match["last_week"] or day > today else day


def _days_ago(match: re.Match[str], today: date) -> date:
    return today - timedelta(seconds=parse_duration(match[1]))


def _days_back(match: re.Match[str], today: date) -> date:
    return today - timedelta(int(_DAYS_BACK[match[1]]))


def _shapes(section: str) -> Iterator[str]:
    """The patterns of each language, with its own words in place of YEAR, MONTH, DAY and WEEKDAY."""
    for language in languages():
        parts = {
            "YEAR": r"(?P<year>\d{4})",
            "MONTH": rf"(?P<month>{either(_MONTH_NUMBERS)})\.?",
            "DAY": r"(?P<day>\d{1,2})",
            "WEEKDAY": f"(?P<weekday>{either(meanings('times.weekdays', language))})",
        }
        yield from (vocabulary.filled(shape, parts) for shape in words(section, language))


# Compiled on first use, by re's own cache: most runs never read a date.
_DATES: list[tuple[str, Callable[[re.Match[str], date], date]]] = [
    (r"(?P<year>\d{4})(?P<sep>[-/.])(?P<month>\d{1,2})(?P=sep)(?P<day>\d{1,2})", _calendar_day),
    (r"(?P<year>20\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)", _calendar_day),
    *((shape, _calendar_day) for shape in _shapes("times.dates")),
    (r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})", _year_last),
    (rf"{vocabulary.pattern('times.before_day')}?({either(_DAYS_BACK)})", _days_back),
    (rf"({_COUNT} ?{vocabulary.pattern('times.whole_days')}){_AGO}", _days_ago),
    *((shape, _weekday) for shape in _shapes("times.weekday_dates")),
    *((shape, _day_of_week) for shape in _shapes("times.week_dates")),
]


def parse_date(text: str, today: date) -> date:
    typed = " ".join(text.lower().split())
    for pattern, read in _DATES:
        if match := re.fullmatch(pattern, typed):
            try:
                return read(match, today)
            except AmbiguousDateError:
                raise
            except (ValueError, OverflowError):
                break
    raise ValueError(f"{text!r} is not a date; write one like {today} or yesterday")


def parse_time(text: str, now: datetime) -> datetime:
    """A moment, from `now-1h`, `-5m`, `2 hours ago`, an epoch, an ISO time, a date or `14:30`."""
    with suppress(ValueError, OverflowError, OSError):
        return _moment(" ".join(text.lower().split()), now).astimezone(now.tzinfo)
    raise ValueError(f"{text!r} is not a time; write one like now-1h, -5m or {now:%Y-%m-%dT%H:%M}")


def _moment(typed: str, now: datetime) -> datetime:
    # Arithmetic in UTC, so that an hour is an hour across a change of daylight saving time.
    utc = now.astimezone(UTC)
    if typed in words("times.now"):
        return now
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", typed):
        return datetime.fromtimestamp(float(typed) / (1000 if float(typed) > 1e11 else 1), UTC)
    if match := re.fullmatch(r"now ?\+ ?(.+)", typed):
        return utc + timedelta(seconds=parse_duration(match[1]))
    with suppress(ValueError):
        return _ago(typed, utc)
    with suppress(ValueError):
        moment = datetime.fromisoformat(typed.upper().replace(" UTC", "Z"))
        return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
    if match := re.fullmatch(rf"(?:(.+?),? {vocabulary.pattern('times.before_clock')}?)??{_CLOCK}", typed):
        hour = int(match[2]) % 12 + 12 * (match[5] == "pm") if match[5] else int(match[2])
        clock = time(hour, int(match[3] or 0), int(match[4] or 0))
        moment = datetime.combine(parse_date(match[1] or "today", now.date()), clock, now.tzinfo)
        return moment - timedelta(1) if moment > now and not match[1] else moment
    return datetime.combine(parse_date(typed, now.date()), time(), now.tzinfo)


def _ago(typed: str, now: datetime) -> datetime:
    span = re.sub(rf"^(?:now ?)?- ?|{_AGO}$", "", typed)
    if re.fullmatch(r"[\d.]+", span):
        raise ValueError("a bare number has no unit")
    return now - timedelta(seconds=parse_duration(span))


def find_dates(text: str) -> list[re.Match[str]]:
    """Where a sentence names days, in order. A match may still be no real date, such as 2024-13-45."""
    return _find(text, [pattern for pattern, _ in _DATES])


def find_durations(text: str) -> list[re.Match[str]]:
    found = _find(text, [rf"{_RECENT}?(?:{_COUNT} ?{_UNIT})+", vocabulary.pattern("times.last_unit")])
    return [match for match in found if not _names_a_year(match[0])]


def _names_a_year(text: str) -> bool:
    """Some languages write the year 2024 as they would 2024 years."""
    term = re.match(r"(?:19|20)\d\d ?(.+)", text)
    return bool(term and _SECONDS.get(term[1]) == _SECONDS["year"])


def _find(text: str, patterns: list[str]) -> list[re.Match[str]]:
    # The ranges of a script's 21,000 characters would add 4 ms to compiling each pattern.
    unspaced = r"(?-i:[^\x00-\x7f])"

    def matches() -> Iterator[re.Match[str]]:
        for pattern in patterns:
            # Not inside a name, an address or a path. Chinese words need no space before them.
            edge = (
                rf"(?:(?<![a-z\d_./-])|(?={unspaced}))(?:{pattern})(?:(?![a-z\d_]|[./-]\d)|(?<={unspaced}))"
            )
            yield from re.finditer(edge, text, re.IGNORECASE)

    found: list[re.Match[str]] = []
    for match in sorted(matches(), key=lambda match: (match.start(), -match.end())):
        if not found or match.start() >= found[-1].end():
            found.append(match)
    return found
