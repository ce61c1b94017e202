"""How a host's CPU, memory or disk has moved: when it changed, what is usual, and when it will run out."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from opsagent.analysis.series.facts import findings_of, forecast_readings, readings_of
from opsagent.analysis.series.forecast import in_words, run_out
from opsagent.analysis.series.trends import Point, describe, describe_change, summarise, thin
from opsagent.clients.prometheus.ranges import fetch_range
from opsagent.core.readings import Entity, Finding
from opsagent.core.records import Chart
from opsagent.language.amounts import percent, span
from opsagent.tools.builtin.hosts.culprits import SOON_SECONDS
from opsagent.tools.builtin.hosts.remote import NAMES, Survey

FORECAST_FROM = timedelta(hours=6)
"""Where no window is asked for."""
_WORTH_TELLING_SECONDS = 30 * 86400
_USUAL_FROM = timedelta(days=7)
_USUAL_STEP_SECONDS = 900
_TELLING_POINTS = 10
_LATE_SHARE = 0.1
"""A series that starts later than this into the window does not speak for all of it."""


@dataclass
class History:
    """What the past adds to a report on the present."""

    lead: str = ""
    details: list[str] = field(default_factory=list)
    values: dict[str, float | None] = field(default_factory=dict)


def history(survey: Survey, host: Entity, what: str, used: str, mounts: tuple[str, ...] = ("",)) -> History:
    """`used` is the query for the percentage in use. The window is told of the first of `mounts`."""
    view, told = survey.view, History()
    if what == "cpu" and not survey.window:
        return told
    start = view.now - (timedelta(seconds=survey.window) or FORECAST_FROM)
    fetched = fetch_range(view.prometheus, used, start, view.now).series
    by_mount = {one.labels.get("mountpoint", ""): one.points for one in fetched}
    series = {Entity("mount", mount, host) if mount else host: by_mount.get(mount, []) for mount in mounts}
    if survey.window:
        subject = next(iter(series))
        _tell_window(survey, told, subject, what, series[subject], _earlier(survey, used, mounts[0], start))
    if what != "cpu":
        _tell_forecast(survey, told, what, series)
    return told


def _earlier(survey: Survey, used: str, mount: str, start: datetime) -> list[Point]:
    """The days before the window, which show what is usual at this hour."""
    view = survey.view
    if start <= view.now - _USUAL_FROM:
        return []
    found = view.prometheus.query_range(used, view.now - _USUAL_FROM, start, _USUAL_STEP_SECONDS)
    return [point for one in found if one.labels.get("mountpoint", "") == mount for point in one.points]


def _tell_window(
    survey: Survey, told: History, subject: Entity, what: str, points: list[Point], earlier: list[Point]
) -> None:
    view, facts, quantity = survey.view, survey.facts, f"{what}_used"
    trend = summarise(points, ceiling=100, earlier=earlier)
    # The forecast is told apart, of whichever disk fills first.
    trend = replace(trend, seconds_to_limit=None)
    if not trend.count:
        survey.gaps.append(f"There is no data for the last {span(survey.window)}.")
        return
    if (covered := view.now.timestamp() - points[0][0]) < (1 - _LATE_SHARE) * survey.window:
        survey.gaps.append(f"There is data for only the last {span(round(covered))}.")
    told.lead = f" {survey.when.capitalize()} it averaged {percent(trend.mean)}, "
    told.lead += f"and was {percent(trend.maximum)} at the peak."
    if change := next((event for event in trend.events if not event.recurring), None):
        told.lead += f" {describe_change(change, view.zone, percent)}."
    elif trend.began:
        since = datetime.fromtimestamp(trend.began, view.zone)
        climb = f"has been {trend.direction} since {since:%Y-%m-%d %H:%M}"
        before = min(points, key=lambda point: abs(point[0] - since.timestamp()))[1]
        told.lead += f" It {climb}, from {percent(before)}."
        facts.add(subject, "percent", "before", since, **{quantity: before})
        if trend.last - before >= _TELLING_POINTS:
            summary = f"The {NAMES[what]} use of {subject.label} {climb}, from {percent(before)}."
            facts.findings.append(Finding(subject, f"{quantity}_up", summary, "change", since))
    if usual := trend.usual:
        told.lead += f" Usual for this hour is {percent(usual.typical)}."
    told.details.append(f"Use of {subject.label}: {describe(trend, view.zone, percent)}")
    told.values |= {"mean_percent": trend.mean, "peak_percent": trend.maximum}
    # The present has its reading already.
    facts.readings += [
        one for one in readings_of(trend, subject, quantity, "percent") if one.statistic != "now"
    ]
    facts.charts.append(Chart(f"{NAMES[what]} % of {subject.label}", thin(points), "percent"))
    # A level that moved by a few points is plain in a quiet series, but explains nothing.
    telling = [
        event
        for event in trend.events
        if not event.recurring and abs(event.value - event.before) >= _TELLING_POINTS
    ]
    rises = [event.began for event in telling if event.kind == "shift" and event.value > event.before]
    if rises:
        began = datetime.fromtimestamp(max(rises), UTC)
        facts.findings = [
            replace(one, at=began) if (one.subject, one.at) == (subject, None) else one
            for one in facts.findings
        ]
    facts.findings += findings_of(replace(trend, events=telling), subject, quantity, view.zone, percent)


def _tell_forecast(survey: Survey, told: History, what: str, series: dict[Entity, list[Point]]) -> None:
    """Of whichever runs out first: that is not always the fullest."""
    forecasts = {subject: run_out(points, 100) for subject, points in series.items()}
    timed = {subject: one.seconds for subject, one in forecasts.items() if one.seconds}
    subject = min(timed, key=timed.__getitem__, default=next(iter(series)))
    forecast, seconds = forecasts[subject], timed.get(subject)
    if not seconds:
        told.lead += f" Forecast: {in_words(forecast)}." * bool(survey.window)
        return
    if seconds >= _WORTH_TELLING_SECONDS and not survey.window:
        return
    name, facts = subject.name if what == "disk" else "the memory", survey.facts
    told.lead += f" At its recent rate {name} will be full {in_words(forecast)}."
    told.values["seconds_until_full"] = seconds
    facts.readings += forecast_readings(forecast, subject)
    place = f"{name} on {survey.view.host}"
    if not (survey.window and subject == next(iter(series))):
        label = f"{what} % of {place if what == 'disk' else survey.view.host}"
        facts.charts.append(Chart(label, thin(series[subject]), "percent"))
    if seconds < SOON_SECONDS:
        began = datetime.fromtimestamp(forecast.since, UTC) if forecast.since else None
        summary = f"At its recent rate {place} will be full {in_words(forecast)}."
        facts.findings.append(Finding(subject, f"{what}_filling", summary, at=began))
