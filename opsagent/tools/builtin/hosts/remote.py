"""What the tools share that read hosts from Prometheus: one host or all, now or on a day."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from opsagent.analysis.fleet.day import Day
from opsagent.analysis.fleet.view import COVERED_SHARE, DAY_STEP_SECONDS, Key, View, some
from opsagent.analysis.series.trends import Point, describe, summarise, thin
from opsagent.clients.prometheus.client import Prometheus
from opsagent.clients.prometheus.ranges import without_repeats
from opsagent.core.errors import InvalidCallError, ToolError
from opsagent.core.readings import Entity
from opsagent.core.records import Call, Chart, Result
from opsagent.language.amounts import percent, size, span
from opsagent.language.times import parse_duration
from opsagent.map.hosts import Address
from opsagent.tools.builtin.hosts.facts import Facts
from opsagent.tools.context import Context

RANKED_WITH_READINGS = 150
"""Of a longer ranking, only so many of the worst and those that the lead names have readings."""
NAMES = {"cpu": "CPU", "memory": "memory", "disk": "disk"}
_WINDOW_STEPS = 288
_TOOLS = {"cpu": "query_cpu_usage", "memory": "query_mem_usage", "disk": "query_disk_usage"}


@dataclass
class Survey:
    """One call's look at Prometheus, and what it has found so far."""

    view: View
    facts: Facts
    window: float = 0
    """How many seconds of the recent past were asked about."""
    gaps: list[str] = field(default_factory=list)

    @property
    def when(self) -> str:
        """Empty for the present."""
        return f"over the last {span(self.window).removeprefix('1 ')}" if self.window else self.view.when

    @property
    def averaged(self) -> str:
        """As `when`, where the figures are means. One host's stay those of the present, with the window beside them."""
        return self.when if self.view.is_fleet else self.view.when

    def typical(self, query: str) -> dict[Key, float]:
        """The present values, or the means."""
        over_window = self.window and self.view.is_fleet
        return self.view.read(self._over_window("avg", query) if over_window else self.view.typical(query))

    def peaks(self, used: str) -> dict[Key, float]:
        """Of a ranking by means. Notes the hosts that have data for only a part of the time."""
        view = self.view
        if view.day:
            view.check_coverage(used)
            return view.read(view.over_day("max", used))
        if not self.window:
            return {}
        counts = view.read(f"max by (instance) ({self._over_window('count', used)})")
        enough = COVERED_SHARE * (self.window // self._step - 1)
        if names := sorted(view.name(key[0]) for key, count in counts.items() if count < enough):
            self.gaps.append(f"There is data for only part of that time from {some(names)}.")
        return view.read(self._over_window("max", used))

    @property
    def _step(self) -> int:
        return max(15, int(self.window / _WINDOW_STEPS))

    def _over_window(self, function: str, query: str) -> str:
        return f"{function}_over_time(({query})[{self.window:.0f}s:{self._step}s])"

    def host(self, instance: str) -> Entity:
        name = self.view.name(instance)
        others = dict.fromkeys([instance, Address.parse(instance).name])
        return Entity("host", name, aliases=tuple(one for one in others if one != name))

    def only_host(self) -> Entity:
        """The host that was asked for."""
        return next(iter(self.facts.sampled), Entity("host", self.view.host))

    def check_freshness(self, metric: str) -> None:
        """Also learns when each host last sent the metric, which is the time of its readings."""
        if self.view.day:
            return
        self.view.check_freshness(metric)
        newest = self.view.read(f"max by (instance) (timestamp({metric}{{{self.view.where}}}))")
        for (instance, _), at in newest.items():
            self.facts.sampled[self.host(instance)] = dt.datetime.fromtimestamp(at, dt.UTC)

    def suggest_next(self, what: str, host: Entity) -> None:
        """More about the host that the lead is about. One host that is well needs no more."""
        facts, date = self.facts, self.view.day.name if self.view.day else ""
        if facts.findings and not date:
            if what in _TOOLS and not self.window:
                facts.suggest(_TOOLS[what], "when it began, and what is usual", host=host.name, window="24h")
            facts.suggest("what_changed", f"what changed on {host.name}", subject=host.name)
        if facts.findings or self.view.is_fleet:
            for other in (name for name in _TOOLS if name != what):
                facts.suggest(_TOOLS[other], f"the {NAMES[other]} of {host.name}", host=host.name, date=date)

    def report(self, lead: str, details: Sequence[str], values: Mapping[str, float | None]) -> Result:
        return self.facts.result(lead, details, values, self.view.subject, [*self.gaps, *self.view.missing])


def observe(
    look: Callable[[Survey], Result], context: Context, host: str, date: str, window: str = ""
) -> Result:
    if date and window:
        raise InvalidCallError("Give a date or a window, not both: a window ends now.")
    endpoint, now = context.config.settings.prometheus, context.config.now()
    if not endpoint.url:
        asked = " on ".join(filter(None, [host or "this machine", date]))
        raise ToolError(
            f"There are no figures for {asked}: other hosts and past days come from Prometheus, and none is "
            "configured. Set prometheus.url in config.yaml, or PROMETHEUS_URL."
        )
    day = Day.of(dt.date.fromisoformat(date), now) if date else None
    with Prometheus(endpoint, context.deadline) as prometheus:
        view, facts = View(prometheus, host, day, now), Facts(context.health, at=day.end if day else None)
        survey = Survey(view, facts, parse_duration(window) if window else 0)
        facts.statistic = "mean" if survey.averaged else "now"
        return look(survey)


def nothing(view: View, what: str) -> Result:
    when = f"on {view.day.name}" if view.day else "in the last 5 minutes"
    lead = f"Prometheus has no {what} data for {'any host' if view.is_fleet else view.host} {when}."
    text, wider = (
        " ".join([lead, *view.missing]),
        Call("targets", {}, "whether Prometheus can scrape its hosts"),
    )
    return Result(text, {}, "empty", view.subject, view.missing, bool(view.missing), next_calls=[wider])


def mean_of(points: list[Point]) -> float:
    return fmean(value for _, value in points)


def one_day(
    survey: Survey,
    subject: Entity,
    what: str,
    points: list[Point],
    opening: str,
    more: Mapping[str, float | None],
) -> Result:
    """`opening` starts the lead, and states the mean. `more` are further values."""
    view, facts, quantity = survey.view, survey.facts, f"{what}_used"
    (peak_at, peak), (low_at, low) = (pick(points, key=lambda point: point[1]) for pick in (max, min))
    lead = f"{opening} on average {view.when}, and {percent(peak)} at the peak."
    if (left := more.get("available_bytes", more.get("free_bytes"))) is not None:
        lead += f" On average {size(left)} was free."
    for statistic, at, value in ("max", peak_at, peak), ("min", low_at, low):
        facts.add(subject, "percent", statistic, dt.datetime.fromtimestamp(at, dt.UTC), **{quantity: value})
    trend = summarise(
        [(at, round(value, 1)) for at, value in without_repeats(points, DAY_STEP_SECONDS)], ceiling=100
    )
    # A forecast made from a day that is over would read as one made now.
    details = [f"Percent used: {describe(replace(trend, seconds_to_limit=None), view.zone)}"]
    facts.charts.append(Chart(f"{NAMES[what]} % of {view.subject}", thin(points), "percent"))
    survey.suggest_next(what, subject.lineage[0])
    return survey.report(lead, details, {"used_percent": mean_of(points), "peak_percent": peak, **more})


def with_readings(survey: Survey, ranked: list[Key], named: list[Key]) -> list[Key]:
    """Those of a ranking that get readings, in its order."""
    kept = [key for n, key in enumerate(ranked) if n < RANKED_WITH_READINGS or key in named]
    if len(kept) < len(ranked):
        survey.facts.notes.append(f"Of {len(ranked):,}, only the worst and the extremes have readings.")
    return kept


def among(survey: Survey, hosts: int) -> str:
    return f"Of {hosts:,} host{'s' * (hosts != 1)}" + (f", on average {survey.when}" if survey.when else "")


def fleet_row(name: str, share: float, left: float | None, peak: float | None) -> str:
    free = "" if left is None else f", {size(left)} free"
    return f"{name}: {percent(share)} used{free}" + ("" if peak is None else f", peak {percent(peak)}")
