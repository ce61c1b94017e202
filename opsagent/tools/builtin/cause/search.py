"""The search for a cause, in its order: the symptom, the screening, a closer look, and the ranking."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from urllib.parse import urlsplit

from opsagent.analysis.alerts.firing import Alert, fetch, grouped
from opsagent.analysis.alerts.history import resolved
from opsagent.analysis.causes import ranking
from opsagent.analysis.causes.clues import WEIGHTS, of_halts
from opsagent.analysis.causes.ranking import Graph, conclude, suspects
from opsagent.analysis.causes.records import Clue, Conclusion, Symptom
from opsagent.analysis.causes.roles import likely_calls
from opsagent.analysis.health.timelines import Timeline
from opsagent.clients.machine import is_this_machine
from opsagent.clients.prometheus.client import Prometheus, QueryError
from opsagent.core.errors import OpsagentError
from opsagent.core.readings import Entity, Gap
from opsagent.core.text import one_line
from opsagent.map.cache import load_map
from opsagent.map.reading import Reader
from opsagent.map.records import Thing
from opsagent.map.surroundings import Surroundings
from opsagent.map.system import SystemMap
from opsagent.tools.builtin.cause import screening, symptoms
from opsagent.tools.builtin.cause.looking import Looks
from opsagent.tools.builtin.cause.symptoms import Complaint
from opsagent.tools.context import Context

_LOOKED_AT, _IN_DETAIL, _MOST_ASSUMED = 12, 4, 200
_UNDATED_LOGS_SECONDS = 900


@dataclass
class Search:
    context: Context
    now: datetime
    end: float
    """The time that is asked about."""
    firing: list[Alert] = field(default_factory=list)
    """The worst first."""
    timelines: list[Timeline] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    _system: SystemMap = field(default_factory=SystemMap)
    _is_reachable: bool = True

    def run(self, subject: str, words: str) -> Conclusion:
        alert = self._alert(subject)
        if alert and alert.ended and alert.started:
            # One that has resolved is looked at while it was firing.
            self.end = min(self.end, (alert.started.timestamp() + alert.ended.timestamp()) / 2)
        self._system = self._map("" if alert else subject)
        self.known = Surroundings(self.context.config, self.context.deadline, self._system)
        self.complaint = complaint = self._complaint(alert, subject, words)
        self.looks = Looks(self.context, self.known, self.now)
        with self._reading("its metrics") as reader:
            if reader:
                self.timelines, self.clues, gaps = screening.screen(
                    reader, complaint.earliest, self.end, self.now
                )
                self.gaps += gaps
        self._look(symptoms.symptom_of(complaint, self.clues, self.graph(), self.end, self.now))
        graph = self.graph()
        self.clues += list(of_halts(self.clues, graph))
        return conclude(
            self.clues, graph, symptoms.symptom_of(complaint, self.clues, graph, self.end, self.now)
        )

    def _alert(self, subject: str) -> Alert | None:
        """The one that is named, or with no subject the worst."""
        settings, found = self.context.config.settings, list(self.context.alerts)
        if not found and (settings.alertmanager.url or settings.prometheus.url):
            try:
                alerts = fetch(settings, self.context.deadline.within(self.context.deadline.remaining / 4))
                found = [*alerts.firing, *(alert for alert in alerts.muted if alert.is_named(subject))]
            except OpsagentError as error:
                self.gaps.append(Gap(Entity("source", "The alerts"), one_line(str(error), 200).rstrip(".")))
        timely = [alert for alert in found if not alert.started or alert.started.timestamp() <= self.end + 60]
        self.firing = [
            alert
            for group in grouped(timely)
            for alert in group
            if not alert.heartbeat or alert.is_named(subject)
        ]
        return next((alert for alert in self.firing if not subject or alert.is_named(subject)), None)

    @contextmanager
    def _reading(self, what: str) -> Iterator[Reader | None]:
        """A Prometheus that fails costs its evidence, and is not asked again."""
        settings, deadline = self.context.config.settings.prometheus, self.context.deadline
        if not (settings.url and self._is_reachable):
            yield None
            return
        with Prometheus(settings, deadline.within(0.6 * deadline.remaining)) as prometheus:
            try:
                yield Reader(prometheus, self._system)
            except OpsagentError as error:
                self._is_reachable = isinstance(error, QueryError)
                why = f"{what} were not read. {one_line(str(error), 200).rstrip('.')}"
                self.gaps.append(Gap(Entity("source", "Prometheus"), why))
            self.gaps += [
                Gap(Entity("source", "Prometheus"), warning.rstrip("."))
                for warning in prometheus.warnings[:2]
            ]

    def _map(self, naming: str) -> SystemMap:
        with self._reading("its things") as reader:
            if reader:
                at = datetime.fromtimestamp(self.end, self.now.tzinfo)
                return load_map(self.context.config, reader.prometheus, at, naming)
        return SystemMap(
            things=[
                Thing("service", name) for name in self.context.config.settings.prometheus.catalog.services
            ]
        )

    def _complaint(self, alert: Alert | None, subject: str, words: str) -> Complaint:
        system, thing = self.known.system, None
        if subject and not alert:
            if is_this_machine(subject):
                thing = symptoms.this_machine(system)
            elif found := system.find(subject):
                thing = found[0].whole
            elif past := self._resolved(subject):
                alert = past
                self.end = (past.started or self.now).timestamp() / 2 + (
                    past.ended or self.now
                ).timestamp() / 2
            elif "k8s_problems" in self.context.tools:
                thing = Thing("service", subject)
            else:
                raise system.unknown(subject, "service", "host", "alert")
            alert = alert or next((one for one in self.firing if self.thing_of(one) is thing), None)
        complaint = Complaint(thing, alert, words)
        if alert:
            with self._reading("the alert's own series") as reader:
                if reader:
                    symptoms.read_rule(complaint, reader.prometheus, self.end)
            complaint.thing = thing or self.thing_of(alert, complaint.rule)
        return complaint

    def _resolved(self, name: str) -> Alert | None:
        config = self.context.config
        with suppress(OpsagentError):
            if config.settings.prometheus.url and self._is_reachable:
                return next(iter(resolved(config.settings, self.context.deadline, self.now, name)), None)
        return None

    def thing_of(self, alert: Alert, rule: str = "") -> Thing:
        settings = self.context.config.settings
        scraper = urlsplit(settings.prometheus.url or settings.alertmanager.url or "").hostname or ""
        return symptoms.thing_of(alert, self.known.system, rule, is_this_machine(scraper))

    def graph(self) -> Graph:
        """With the links that errors in the logs show."""
        system = self.known.system
        calls = [*ranking.resolved(system, self.known.calls), *self.looks.calls]
        hosts = {thing: system.hosts_of(thing) for thing in system.of_kind("service")}
        if (here := self.complaint.thing) and symptoms.is_here(here):
            # What is known only by a log on this machine runs on it.
            hosts |= {thing: [here] for thing in hosts if not thing.views}
        involved = [*filter(None, [self.complaint.thing]), *(clue.thing for clue in self.clues)]
        return Graph(calls, hosts, likely_calls(list(dict.fromkeys(involved))[:_MOST_ASSUMED], calls))

    def _likeliest(self, symptom: Symptom | None) -> list[Thing]:
        """The symptom's thing, those with clues, those near it, and then the rest."""
        graph = self.graph()
        ranked = [suspect.thing for suspect in suspects(self.clues, graph, symptom)]
        near = graph.near(symptom.thing) if symptom else set()
        rest = sorted(
            self.known.system.of_kind("service"), key=lambda thing: (thing not in near, not thing.views)
        )
        own = [symptom.thing, *self.known.system.hosts_of(symptom.thing)] if symptom else []
        here = [] if symptom or self.known.measured.things else [symptoms.this_machine(self.known.system)]
        return list(dict.fromkeys([*own[:1], *ranked, *own, *here, *rest]))

    def _look(self, symptom: Symptom | None) -> None:
        looks, complaint = self.looks, self.complaint
        is_dated = symptom and symptom.is_seen and symptom.onset < self.end
        onset = symptom.onset - 60 if symptom and is_dated else self.end - _UNDATED_LOGS_SECONDS
        down = {clue.thing for clue in self.clues if clue.kind == "outage"}
        looks.read_logs(self._likeliest(symptom), onset, self.end, down)
        self.clues += looks.clues
        looks.clues = []
        things = self._likeliest(symptom)
        # The present says nothing of what has passed.
        if self.now.timestamp() - self.end < 300:
            chosen = things[:_LOOKED_AT] + [thing for thing in things[_LOOKED_AT:] if thing.type]
            looks.call_tools(chosen, symptom.thing if symptom else None, self._filling(symptom))
        with self._reading("the suspects' instances and routes") as reader:
            if reader and symptom:
                self.clues += screening.closer(
                    reader, things[:_IN_DETAIL], complaint.earliest, self.end, self.now
                )
                strained = [
                    (clue.thing, clue.quantity)
                    for clue in self.clues
                    if clue.thing.kind == "host" and clue.kind != "resource"
                ]
                strained += [
                    (symptom.thing, quantity)
                    for quantity in symptom.quantities
                    if symptom.thing.kind == "host"
                ]
                self.clues += screening.consumers(
                    reader, self.timelines, list(dict.fromkeys(strained)), self.end
                )
        self.clues += [self._in_context(clue) for clue in looks.clues]
        self.gaps += looks.gaps

    def _in_context(self, clue: Clue) -> Clue:
        """A machine always has a busiest process. It explains a service's trouble only if the machine's began then."""
        if clue.thing.kind != "host" or clue.thing is self.complaint.thing or not self.known.measured.things:
            return clue
        if any(other.thing is clue.thing and other.kind == "limit" for other in self.clues):
            return clue
        return replace(clue, kind="standing", weight=min(clue.weight, 0.85 * WEIGHTS["standing"]))

    def _filling(self, symptom: Symptom | None) -> str:
        """The mount of this machine that is short of space, if one is."""
        alert = self.complaint.alert
        if symptom and "inodes" in symptom.quantities and "disk" not in symptom.quantities:
            return ""
        if alert and "mountpoint" in alert.labels:
            return alert.labels["mountpoint"]
        mounts = (
            clue.finding.subject.name
            for clue in self.clues
            if clue.quantity == "disk" and symptoms.is_here(clue.thing)
        )
        return next(mounts, "/" if symptom and "disk" in symptom.quantities else "")
