"""What a search for a cause starts from: the alerts, the map, and the complaint."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from urllib.parse import urlsplit

from opsagent.analysis.alerts.firing import Alert, fetch, grouped
from opsagent.analysis.alerts.history import resolved
from opsagent.clients.machine import is_this_machine
from opsagent.clients.prometheus.client import Prometheus, QueryError
from opsagent.clients.prometheus.liveness import PROMETHEUS
from opsagent.core.errors import OpsagentError
from opsagent.core.readings import Entity, Gap
from opsagent.core.text import one_line
from opsagent.language.words import one_of
from opsagent.map.cache import load_map
from opsagent.map.reading import Reader
from opsagent.map.records import Thing
from opsagent.map.surroundings import Surroundings
from opsagent.map.system import SystemMap
from opsagent.tools.builtin.cause import symptoms
from opsagent.tools.builtin.cause.symptoms import Complaint
from opsagent.tools.context import Context


class Case:
    """A source that fails is a gap in it, and no error."""

    def __init__(self, context: Context, subject: str, words: str, at: datetime, now: datetime) -> None:
        self.context, self.now = context, now
        self.end = at.timestamp()
        """The time that is asked about."""
        self.gaps: list[Gap] = []
        self._is_reachable = bool(context.config.settings.prometheus.url)
        self._system = SystemMap(
            things=[Thing("service", name) for name in context.config.settings.prometheus.catalog.services]
        )
        self.firing = self._firing(subject)
        """The worst first."""
        self.is_unnamed = not subject
        alert = symptoms.likeliest(
            [one for one in self.firing if not subject or one.is_named(subject)], words
        )
        self._look_back_to(alert)
        with self.reading("its things") as reader:
            if reader:
                when = datetime.fromtimestamp(self.end, now.tzinfo)
                self._system = load_map(context.config, reader.prometheus, when, "" if alert else subject)
        self.known = Surroundings(context.config, context.deadline, self._system)
        self.complaint = self._complaint(alert, subject, words)

    @contextmanager
    def reading(self, what: str) -> Iterator[Reader | None]:
        """None where there is no Prometheus, or it has failed already."""
        if not self._is_reachable:
            yield None
            return
        deadline = self.context.deadline.within(0.6 * self.context.deadline.remaining)
        with Prometheus(self.context.config.settings.prometheus, deadline) as prometheus:
            try:
                yield Reader(prometheus, self._system)
            except OpsagentError as error:
                self._is_reachable = isinstance(error, QueryError)
                self.gaps.append(Gap(PROMETHEUS, f"{what} were not read. {_reason(error)}"))
            self.gaps += [Gap(PROMETHEUS, warning.rstrip(".")) for warning in prometheus.warnings[:2]]

    def thing_of(self, alert: Alert, rule: str = "") -> Thing:
        settings = self.context.config.settings
        scraper = urlsplit(settings.prometheus.url or settings.alertmanager.url or "").hostname or ""
        return symptoms.thing_of(alert, self.known.system, rule, is_this_machine(scraper))

    def _firing(self, subject: str) -> list[Alert]:
        settings, found = self.context.config.settings, list(self.context.alerts)
        if not found and (settings.alertmanager.url or settings.prometheus.url):
            try:
                alerts = fetch(settings, self.context.deadline.within(self.context.deadline.remaining / 4))
                found = [*alerts.firing, *(alert for alert in alerts.muted if alert.is_named(subject))]
            except OpsagentError as error:
                self.gaps.append(Gap(Entity("source", "The alerts"), _reason(error)))
        # Another machine's clock may be ahead, so only a time in the past leaves later alerts out.
        if self.end < self.now.timestamp():
            found = [alert for alert in found if not alert.started or alert.started.timestamp() <= self.end]
        ordered = (alert for group in grouped(found) for alert in group)
        return [alert for alert in ordered if not alert.heartbeat or alert.is_named(subject)]

    def _look_back_to(self, alert: Alert | None) -> None:
        """One that has resolved is looked at while it was firing."""
        if alert and alert.started and alert.ended:
            self.end = min(self.end, (alert.started.timestamp() + alert.ended.timestamp()) / 2)

    def _complaint(self, alert: Alert | None, subject: str, words: str) -> Complaint:
        system, thing = self.known.system, None
        if subject and not alert:
            if is_this_machine(subject):
                thing = symptoms.this_machine(system)
            elif found := system.find(subject):
                thing = found[0].whole
            elif alert := next(iter(self._resolved(subject)), None):
                self._look_back_to(alert)
            elif self.gaps or "k8s_problems" in self.context.tools:
                # The cluster, or the source that failed, may know the name.
                thing = Thing("service", subject)
            else:
                raise system.unknown(subject, "service", "host", "alert")
            alert = alert or symptoms.likeliest(
                [one for one in self.firing if self.thing_of(one) is thing], words
            )
        if words and not (subject and alert) and (past := self._past(thing, words)):
            self._look_back_to(alert := past)
        complaint = self._with_rule(Complaint(thing, alert, words))
        is_a_guess = thing and alert and not alert.ended and not symptoms.is_named_in(alert, words)
        if thing and is_a_guess and symptoms.is_beside_the_point(complaint, thing):
            return Complaint(thing, None, words)
        return complaint

    def _with_rule(self, complaint: Complaint) -> Complaint:
        if alert := complaint.alert:
            with self.reading("the alert's own series") as reader:
                if reader:
                    symptoms.read_rule(complaint, reader.prometheus, self.end)
            complaint.thing = complaint.thing or self.thing_of(alert, complaint.rule)
        return complaint

    def _past(self, thing: Thing | None, words: str) -> Alert | None:
        """A resolved alert, for words about a time such as "overnight"."""
        if not re.search(f"(?i){one_of('times.stretches')}", words):
            return None
        return symptoms.likeliest(
            [one for one in self._resolved() if thing in (None, self.thing_of(one))], words
        )

    def _resolved(self, name: str = "") -> list[Alert]:
        with suppress(OpsagentError):
            if self._is_reachable:
                settings, deadline = self.context.config.settings, self.context.deadline
                return resolved(settings, deadline, self.now, name)
        return []


def _reason(error: OpsagentError) -> str:
    return one_line(str(error), 200).rstrip(".")
