"""Finds the readings that a declaration names: by their quantity, or by a name in the step's `values`."""

import math
from dataclasses import replace

from opsagent.core.readings import Reading
from opsagent.core.records import Step
from opsagent.evidence.names import answers_to, spellings_of
from opsagent.evidence.readings import NOT_MEASURED
from opsagent.language.concepts import concepts, role
from opsagent.language.units import unit_in_name
from opsagent.tools.readings.units import in_base


def readings_of(step: Step, quantity: str, subject: str | None, with_extremes: bool = False) -> list[Reading]:
    """In base units. The present ones, where there are any, and `with_extremes` a period's highest and lowest.

    A subject is a name, or names joined as `db-1:/data`.
    """
    wanted = "_".join(quantity.lower().split())
    found = [
        one
        for one in step.readings
        if one.statistic not in NOT_MEASURED
        and wanted in (one.quantity.lower(), f"{one.quantity}_{one.statistic}".lower())
        and (not subject or _is_of(one, subject.lower()))
    ]
    present = [one for one in found if one.statistic == "now"]
    extremes = [one for one in found if one.statistic in ("max", "min") and with_extremes]
    return [_in_base(one) for one in ([*present, *extremes] if present else found)]


def _is_of(reading: Reading, subject: str) -> bool:
    lineage = reading.subject.lineage if reading.subject else []
    spellings = frozenset(name for one in lineage for name in spellings_of(one))
    ways = ([subject], subject.split(":"))
    return any(all(answers_to(name.rstrip("/") or "/", spellings) for name in way) for way in ways)


def _in_base(reading: Reading) -> Reading:
    if isinstance(reading.value, str):
        return reading
    value, unit = in_base(reading.value, reading.unit)
    return replace(reading, value=value, unit=unit)


def reading_behind(key: str, step: Step) -> Reading:
    """In the value's own unit, with its subject and time where a reading has them."""
    value, words = step.values[key], concepts(key) - role("vague")
    scale, base = in_base(1, unit_in_name(key))
    twins = [
        one
        for one in step.readings
        if one.statistic not in NOT_MEASURED
        and not isinstance(one.value, str)
        and (not base or one.unit in (base, None))
        and (not words - role("statistics") or words & concepts(one.quantity) or key in one.quantity)
        and (math.isclose(one.value, value * scale) or one.value == value)
    ]
    twin = max(twins, key=lambda one: len(words & concepts(one.quantity)), default=None)
    if twin is None:
        return Reading(None, key, value, base if scale == 1 else None)
    return twin if twin.value == value else replace(twin, quantity=key, value=value, unit=None)
