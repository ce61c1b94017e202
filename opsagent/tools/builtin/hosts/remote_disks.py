"""Disks from Prometheus: of one host or all, now or on a day."""

import posixpath
from datetime import timedelta

from opsagent.core.errors import InvalidCallError
from opsagent.core.records import Chart, Result
from opsagent.language.amounts import percent, size, span
from opsagent.sources.disk import Disk
from opsagent.sources.fleet import measures
from opsagent.sources.fleet.view import Key, View, key_of
from opsagent.sources.prometheus.client import quote
from opsagent.sources.prometheus.ranges import fetch_range
from opsagent.sources.series.trends import summarise, thin
from opsagent.tools.builtin.hosts.remote import among, day_peaks, fleet_row, nothing, one_day, report
from opsagent.tools.builtin.hosts.sentences import describe_disks, disk_place, first_rows

FORECAST_FROM = timedelta(hours=6)
_FILLING_SECONDS = 30 * 86400


def disk(view: View, path: str) -> Result:
    if path and not path.startswith("/"):
        raise InvalidCallError(f"Give the path in full, such as /var/log, not {path!r}.")
    path = path and posixpath.normpath(path)
    where = f"{view.where},{measures.filesystems(path)}"
    broken: dict[Key, float] = {}
    if not view.day:
        view.check_freshness(measures.DISK_METRIC)
        broken = view.check_mounts(measures.unreadable(where, path))
    if view.is_fleet:
        return _ranking(view, where, path, broken)
    shares = _holding(view.read(view.typical(measures.disk_used(where))), path, broken)
    left = view.read(view.typical(measures.disk_free(where)))
    if not (keys := [key for key in shares if key in left]):
        return nothing(view, "disk")
    inodes = view.read(view.typical(measures.inodes_used(where)))
    if view.day:
        fullest = max(keys, key=shares.__getitem__)
        points = view.day_points(measures.disk_used(f"{view.where},mountpoint={quote(fullest[1])}"))
        place = disk_place(fullest[1], view.host, path)
        more = {"free_bytes": left[fullest], "inodes_used_percent": inodes.get(fullest)}
        return one_day(view, "disk", points, lambda mean: f"{place} was {mean} full", more)
    totals = view.read(measures.disk_total(where))
    disks = [Disk(key[1], shares[key], left[key], totals.get(key), inodes.get(key)) for key in keys]
    lead, details, values = describe_disks(disks, view.host, path)
    forecasts, charts = [], []
    # Of each disk, since the fullest is not always the first to fill.
    for series in fetch_range(
        view.prometheus, measures.disk_used(where), view.now - FORECAST_FROM, view.now
    ).series:
        if (key := key_of(series)) in shares:
            seconds = summarise(series.points, ceiling=100).seconds_to_limit
            if seconds and seconds < _FILLING_SECONDS:
                forecasts.append((seconds, key[1], series.points))
    if forecasts:
        seconds, mount, points = min(forecasts)
        lead += f" At its recent rate {mount} will be full in about {span(seconds)}."
        values["seconds_until_full"] = seconds
        charts.append(Chart(f"disk % of {mount} on {view.host}", thin(points)))
    return report(view, lead, details, values, charts)


def _holding(shares: dict[Key, float], path: str, broken: dict[Key, float]) -> dict[Key, float]:
    """Of the mounts above a path, the deepest on each host holds it, even where that one cannot be read."""
    if not path:
        return shares
    deepest = dict(sorted([*shares, *broken], key=lambda key: len(key[1])))
    return {key: shares[key] for key in deepest.items() if key in shares}


def _ranking(view: View, where: str, path: str, broken: dict[Key, float]) -> Result:
    used, free = view.typical(measures.disk_used(where)), view.typical(measures.disk_free(where))
    # A boot partition is small by design, and would always have the least left.
    data_free = view.typical(measures.disk_free(f'{where},mountpoint!~"/boot(/.*)?"'))
    shares = _holding(view.read(used if path else f"topk by (instance) (1, {used})"), path, broken)
    if not shares:
        return nothing(view, "disk")
    left = view.read(free if path else f"{free} and topk by (instance) (1, {used})")
    tightest = {} if path else view.read(f"bottomk by (instance) (1, {data_free} and {used})")
    tightest = tightest or {key: left[key] for key in shares if key in left}
    roomiest = tightest if path else view.read(f"topk(1, {data_free} and {used})")
    peaks = day_peaks(view, measures.disk_used(where))
    ranked = sorted(shares, key=lambda key: -shares[key])

    def place(key: Key) -> str:
        return f"{view.name(key[0])} {key[1]}"

    def named(key: Key) -> str:
        room = f", {size(left[key])} free" if key in left else ""
        return f"{view.name(key[0])} ({key[1]}, {percent(shares[key])} used{room})"

    lead = f"{among(view, len(ranked))}, the fullest disk is on {named(ranked[0])}."
    for word, pick, some in ("least", min, tightest), ("most", max, roomiest if ranked[1:] else {}):
        if some:
            key = pick(some, key=some.__getitem__)
            lead += f" The {word} space left is on {view.name(key[0])} ({key[1]}, {size(some[key])} free)."
    if len(ranked) > 1:
        lead += f" The least full is {named(ranked[-1])}."
    rows = [fleet_row(place(key), shares[key], left.get(key), peaks.get(key)) for key in ranked]
    values = {"used_percent": shares[ranked[0]], "free_bytes": left.get(ranked[0]), "hosts": len(ranked)}
    values |= {"least_free_bytes": min(tightest.values(), default=None), "peak_percent": peaks.get(ranked[0])}
    return report(view, lead, first_rows(rows), values)
