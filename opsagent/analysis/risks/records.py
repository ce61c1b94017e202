"""A risk, and what every search for one is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from opsagent.analysis.alerts.subjects import known_names, subjects_of
from opsagent.analysis.series.forecast import Forecast
from opsagent.clients.prometheus.addresses import Address
from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.readings import Entity, Reading
from opsagent.map.system import SystemMap

Labels = dict[str, str]


@dataclass(frozen=True)
class Risk:
    subject: Entity
    cause: str
    summary: str
    """One sentence without its full stop, which names the subject."""
    metric: str
    """The one that a rule would have to read."""
    labels: Labels
    query: str
    """PromQL that shows it."""
    readings: list[Reading]
    forecast: Forecast | None = None
    """None where there is no limit to reach."""
    since: datetime | None = None
    growth: float = 0.0
    """What share of it is new. It orders the risks that have no time."""


@dataclass(frozen=True)
class Looked:
    """What one search found."""

    risks: list[Risk] = field(default_factory=list)
    series: int = 0
    """How many there were to look at."""
    too_new: int = 0
    """Of those, how many have too little history to judge."""
    there_may_be_more: bool = False


@dataclass(frozen=True)
class Search:
    prometheus: Prometheus
    catalog: SystemMap
    now: datetime
    within: float
    """Seconds."""
    subject: str = ""

    def subjects(self, labels: Labels) -> list[Entity]:
        return subjects_of(labels | known_names(labels, self.catalog), self.catalog.service_label)

    def subject_of(self, labels: Labels, metric: str) -> Entity:
        """With its host, since a service's instances run out one by one."""
        subjects = self.subjects(labels) or [Entity("metric", metric)]
        host = next((one for one in subjects if one.kind == "host"), None)
        return (
            Entity("host", host.name, subjects[0], host.aliases)
            if host and subjects[0].kind == "service"
            else subjects[0]
        )

    def wants(self, labels: Labels) -> bool:
        """Whether a series is about the subject that was asked for."""
        if not self.subject:
            return True
        typed, subjects = self.subject.casefold(), self.subjects(labels)
        if any(typed in (one.name.casefold(), one.label.casefold()) for one in subjects):
            return True
        addresses = [
            name for one in subjects if one.kind in ("host", "endpoint") for name in (one.name, *one.aliases)
        ]
        if any(Address.parse(typed).means(Address.parse(one)) for one in addresses):
            return True
        return any(typed == text.casefold() for key, text in labels.items() if key != "__name__")


Look = Callable[[Search], Looked]


def named(subject: Entity) -> str:
    """`/data on db-1`, `payments on app-1` or `pod shop/cart-1`."""
    if not subject.within:
        return subject.name
    if subject.kind == "host":
        return f"{subject.within.name} on {subject.name}"
    if subject.kind == "mount":
        return f"{subject.name} on {subject.within.name}"
    return f"{subject.kind} {subject.within.name}/{subject.name}"
