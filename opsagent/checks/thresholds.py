"""Judges a tool's value, or its readings of one quantity, by a check's thresholds. No model has a say."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from opsagent.checks.declaration import Check
from opsagent.checks.judgement import Judgement, worst
from opsagent.checks.subjects import Watch, lasting
from opsagent.config.loading import Config
from opsagent.core.errors import suggest
from opsagent.core.limits import SEVERITY, Limit
from opsagent.core.readings import Reading
from opsagent.core.records import Call, Step, Verdict
from opsagent.core.text import one_line
from opsagent.evidence.clearance import Basis, Claim, clear, is_no_number
from opsagent.evidence.periods import period_read, stale_age
from opsagent.evidence.values import reading_behind, readings_of
from opsagent.language import amounts
from opsagent.tools.toolbox import Toolbox

_UNITS = {"percent": "%", "bytes": "B", "seconds": "s"}
_NAMED = 3

Age = Callable[[Reading], float | None]


class Item(NamedTuple):
    """One number, judged."""

    status: Verdict
    text: str
    value: float


def judge_tool(check: Check, config: Config, toolbox: Toolbox, watch: Watch) -> Judgement:
    step, tool = (
        toolbox.run(Call(check.tool or "", check.params), watch.deadline),
        toolbox.tools[check.tool or ""],
    )
    result = Judgement(check.name, "unknown", "", steps=[step], host=str(check.params.get("host") or ""))
    said = one_line(step.lead, 300)
    if not step.succeeded:
        return replace(
            result,
            summary=f"{step.tool} failed ({step.status}): {said}",
            absent=step.status == "invalid" and not step.partial,
        )
    if step.status == "ok" and step.partial and not step.gaps and result.host not in ("", "all"):
        # One host's figure is itself in doubt, as when it is stale. Of a fleet or of several disks, some are sound.
        return replace(result, summary=f"Some data is missing or stale. {said}")

    def age(reading: Reading) -> float | None:
        return stale_age(reading, step, tool, config.now(), check.max_age or config.settings.checks.max_age)

    judged: list[Reading] = []
    if step.status == "empty":
        result = replace(result, status=check.no_data or "unknown", summary=f"No data: {said}")
        result = replace(result, absent=not (check.no_data or step.partial))
    elif check.quantity:
        has_period = period_read(step, tool, config.now()) is not None
        found = readings_of(step, check.quantity, check.subject, with_extremes=has_period)
        result, judged = _by_readings(check, step, found, age, result)
    else:
        result, judged = _by_value(check, step, age, result)
        if step.subject and said.endswith(".") and result.value is not None:
            # It tells which disk, or which host of the fleet.
            result = replace(result, summary=f"{result.summary.removesuffix('.')}. {said}")
    subjects = [reading.subject for reading in judged if reading.subject]
    gone = None if check.subject else watch.missing_from_fleet(step, tool)
    if gone is None:
        # With `no_data`, the check itself says that its subjects may be absent.
        is_roll = not check.no_data and (check.quantity or not tool.is_built_in)
        gone = (
            watch.missing(f"{step.label} {check.quantity} {check.subject}", lasting(subjects))
            if is_roll
            else []
        )
    blind = watch.blind(step, tool) if result.status == "ok" else []
    claim = Claim(
        [step],
        toolbox.tools,
        [Basis(reading, step) for reading in judged],
        subjects if check.subject else [],
        [*blind, *gone],
        empty_is_well=True,
        despite_findings=check.despite_findings,
    )
    return cleared(result, claim)


def cleared(result: Judgement, claim: Claim, notes: Sequence[str] = ()) -> Judgement:
    """With the status that it has earned, and the reasons. A note that changes nothing is shown all the same."""
    ruled = clear(result.status, claim)
    reasons, summary = ruled.objections, result.summary
    if reasons and ruled.verdict != result.status:
        # First, since a message is cut from its end.
        summary = f"{one_line(' '.join(reasons), 500).removesuffix('.')}. {summary}"
        reasons = []
    notes = [*reasons, *notes, *(note for step in claim.steps for note in step.warnings)]
    for note in notes:
        if one_line(note, 60)[:50] not in summary and len(summary) < 700:
            summary = f"{summary.removesuffix('.')}. {one_line(note, 300)}"
    condition = result.condition if ruled.verdict == result.status else None
    return replace(result, status=ruled.verdict, summary=summary, condition=condition)


def _by_value(check: Check, step: Step, age: Age, unknown: Judgement) -> tuple[Judgement, list[Reading]]:
    # A NaN is not among the values, so the only one that is left may not be the one that is meant.
    lost = [one for one in step.readings if is_no_number(one)]
    key = check.value or (next(iter(step.values)) if len(step.values) == 1 and not lost else "value")
    if key not in step.values:
        return replace(
            unknown, summary=f"{step.tool} gave no number called {key}. {_hint(key, step, lost)}"
        ), []
    behind, unit = reading_behind(key, step), _UNITS.get(key.rpartition("_")[2], "")
    assert not isinstance(behind.value, str)
    # A value such as `max` is only as sound as the readings that it was picked from.
    kin = [one for one in step.readings if one.quantity == behind.quantity]
    timed = [age(one) for one in kin or step.readings if one.at and one.statistic == "now"]
    stale = age(behind) or (timed[0] if timed and all(timed) else None)
    item = compare(check, step.tool if key == "value" else key, behind.value, unit, stale)
    if item.status == "unknown":
        return replace(unknown, summary=item.text), [behind, *kin]
    unsound = (
        [] if behind.inferred else [_item(check, one, age) for one in kin if is_no_number(one) or age(one)]
    )
    status = worst([item.status, *(other.status for other in unsound)])
    summary = "; ".join(one.text for one in [item, *unsound[:_NAMED]])
    return replace(unknown, status=status, summary=summary, value=item.value, unit=unit), [behind, *kin]


def _hint(key: str, step: Step, lost: list[Reading]) -> str:
    if lost:
        return f"Its {lost[0].quantity} is NaN."
    if step.values:
        return f"Set `value`. {suggest(key, step.values)}"
    quantities = dict.fromkeys(one.quantity for one in step.readings if not isinstance(one.value, str))
    if quantities:
        return f"Set `quantity` to one of its readings. {suggest(key, quantities)}"
    return f"It said: {one_line(step.lead, 300)}"


def _by_readings(
    check: Check, step: Step, found: list[Reading], age: Age, unknown: Judgement
) -> tuple[Judgement, list[Reading]]:
    quantity = check.quantity or ""
    if not found:
        lacking = _lacking(quantity, check.subject, step)
        absent = bool(check.subject) and not step.partial
        return replace(unknown, summary=f"{step.tool} gave no reading of {lacking}", absent=absent), []
    units = list(dict.fromkeys(one.unit or "none" for one in found if not is_no_number(one)))
    if check.unit:
        found = [one for one in found if one.unit == check.unit or is_no_number(one)]
    if not found or (units[1:] and not check.unit):
        summary = f"{quantity} is read in {' and '.join(units)}. Set `unit` to one of them."
        return replace(unknown, summary=summary), found
    items = [_item(check, one, age) for one in found]
    first, summary = ranked(check, items, "readings")
    item, subject, unit = items[first], found[first].subject, _UNITS.get(found[first].unit or "", "")
    value = None if item.status == "unknown" else item.value
    mount = subject.name if subject and subject.kind == "mount" else ""
    return replace(unknown, status=item.status, summary=summary, value=value, unit=unit, mount=mount), found


def _lacking(quantity: str, subject: str | None, step: Step) -> str:
    if subject and (of_others := readings_of(step, quantity, None)):
        names = dict.fromkeys(one.subject.name for one in of_others if one.subject)
        return f"{quantity} for {subject}. {suggest(subject, names)}"
    if step.readings:
        return f"{quantity}. {suggest(quantity, dict.fromkeys(one.quantity for one in step.readings))}"
    return f"{quantity}; declare `readings` in its file. It said: {one_line(step.lead, 300)}"


def _item(check: Check, reading: Reading, age: Age) -> Item:
    name = reading.quantity + (f" ({reading.statistic})" if reading.statistic in ("max", "min") else "")
    name += f" of {reading.subject.label}" if reading.subject else ""
    if isinstance(reading.value, str):
        return Item("unknown", f"{name} is {one_line(reading.value, 100)}, which is no number", math.nan)
    return compare(check, name, reading.value, _UNITS.get(reading.unit or "", ""), age(reading))


def compare(check: Check, name: str, value: float, unit: str, stale_for: float | None) -> Item:
    """The status, and the value in words, with the bound that it is past."""
    if stale_for:
        return Item("unknown", f"{name} is stale: its last sample is {amounts.span(stale_for)} old", value)
    if not math.isfinite(value):
        return Item("unknown", f"{name} is {'NaN' if math.isnan(value) else 'infinite'}", value)
    limits: dict[Verdict, Limit | None] = {"critical": check.critical, "warning": check.warning}
    for status, limit in limits.items():
        if limit and limit.excess(value) > 0:
            side = "above" if limit.above is not None and value > limit.above else "below"
            shown, bound = _spell(value, unit), _spell(getattr(limit, side), unit)
            shown = f"{value}{unit}" if shown == bound else shown
            return Item(status, f"{name} is {shown}, {side} {bound}", value)
    return Item("ok", f"{name} is {_spell(value, unit)}", value)


def ranked(check: Check, items: Sequence[Item], noun: str) -> tuple[int, str]:
    """The index of the worst, and a summary of them all."""
    limit = check.critical or check.warning
    assert limit
    excess = [0 if item.status == "unknown" else limit.excess(item.value) for item in items]
    order = sorted(range(len(items)), key=lambda n: (-SEVERITY[items[n].status], -excess[n]))
    failing = [n for n in order if items[n].status != "ok"]
    named = failing[:_NAMED] or order[:1]
    summary = "; ".join(items[n].text for n in named)
    if failing and len(items) > 1:
        more = f"; and {len(failing) - len(named):,} more" if len(failing) > len(named) else ""
        summary = f"{len(failing):,} of {len(items):,} {noun} not OK: {summary}{more}"
    elif len(items) > 1:
        summary = f"All {len(items):,} {noun} are OK. Nearest the limit, {summary}"
    return order[0], summary


def _spell(value: float, unit: str) -> str:
    return amounts.size(value) if unit == "B" else amounts.number(value) + {"%": "%", "s": " s"}.get(unit, "")
