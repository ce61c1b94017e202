"""What the cluster holds now, indexed so that owners and references can be followed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property

from opsagent.clients.kubernetes.events import ClusterEvent
from opsagent.clients.kubernetes.resources import WORKLOADS, Resource, dig, has_labels


class Snapshot:
    def __init__(
        self,
        scopes: list[str],
        resources: Iterable[Resource],
        events: Iterable[ClusterEvent],
        unread: dict[str, str],
        custom: Iterable[Resource] = (),
    ) -> None:
        self.scopes = scopes
        self.now = datetime.now(UTC)
        self.unread = unread
        """Why each of these kinds could not be read. Nothing may be called missing from one of them."""
        self.custom = list(custom)
        """Kept apart, since an operator may call a kind Service too, and its objects are no workloads."""
        self._by_name = {(one.kind, one.namespace, one.name): one for one in resources}
        self._by_kind: dict[tuple[str, str | None], list[Resource]] = defaultdict(list)
        self._children: dict[Resource, list[Resource]] = defaultdict(list)
        self._by_label: dict[tuple[str, str, str], list[Resource]] = defaultdict(list)
        for one in self._by_name.values():
            self._by_kind[one.kind, None].append(one)
            self._by_kind[one.kind, one.namespace].append(one)
            if parent := self.parent(one):
                self._children[parent].append(one)
            for key, value in (dig(one.template, "metadata", "labels") or {}).items():
                self._by_label[one.namespace, key, value].append(one)
        self._events: dict[tuple[str, str, str], list[ClusterEvent]] = defaultdict(list)
        for event in sorted(events, key=lambda event: event.last, reverse=True):
            self._events[event.kind, event.namespace, event.name].append(event)

    def all(self, kind: str, namespace: str | None = None) -> list[Resource]:
        return self._by_kind.get((kind, namespace), [])

    def find(self, kind: str, namespace: str, name: str) -> Resource | None:
        return self._by_name.get((kind, namespace, name))

    def covers(self, namespace: str) -> bool:
        return self.scopes == [""] or namespace in self.scopes

    def lacks(self, kind: str, namespace: str, name: str) -> bool:
        """Known not to exist, as opposed to not seen."""
        was_read = kind not in self.unread and (not namespace or self.covers(namespace))
        return was_read and not self.find(kind, namespace, name)

    def age(self, since: datetime | None) -> float:
        return (self.now - since).total_seconds() if since else 0.0

    def events(self, about: Resource, *reasons: str) -> list[ClusterEvent]:
        """Newest first, without those of an earlier object of the same name."""
        found = self._events.get((about.kind, about.namespace, about.name), [])
        return [one for one in found if one.is_of(about) and (not reasons or one.reason in reasons)]

    def parent(self, child: Resource) -> Resource | None:
        owner = child.controller
        return self.find(owner[0], child.namespace, owner[1]) if owner else None

    def children(self, parent: Resource) -> list[Resource]:
        return self._children.get(parent, [])

    def lineage(self, resource: Resource) -> list[Resource]:
        """Itself, what made it, and so on up."""
        found = [resource]
        while (parent := self.parent(found[-1])) and parent not in found:
            found.append(parent)
        return found

    def workload(self, resource: Resource) -> Resource:
        return self.lineage(resource)[-1]

    @cached_property
    def workloads(self) -> list[Resource]:
        return [one for kind in WORKLOADS for one in self.all(kind) if not self.parent(one)]

    @cached_property
    def _pods_of(self) -> dict[Resource, list[Resource]]:
        found = defaultdict(list)
        for pod in self.all("Pod"):
            for owner in self.lineage(pod):
                found[owner].append(pod)
        return found

    def pods(self, of: Resource) -> list[Resource]:
        """Those that a workload made, or that a service selects."""
        if of.kind == "Service":
            return [one for one in self.selected(of) if one.kind == "Pod" and not one.is_finished]
        return self._pods_of.get(of, [])

    def selected(self, service: Resource) -> list[Resource]:
        """The pods that a service selects, and the workloads whose pods it would."""
        selector: Mapping[str, str] = (
            (service.spec.get("selector") or {}) if service.kind == "Service" else {}
        )
        lists = (self._by_label.get((service.namespace, *label), []) for label in selector.items())
        fewest: list[Resource] = min(lists, key=len, default=[])
        return [one for one in fewest if has_labels(selector, one.template["metadata"]["labels"])]

    def behind(self, service: Resource) -> list[Resource]:
        """The workloads that answer for a service."""
        return list(dict.fromkeys(map(self.workload, self.selected(service))))

    @cached_property
    def services_of(self) -> dict[Resource, list[Resource]]:
        found: dict[Resource, list[Resource]] = {}
        for service in self.all("Service"):
            for workload in self.behind(service):
                found.setdefault(workload, []).append(service)
        return found
