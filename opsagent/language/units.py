"""The one table of units: those that figures and durations are written in, and what each may mean."""

import re
from typing import Literal, NamedTuple, cast

from opsagent.language import vocabulary

Dimension = Literal["plain", "count", "percent", "bytes", "seconds", "metres"]


class Meaning(NamedTuple):
    dimension: Dimension
    scale: float


PREFIXES = {"k": "kilo", "m": "mega", "g": "giga", "t": "tera", "p": "peta", "e": "exa"}


def multiple(prefix: str) -> int:
    """`G` is 10^9, `Gi` is 2^30, and no prefix is 1."""
    power = ["", *PREFIXES].index(prefix[:1].lower())
    return int((1024 if prefix.endswith("i") else 1000) ** power)


def _table() -> dict[str, list[Meaning]]:
    rows: list[tuple[str, Dimension, float]] = []
    for key, names in vocabulary.table("units").items():
        dimension, scale = key.split()
        rows.append((" ".join(names), cast(Dimension, dimension), float(scale)))
    for p in "kmgtp":
        prefix = PREFIXES[p]
        # People write GB for GiB, but not the other way round.
        loose = f"{p} {p}b {prefix}byte {prefix}bytes"
        rows += [
            (f"{loose} {p}i {p}ib {prefix[:2]}bibyte {prefix[:2]}bibytes", "bytes", multiple(f"{p}i")),
            (loose, "bytes", multiple(p)),
            (f"{p}bps {p}bit {prefix}bit {prefix}bits", "bytes", multiple(p) / 8),
        ]
    table: dict[str, list[Meaning]] = {}
    for spelt, kind, size in rows:
        for name in spelt.split():
            table.setdefault(name, []).append(Meaning(kind, size))
    return table


UNITS = _table()
COUNT = "count"
"""Stands for any noun that is counted, as in `4 cores`."""


def meanings(unit: str) -> list[Meaning]:
    return UNITS.get(unit) or [Meaning("count" if unit == COUNT else "plain", 1)]


def seconds_in(unit: str) -> float:
    """0 for anything but a unit of time."""
    return next((scale for dimension, scale in meanings(unit) if dimension == "seconds"), 0)


def filled_by(seconds: float) -> str:
    """The largest everyday unit of time that so many seconds fill."""
    return next((unit for unit in ("day", "hour", "minute") if abs(seconds) >= seconds_in(unit)), "second")


def unit_in_name(name: str) -> str:
    """The unit that a key such as `used_percent` or `latencyMs` hints at."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", re.split(r"_per_", name)[0])]
    return next((word for word in reversed(words) if word in UNITS and len(word) > 1 and word != "min"), "")
