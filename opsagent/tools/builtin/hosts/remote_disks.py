"""Disks from Prometheus: of one host or all, now or on a day."""

import posixpath
from dataclasses import replace

from opsagent.analysis.fleet import measures
from opsagent.analysis.fleet.view import Key
from opsagent.clients.disk import Disk
from opsagent.clients.prometheus.client import quote
from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Entity
from opsagent.core.records import Result
from opsagent.language.amounts import percent, size
from opsagent.tools.builtin.hosts.history import history
from opsagent.tools.builtin.hosts.remote import (
    Survey,
    among,
    fleet_row,
    mean_of,
    nothing,
    one_day,
    with_readings,
)
from opsagent.tools.builtin.hosts.sentences import ROWS, describe_disks, disk_place, first_rows


def disk(survey: Survey, path: str) -> Result:
    view, facts = survey.view, survey.facts
    if path and not path.startswith("/"):
        raise InvalidCallError(f"Give the path in full, such as /var/log, not {path!r}.")
    path = path and posixpath.normpath(path)
    where = f"{view.where},{measures.filesystems(path)}"
    broken: dict[Key, float] = {}
    if not view.day:
        survey.check_freshness(measures.DISK_METRIC)
        broken = view.check_mounts(measures.unreadable(where, path))
    if not (disks := _read(survey, where, path, broken)):
        return nothing(view, "disk")
    if view.is_fleet:
        return _ranking(survey, disks, where)
    host, fullest = survey.only_host(), next(iter(disks.values()))
    if view.day:
        points = view.day_points(measures.disk_used(f"{view.where},mountpoint={quote(fullest.mount)}"))
        if not points:
            return nothing(view, "disk")
        for one in [replace(fullest, used_percent=mean_of(points)), *list(disks.values())[1:]]:
            facts.add_disk(host, one, view.when)
        opening = f"{disk_place(fullest.mount, view.host, path)} was {percent(mean_of(points))} full"
        more = {"free_bytes": fullest.free_bytes, "inodes_used_percent": fullest.inodes_used_percent}
        return one_day(survey, Entity("mount", fullest.mount, host), "disk", points, opening, more)
    for one in disks.values():
        facts.add_disk(host, one)
    lead, details, values = describe_disks(list(disks.values()), view.host, path)
    past = history(survey, host, "disk", measures.disk_used(where), tuple(key[1] for key in disks))
    survey.suggest_next("disk", host)
    return survey.report(lead + past.lead, details + past.details, values | past.values)


def _read(survey: Survey, where: str, path: str, broken: dict[Key, float]) -> dict[Key, Disk]:
    """The fullest first."""
    shares = _holding(survey.typical(measures.disk_used(where)), path, broken)
    # What root's reserve holds is neither used nor free, so the size less what is free would be too much.
    unused = f"max by (instance, mountpoint) (node_filesystem_free_bytes{{{where}}})"
    taken = f"{measures.disk_total(where)} - ({unused} or {measures.disk_free(where)})"
    left, totals, inodes, used = (
        survey.typical(query) if shares else {}
        for query in (
            measures.disk_free(where),
            measures.disk_total(where),
            measures.inodes_used(where),
            taken,
        )
    )
    return {
        key: Disk(key[1], shares[key], left[key], totals.get(key), inodes.get(key), used.get(key))
        for key in sorted(shares, key=lambda key: -shares[key])
        if key in left
    }


def _holding(shares: dict[Key, float], path: str, broken: dict[Key, float]) -> dict[Key, float]:
    """Of the mounts above a path, the deepest on each host holds it, even where that one cannot be read."""
    if not path:
        return shares
    deepest = dict(sorted([*shares, *broken], key=lambda key: len(key[1])))
    return {key: shares[key] for key in deepest.items() if key in shares}


def _ranking(survey: Survey, disks: dict[Key, Disk], where: str) -> Result:
    view = survey.view
    fullest: dict[str, Key] = {}
    for key in disks:
        fullest.setdefault(key[0], key)
    ranked = list(fullest.values())
    # A boot partition is small by design, and would always have the least left.
    for_data = [key for key in disks if not f"{key[1]}/".startswith("/boot/")] or ranked
    least, most = (pick(for_data, key=lambda key: disks[key].free_bytes) for pick in (min, max))
    peaks = survey.peaks(measures.disk_used(where))

    def named(key: Key) -> str:
        figures = f"{percent(disks[key].used_percent)} used, {size(disks[key].free_bytes)} free"
        return f"{view.name(key[0])} ({key[1]}, {figures})"

    def room(key: Key) -> str:
        return f"{view.name(key[0])} ({key[1]}, {size(disks[key].free_bytes)} free)"

    lead = f"{among(survey, len(ranked))}, the fullest disk is on {named(ranked[0])}."
    lead += f" The least space left is on {room(least)}."
    if len(ranked) > 1:
        lead += f" The most space left is on {room(most)}. The least full is {named(ranked[-1])}."
    rows = [
        fleet_row(
            f"{view.name(key[0])} {key[1]}", disks[key].used_percent, disks[key].free_bytes, peaks.get(key)
        )
        for key in ranked
    ]
    fewest_inodes = max(disks, key=lambda key: disks[key].inodes_used_percent or 0)
    for key in with_readings(survey, list(disks), [least, most, fewest_inodes, ranked[-1], *ranked[:ROWS]]):
        host = survey.host(key[0])
        survey.facts.add_disk(host, disks[key], survey.when)
        survey.facts.add(Entity("mount", key[1], host), "percent", "max", disk_used=peaks.get(key))
    survey.facts.add(None, None, "count", hosts=len(ranked))
    survey.suggest_next("disk", survey.host(ranked[0][0]))
    worst = disks[ranked[0]]
    values = {"used_percent": worst.used_percent, "free_bytes": worst.free_bytes, "hosts": len(ranked)}
    more = {"least_free_bytes": disks[least].free_bytes, "peak_percent": peaks.get(ranked[0])}
    return survey.report(lead, first_rows(rows), values | more)
