"""Figures and times as the service tools spell them."""

import math
from datetime import datetime

from opsagent.language.amounts import number, size, span


def spell(value: float, unit: str | None) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "infinite"
    match unit:
        case None:
            return number(value)
        case "percent":
            return f"{number(value)}%"
        case "per_second":
            return f"{number(value)}/s"
        case "bytes" | "bytes_per_second":
            return size(value) + "/s" * (unit != "bytes")
        case "seconds" if 0 < abs(value) < 1:
            return f"{number(float(f'{value * 1000:.3g}'))} ms"
        case "seconds":
            return f"{number(value)} s" if abs(value) < 7200 else span(value)
    return f"{number(value)} {unit.replace('_', ' ')}"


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
