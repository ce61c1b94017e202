"""A trend as readings and findings: every figure that `trends.describe` states."""

from datetime import UTC, datetime, tzinfo

from opsagent.analysis.series.changes import Change
from opsagent.analysis.series.forecast import Forecast, in_words
from opsagent.analysis.series.trends import TOP_EVENTS, Spell, Trend, describe_change
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.language.amounts import number


def readings_of(trend: Trend, subject: Entity | None, quantity: str, unit: str | None) -> list[Reading]:
    """The last value comes first. None for a series without values."""
    if not trend.count:
        return []
    figures = [
        (trend.last, "now", trend.last_at),
        (trend.mean, "mean", None),
        (trend.maximum, "max", trend.maximum_at),
        (trend.minimum, "min", None),
    ]
    readings = [Reading(subject, quantity, value, unit, kind, _time(at)) for value, kind, at in figures]
    if usual := trend.usual:
        readings += [
            Reading(subject, quantity + end, value, unit, "usual")
            for end, value in (("", usual.typical), ("_low", usual.low), ("_high", usual.high))
        ]
    for event in trend.events[:TOP_EVENTS]:
        readings += _of_change(event, subject, quantity, unit)
    return readings + (
        forecast_readings(trend.forecast, subject) if trend.seconds_to_limit is not None else []
    )


def forecast_readings(forecast: Forecast, subject: Entity | None) -> list[Reading]:
    """None where no time can be told."""
    times = {"": forecast.seconds, "_soonest": forecast.soonest, "_latest": forecast.latest}
    return [
        Reading(subject, f"time_left{end}", seconds, "seconds", "forecast")
        for end, seconds in times.items()
        if seconds is not None
    ]


def findings_of(
    trend: Trend, subject: Entity, quantity: str, zone: tzinfo, spell: Spell = number
) -> list[Finding]:
    """What changed, and a run-out where the trend has a ceiling. None for a quiet series, or for its habits."""
    name = f"{subject.label} {quantity.replace('_', ' ')}"
    findings = []
    if trend.ceiling is not None and trend.seconds_to_limit is not None:
        summary = f"{name} reaches {spell(trend.ceiling)} {in_words(trend.forecast)}."
        findings.append(Finding(subject, "running_out", summary, "cause", _time(trend.forecast.since)))
    for event in trend.events[:TOP_EVENTS]:
        if not event.recurring:
            way = "up" if event.value > event.before else "down"
            cause = f"{quantity}_{way if event.kind == 'shift' else event.kind}"
            summary = f"{name}: {describe_change(event, zone, spell)}."
            findings.append(Finding(subject, cause, summary, "change", _time(event.began)))
    return findings


def _of_change(event: Change, subject: Entity | None, quantity: str, unit: str | None) -> list[Reading]:
    at = _time(event.at)
    if event.kind == "gap":
        return [Reading(subject, "time_without_data", event.end - event.at, "seconds", "max", at)]
    if event.kind in ("shift", "spread"):
        name = quantity if event.kind == "shift" else f"{quantity}_spread"
        return [
            Reading(subject, name, event.before, unit, "before", at),
            Reading(subject, name, event.value, unit, "mean", at),
        ]
    readings = [Reading(subject, quantity, event.value, unit, "max" if event.kind == "spike" else "min", at)]
    if event.count > 1:
        readings.append(Reading(subject, f"{event.kind}s", event.count, None, "count", at))
    if event.period:
        readings.append(Reading(subject, f"time_between_{event.kind}s", event.period, "seconds", "mean", at))
    return readings


def _time(at: float | None) -> datetime | None:
    return None if at is None else datetime.fromtimestamp(at, UTC)
