"""What Prometheus shows of an alert: how the quantity that its rule watches moved, and which targets are down."""

import math
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from opsagent.analysis.alerts.firing import Alert
from opsagent.analysis.alerts.rules import expression_of, watched
from opsagent.analysis.series import trends
from opsagent.analysis.series.forecast import in_words
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Chart, Result
from opsagent.core.text import first_few, one_line
from opsagent.language.amounts import number, span

DOWN = "up == 0"
_LEAD_IN = timedelta(hours=2)
"""Before the alert began. A rule's condition often has to hold for an hour first."""
_POINTS = 120
_SHOWN = 3
_DOWN_LISTED = 30
# A rule sets these itself, over any that its series had.
_RULE_LABELS = ("__name__", "alertname", "severity")


def rule_history(group: list[Alert], config: Config, deadline: Deadline) -> tuple[dict[str, str], Result]:
    """The parameters for asking prometheus_query the same, and what the alerts' own series did."""
    name, now = one_line(group[0].name, 100), config.now().replace(microsecond=0) + timedelta(seconds=1)
    began = min(group[0].started or now, now)
    start = (began - max(_LEAD_IN, (now - began) / 2)).astimezone(config.zone)
    with Prometheus(config.settings.prometheus, deadline) as prometheus:
        expression = expression_of(group[0], prometheus)
        if not expression:
            return {}, Result(f"Prometheus has no rule named {name}.", status="empty")
        query = watched(expression)
        found = _own(group, _range(prometheus, query, start, now))
        first = min((one.points[0][0] for one in found), default=0)
        if now.timestamp() - first < (now - start).total_seconds() / 10:
            # A young series got only a few of the points.
            earlier = datetime.fromtimestamp(first, config.zone) - (now - start) / _POINTS
            found = _own(group, _range(prometheus, query, earlier, now)) or found
    observation = _summary(name, f"The rule: {one_line(expression, 600)}", found, start, config.zone)
    params = {"query": query, "start": start.isoformat(timespec="minutes")}
    return params, replace(
        observation, subject=name, warnings=prometheus.warnings, partial=prometheus.partial
    )


def _summary(name: str, rule: str, found: list[Series], start: datetime, zone: tzinfo) -> Result:
    if not found:
        return Result(
            f"There is no data behind {name} since {start:%Y-%m-%d %H:%M}.\n\n{rule}", status="empty"
        )
    summaries = [trends.summarise(one.points) for one in found]
    lines = [trends.describe(trend, zone) for trend in summaries]
    details = [f"{one_line(one.name or name, 200)}: {line}" for one, line in zip(found, lines, strict=True)]
    return Result(
        "\n".join(
            [_movement(name, found[0], summaries[0], zone), "", rule, "The alert's own series:", *details]
        ),
        values=summaries[0].values(),
        charts=[Chart(one.name or name, trends.thin(one.points)) for one in found],
    )


def _range(prometheus: Prometheus, query: str, start: datetime, end: datetime) -> list[Series]:
    step = max(1, math.ceil((end - start).total_seconds() / _POINTS))
    # Counted back from the end, so that the last point is the present.
    return prometheus.query_range(query, end - timedelta(seconds=step * _POINTS), end, step)


def _own(group: list[Alert], found: list[Series]) -> list[Series]:
    """Without its threshold a rule matches the healthy hosts too. An alert has its series' labels, and more."""

    def fits(series: Series, alert: Alert) -> bool:
        return all(
            key in _RULE_LABELS or alert.labels.get(key, text) == text for key, text in series.labels.items()
        )

    return [one for alert in group[:_SHOWN] for one in found if fits(one, alert)][:_SHOWN]


def _movement(name: str, series: Series, trend: trends.Trend, zone: tzinfo) -> str:
    labels = [
        text for key, text in sorted(series.labels.items()) if key not in (*_RULE_LABELS, "job", "fstype")
    ]
    subject = f"The value behind {name}" + (f" ({one_line(', '.join(labels), 120)})" if labels else "")
    points = trends.thin(series.points)
    if len(points) < 2 or len({value for _, value in points}) == 1:
        return f"{subject}: {trends.describe(trend, zone)}"
    (start, first), (end, last) = points[0], points[-1]
    notable = "".join(f" {trends.describe_change(event, zone)}." for event in trend.events[:1])
    if trend.seconds_to_limit is not None:
        notable = f" It reaches its limit {in_words(trend.forecast)} at this rate."
    return f"{subject} went from {number(first)} to {number(last)} in {span(end - start)}.{notable}"


def targets_down(config: Config, deadline: Deadline) -> Result:
    with Prometheus(config.settings.prometheus, deadline) as prometheus:
        down = sorted(map(_target, prometheus.query(DOWN)))
        total = sum(int(count.value) for count in prometheus.query("count(up)"))
    if not total:
        return Result("Prometheus has no data on any target.", status="empty", warnings=prometheus.warnings)
    text = f"No scrape target is down, of {total}."
    if down:
        named = first_few(down, _SHOWN)
        text = f"{len(down)} of {total} scrape targets {'are' if down[1:] else 'is'} down: {named}."
        text += "\n\n" + "\n".join(down[_SHOWN:_DOWN_LISTED])
    values: dict[str, float] = {"down": len(down), "targets": total}
    return Result(text.strip(), values, warnings=prometheus.warnings, partial=prometheus.partial)


def _target(series: Series) -> str:
    job = f" (job {series.labels['job']})" if "job" in series.labels else ""
    return one_line(series.labels.get("instance", series.name) + job, 120)
