"""A risk, and what every search for one is given."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from opsagent.analysis.risks.gauges import Gauge
from opsagent.analysis.series.forecast import Forecast
from opsagent.clients.prometheus.client import Series
from opsagent.clients.prometheus.promql import equals
from opsagent.core.readings import Entity, Reading
from opsagent.map.reading import Reader
from opsagent.map.records import Labels, Signal, Thing

_QUEUE_LABELS = ("queue", "consumergroup", "topic")


@dataclass(frozen=True)
class Risk:
    subject: Entity
    cause: str
    summary: str
    """One sentence without its full stop, which names the subject."""
    metrics: list[str]
    """A rule would have to read one of them."""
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
    reader: Reader
    now: datetime
    within: float
    """Seconds."""
    subject: str = ""

    def ask(self, query: str) -> list[Series]:
        return self.reader.prometheus.query(query, self.now)

    def promql(self, signal: Signal, *rows: Labels) -> str:
        """For these rows. It may let in other pairings of the same values, which are then not looked at."""
        shared = set.intersection(*map(set, rows)) - {"__name__"} if rows else set()
        matchers = (equals(key, *sorted({row[key] for row in rows})) for key in sorted(shared))
        return self.reader.promql(signal.narrowed(*matchers))

    def subject_of(self, gauge: Gauge, labels: Labels) -> Entity:
        system = self.reader.system
        if not (signal := gauge.owner(labels)):  # it came after the map was learnt
            thing = system.thing_of(labels) or Thing("host", labels.get("instance", gauge.resource))
            signal = Signal(thing, gauge.signal.view, "", gauge.signal.measure, "")
        member = signal.view.convention.member_label if signal.thing.kind == "service" else ""
        queues = (key for key in _QUEUE_LABELS if key in labels and key not in signal.labels)
        return system.subjects(signal.by(*queues, member if member in labels else ""), [labels])[0]

    def wants(self, labels: Labels, gauge: Gauge | None = None) -> bool:
        """Whether a series is about the subject that was asked for."""
        if not self.subject:
            return True
        system, typed = self.reader.system, self.subject.casefold()
        if any(typed == text.casefold() for key, text in labels.items() if key != "__name__"):
            return True
        signal = gauge and gauge.owner(labels)
        thing = signal.thing if signal else system.thing_of(labels)
        if thing in self._things or system.host_of.get(labels.get("instance", "")) in self._hosts:
            return True
        return bool(gauge and typed == self.subject_of(gauge, labels).label.casefold())

    @cached_property
    def _things(self) -> list[Thing]:
        return self.reader.system.named(self.subject)

    @cached_property
    def _hosts(self) -> set[str]:
        return {thing.name for thing in self._things if thing.kind == "host"}
