"""Joins what each convention saw into things, so that one thing has one identity under all its names."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from opsagent.clients.prometheus.addresses import Address
from opsagent.clients.prometheus.promql import equals
from opsagent.map.declaration import Convention
from opsagent.map.hosts import Directory, hosts_by_instance
from opsagent.map.names import (
    HOST_LABELS,
    NAMESPACE_LABELS,
    SERVICE_LABELS,
    folded,
    scope_labels,
    workload_of,
)
from opsagent.map.records import EARLIER, NOW, Labels, Thing, View
from opsagent.map.system import fits

Target = tuple[str, str]
"""A job and an instance."""
_EXPORTER_WORDS = r"(?i)^prometheus[-_](?=.*exporter)|[-_.]?(prometheus[-_.])?(exporter|metrics)s?$"


@dataclass(frozen=True)
class Sighting:
    """One series that a convention has of a thing."""

    convention: Convention
    labels: Labels
    of_target: bool
    """It stands for a scrape target, and not for a thing that the target reports on."""
    seen: int
    interval: float = 60

    @property
    def target(self) -> Target:
        return self.labels.get("job", ""), self.labels.get("instance", "")


class _Naming:
    """Which label of a series names its service."""

    def __init__(self, all_labels: list[Labels], preferred: str | None) -> None:
        self._preferred = preferred
        jobs_of: dict[tuple[str, str], set[str]] = defaultdict(set)
        values_of: dict[tuple[str, str], set[str]] = defaultdict(set)
        for labels in all_labels:
            for label in labels.keys() & set(SERVICE_LABELS) if "job" in labels else ():
                jobs_of[label, labels[label]].add(labels["job"])
                values_of[label, labels["job"]].add(labels[label])
        # app="shop" on the jobs cart and search names what they are part of, and neither of them.
        self._umbrellas = {
            (label, value)
            for (label, value), jobs in jobs_of.items()
            if sum(len(values_of[label, job]) == 1 and value not in job for job in jobs) > 1
        }
        # OpenTelemetry writes a job as namespace/name.
        self._jobs_ending: dict[str, set[str]] = defaultdict(set)
        for label, job in jobs_of:
            if label == "job":
                self._jobs_ending[job.rpartition("/")[2]].add(job)

    def label(self, labels: Labels) -> str:
        if self._preferred and self._preferred in labels:
            return self._preferred
        usable = (label for label in SERVICE_LABELS if label in labels)
        return next((label for label in usable if (label, labels[label]) not in self._umbrellas), "")

    def name(self, labels: Labels) -> str:
        value = labels.get(label := self.label(labels), "")
        last = value.rpartition("/")[2]
        return last if label == "job" and last and len(self._jobs_ending[last]) == 1 else value


class Assembly:
    def __init__(
        self, sightings: list[Sighting], declared: list[Convention], service_label: str | None, here: str
    ) -> None:
        """`here` is the name of the machine that loopback addresses mean, where that is known."""
        self.things: list[Thing] = []
        self.examples: dict[int, Labels] = {}
        """By the id of a view, the labels of one of its series."""
        self._declared = declared
        self._known: dict[tuple[str, str], list[Thing]] = defaultdict(list)
        self._placed: list[tuple[Thing, Sighting, list[str]]] = []
        self._owners: dict[Target, dict[Thing, None]] = defaultdict(dict)
        self._pods: dict[tuple[str, str], Thing] = {}
        # The fullest scope first, so that a series with less of it finds its thing.
        sightings = sorted(sightings, key=lambda one: -len(scope_labels(one.labels)))
        of_targets = [one for one in sightings if one.of_target]
        self._up = {one.target: one for one in of_targets if "up" in one.convention.anchors}
        self._naming = _Naming(
            [one.labels for one in of_targets if not one.convention.is_by_label], service_label
        )
        of_targets += self._silent_exporters(of_targets)
        self._exporters = {one.target: one for one in of_targets if one.convention.is_exporter}
        self.host_of = self._add_hosts(of_targets, here)
        self._add_targets([one for one in of_targets if one.convention.thing.kind != "host"])
        for sighting in sightings:
            if not sighting.of_target:
                self._add_reported(sighting)
        self._add_views()
        self._add_members()
        self._finish()

    def _thing(self, kind: str, name: str, scope: Labels, loosely: bool = False) -> Thing:
        if found := self._existing(kind, name, scope, loosely):
            return found
        thing = Thing(kind, name, scope=dict(scope), seen=EARLIER)
        self.things.append(thing)
        self._known[kind, folded(name)].append(thing)
        return thing

    def _existing(self, kind: str, name: str, scope: Labels, loosely: bool) -> Thing | None:
        fitting = [thing for thing in self._known[kind, folded(name)] if fits(thing.scope, scope)]
        best = [thing for thing in fitting if thing.name == name] or (fitting if loosely else [])
        if len(best) > 1:
            best = [thing for thing in best if thing.scope == scope]
        return best[0] if len(best) == 1 else None

    def _alias(self, thing: Thing, *names: str) -> None:
        for name in names:
            if name and name != thing.name and name not in thing.aliases:
                thing.aliases.append(name)
                if thing not in self._known[thing.kind, folded(name)]:
                    self._known[thing.kind, folded(name)].append(thing)

    def _silent_exporters(self, sightings: list[Sighting]) -> list[Sighting]:
        """A target that has given nothing is what its namesakes are, so that its silence is noticed."""
        heard = {one.target for one in sightings if not one.convention.thing.scraped}
        namesakes = {
            self._naming.name(self._up[one.target].labels): one.convention
            for one in sorted(sightings, key=lambda one: len(one.convention.quantities))
            if one.convention.is_exporter and one.target in self._up
        }
        return [
            replace(up, convention=namesakes[name])
            for target, up in self._up.items()
            if target not in heard and (name := self._naming.name(up.labels)) in namesakes
        ]

    def _add_hosts(self, sightings: list[Sighting], here: str) -> dict[str, str]:
        machines = [one for one in sightings if one.convention.thing.kind == "host" and one.target[1]]
        nodenames: dict[str, str] = {}
        seen: dict[str, int] = {}
        for one in machines:
            name = next(filter(None, map(one.labels.get, one.convention.thing.name)), "")
            nodenames[one.target[1]] = nodenames.get(one.target[1]) or name
            seen[one.target[1]] = max(one.seen, seen.get(one.target[1], EARLIER))
        # Without the address that a host has left.
        latest = {nodenames[key]: seen[key] for key in sorted(seen, key=seen.__getitem__) if nodenames[key]}
        directory = Directory(
            {key: name for key, name in nodenames.items() if seen[key] >= latest.get(name, 0)}
        )
        own = [one.labels for one in sightings if not one.convention.is_by_label]
        host_of = hosts_by_instance(own, directory, here)
        for instance, name in host_of.items():
            host = self._thing("host", name, {})
            self._alias(host, Address.parse(instance).name, nodenames.get(instance, ""))
            host.seen = NOW
        for one in machines:
            if one.target[1] in directory.nodenames:
                host = self._thing("host", host_of[one.target[1]], {})
                host.type = host.type or one.convention.thing.type
                self._place(host, one, ["instance"])
        return host_of

    def _add_targets(self, sightings: list[Sighting]) -> None:
        sightings = [one for one in sightings if not one.convention.is_by_label]
        types: dict[str, set[str]] = defaultdict(set)
        for one in self._exporters.values():
            types[self._naming.name(one.labels)].add(one.convention.thing.type)

        def turn(sighting: Sighting) -> tuple[bool, bool]:
            return sighting.convention.thing.scraped, not sighting.convention.is_exporter

        for sighting in sorted(sightings, key=turn):
            labels, identity = sighting.labels, sighting.convention.thing
            name, scope = self._naming.name(labels), scope_labels(labels)
            values = {key: labels[label] for key, label in scope.items()}
            if sighting.convention.is_exporter:
                # One job may scrape the exporters of several programs.
                own = re.sub(_EXPORTER_WORDS, "", name) if len(types[name]) < 2 else ""
                thing = self._thing("service", own or identity.type or name, values)
                thing.exported_by = name
                self._alias(thing, name if own else "")
            else:
                thing = self._owner(sighting, name, values)
            if identity.type and thing.kind == "service":
                thing.type = thing.type or identity.type
                self._alias(thing, identity.type, *identity.aliases)
            self._place(thing, sighting, [*filter(None, [self._naming.label(labels)]), *scope.values()])

    def _owner(self, sighting: Sighting, name: str, scope: Labels) -> Thing:
        owners = [thing for thing in self._owners[sighting.target] if thing.kind != "exporter"]
        up = self._up.get(sighting.target) or self._exporters.get(sighting.target)
        targets_name = self._naming.name(up.labels) if up else name
        is_own = sighting.convention.thing.scraped
        if sighting.target in self._exporters and (is_own or name == targets_name):
            # Nothing but its exporter's answer tells whether a host is up.
            if owners and (not is_own or (owners[0].kind == "host" and sighting is up)):
                return owners[0]
            return self._thing("exporter", targets_name, scope)
        # `up` lacks the labels that a program puts on its own metrics, so a target goes where its counters went.
        if len(owners) == 1 and is_own and sighting.target[1]:
            return owners[0]
        if is_own and not owners and (unheard := self._unheard_exporter(name, scope)):
            return unheard
        return self._thing(
            "service", name or next(iter(sighting.convention.anchors)).partition("_")[0], scope
        )

    def _unheard_exporter(self, name: str, scope: Labels) -> Thing | None:
        """By its name alone, since it gave nothing all day. What it should report on is then a gap."""
        stripped = re.sub(_EXPORTER_WORDS, "", name)
        meant = next(
            (
                convention.thing
                for convention in self._declared
                if convention.is_exporter
                and folded(stripped) in map(folded, [convention.thing.type, *convention.thing.aliases])
            ),
            None,
        )
        if meant and meant.kind == "service" and not meant.name and stripped != name:
            service = self._thing("service", stripped, scope)
            service.exported_by, service.type, service.seen = name, meant.type, NOW
            self._alias(service, meant.type, *meant.aliases)
        is_exporter = "exporter" in name.lower() or (meant and (meant.kind != "service" or meant.name))
        return self._thing("exporter", name, scope) if is_exporter else None

    def _add_reported(self, sighting: Sighting) -> None:
        labels, identity = sighting.labels, sighting.convention.thing
        if not (label := next((label for label in identity.name if label in labels), "")):
            return
        scope = scope_labels(labels, identity.namespace)
        values = {key: labels[name] for key, name in scope.items()}
        value = workload_of(labels[label]) if identity.kind == "pod" else labels[label]
        found = (re.fullmatch(pattern, value) for pattern in identity.patterns)
        spellings = [match["name"] for match in found if match] or [value]
        kind = "endpoint" if identity.kind == "endpoint" else "service"
        known = (
            self._existing(kind, name, values, loosely=kind == "service") for name in [value, *spellings]
        )
        thing = self._pods.get((values.get("namespace", ""), value)) if identity.kind == "pod" else None
        thing = thing or next(filter(None, known), None) or self._thing(kind, spellings[0], values)
        if thing.kind != "exporter":
            self._alias(thing, value, *spellings)
        thing.scope = values | thing.scope
        self._place(thing, sighting, [label, *scope.values()])

    def _place(self, thing: Thing, sighting: Sighting, keys: list[str]) -> None:
        self._placed.append((thing, sighting, keys))
        if sighting.of_target:
            self._owners[sighting.target][thing] = None
            if "pod" in sighting.labels and thing.kind != "host":
                namespace = next(filter(None, map(sighting.labels.get, NAMESPACE_LABELS)), "")
                self._pods.setdefault((namespace, workload_of(sighting.labels["pod"])), thing)

    def _add_views(self) -> None:
        by_convention: dict[int, list[tuple[Thing, Sighting, list[str]]]] = defaultdict(list)
        for placed in self._placed:
            by_convention[id(placed[1].convention)].append(placed)
        for group in by_convention.values():
            convention = group[0][1].convention
            claims: dict[tuple[tuple[str, ...], tuple[str, ...]], set[Thing]] = defaultdict(set)
            for shape in {tuple(keys) for *_, keys in group}:
                probe = View(convention, list(shape), [])
                for thing, sighting, _ in group:
                    claims[shape, probe.row_of(sighting.labels)].add(thing)
            views: dict[tuple[Thing, tuple[str, ...]], View] = {}
            for thing, sighting, keys in sorted(group, key=lambda placed: -placed[1].seen):
                # Where its name would let in another thing's series, its targets must pick it.
                if (
                    sighting.of_target
                    and len(claims[tuple(keys), View(convention, keys, []).row_of(sighting.labels)]) > 1
                ):
                    keys = list(
                        dict.fromkeys(
                            [*keys, *(key for key in ("job", "instance") if key in sighting.labels)]
                        )
                    )
                if not (view := views.get((thing, tuple(keys)))):
                    view = views[thing, tuple(keys)] = View(convention, keys, [], sighting.interval)
                    self.examples[id(view)] = sighting.labels
                    thing.views.append(view)
                if sighting.seen == NOW:
                    view.interval = min(view.interval, sighting.interval)
                if (row := list(view.row_of(sighting.labels))) not in view.rows:
                    view.rows.append(row)

    def _add_members(self) -> None:
        """Those that were seen last: an instance that has been replaced is none."""
        found: dict[Thing, list[tuple[int, Labels]]] = defaultdict(list)
        for thing, sighting, keys in self._placed:
            labels = sighting.labels
            member: Labels = {}
            up = self._up.get(sighting.target) if sighting.of_target else None
            if sighting.of_target:
                member = {key: labels[key] for key in ("job", "instance", "pod") if key in labels}
                member |= {"host": host} if (host := self.host_of.get(sighting.target[1])) else {}
            elif sighting.convention.thing.kind == "pod":
                member = {"pod": labels[keys[0]]} | self._node(labels)
            found[thing].append((max(sighting.seen, up.seen if up else EARLIER), member))
        for thing, seen in found.items():
            thing.seen = max(when for when, _ in seen)
            members: dict[object, Labels] = {}
            by_pod: dict[str, Labels] = {}
            for when, member in seen:
                if when == thing.seen and "instance" in member:
                    kept = members.setdefault((member.get("job"), member["instance"]), member)
                    by_pod.setdefault(member.get("pod", ""), kept)
                elif when == thing.seen and "pod" in member:
                    kept = by_pod.get(member["pod"]) or members.setdefault(member["pod"], member)
                    kept.update(member | kept)
            thing.members = sorted(members.values(), key=lambda member: sorted(member.items()))

    def _node(self, labels: Labels) -> Labels:
        """A pod's host. cAdvisor's own address is its node's."""
        if name := next(filter(None, map(labels.get, ("exported_node", *HOST_LABELS))), ""):
            host = self._existing("host", name, {}, loosely=True) or self._thing("host", name, {})
            host.seen = host.seen if host.views else NOW
            return {"host": host.name}
        name = self.host_of.get(labels.get("instance", ""), "")
        known = self._existing("host", name, {}, loosely=False)
        return {"host": name} if known and known.views else {}

    def _finish(self) -> None:
        users: dict[str, set[Thing]] = defaultdict(set)
        for (job, _), owners in self._owners.items():
            users[job] |= {thing for thing in owners if thing.kind != "exporter"} or set(owners)
        on_host: dict[str, list[str]] = defaultdict(list)
        for instance, host in self.host_of.items():
            on_host[host].append(instance)
        for thing in self.things:
            targets = [
                (member.get("job", ""), member["instance"])
                for member in thing.members
                if "instance" in member
            ]
            jobs = sorted({job for job, _ in targets})
            if thing.kind == "host":
                thing.selector = equals("instance", *on_host[thing.name]) if on_host[thing.name] else ""
            elif jobs and all(job and users[job] == {thing} for job in jobs):
                thing.selector = equals("job", *jobs)
                self._alias(thing, *jobs)
            elif targets and all(
                len(self._owners[target]) <= 1 + (target in self._exporters) for target in targets
            ):
                thing.selector = (
                    f"{equals('job', *jobs)},{equals('instance', *(address for _, address in targets))}"
                )
            elif view := next((view for view in thing.views if not view.convention.is_by_label), None):
                thing.selector = ",".join(filter(None, view.matchers()[:-1]))
        namesakes: dict[tuple[str, str], list[Thing]] = defaultdict(list)
        for thing in self.things:
            namesakes[thing.kind, thing.name].append(thing)
        for group in (group for group in namesakes.values() if len(group) > 1):
            keys = [
                key
                for key in ("cluster", "environment", "namespace")
                if len({thing.scope.get(key) for thing in group}) > 1
            ]
            for thing in group:
                thing.aliases.append(thing.name)
                thing.name = "/".join([*filter(None, map(thing.scope.get, keys)), thing.name])
        self.things.sort(key=lambda thing: (thing.kind, thing.name))
