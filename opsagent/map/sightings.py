"""What the survey of a store saw, and which label of a series names its service."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from opsagent.map.declaration import Convention
from opsagent.map.names import SERVICE_LABELS, WORKLOAD_LABELS, is_of_a_cron_job, scope_labels, workload_of
from opsagent.map.records import NOW, Labels, Thing

Pairs = tuple[tuple[str, str], ...]


class Target(NamedTuple):
    job: str
    instance: str
    site: Pairs
    """The labels of its cluster and environment, since two clusters may use one address."""


@dataclass(frozen=True)
class Sighting:
    """One series that a convention has of a thing."""

    convention: Convention
    labels: Labels
    of_target: bool
    """It stands for a scrape target, and not for a thing that the target reports on."""
    seen: int
    interval: float = 60
    site: Pairs = ()

    @property
    def target(self) -> Target:
        return Target(self.labels.get("job", ""), self.labels.get("instance", ""), self.site)

    @property
    def is_up(self) -> bool:
        return self.convention.when == ["up"]


@dataclass(frozen=True)
class Report:
    """A sighting of a thing that a label names, such as a pod, a probed URL or what lies behind a proxy."""

    sighting: Sighting
    value: str
    spellings: list[str]
    """The names that the convention's patterns find in that value, the fullest first."""
    scope: Labels
    keys: list[str]

    @classmethod
    def of(cls, sighting: Sighting) -> "Report | None":
        labels, identity = sighting.labels, sighting.convention.thing
        if not (label := next((label for label in identity.name if label in labels), "")):
            return None
        value = labels[label]
        if identity.kind == "pod":
            if is_of_a_cron_job(value) and sighting.seen != NOW:
                return None
            value = workload_of(value)
        found = (re.fullmatch(pattern, value) for pattern in identity.patterns)
        spellings = [match["name"] for match in found if match and match["name"]] or [value]
        scope_keys = scope_labels(labels, identity.namespace)
        scope = {key: labels[name] for key, name in scope_keys.items()}
        return cls(sighting, value, spellings, scope, [label, *scope_keys.values()])

    @property
    def name(self) -> str:
        return self.spellings[0]

    @property
    def kind(self) -> str:
        return "endpoint" if self.sighting.convention.thing.kind == "endpoint" else "service"

    @property
    def is_workload(self) -> bool:
        """A service may have several, such as a stable one and a canary."""
        return self.sighting.convention.thing.kind == "pod" or self.keys[0] in WORKLOAD_LABELS


@dataclass(frozen=True)
class Placement:
    thing: Thing
    sighting: Sighting
    keys: list[str]
    """The labels that picked the thing."""


def as_scraped(sightings: list[Sighting]) -> list[Sighting]:
    """Tells a target's labels, which `up` has too, from its program's own.

    A proxy's `service` is what it calls, and Elasticsearch's `cluster` is no Kubernetes cluster.
    """
    given: dict[Target, set[tuple[str, str]]] = defaultdict(set)
    for sighting in sightings:
        if sighting.is_up:
            given[sighting.target].update(sighting.labels.items())
    found = []
    for sighting in sightings:
        pairs, identity = given.get(sighting.target), sighting.convention.thing
        targets = {key: text for key, text in sighting.labels.items() if not pairs or (key, text) in pairs}
        site = tuple((label, targets[label]) for label in scope_labels(targets, ()).values())
        is_known_program = identity.type and identity.kind == "service"
        found.append(replace(sighting, labels=targets if is_known_program else sighting.labels, site=site))
    return found


class Naming:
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
