"""The clock tool."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

from opsagent.core.errors import InvalidCallError
from opsagent.core.records import Result
from opsagent.tools.context import Context

# Places and abbreviations that people name, but that no zone is named after.
_ALSO_CALLED = {
    "Asia/Shanghai": "beijing, shenzhen, hangzhou, guangzhou, china, 北京, 上海, 深圳, 杭州, 中国",
    "Asia/Hong_Kong": "香港",
    "Asia/Singapore": "sgt, 新加坡",
    "Asia/Tokyo": "jst, osaka, 东京, 日本",
    "Asia/Seoul": "kst, korea, 首尔",
    "Asia/Kolkata": "india, mumbai, delhi, new delhi, bangalore, bengaluru",
    "Australia/Sydney": "aest, aedt, 悉尼",
    "Europe/London": "uk, bst, 伦敦",
    "Europe/Paris": "france, 巴黎",
    "Europe/Berlin": "cest, germany, frankfurt, munich, 柏林, 法兰克福",
    "America/New_York": "et, est, edt, nyc, boston, washington, 纽约",
    "America/Chicago": "ct, cdt, dallas, austin, 芝加哥",
    "America/Los_Angeles": "pt, pst, pdt, san francisco, seattle, california, 洛杉矶, 旧金山",
}


def tell_time(context: Context, timezone: str = "") -> Result:
    local = timezone.strip().lower() in ("", "local", "here", "system")
    now = datetime.now(context.config.zone if local else _zone(timezone))
    offset = f"UTC{now.isoformat()[-6:]}" if now.utcoffset() else "UTC"
    name = getattr(now.tzinfo, "key", None) or now.tzname()
    zone = offset if name == offset else f"{name} ({offset})"
    return Result(
        f"It is {now:%A, %Y-%m-%d, %H:%M:%S} in {zone}.",
        {"year": now.year, "epoch": int(now.timestamp())},
        subject=zone,
    )


def _zone(typed: str) -> tzinfo:
    wanted = re.sub(r" time$|时间$", "", typed.partition(",")[0].strip().lower().replace("_", " "))
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?", wanted):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(length if offset[1] == "+" else -length)
    names = sorted(available_timezones(), key=len, reverse=True)
    zones = {
        spelling.lower().replace("_", " "): name for name in names for spelling in (name, name.split("/")[-1])
    }
    zones |= {place: name for name, places in _ALSO_CALLED.items() for place in places.split(", ")}
    name = zones.get(wanted) or zones.get(wanted.split("/")[-1])
    if not name:
        near = "".join(f" Did you mean {zones[one]}?" for one in get_close_matches(wanted, zones, 1, 0.8))
        raise InvalidCallError(
            f"{typed!r} is not a known time zone. Give one like Asia/Tokyo or UTC+9.{near}"
        )
    return ZoneInfo(name)
