"""CPU and memory from Prometheus: of one host or all, now or on a day."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from opsagent.core.errors import ToolError
from opsagent.core.records import Chart, Result
from opsagent.language.amounts import number, percent, size
from opsagent.sources.fleet import measures
from opsagent.sources.fleet.day import Day
from opsagent.sources.fleet.view import DAY_STEP_SECONDS, Key, View
from opsagent.sources.prometheus.client import Prometheus
from opsagent.sources.prometheus.ranges import without_repeats
from opsagent.sources.series.trends import Point, describe, summarise, thin
from opsagent.tools.builtin.hosts.sentences import cores, first_rows, observation
from opsagent.tools.context import Context


def observe(look: Callable[[View], Result], context: Context, host: str, date: str) -> Result:
    endpoint, now = context.config.settings.prometheus, context.config.now()
    if not endpoint.url:
        asked = " on ".join(filter(None, [host or "this machine", date]))
        raise ToolError(
            f"There are no figures for {asked}: other hosts and past days come from Prometheus, and none is "
            "configured. Set prometheus.url in config.yaml, or PROMETHEUS_URL."
        )
    day = Day.of(dt.date.fromisoformat(date), now) if date else None
    with Prometheus(endpoint, context.deadline) as prometheus:
        return look(View(prometheus, host, day, now))


def report(
    view: View,
    lead: str,
    details: Sequence[str],
    values: Mapping[str, float | None],
    charts: Sequence[Chart] = (),
) -> Result:
    return observation(lead, details, values, view.subject, view.missing, charts)


def nothing(view: View, what: str) -> Result:
    when = f"on {view.day.name}" if view.day else "in the last 5 minutes"
    lead = f"Prometheus has no {what} data for {'any host' if view.is_fleet else view.host} {when}."
    text = " ".join([lead, *view.missing])
    return Result(text, {}, "empty", view.subject, view.missing, partial=bool(view.missing))


def cpu(view: View) -> Result:
    if view.day:
        found = _cpu_on_day(view, measures.CPU_WINDOW_SECONDS)
        return found if found.status == "ok" else _cpu_on_day(view, measures.SPARSE_WINDOW_SECONDS)
    used = measures.cpu_used(view.where)
    view.check_freshness(measures.CPU_METRIC)
    if view.is_fleet:
        return _ranking(view, "CPU", used)
    if (share := view.read_one(used)) is None:
        return nothing(view, "CPU")
    count, load = view.read_one(measures.cores(view.where)), view.read_one(measures.load(view.where))
    lead = f"{view.host} is using {percent(share)} of its CPU{f' ({cores(count)})' if count else ''}, "
    lead += f"with {percent(100 - share)} idle."
    details = [
        "The mean of the last 5 minutes.",
        *([] if load is None else [f"Load average: {number(load)}."]),
    ]
    return report(view, lead, details, {"used_percent": share, "cores": count, "load1": load})


def _cpu_on_day(view: View, window: int) -> Result:
    used, view.looks_back = measures.cpu_used(view.where, window), window
    if view.is_fleet:
        return _ranking(view, "CPU", used)
    points = view.day_points(used)
    return one_day(view, "CPU", points, lambda mean: f"{view.host} used {mean} of its CPU", {})


def memory(view: View) -> Result:
    used, free = measures.memory_used(view.where), measures.memory_free(view.where)
    if not view.day:
        view.check_freshness(measures.MEMORY_METRIC)
    if view.is_fleet:
        return _ranking(view, "memory", used, free)
    left = view.read_one(view.typical(free))
    if view.day:
        points, more = view.day_points(used), {"available_bytes": left}
        return one_day(view, "memory", points, lambda mean: f"{view.host} used {mean} of its memory", more)
    total = view.read_one(measures.memory_total(view.where))
    if left is None or not total:
        return nothing(view, "memory")
    share = 100 * (1 - left / total)
    lead = f"{view.host} is using {percent(share)} of its memory, with {size(left)} free of {size(total)}."
    values = {
        "used_percent": share,
        "used_bytes": total - left,
        "available_bytes": left,
        "total_bytes": total,
    }
    return report(view, lead, [f"In use: {size(total - left)}."], values)


def one_day(
    view: View,
    what: str,
    points: list[Point],
    opening: Callable[[str], str],
    more: Mapping[str, float | None],
) -> Result:
    """`opening` starts the lead, given the mean. `more` are further values."""
    if not points:
        return nothing(view, what)
    mean, peak = fmean(value for _, value in points), max(value for _, value in points)
    lead = f"{opening(percent(mean))} on average {view.when}, and {percent(peak)} at the peak."
    if (left := more.get("available_bytes", more.get("free_bytes"))) is not None:
        lead += f" On average {size(left)} was free."
    trend = summarise(
        [(at, round(value, 1)) for at, value in without_repeats(points, DAY_STEP_SECONDS)], ceiling=100
    )
    # A forecast made from a day that is over would read as one made now.
    details = [f"Percent used: {describe(replace(trend, seconds_to_limit=None), view.zone)}"]
    values = {"used_percent": mean, "peak_percent": peak, **more}
    return report(view, lead, details, values, [Chart(f"{what} % of {view.subject}", thin(points))])


def _ranking(view: View, what: str, used: str, free: str = "") -> Result:
    shares = view.read(view.typical(used))
    if not shares:
        return nothing(view, what)
    left = view.read(view.typical(free)) if free else {}
    peaks = day_peaks(view, used)
    ranked = sorted(shares, key=lambda key: -shares[key])

    def named(key: Key, figure: str) -> str:
        return f"{view.name(key[0])} ({figure})"

    worst, best = (named(key, percent(shares[key])) for key in (ranked[0], ranked[-1]))
    lead = f"{among(view, len(ranked))}, {what} use is highest on {worst}."
    lead += f" The lowest {what} use is on {best}." * (len(ranked) > 1)
    if by_room := sorted(left, key=left.__getitem__):
        least, most = (named(key, size(left[key])) for key in (by_room[0], by_room[-1]))
        lead += f" The least free {what} is on {least}. The most free {what} is on {most}."
    rows = [fleet_row(view.name(key[0]), shares[key], left.get(key), peaks.get(key)) for key in ranked]
    values = {"used_percent": shares[ranked[0]], "peak_percent": max(peaks.values(), default=None)}
    return report(
        view, lead, first_rows(rows), values | {"available_bytes": left.get(ranked[0]), "hosts": len(ranked)}
    )


def day_peaks(view: View, used: str) -> dict[Key, float]:
    if not view.day:
        return {}
    view.check_coverage(used)
    return view.read(view.over_day("max", used))


def among(view: View, hosts: int) -> str:
    return f"Of {hosts:,} host{'s' * (hosts != 1)}" + (f", on average {view.when}" if view.day else "")


def fleet_row(name: str, share: float, left: float | None, peak: float | None) -> str:
    free = "" if left is None else f", {size(left)} free"
    return f"{name}: {percent(share)} used{free}" + ("" if peak is None else f", peak {percent(peak)}")
