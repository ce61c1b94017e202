"""Finds the time that a log line states."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from opsagent.language.times import MONTHS

_MONTHS = [name[:3].title() for name in MONTHS]
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)[T ] ?",  # ISO, nginx's error log
    rf"(?P<day>\d\d?)[-/ ](?P<month>{_MONTH})[-/ ](?P<year>\d{{4}})[: ]",  # access logs, Redis, Tomcat
    rf"(?P<month>{_MONTH}) +(?P<day>\d\d?),? (?:(?P<year>\d{{4}}) )?",  # syslog, Apache's error log
    r"(?<=^[IWEF])(?P<month>\d\d)(?P<day>\d\d) ",  # Kubernetes
)
_ANY_DAY = "|".join(re.sub(r"\?P<\w+>", "?:", day) for day in _DAYS)
STAMP = re.compile(
    rf"(?P<date>{_ANY_DAY})(?P<clock>\d\d?:\d\d:\d\d)(?:[.,]\d+)?(?: (?P<half>[AP]M)\b)?"
    r"(?: ?(?P<offset>(?:Z|UTC|GMT)\b(?![+-])|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?\b))?(?: (?P<year>20\d\d)(?=]))?"
    r"""|(?:^\[?|(?<=audit\()|(?<=\bts=)|(?<=\btime=))(?P<epoch>1\d{9})(?:\d{3}){0,3}(?:\.\d+)?\b"""
)
_JSON_TIME = re.compile(
    r'"(?:@?timestamp|time|ts|@?t|asctime|date(?:time)?|time_\w+|\$date)": ?"?([^",}{][^"}]{8,40})'
)
# A time further in belongs to the message.
_REACH = 120


class Clock:
    """Reads times in the zone of `now` where they state no offset, and in the past where no year."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._moment = lru_cache(4096)(self._parse)

    def time(self, line: bytes) -> float | None:
        field = _JSON_TIME.search(line.decode("latin-1")) if line.startswith(b"{") else None
        stamp = STAMP.search(field[1] if field else line[:_REACH].decode("latin-1").partition("\n")[0])
        if not stamp:
            return None
        if stamp["epoch"]:
            return float(stamp["epoch"])
        return self._moment(*stamp.group("date", "clock", "half", "offset", "year"))

    def _parse(
        self, date: str, clock: str, half: str | None, offset: str | None, year: str | None
    ) -> float | None:
        # The letter stands for the level that opens a Kubernetes line.
        day = next(filter(None, (re.search(form, f"I{date}") for form in _DAYS))).groupdict()
        month = int(day["month"]) if day["month"].isdigit() else _MONTHS.index(day["month"]) + 1
        hour, minute, second = map(int, clock.split(":"))
        if half:
            hour = hour % 12 + (12 if half == "PM" else 0)
        zone = _zone(offset) if offset else self._now.tzinfo
        stated = day.get("year") or year
        # A day's leeway, for a writer whose clock or zone is ahead of ours.
        latest = self._now + timedelta(days=1)
        for candidate in [int(stated)] if stated else range(latest.year, latest.year - 5, -1):
            with suppress(ValueError, OverflowError):
                moment = datetime(candidate, month, int(day["day"]), hour, minute, second, tzinfo=zone)
                if 1970 <= candidate < 9999 and (stated or moment <= latest):
                    return moment.timestamp()
        return None


def _zone(offset: str) -> timezone:
    if offset.isalpha():
        return UTC
    shift = timedelta(hours=int(offset[1:3]), minutes=int(offset[3:].lstrip(":") or 0))
    return timezone(-shift if offset[0] == "-" else shift)
