"""The clock tool."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Result
from opsagent.language.vocabulary import any_of, meanings, words
from opsagent.tools.context import Context


def tell_time(context: Context, timezone: str = "") -> Result:
    local = timezone.strip().lower() in ("", *words("clock.here"))
    now = datetime.now(context.config.zone if local else _zone(timezone))
    offset = f"UTC{now.isoformat()[-6:]}" if now.utcoffset() else "UTC"
    name = getattr(now.tzinfo, "key", None) or now.tzname()
    zone = offset if name == offset else f"{name} ({offset})"
    place = Entity("timezone", name or offset, aliases=(timezone.strip(),) * (not local))
    told = {
        "time": f"{now:%H:%M:%S}",
        "date": f"{now:%Y-%m-%d}",
        "weekday": f"{now:%A}",
        "utc_offset": offset,
    }
    return Result(
        f"It is {now:%A, %Y-%m-%d, %H:%M:%S} in {zone}.",
        subject=zone,
        readings=[Reading(place, quantity, value, at=now) for quantity, value in told.items()],
        named={
            "year": Reading(place, "year", now.year, at=now),
            "epoch": Reading(None, "epoch", int(now.timestamp()), at=now),
        },
    )


def _zone(typed: str) -> tzinfo:
    place = typed.partition(",")[0].strip().lower().replace("_", " ")
    wanted = re.sub(rf"{any_of(words('clock.suffix'))}$", "", place).strip()
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?", wanted):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(length if offset[1] == "+" else -length)
    names = sorted(available_timezones(), key=len, reverse=True)
    zones = {
        spelling.lower().replace("_", " "): name for name in names for spelling in (name, name.split("/")[-1])
    }
    zones |= meanings("clock.zones")
    name = zones.get(wanted) or zones.get(wanted.split("/")[-1])
    if not name:
        near = "".join(f" Did you mean {zones[one]}?" for one in get_close_matches(wanted, zones, 1, 0.8))
        raise InvalidCallError(
            f"{typed!r} is not a known time zone. Give one like Asia/Tokyo or UTC+9.{near}"
        )
    return ZoneInfo(name)
