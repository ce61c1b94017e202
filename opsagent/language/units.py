"""The units that figures are written in, and what each may mean."""

import re
from typing import Literal, NamedTuple

Dimension = Literal["plain", "count", "percent", "bytes", "seconds", "metres"]


class Meaning(NamedTuple):
    dimension: Dimension
    scale: float


def _table() -> dict[str, list[Meaning]]:
    rows: list[tuple[str, Dimension, float]] = [
        ("% percent pct 个百分点", "percent", 1),
        ("ratio", "percent", 100),
        ("b byte bytes 字节", "bytes", 1),
        ("bps bit bits", "bytes", 1 / 8),
        ("ns nanosecond nanoseconds 纳秒", "seconds", 1e-9),
        ("µs μs microsecond microseconds 微秒", "seconds", 1e-6),
        ("ms msec millis millisecond milliseconds 毫秒", "seconds", 1e-3),
        ("s sec secs second seconds 秒 秒钟", "seconds", 1),
        ("m min mins minute minutes 分 分钟", "seconds", 60),
        ("h hr hrs hour hours 小时 个小时", "seconds", 3600),
        ("d day days 天", "seconds", 86400),
        ("w week weeks 周 星期 个星期", "seconds", 7 * 86400),
        ("month months 个月", "seconds", 30.44 * 86400),
        ("y yr yrs year years 年", "seconds", 365.25 * 86400),
        ("m meter meters metre metres 米", "metres", 1),
        ("km kilometer kilometers kilometre kilometres 公里 千米", "metres", 1000),
        ("mile miles 英里", "metres", 1609.344),
        ("k", "plain", 1e3),
        ("m", "plain", 1e6),
        ("m millicore millicores", "plain", 1e-3),
        ("b bn", "plain", 1e9),
        ("x × times 倍", "plain", 1),
    ]
    for power, prefix in enumerate(("kilo", "mega", "giga", "tera", "peta"), 1):
        p = prefix[0]
        # People write GB for GiB, but not the other way round.
        loose = f"{p} {p}b {prefix}byte {prefix}bytes"
        rows += [
            (f"{loose} {p}i {p}ib {prefix[:2]}bibyte {prefix[:2]}bibytes", "bytes", 1024**power),
            (loose, "bytes", 1000**power),
            (f"{p}bps {p}bit {prefix}bit {prefix}bits", "bytes", 1000**power / 8),
        ]
    table: dict[str, list[Meaning]] = {}
    for names, dimension, scale in rows:
        for name in names.split():
            table.setdefault(name, []).append(Meaning(dimension, scale))
    return table


UNITS = _table()
COUNT = "count"
"""Stands for any noun that is counted, as in `4 cores`."""


def meanings(unit: str) -> list[Meaning]:
    return UNITS.get(unit) or [Meaning("count" if unit == COUNT else "plain", 1)]


def seconds_in(unit: str) -> float:
    """0 for anything but a unit of time."""
    return next((scale for dimension, scale in meanings(unit) if dimension == "seconds"), 0)


def unit_in_name(name: str) -> str:
    """The unit that a key such as `used_percent` or `latencyMs` hints at."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", re.split(r"_per_", name)[0])]
    return next((word for word in reversed(words) if word in UNITS and len(word) > 1 and word != "min"), "")
