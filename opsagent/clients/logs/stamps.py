"""Finds the time that a log line states."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from opsagent.clients.logs import envelopes
from opsagent.clients.logs.formats import DECLARED, UPPER, without_groups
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
_FAR = 2000
_ANY_TIME = re.compile(rb"(?::\d\d:\d\d|[:=] ?1\d{9})")
# A line's own time opens it, has a key that says so, or stands before the level. Few runs need these compiled.
_BEFORE_OWN = r"""(?:^[\W\d]*|^[^\[]*\[|(?<![\w.])(?:ts|t|time|timestamp)=["']?)$"""
_AFTER_OWN = rf"[\s\]|:\[-]+(?:{UPPER}|info|warn|warning|error|fatal)\b"
ZONES_APART_SECONDS = 26 * 3600
DRIFT = timedelta(minutes=10)
"""How far a writer's clock may be ahead of ours."""


def stamp_of(line: bytes) -> re.Match[str] | None:
    start = line[:_REACH].decode("latin-1").partition("\n")[0]
    before, brace, _ = start.partition('{"')
    if brace and not STAMP.search(before) and (field := _JSON_TIME.search(line.decode("latin-1"))):
        return STAMP.search(field[1])
    return STAMP.search(start)


def states_no_zone(line: bytes) -> bool:
    stamp = stamp_of(line)
    return bool(stamp and not stamp["zone"] and not stamp["epoch"])


def _rivals(line: bytes, first: re.Match[str]) -> list[re.Match[str]]:
    """The times in a line that may be when it was written, and not a part of its message."""
    text = line[:_FAR].decode("latin-1").partition("\n")[0]
    if '{"' in text and not STAMP.search(text.partition('{"')[0]):
        keyed = [stamp for field in _JSON_TIME.findall(text) if (stamp := STAMP.search(field))]
        if keyed:
            return keyed
    stamps = list(STAMP.finditer(text))
    own = [
        stamp
        for stamp in stamps
        if re.search(_BEFORE_OWN, text[: stamp.start()]) or re.match(_AFTER_OWN, text[stamp.end() :])
    ]
    return own or stamps or [first]


class Clock:
    """Reads times in the zone of `now` where they state none, and in the past where they lack a year or a date."""

    def __init__(self, now: datetime) -> None:
        self.now = now
        self.zone = now.tzinfo
        """Of the times that state none."""
        self._minute = lru_cache(4096)(self._parse)
        self._chosen: dict[str, tzinfo] = {}
        self.last_words: list[bytes] = []
        """The entries without a time that end a file. They were written at `written`."""
        self.written = 0.0
        self.assumed: dict[str, None] = {}
        """What had to be taken for granted, as sentences."""

    def use_zone(self, zone: tzinfo | None) -> None:
        if zone is not self.zone:
            self.zone = zone
            self._minute.cache_clear()

    def time(self, line: bytes) -> float | None:
        if not (stamp := stamp_of(line)):
            # By identity, since an earlier crash may have left the very same text.
            return self.written if any(line is entry for entry in self.last_words) else None
        # A collector's stamp is when it got the line, whatever the line says.
        if len(_ANY_TIME.findall(line, 0, _FAR)) < 2 or (stamp.start() < 8 and envelopes.is_wrapped(line)):
            return self._time(stamp)
        # A line can tell of the past, but it cannot have been written before what it tells of.
        first, *others = [time for time in map(self._time, _rivals(line, stamp)) if time] or [0.0]
        latest = (self.now + DRIFT).timestamp()
        later = [time for time in others if first < time <= latest and not _is_same_moment(first, time)]
        return max(later, default=first) or None

    def _time(self, stamp: re.Match[str]) -> float | None:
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
        # With both folds, since the hour in which summer time ends comes twice.
        moments = [
            datetime.combine(one, time(hour, minute, fold=fold), where)
            for one in self._dates(parts, stated)
            for where in zones
            for fold in ((0,) if isinstance(where, timezone) else (0, 1))
        ]
        # A day's leeway for a date without a year, since the writer's zone may be ahead of ours.
        leeway = timedelta(days=1) if day and not stated and len(zones) == 1 else DRIFT
        now = self.now.timestamp()
        past = [
            one for one in moments if one.timestamp() <= now + (DRIFT if one.fold else leeway).total_seconds()
        ]
        moment = max(past, key=datetime.timestamp, default=min(moments, key=datetime.timestamp, default=None))
        if moment and moment.fold and moment.timestamp() > moment.replace(fold=0).timestamp():
            self.assumed["Times in the hour that came twice were taken to be of the second."] = None
        if moment and zone and moment.tzinfo and len(zones) > 1:
            self._chosen[zone] = moment.tzinfo
            self.assumed[f"{zone} names several zones, and was taken as {moment.tzname()}."] = None
        if not zone and self.zone is self.now.tzinfo:
            self.assumed[f"Times that state no known zone were taken as {self.now:%Z}."] = None
        if not day:
            self.assumed["Times that state no date were taken to be of the last 24 hours."] = None
        return moment.timestamp() if moment else None

    def _dates(self, parts: dict[str, str], year: str | None) -> Iterator[date]:
        today = self.now.date()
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
        if not name:
            return [self.zone]
        if name == self.now.tzname() and name.isalpha() and len(_ZONES[name]) > 1:
            return [self.now.tzinfo]
        if name in self._chosen:
            return [self._chosen[name]]
        return [timezone(timedelta(hours=hours)) for hours in _ZONES.get(name) or [_hours(name)]]


def _is_same_moment(first: float, later: float) -> bool:
    """As a collector and the program inside it state it, in different zones."""
    return later - first <= ZONES_APART_SECONDS and abs((later - first + 450) % 900 - 450) <= 5


def _hours(offset: str) -> float:
    """-0800, +05:30 or GMT+8."""
    signed = offset.lstrip("UTCGM").replace(":", "")
    hours, minutes = (signed[1:-2], signed[-2:]) if len(signed) > 3 else (signed[1:], "0")
    return min(23, int(hours) + int(minutes) / 60) * (-1 if signed[0] == "-" else 1)
