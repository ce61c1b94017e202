"""An incident as its runs recorded it. It is built from findings, readings and approvals, never from an answer."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from opsagent.clients.runbooks.quoting import Quote, quotes_in
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Run, Step

Phase = Literal["change", "onset", "alert", "action", "recovery"]
_IMPACT = ("error_ratio", "latency", "request_rate", "time_left")
_LONGEST_WAIT = timedelta(hours=1)
"""From the onset of a symptom to its alert."""
_NOT_MEASURED = ("limit", "usual", "before")


@dataclass(frozen=True)
class Moment:
    at: datetime
    phase: Phase
    text: str


@dataclass(frozen=True)
class Incident:
    runs: Sequence[Run]
    cause: Finding | None
    symptoms: list[Finding]
    evidence: list[Finding]
    impact: list[Reading]
    """Measurements of what users feel, for what the incident is about."""
    timeline: list[Moment]
    recovered: datetime | None
    """When the last of its alerts was seen to have ended."""
    still_firing: datetime | None
    """When one of its alerts was last seen firing, if that one has not been seen to end."""
    ruled_out: list[str]
    unchecked: list[str]
    next_steps: list[tuple[str, str]]
    """The program's own advice, each with its command."""
    runbooks: list[Quote]

    def first(self, phase: Phase) -> datetime | None:
        return next((one.at for one in self.timeline if one.phase == phase), None)


def reconstruct(given: Iterable[Run]) -> Incident:
    runs = sorted({run.id: run for run in given}.values(), key=lambda run: run.started)
    steps = [step for run in runs for step in run.steps if not step.estimate]
    reports = [run.report for run in runs if run.report]
    cause = next((Finding.from_json(one["cause"]) for one in reports[::-1] if one.get("cause")), None)
    findings = _relevant(runs, steps, cause)
    alerts = [one for one in findings if one.cause.startswith("alert_")]
    recoveries, still_firing = _endings(alerts, steps)
    moments = [*(_moment(one, one.at) for one in findings if one.at), *_actions(steps), *recoveries]
    failed = [
        f"{step.label}: {step.lead}"
        for run in runs
        if not run.report
        for step in run.steps
        if not step.succeeded and not step.approval
    ]
    others = [one for one in findings if not (cause and _identity(one) == _identity(cause))]
    last = reports[-1] if reports else {}
    return Incident(
        runs,
        cause,
        [one for one in others if one.role == "symptom"],
        [one for one in others if one.role != "symptom"],
        _impact(findings, steps),
        sorted(dict.fromkeys(moments), key=lambda one: one.at),
        None if still_firing else max((one.at for one in recoveries), default=None),
        still_firing,
        last.get("ruled_out", []),
        list(dict.fromkeys([*last.get("unchecked", []), *failed])),
        # A runbook's lines mean something only together, so those are quoted whole, from the steps.
        [
            (item["text"], item["command"])
            for item in last.get("next_steps", [])
            if item.get("command") and "runbook" not in item
        ],
        next(filter(None, (quotes_in(run.steps) for run in runs[::-1] if run.report)), []),
    )


def _relevant(runs: Sequence[Run], steps: list[Step], cause: Finding | None) -> list[Finding]:
    """What an investigation kept, and what other runs found of the same things. Without one, all that was found."""
    kept = [
        Finding.from_json(one)
        for run in runs
        for key in ("timeline", "evidence")
        for one in (run.report or {}).get(key, [])
    ] + ([cause] if cause else [])
    names = {name for one in kept for name in _names(one.subject)}
    weighed = {id(step) for run in runs if run.report and kept for step in run.steps}
    for step in steps:
        for one in step.findings if step.status == "ok" else []:
            is_new = id(step) not in weighed or one.cause.startswith("alert_")
            if one.cause != "silenced" and is_new and (not names or names & _names(one.subject)):
                kept.append(one)
    alerted = [one.at for one in kept if one.at and one.cause.startswith("alert_")]
    for step in steps if alerted else []:
        # What set the alert off, though it bore out no cause.
        kept += [
            one
            for one in step.findings
            if one.role == "symptom" and names & _names(one.subject) and one.at
            if timedelta() <= min(alerted) - one.at <= _LONGEST_WAIT
        ]
    first: dict[object, Finding] = {}
    for one in kept:
        first.setdefault(_identity(one), one)
    return list(first.values())


def _identity(finding: Finding) -> object:
    """Two runs may find one thing, with fresher figures, or with a start that differs by seconds."""
    ten_minutes = finding.at and round(finding.at.timestamp() / 600)
    return (
        finding.subject.label,
        finding.cause.replace("resolved", "firing"),
        finding.summary[:12],
        ten_minutes,
    )


def _names(entity: Entity | None) -> set[str]:
    return {one.name for one in entity.lineage if one.kind not in ("namespace", "alert")} if entity else set()


def _moment(finding: Finding, at: datetime) -> Moment:
    if finding.cause.startswith("alert_"):
        return Moment(at, "alert", finding.summary)
    return Moment(at, "onset" if finding.role == "symptom" else "change", finding.summary)


def _actions(steps: list[Step]) -> Iterator[Moment]:
    for step in steps:
        if step.approval and step.approval["decision"] == "approved":
            outcome = step.lead if step.succeeded else f"It did not succeed ({step.status}): {step.lead}"
            text = f"{step.label} was approved ({step.approval['source']}). {outcome}"
            yield Moment(datetime.fromisoformat(step.approval["time"]), "action", text)


def _endings(alerts: list[Finding], steps: list[Step]) -> tuple[list[Moment], datetime | None]:
    """Only the history of an alert tells its end. One that is missing from a later list may just be silenced."""
    began = {one.subject.label: one.at for one in alerts[::-1]}
    ended: dict[Entity, datetime] = {}
    seen_firing: dict[str, datetime] = {}
    for step in steps:
        for one in step.readings:
            if one.quantity == "alert_state" and one.subject and one.at:
                about = (one.subject.within or one.subject).label
                if about in began and one.at >= (began[about] or one.at):
                    ended[one.subject] = max(one.at, ended.get(one.subject, one.at))
                    seen_firing.pop(about, None)
        for finding in step.findings:
            if finding.cause == "alert_firing" and finding.subject.label in began and step.started:
                seen_firing[finding.subject.label] = datetime.fromisoformat(step.started)
    moments = [
        Moment(
            at, "recovery", f"{alert.name} resolved{f' for {alert.within.label}' if alert.within else ''}."
        )
        for alert, at in ended.items()
    ]
    return moments, max(seen_firing.values(), default=None)


def _impact(findings: list[Finding], steps: list[Step]) -> list[Reading]:
    """The first measurement of each and, where a later run took another, the last."""
    names = {name for one in findings for name in _names(one.subject)}
    measured: dict[object, list[Reading]] = {}
    for step in steps:
        for one in step.readings if step.status == "ok" else []:
            is_about_it = one.subject and one.subject.kind != "silence" and _names(one.subject) <= names
            if one.quantity in _IMPACT and one.statistic not in _NOT_MEASURED and is_about_it and one.subject:
                at = one.at if one.statistic != "forecast" else None
                dated = replace(
                    one, at=at or (datetime.fromisoformat(step.started) if step.started else None)
                )
                measured.setdefault((one.subject.label, one.quantity, one.statistic), []).append(dated)
    ranked = sorted(measured.values(), key=lambda some: _IMPACT.index(some[0].quantity))
    return [one for some in ranked for one in dict.fromkeys([some[0], some[-1]]) if _is_a_figure(one)]


def _is_a_figure(reading: Reading) -> bool:
    return not isinstance(reading.value, str) and math.isfinite(reading.value)
