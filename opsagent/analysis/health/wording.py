"""Times and counts as the service tools spell them."""

from datetime import datetime


def moment(time: float, now: datetime) -> datetime:
    return datetime.fromtimestamp(time, now.tzinfo)


def clock(time: float, now: datetime) -> str:
    """With its date, unless that is today's."""
    at = moment(time, now)
    return f"{at:%H:%M}" if at.date() == now.date() else f"{at:%Y-%m-%d %H:%M}"


def parse_moment(text: str, now: datetime) -> datetime:
    """A `time` parameter, which may be empty. The future is taken for now."""
    return min(now, datetime.fromisoformat(text).astimezone(now.tzinfo)) if text else now


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
