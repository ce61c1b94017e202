"""Which alerts are one incident, and which of them is its likely origin."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from opsagent.analysis.alerts.history import Firing
from opsagent.core.readings import Entity

TOGETHER_SECONDS = 900
"""Rules wait for different times before they fire, so one fault's alerts begin up to this far apart."""

Key = tuple[str, str]
Names = Callable[[str], Iterable[str]]


@dataclass(frozen=True)
class Incident:
    firings: list[Firing]
    """The likely origin first."""

    @property
    def started(self) -> datetime | None:
        return min((one.alert.started for one in self.firings if one.alert.started), default=None)

    @property
    def ended(self) -> datetime | None:
        ends = [one.alert.ended for one in self.firings if one.alert.ended]
        return max(ends) if len(ends) == len(self.firings) else None

    @property
    def rank(self) -> int:
        return min(one.alert.rank for one in self.firings)


def incidents(firings: list[Firing], depends_on: Names, hosts_of: Names, step: float = 0) -> list[Incident]:
    """`firings` are the earliest first. Both functions take a service's name. `step` is the doubt in a start."""
    needs = cache(lambda service: _with_dependencies(service, depends_on))
    subjects = [[one for one in firing.alert.subjects() if one.kind != "namespace"] for firing in firings]
    leader = list(range(len(firings)))

    def leader_of(n: int) -> int:
        while leader[n] != n:
            leader[n] = n = leader[leader[n]]
        return n

    offered: dict[Key, list[tuple[float, int]]] = {}
    for n, firing in enumerate(firings):
        if not firing.alert.started:
            continue
        began = firing.alert.started.timestamp()
        offers, seeks = _links(firing, subjects[n], needs, hosts_of)
        for key in seeks:
            recent = [one for one in offered.get(key, []) if began - one[0] <= TOGETHER_SECONDS + step]
            for _, other in recent:
                leader[leader_of(other)] = leader_of(n)
            # They are one incident now, so the newest stands for them all.
            offered[key] = recent[-1:]
        for key in offers:
            offered.setdefault(key, []).append((began, n))
    members: dict[int, list[int]] = {}
    for n in range(len(firings)):
        members.setdefault(leader_of(n), []).append(n)
    return [
        Incident([firings[n] for n in _origin_first(group, subjects, needs)]) for group in members.values()
    ]


def _with_dependencies(service: str, depends_on: Names) -> set[str]:
    found, waiting = {service}, [service]
    while waiting:
        new = set(depends_on(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def _links(
    firing: Firing, subjects: list[Entity], needs: Callable[[str], set[str]], hosts_of: Names
) -> tuple[set[Key], set[Key]]:
    """What an alert offers to later ones, and what it seeks in earlier ones.

    A service is linked to an alert on a host that it runs on, but not to another service that only runs there too.
    """
    services = {name for one in subjects if one.kind == "service" for name in needs(one.name)}
    shared = {(one.kind, one.label) for one in subjects} | {("service", name) for name in services}
    shared = shared or {("alert", firing.alert.name)}
    runs_on = {host for name in services for host in hosts_of(name)}
    machines = set() if services else {one.name for one in subjects if one.kind == "host"}
    offers = {("runs on", host) for host in runs_on} | {("machine", host) for host in machines}
    seeks = {("machine", host) for host in runs_on} | {("runs on", host) for host in machines}
    return shared | offers, shared | seeks


def _origin_first(
    group: list[int], subjects: list[list[Entity]], needs: Callable[[str], set[str]]
) -> list[int]:
    """A machine before what runs on it, a dependency before its callers, and then the earliest."""
    services = {n: {one.name for one in subjects[n] if one.kind == "service"} for n in group}
    alerting = set().union(*services.values())

    def depth(n: int) -> int:
        if services[n]:
            return max(len(needs(name) & alerting) for name in services[n])
        return 0 if any(one.kind == "host" for one in subjects[n][:2]) else 1

    return sorted(group, key=depth)
