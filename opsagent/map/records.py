"""The catalogue as data. It imports no HTTP client, so reading a cached one is quick."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Literal

from opsagent.clients.prometheus.addresses import Address
from opsagent.clients.prometheus.promql import equals
from opsagent.core.errors import InvalidCallError, suggest
from opsagent.core.readings import Entity, Json
from opsagent.map.conventions import SERVICE_LABELS, folded

MetricType = Literal["counter", "gauge", "histogram", "summary"]


@dataclass(frozen=True)
class Metric:
    """A histogram or a summary is listed under its family's name, and its parts as counters."""

    type: MetricType
    unit: str | None = None
    help: str = ""


@dataclass(frozen=True)
class Family:
    """A metric, and the series of it that are one service's."""

    metric: str
    label: str
    """With `value`, it picks the service. Empty where the whole metric is the service's."""
    value: str
    fixed: str = ""
    """More matchers, such as those that keep a request from being counted twice."""
    labels: list[str] = field(default_factory=list)
    """Those that can tell where a change is concentrated, the most telling first."""
    route: str = ""
    status: str = ""

    @property
    def matchers(self) -> list[str]:
        return [equals(self.label, self.value) if self.label else "", self.fixed]


@dataclass(frozen=True)
class Service:
    name: str
    aliases: list[str] = field(default_factory=list)
    scope: str = ""
    """The matchers for all that its processes expose. Empty where Prometheus has none of them."""
    targets: list[list[str]] = field(default_factory=list)
    """The job and the instance of each."""
    requests: Family | None = None
    errors: str = ""
    """The matchers for the requests that failed."""
    errors_metric: str = ""
    """Where failures have a counter of their own."""
    latency: Family | None = None

    @property
    def entity(self) -> Entity:
        return Entity("service", self.name, aliases=tuple(self.aliases))

    @property
    def instances(self) -> list[str]:
        return list(dict.fromkeys(instance for _, instance in self.targets))


@dataclass(frozen=True)
class Catalog:
    learnt: float = 0
    """A Unix time."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    services: dict[str, Service] = field(default_factory=dict)
    jobs: list[str] = field(default_factory=list)
    hosts: dict[str, str] = field(default_factory=dict)
    """By instance, the host that it runs on. A probed URL, or a pod on an unknown node, has none."""
    machines: list[str] = field(default_factory=list)
    """The instances that are a host's node_exporter."""
    versions: dict[str, str] = field(default_factory=dict)
    """By metric, the label that holds a program's version."""
    service_label: str | None = None

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Json) -> "Catalog":
        def service(one: Json) -> Service:
            families: Json = {key: Family(**one[key]) for key in ("requests", "latency") if one[key]}
            return Service(**one | families)

        nested: Json = {
            "metrics": {name: Metric(**one) for name, one in data["metrics"].items()},
            "services": {name: service(one) for name, one in data["services"].items()},
        }
        return cls(**data | nested)

    def service(self, name: str) -> Service | None:
        """By its name or an alias. Case and punctuation may differ, but a part of a name is another service."""
        return self.services.get(name) or self._spellings.get(folded(name))

    def unknown(self, name: str, kind: str = "service") -> InvalidCallError:
        known = [*self.services, *(self.host_entities if "host" in kind else ())]
        holding = [one for one in known if folded(name) in folded(one)]
        holding += [one.name for one in self.services.values() if any(job == name for job, _ in one.targets)]
        near = f"Did you mean {' or '.join(holding[:5])}?" if holding else suggest(name, known)
        return InvalidCallError(f"No {kind} {name!r} is known. {near}")

    def service_of(self, labels: dict[str, str]) -> Service | None:
        """Whose series this is."""
        for label in filter(None, (self.service_label, *SERVICE_LABELS)):
            if label == "job" and (found := self._by_target.get((labels.get(label), labels.get("instance")))):
                return found
            if label in labels and (found := self.service(labels[label])):
                return found
        return None

    def host(self, name: str) -> Entity | None:
        """By its name, or its address with or without a port."""
        typed = Address.parse(name)
        fitting = [
            entity
            for entity in self.host_entities.values()
            if any(
                Address(typed.name, "").means(Address.parse(one)) for one in (entity.name, *entity.aliases)
            )
        ]
        return self.host_entities.get(name) or (fitting[0] if len(fitting) == 1 else None)

    def instances_on(self, host: str) -> list[str]:
        return [instance for instance, name in self.hosts.items() if name == host]

    def hosts_of(self, service: Service) -> list[Entity]:
        names = dict.fromkeys(self.hosts[one] for one in service.instances if one in self.hosts)
        return [self.host_entities[name] for name in names]

    def has_vital_signs(self, host: str) -> bool:
        return any(self.hosts.get(instance) == host for instance in self.machines)

    def place(self, instance: str, service: Service | None = None) -> Entity:
        """An instance, called by its host where that tells it from the service's others."""
        host, within = self.hosts.get(instance), service.entity if service else None
        if not host or (service and sum(self.hosts.get(one) == host for one in service.instances) > 1):
            return Entity("instance", instance, within)
        return Entity("host", host, within, (*self.host_entities[host].aliases, instance))

    @cached_property
    def host_entities(self) -> dict[str, Entity]:
        addresses: dict[str, dict[str, None]] = {}
        for instance, host in self.hosts.items():
            addresses.setdefault(host, {})[Address.parse(instance).name] = None
        return {
            host: Entity("host", host, aliases=tuple(name for name in names if name != host))
            for host, names in addresses.items()
        }

    @cached_property
    def _spellings(self) -> dict[str, Service]:
        aliases = {folded(alias): one for one in self.services.values() for alias in one.aliases}
        return aliases | {folded(one.name): one for one in self.services.values()}

    @cached_property
    def _by_target(self) -> dict[tuple[str | None, str | None], Service | None]:
        """None for a target that several services share."""
        found: dict[tuple[str | None, str | None], Service | None] = {}
        for one in self.services.values():
            for job, instance in one.targets:
                found[job, instance] = None if (job, instance) in found else one
        return found
