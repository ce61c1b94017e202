"""Finds the time that a log line states."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from opsagent.clients.logs.formats import DECLARED, without_groups
from opsagent.language.times import MONTHS
from opsagent.language.vocabulary import any_of

_MONTHS = [name[:3].title() for name in MONTHS]
_DAYS = [one["pattern"].replace("MONTH", any_of(_MONTHS)) for one in DECLARED["days"]]
_ZONES = {name: list(map(float, hours.split())) for name, hours in DECLARED["zones"].items()}
_OFFSET = r"(?:UTC|GMT)[+-]\d\d?(?::?[0-5]\d)?|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?"
STAMP = re.compile(
    rf"(?P<date>{'|'.join(map(without_groups, _DAYS))})(?P<minute>\d\d?:\d\d):(?P<second>\d\d)(?:[.,]\d+)?"
    rf"(?: (?P<half>[AP]M)\b)?(?: ?(?P<zone>{_OFFSET}|{any_of(_ZONES)})\b)?"
    r"(?:(?:(?<=[A-Z]{3}) |(?= 20\d\d\]) )(?P<year>20\d\d)(?=[\]: ]))?"
    r"""|(?:^\[?|(?<=audit\()|(?<=\bts=)|(?<=\btime=))(?P<epoch>1\d{9})(?:\d{3}){0,3}(?:\.\d+)?\b"""
)
_JSON_TIME = re.compile(
    r'"(?:@?[Tt]imestamp|[Tt]ime|ts|@?t|asctime|date(?:time)?|time_\w+|timeUnixNano|timeMillis|epochSecond|\$date)"'
    r': ?"?([^",}{][^"}]{7,60})'
)
# A time further in belongs to the message.
_REACH = 120
_DRIFT = timedelta(minutes=10)
"""How far a writer's clock may be ahead of ours."""


def stamp_of(line: bytes) -> re.Match[str] | None:
    start = line[:_REACH].decode("latin-1").partition("\n")[0]
    before, brace, _ = start.partition('{"')
    if brace and not STAMP.search(before) and (field := _JSON_TIME.search(line.decode("latin-1"))):
        return STAMP.search(field[1])
    return STAMP.search(start)


class Clock:
    """Reads times in the zone of `now` where they state none, and in the past where they lack a year or a date."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._minute = lru_cache(4096)(self._parse)
        self._chosen: dict[str, tzinfo] = {}
        self.assumed: dict[str, None] = {}
        """What had to be taken for granted, as sentences."""

    def time(self, line: bytes) -> float | None:
        if not (stamp := stamp_of(line)):
            return None
        if stamp["epoch"]:
            return float(stamp["epoch"])
        minute = self._minute(*stamp.group("date", "minute", "half", "zone", "year"))
        return None if minute is None else minute + int(stamp["second"])

    def _parse(
        self, day: str, clock: str, half: str | None, zone: str | None, year: str | None
    ) -> float | None:
        hour, minute = map(int, clock.split(":"))
        if half:
            hour = hour % 12 + (12 if half == "PM" else 0)
        if hour > 23 or minute > 59:
            return None
        # The letter stands for the level that opens a Kubernetes line.
        forms = (re.search(f"{form}$", f"I{day}") for form in _DAYS)
        parts = next(filter(None, forms)).groupdict() if day else {}
        zones, stated = self._zones(zone), parts.get("year") or year
        moments = [
            datetime.combine(one, time(hour, minute), where)
            for one in self._dates(parts, stated)
            for where in zones
        ]
        # A day's leeway for a date without a year, since the writer's zone may be ahead of ours.
        latest = self._now + (timedelta(days=1) if day and not stated and len(zones) == 1 else _DRIFT)
        moment = max((one for one in moments if one <= latest), default=min(moments, default=None))
        if moment and zone and moment.tzinfo and len(zones) > 1:
            self._chosen[zone] = moment.tzinfo
            self.assumed[f"{zone} names several zones, and was taken as {moment.tzname()}."] = None
        if not zone:
            self.assumed[f"Times that state no known zone were taken as {self._now:%Z}."] = None
        if not day:
            self.assumed["Times that state no date were taken to be of the last 24 hours."] = None
        return moment.timestamp() if moment else None

    def _dates(self, parts: dict[str, str], year: str | None) -> Iterator[date]:
        today = self._now.date()
        if not parts:
            yield from (today + timedelta(days) for days in (1, 0, -1, -2))
            return
        if "either" in parts:
            pairs = [(parts["either"], parts["other"]), (parts["other"], parts["either"])]
        else:
            pairs = [(parts["month"], parts["day"])]
        for candidate in [int(year)] if year else range(today.year + 1, today.year - 5, -1):
            for month, day in pairs if 1970 <= candidate < 9999 else []:
                with suppress(ValueError):
                    yield date(
                        candidate, int(month) if month.isdigit() else _MONTHS.index(month) + 1, int(day)
                    )

    def _zones(self, name: str | None) -> list[tzinfo | None]:
        if not name or (name == self._now.tzname() and name.isalpha() and len(_ZONES[name]) > 1):
            return [self._now.tzinfo]
        if name in self._chosen:
            return [self._chosen[name]]
        return [timezone(timedelta(hours=hours)) for hours in _ZONES.get(name) or [_hours(name)]]


def _hours(offset: str) -> float:
    """-0800, +05:30 or GMT+8."""
    signed = offset.lstrip("UTCGM").replace(":", "")
    hours, minutes = (signed[1:-2], signed[-2:]) if len(signed) > 3 else (signed[1:], "0")
    return min(23, int(hours) + int(minutes) / 60) * (-1 if signed[0] == "-" else 1)
