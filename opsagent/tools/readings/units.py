"""Figures as programs print them, in the base units of readings."""

import math
import re
from functools import lru_cache

from opsagent.language.units import UNITS, multiple, seconds_in

NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,40})(?:\.\d{1,40})?(?:[eE][-+]?\d{1,3})?|[-+]?\.\d{1,40}"
NO_NUMBER = r"(?i:[-+]?(?:nan|inf(?:inity)?)|n/a)"
UNIT = r"%|°[CF]|[^\W\d_]{0,12}/[a-z]{1,7}|[^\W\d_]{1,12}"
SPAN = r"(?:\d{1,9}(?:\.\d{1,9})?(?:ms|[wdhms]) ?){1,4}\d{1,9}(?:\.\d{1,9})?(?:ms|[dhms])"
"""Such as 1h30m."""
_FIGURE = re.compile(rf"({NUMBER}|{NO_NUMBER}) ?({UNIT})?")
_PER_SECOND = {"rps": "/s", "qps": "/s", "tps": "/s", "rpm": "/min", "us": "µs", "usec": "µs"}


def in_base(value: float, unit: str | None) -> tuple[float, str | None]:
    """GB is 10^9 bytes; GiB, Gi and G are 2^30. A unit that is unknown or ambiguous, as `m` is, stays."""
    typed = (unit or "").strip()
    name = _PER_SECOND.get(typed.lower(), typed.lower())
    if name in ("", "count"):
        return value, None
    if bits := re.fullmatch(r"([kKMGT]?)(?:bps|b/s|bits?/s)", typed):
        return value * multiple(bits[1]) / 8, "bytes_per_second"
    if rate := re.fullmatch(r"(.*?)(?:/|(?:^|[_ ])per[_ ])(\w+)", name):
        seconds = seconds_in(rate[2])
        amount, base = in_base(value, typed[: len(rate[1])])
        if seconds and base == "bytes":
            return amount / seconds, "bytes_per_second"
        return (value / seconds, "per_second") if seconds and base != "seconds" else (value, typed)
    if typed == "k":
        return value * 1000, None
    known = [one for one in UNITS.get(name, []) if one.dimension in ("percent", "bytes", "seconds")]
    sizes = [one.scale for one in known if one.dimension == "bytes"]
    if not known or typed == "m":
        return value, typed
    if sizes:
        return value * (max(sizes) if len(name) == 1 else min(sizes)), "bytes"
    # Rounded past any digit that was printed, or 0.07 as a share would be over a limit of 7%.
    return float(f"{value * known[0].scale:.15g}") if known[0].scale != 1 else value, known[0].dimension


@lru_cache(1024)
def is_unit(word: str) -> bool:
    return word in ("m", "°C", "°F") or in_base(1, word)[1] != word or word in ("percent", "bytes", "seconds")


def figure(raw: object) -> tuple[float, str | None] | None:
    """A number and the unit typed beside it. None for any other text. A null is NaN."""
    if raw is None:
        return math.nan, None
    if isinstance(raw, int | float) and not isinstance(raw, bool):
        return (raw if not abs(raw) > 1e300 else math.inf if raw > 0 else -math.inf), None
    if not isinstance(raw, str) or len(text := raw.strip()) > 100:
        return None
    if re.fullmatch(SPAN, text):
        terms = re.findall(r"([\d.]+)([a-z]+)", text)
        return sum(in_base(float(count), "min" if unit == "m" else unit)[0] for count, unit in terms), "s"
    match = _FIGURE.fullmatch(text)
    if not match or (match[2] and not is_unit(match[2])):
        return None
    digits = match[1].replace(",", "").lower().replace("n/a", "nan")
    return (int(digits) if digits.lstrip("+-").isdecimal() else float(digits)), match[2]
