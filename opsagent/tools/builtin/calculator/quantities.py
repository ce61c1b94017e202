"""Numbers with units, through Pint. It takes half a second to load, so that waits for the first unit."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

from opsagent.core.errors import InvalidCallError
from opsagent.language import vocabulary
from opsagent.language.units import PREFIXES, filled_by, seconds_in

ALIASES = vocabulary.meanings("calculator.units")
_WORD = r"[^\d\s/^%]+"
_READING_UNITS = {
    "second": "seconds",
    "byte": "bytes",
    "1/second": "per_second",
    "byte/second": "bytes_per_second",
}


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    # Pint's own year is the astronomers', of 365.25 days.
    registry.define(f"year = {seconds_in('year'):.0f} * second = a = yr")
    return registry


def speaks_of_length(expression: str) -> bool:
    """Whether `m` is metres. On call it is minutes."""
    return bool(re.search(rf"(?<![a-z]){vocabulary.pattern('calculator.lengths')}\b", expression))


def words_in(*units: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(_WORD, " ".join(units))) if word != "per"]


def spelling(units: str, metres: bool, counts: Collection[str]) -> str:
    """Pint's spelling. Left to itself it reads Mb as megabarns, and does not know KB or Gi."""

    def spell(match: re.Match[str]) -> str:
        if match[0] in counts:
            return "1"
        # As `df -h` and Kubernetes write them, 5G and 5Gi are 5 GiB.
        word = re.sub(r"^([KMGT])i?$", r"\1iB", match[0])
        if data := re.fullmatch(r"(?i)(?:([kmgtp])(i?))?(b|bps|bits?)", word):
            prefix = PREFIXES.get((data[1] or "").lower(), "")
            # People write Gb for a gigabyte of memory, but a link's Gb/s is in bits.
            link = word in ("Kb", "Mb", "Gb") and units.endswith("/s")
            unit = "bit" if link or data[3] == "bps" or data[3].lower().startswith("bit") else "byte"
            rate = "/second" if data[3].lower() == "bps" else ""
            return f"({f'{prefix[:2]}bi' if data[2] else prefix}{unit}{rate})"
        if word == "m" and not metres:
            return "minute"
        return f"({ALIASES.get(word, word.lower() if len(word) > 3 and word[:3] != 'deg' else word)})"

    spelt = re.sub(_WORD, spell, re.sub(r" ?\bper ", "/", units))
    return f"1{spelt}" if spelt.startswith("/") else spelt


def _parsed(spelt: str) -> Any:
    from pint import PintError

    try:
        return _registry().parse_units(spelt)
    except (PintError, ValueError, TypeError):
        raise InvalidCallError(f"{re.sub('[()]', '', spelt)!r} is not a known unit.") from None


def is_unit(word: str) -> bool:
    try:
        _parsed(spelling(word, metres=False, counts=()))
    except InvalidCallError:
        return False
    return True


def make(number: float, spelt: str) -> Any:
    return number if spelt == "1" else _registry().Quantity(number, _parsed(spelt))


def duration(seconds: float) -> Any:
    """In the largest unit that it fills."""
    return _registry().Quantity(seconds, "second").to(filled_by(seconds))


def is_quantity(value: object) -> bool:
    return hasattr(value, "units")


def simplified(quantity: Any) -> Any:
    """With one unit of each kind, so that TB / (MB/s) is in seconds."""
    registry = _registry()
    first_of_kind: dict[Any, Any] = {}
    target = registry.Unit("")
    for name, power in quantity.unit_items():
        target *= first_of_kind.setdefault(registry.get_root_units(name)[1], registry.Unit(name)) ** power
    return quantity.to(target)


def plain(value: Any) -> Any:
    """The number, where all units cancel."""
    if not is_quantity(value):
        return value
    value = simplified(value)
    if str(value.units) not in ("dimensionless", "degree", "radian"):
        raise ValueError(f"a plain number is needed, not one in {value.units}")
    return value.m_as("")


def _kind(value: Any) -> str:
    # Pint gives bytes no dimension, and would add 5 to 2 TB as five bits.
    return str(value.to_root_units().units) if is_quantity(value) else "dimensionless"


def require_alike(left: Any, right: Any) -> None:
    if _kind(left) != _kind(right):
        names = [str(value.units) if is_quantity(value) else "a plain number" for value in (left, right)]
        raise ValueError(f"{names[0]} and {names[1]} do not go together; give both a unit of the same kind")


def in_base_units(quantity: Any) -> tuple[float, str] | None:
    """As a reading states it. None where readings have no unit of its kind."""
    for unit, name in _READING_UNITS.items():
        if _kind(quantity) == _kind(_registry().Quantity(1, unit)):
            return float(quantity.m_as(unit)), name
    return None


def expressed(result: Any, target: str) -> tuple[float, str]:
    """The number and its unit, as it follows the number."""
    if not is_quantity(result):
        raise ValueError("it has no unit to convert from; write one like 90 minutes to hours")
    if target:
        units = _parsed(target)
        require_alike(result, _registry().Quantity(1, units))
        result = result.to(units)
    else:
        result = simplified(result)
        if str(result.units) == "second":
            result = duration(result.magnitude)
    name = str(result.units)
    if name in ("second", "minute", "hour", "day", "week", "month", "year", "mile", "byte", "bit"):
        return result.magnitude, f" {name}{'' if result.magnitude == 1 else 's'}"
    return result.magnitude, f" {result.units:~C}".replace(" 1/", "/").rstrip()
