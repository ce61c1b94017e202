"""The map as data. It imports no HTTP client, so reading a cached one is quick."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from opsagent.clients.prometheus.promql import equals, label_name, quote
from opsagent.core.readings import Entity
from opsagent.map.declaration import Convention, Identity, Measure
from opsagent.map.names import workload_of

Labels = dict[str, str]
MetricType = Literal["counter", "gauge", "histogram", "native", "summary"]
TIMERS = ("histogram", "native", "summary")
EARLIER, LATELY, NOW = 0, 1, 2
"""When a thing was last seen as the map was learnt: in the day before, in the hour before, or just then."""
_MOST_VALUES = 40


@dataclass(frozen=True)
class Metric:
    """A histogram or a summary is listed under its family's name, and its parts as counters."""

    type: MetricType
    unit: str | None = None
    help: str = ""
    is_declared: bool = True
    """The store, the name or a convention gave the type. Otherwise a gauge may really be a counter."""


@dataclass
class View:
    """The series that one convention has of one thing."""

    convention: Convention
    keys: list[str]
    rows: list[list[str]]
    """The values of those labels that pick the thing. A pod stands as its workload, since pods come and go."""
    interval: float = 60
    """Seconds between samples."""
    parts: dict[str, list[str]] = field(default_factory=dict)
    """By kind, the names of its parts."""

    @property
    def pod_label(self) -> str:
        return self.keys[0] if self.convention.thing.kind == "pod" else ""

    @property
    def member_label(self) -> str:
        """The one that tells its thing's instances apart."""
        return self.pod_label or self.convention.member_label

    @property
    def is_of_its_exporter(self) -> bool:
        return self.convention.is_exporter and not self.convention.is_by_label

    def of_part(self, kind: str) -> "View":
        """With the quantities that such a part has. A route has its thing's traffic."""
        own = {
            name: measure
            for name, measure in self.convention.quantities.items()
            if measure.per == kind or (kind == "route" and measure.whole and not measure.per)
        }
        return replace(self, convention=replace(self.convention, quantities=own), parts={})

    def row_of(self, labels: Mapping[str, str]) -> tuple[str, ...]:
        pod = self.pod_label
        return tuple(
            workload_of(labels.get(key, "")) if key == pod else labels.get(key, "") for key in self.keys
        )

    def matchers(self, rows: Iterable[Iterable[str]] = ()) -> list[str]:
        """For its own rows, or for those of several things. They may let a few other things' series through."""
        found = []
        for key, column in zip(self.keys, zip(*(rows or self.rows), strict=True), strict=True):
            values = sorted(set(column))
            if len(values) > _MOST_VALUES:
                found.append(f'{label_name(key)}!=""')
            elif key == self.pod_label:
                found.append(
                    f"{label_name(key)}=~{quote('(' + '|'.join(map(re.escape, values)) + ')(-.+)?')}"
                )
            else:
                found.append(equals(key, *values))
        return [*found, self.convention.where]


@dataclass(eq=False)
class Thing:
    """A service, a host, an exporter or a probed endpoint, or a part of one: one identity under many names."""

    kind: str
    name: str
    type: str = ""
    aliases: list[str] = field(default_factory=list)
    scope: Labels = field(default_factory=dict)
    """Its cluster, environment and namespace, as far as they are known."""
    views: list[View] = field(default_factory=list)
    """The best first."""
    members: list[Labels] = field(default_factory=list)
    """Its instances, each with what is known of its job, instance, pod and host."""
    seen_on: list[str] = field(default_factory=list)
    """Hosts whose exporters list its processes or containers."""
    selector: str = ""
    """The matchers for all that is scraped from it or for it."""
    exported_by: str = ""
    seen: int = NOW
    within: "Thing | None" = None
    where: str = ""
    """For a part, the matcher that narrows its whole's series."""

    @property
    def entity(self) -> Entity:
        return Entity(self.kind, self.name, self.within.entity if self.within else None, tuple(self.aliases))

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases]

    @property
    def whole(self) -> "Thing":
        return self.within or self

    @property
    def title(self) -> str:
        return f"{self.name} of {self.within.name}" if self.within else self.name

    @property
    def instances(self) -> list[str]:
        return list(dict.fromkeys(member.get("instance") or member["pod"] for member in self.members))

    @property
    def hosts(self) -> list[str]:
        placed = (member["host"] for member in self.members if "host" in member)
        return list(dict.fromkeys([*placed, *self.seen_on]))

    @property
    def quantities(self) -> list[str]:
        return list(dict.fromkeys(name for view in self.views for name in view.convention.quantities))

    @property
    def look_with(self) -> list[str]:
        return list(dict.fromkeys(tool for view in self.views for tool in view.convention.look_with))

    def signals(self, quantity: str = "") -> list["Signal"]:
        """Each way to read the quantity, the best first; or every way to read any."""
        return [
            Signal(self, view, name, measure, measure.promql)
            for view in self.views
            for name, measure in view.convention.quantities.items()
            if quantity in ("", name)
        ]

    def signal(self, quantity: str) -> "Signal | None":
        return next(iter(self.signals(quantity)), None)

    def part(self, kind: str, name: str, where: str, views: list[View] | None = None) -> "Thing":
        return Thing(kind, name, views=views or self.views, seen=self.seen, within=self, where=where)

    def parts(self) -> Iterator["Thing"]:
        """Its instances, and then its routes, mounts, queues and the like."""
        for member in self.members if self.kind == "service" else ():
            label = "pod" if "pod" in member else "instance"
            part = self.part(label, member[label], equals(label, member[label]))
            part.members = [member]
            yield part
        named: dict[tuple[str, str], dict[str, None]] = {}
        for view in self.views:
            for kind, names in view.parts.items():
                named.setdefault((kind, view.convention.parts[kind]), {}).update(dict.fromkeys(names))
        for (kind, label), distinct in named.items():
            views = [view.of_part(kind) for view in self.views if view.convention.parts.get(kind) == label]
            for name in distinct:
                yield self.part(kind, name, equals(label, name), views)


@dataclass(frozen=True, eq=False)
class Signal:
    """One quantity of one thing, and how to read it."""

    thing: Thing
    view: View
    quantity: str
    measure: Measure
    template: str
    """The PromQL for the thing alone. A timer's gives its mean."""
    split: tuple[str, ...] = ()
    """Labels to read it by, besides those that it always is."""
    where: str = ""
    statistic: str = "now"

    @property
    def labels(self) -> list[str]:
        """Those that tell its series apart within the thing."""
        convention = self.view.convention
        placing = [self.view.member_label]
        if convention.thing.local and not self.view.pod_label:
            placing.append("instance")
        labels = [
            *([] if self.measure.whole else placing),
            convention.parts.get(self.measure.per),
            *self.split,
        ]
        return list(dict.fromkeys(filter(None, labels)))

    @property
    def limit(self) -> "Signal | None":
        return replace(self, template=self.measure.limit) if self.measure.limit else None

    @property
    def sampled(self) -> "Signal":
        """The time of its thing's newest sample."""
        stamps = (f"max(timestamp({anchor}))" for anchor in self.view.convention.anchors.values())
        measure = Measure(whole=self.measure.whole)
        return Signal(self.thing.whole, self.view, "sampled", measure, " or ".join(stamps))

    def by(self, *labels: str) -> "Signal":
        return replace(self, split=(*self.split, *filter(None, labels)))

    def narrowed(self, *matchers: str) -> "Signal":
        return replace(self, where=",".join(filter(None, [self.where, *matchers])))

    def only(self, comparison: str) -> "Signal":
        """Filtered on the server, as by `< 1`."""
        return replace(self, template=f"({self.template}) {comparison}")


def conventions_of(things: Iterable[Thing]) -> list[Convention]:
    """Each once, in the order in which they are met."""
    return list({id(view.convention): view.convention for thing in things for view in thing.views}.values())


def unowned(template: str, measure: Measure) -> Signal:
    """A signal of no one thing, which gives every series that its PromQL does."""
    view = View(Convention(measure.metrics or "up", Identity(name=["job"])), [], [[]])
    return Signal(Thing("", ""), view, "", measure, template)


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    kind: Literal["calls", "runs_on", "part_of"]
    seen_in: str
