"""A calendar day in the configured time zone, as a window of time."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from opsagent.core.errors import InvalidCallError


@dataclass(frozen=True)
class Day:
    name: str
    start: datetime
    end: datetime
    over: bool

    @classmethod
    def of(cls, day: date, now: datetime) -> "Day":
        if day > now.date():
            raise InvalidCallError(f"{day} is in the future; today is {now.date()}.")
        # In UTC, so that a day on which the clocks change has its 23 or 25 hours.
        start, end = (
            datetime.combine(day + timedelta(n), time(), now.tzinfo).astimezone(UTC) for n in (0, 1)
        )
        return cls(day.isoformat(), start, min(end - timedelta(seconds=1), now.astimezone(UTC)), end <= now)

    @property
    def seconds(self) -> int:
        return max(1, int((self.end - self.start).total_seconds()))
