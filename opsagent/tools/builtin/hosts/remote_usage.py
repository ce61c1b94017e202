"""CPU and memory from Prometheus: of one host or all, now or on a day."""

from opsagent.analysis.fleet import measures
from opsagent.analysis.fleet.view import Key
from opsagent.core.readings import Entity
from opsagent.core.records import Result
from opsagent.language.amounts import number, percent, size
from opsagent.tools.builtin.hosts.history import history
from opsagent.tools.builtin.hosts.remote import (
    NAMES,
    Survey,
    among,
    fleet_row,
    mean_of,
    nothing,
    one_day,
    with_readings,
)
from opsagent.tools.builtin.hosts.sentences import cores, first_rows


def cpu(survey: Survey) -> Result:
    view = survey.view
    if view.day:
        found = _cpu_on_day(survey, measures.CPU_WINDOW_SECONDS)
        return found if found.status == "ok" else _cpu_on_day(survey, measures.SPARSE_WINDOW_SECONDS)
    used = measures.cpu_used(view.where)
    survey.check_freshness(measures.CPU_METRIC)
    if view.is_fleet:
        return _ranking(survey, "cpu", used)
    if (share := view.read_one(used)) is None:
        return nothing(view, "CPU")
    count, load = view.read_one(measures.cores(view.where)), view.read_one(measures.load(view.where))
    lead = f"{view.host} is using {percent(share)} of its CPU{f' ({cores(count)})' if count else ''}, "
    lead += f"with {percent(100 - share)} idle."
    details = [
        "The mean of the last 5 minutes.",
        *([] if load is None else [f"Load average: {number(load)}."]),
    ]
    host = survey.only_host()
    _add(survey, host, "cpu", share)
    survey.facts.add(host, None, cores=count, load=load)
    past, values = history(survey, host, "cpu", used), {"used_percent": share, "cores": count, "load1": load}
    survey.suggest_next("cpu", host)
    return survey.report(lead + past.lead, details + past.details, {**values, **past.values})


def _cpu_on_day(survey: Survey, window: int) -> Result:
    view = survey.view
    used, view.looks_back = measures.cpu_used(view.where, window), window
    if view.is_fleet:
        return _ranking(survey, "cpu", used)
    if not (points := view.day_points(used)):
        return nothing(view, "CPU")
    host, mean = survey.only_host(), mean_of(points)
    _add(survey, host, "cpu", mean)
    return one_day(survey, host, "cpu", points, f"{view.host} used {percent(mean)} of its CPU", {})


def memory(survey: Survey) -> Result:
    view = survey.view
    used = measures.memory_used(view.where)
    survey.check_freshness(measures.MEMORY_METRIC)
    if view.is_fleet:
        return _ranking(survey, "memory", used)
    left = view.read_one(view.typical(measures.memory_free(view.where)))
    total = view.read_one(view.typical(measures.memory_total(view.where)))
    if view.day:
        if not (points := view.day_points(used)):
            return nothing(view, "memory")
        host, mean = survey.only_host(), mean_of(points)
        _add(survey, host, "memory", mean, left, total)
        opening = f"{view.host} used {percent(mean)} of its memory"
        return one_day(survey, host, "memory", points, opening, {"available_bytes": left})
    if left is None or not total:
        return nothing(view, "memory")
    host, share = survey.only_host(), 100 * (1 - left / total)
    lead = f"{view.host} is using {percent(share)} of its memory, with {size(left)} free of {size(total)}."
    values = {
        "used_percent": share,
        "used_bytes": total - left,
        "available_bytes": left,
        "total_bytes": total,
    }
    _add(survey, host, "memory", share, left, total)
    past = history(survey, host, "memory", used)
    survey.suggest_next("memory", host)
    return survey.report(
        lead + past.lead, [f"In use: {size(total - left)}.", *past.details], {**values, **past.values}
    )


def _add(
    survey: Survey,
    host: Entity,
    what: str,
    share: float,
    left: float | None = None,
    total: float | None = None,
) -> None:
    if what == "cpu":
        survey.facts.add_cpu(host, share)
    else:
        used = None if left is None or total is None else total - left
        survey.facts.add_space(host, what, share, used, left, total)
    survey.facts.judge(host, what, share, host.name, survey.averaged)


def _ranking(survey: Survey, what: str, used: str) -> Result:
    view, name = survey.view, NAMES[what]
    shares = survey.typical(used)
    if not shares:
        return nothing(view, name)
    left, totals = (
        survey.typical(measure(view.where)) if what == "memory" else {}
        for measure in (measures.memory_free, measures.memory_total)
    )
    peaks = survey.peaks(used)
    ranked = sorted(shares, key=lambda key: -shares[key])

    def named(key: Key, figure: str) -> str:
        return f"{view.name(key[0])} ({figure})"

    worst, best = (named(key, percent(shares[key])) for key in (ranked[0], ranked[-1]))
    lead = f"{among(survey, len(ranked))}, {name} use is highest on {worst}."
    lead += f" The lowest {name} use is on {best}." * (len(ranked) > 1)
    if by_room := sorted(left, key=left.__getitem__):
        least, most = (named(key, size(left[key])) for key in (by_room[0], by_room[-1]))
        lead += f" The least free {name} is on {least}. The most free {name} is on {most}."
    rows = [fleet_row(view.name(key[0]), shares[key], left.get(key), peaks.get(key)) for key in ranked]
    highest_peak = sorted(peaks, key=peaks.__getitem__)[-1:]
    for key in with_readings(survey, ranked, [ranked[-1], *by_room[:1], *by_room[-1:], *highest_peak]):
        host = survey.host(key[0])
        _add(survey, host, what, shares[key], left.get(key), totals.get(key))
        survey.facts.add(host, "percent", "max", None, **{f"{what}_used": peaks.get(key)})
    survey.facts.add(None, None, "count", hosts=len(ranked))
    survey.suggest_next(what, survey.host(ranked[0][0]))
    values = {"used_percent": shares[ranked[0]], "peak_percent": max(peaks.values(), default=None)}
    return survey.report(
        lead, first_rows(rows), values | {"available_bytes": left.get(ranked[0]), "hosts": len(ranked)}
    )
