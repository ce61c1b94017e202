"""A condition on a reading: which side of a limit is healthy, in the reading's unit, compared at full precision."""

import math
import operator
from dataclasses import dataclass, replace
from typing import Literal

from opsagent.core.readings import Json, Reading
from opsagent.evidence.readings import Described
from opsagent.evidence.stated import Bound, Comparison
from opsagent.language.concepts import role
from opsagent.language.units import COUNT, meanings, unit_in_name
from opsagent.tools.readings.findings import health_of
from opsagent.tools.readings.units import in_base

Direction = Literal["worse", "better"]
"""What more of a quantity is."""
_TESTS = {
    "below": operator.lt,
    "at_most": operator.le,
    "above": operator.gt,
    "at_least": operator.ge,
    "equal": operator.eq,
}
_BASE_UNITS = ("percent", "seconds", "bytes", "per_second", "bytes_per_second")


@dataclass(frozen=True)
class Condition:
    reading: Reading
    healthy: Comparison
    limit: float | str

    @property
    def holds(self) -> bool:
        value, limit = self.reading.value, self.limit
        if isinstance(value, str) or isinstance(limit, str):
            return value == limit
        # 300 ms is 0.3 s, whatever the last binary digit of either became.
        is_level = math.isclose(value, limit, rel_tol=1e-15)
        return bool(_TESTS[self.healthy](limit if is_level else value, limit))

    def to_json(self) -> Json:
        reading, limit = self.reading, self.limit
        return {
            "subject": reading.subject.label if reading.subject else "",
            "quantity": reading.quantity,
            "healthy": self.healthy,
            "limit": int(limit) if isinstance(limit, float) and limit.is_integer() else limit,
            "unit": reading.unit,
        }


def in_base_unit(one: Described) -> Reading:
    """With the unit that its name gives, as `lag_seconds` or a tool called `error_percent` does."""
    reading = one.reading
    if isinstance(reading.value, str):
        return reading
    unit: str | None = reading.unit or unit_in_name(reading.quantity)
    if not unit and one.is_unnamed:
        unit = unit_in_name(one.origin.step.tool)
    if unit == "ratio" and abs(reading.value) > 1:
        return reading
    value, unit = in_base(reading.value, unit)
    return replace(reading, value=value, unit=unit)


def bounds(limit: Bound, reading: Reading, words: frozenset[str]) -> list[float]:
    """What the limit may come to in the reading's unit. None fits a limit of another kind."""
    figure, unit = limit.figure, reading.unit
    if isinstance(reading.value, str):
        return []
    written = meanings(figure.unit)
    plain = [figure.value * one.scale for one in written if one.dimension in ("plain", "count")][:1]
    # A size is read as tools' sizes are: GB is 10^9 bytes, and G and GiB are 2^30.
    sizes = sorted(figure.value * one.scale for one in written if one.dimension == "bytes")
    size = sizes[-1:] if len(figure.unit) == 1 else sizes[:1]
    per = limit.per or float(figure.unit.endswith("bps"))
    if per and unit in _BASE_UNITS:
        amounts = {"per_second": plain, "bytes_per_second": size}.get(unit, [])
        return [amount / per for amount in amounts]
    if unit not in _BASE_UNITS:
        return plain or [0.0] * (figure.value == 0)
    if figure.unit not in ("", COUNT):
        same = [figure.value * one.scale for one in written if one.dimension == unit]
        return size if unit == "bytes" else plain if unit == "per_second" and "rate" in words else same
    if figure.value == 0 or (unit == "per_second" and words & {"rate", "throughput"}):
        return plain
    if unit == "percent" and not figure.unit and words & (role("resources") | {"used", "rate"}):
        return [figure.value, figure.value * 100] if figure.value <= 1 else plain
    return []


def direction(one: Described, asked: frozenset[str]) -> Direction | None:
    """By the tool's `health`, or else by the words of the quantity, of the condition, or of the tool."""
    if isinstance(one.reading.value, str):
        return None
    health = health_of(one.origin.tool, one.reading) if one.origin.tool else None
    if limit := health and (health.critical or health.warning):
        return "worse" if limit.below is None else "better" if limit.above is None else None
    unit, words = (
        in_base_unit(one).unit,
        frozenset() if one.is_unnamed and asked - role("vague") else one.words,
    )
    decisive = role("delays", "faults", "merits") | {"used", "idle"}
    if not words & decisive:
        words |= (asked - {"ok"}) | (one.subject_words & role("resources", "burdens"))
    found = _of_words(words, unit == "percent")
    if not found and not words & decisive and one.is_unnamed:
        found = _of_words(words | one.origin.context - {"ok", "up"}, unit == "percent")
    # More is better of replicas that are available, but not of updates.
    is_loose = not unit and one.words - role("merits", "assets", "resources", "vague")
    return None if found == "better" and is_loose else found


def _of_words(words: frozenset[str], is_share: bool) -> Direction | None:
    merits = words & role("merits") | (words & {"idle"} if is_share else set())
    if "budget" in words:
        return "worse" if "used" in words else "better"
    if words & role("delays"):
        # The time since an error is better long, and the time left to wait is better short.
        return None if "free" in words or ("age" in words and words & role("faults")) else "worse"
    if words & role("faults"):
        # An alert that is active is none the better for it.
        return None if merits - {"up"} else "worse"
    if merits:
        # Messages that are ready, or jobs that are left, are work that waits.
        waits = merits & {"free", "up"} and words & {"message", "request", "queue", "depth"}
        return None if "used" in words or waits or (merits == {"up"} and "connection" in words) else "better"
    if "idle" in words or (words & role("sizes") and not words & {"used", "depth"}):
        return None
    if words & role("assets"):
        return None if words & (role("burdens", "resources") | {"connection", "size"}) else "better"
    return "worse" if words & role("burdens") or (is_share and words & role("resources")) else None
