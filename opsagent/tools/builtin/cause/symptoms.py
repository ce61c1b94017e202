"""What the trouble is: a thing, a quantity and an onset, from an alert or from what someone says.

An alert's rule comes from its `generatorURL` (read, never fetched) or from Prometheus, and is read without
its threshold to date the onset. The symptom's own series are never a cause. With no subject, the words of
`symptom` choose among the troubles; with one such as "overnight", among the last day's resolved alerts.
"""

import math
import re
from dataclasses import dataclass, field, replace
from datetime import datetime

from opsagent.analysis.alerts import report as alert_text
from opsagent.analysis.alerts.firing import Alert
from opsagent.analysis.alerts.rules import expression_of
from opsagent.analysis.causes.departures import departure
from opsagent.analysis.causes.ranking import Graph
from opsagent.analysis.causes.records import RESOURCES, SERVING, Clue, Symptom
from opsagent.analysis.series.trends import thin
from opsagent.clients.machine import is_loopback, is_own_name, machine_name
from opsagent.clients.prometheus.batch import ask_all_over
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import Outline, watched
from opsagent.core.readings import Finding
from opsagent.core.records import Chart
from opsagent.core.text import one_line
from opsagent.map.declaration import vocabulary
from opsagent.map.names import words_of
from opsagent.map.records import Thing
from opsagent.map.system import SystemMap

WAIT_SECONDS = 360
"""How long before its alert a fault is first looked for. A rule has a window, and then waits."""
_LATE_SECONDS, _POINTS = 90, 180
_PLAIN = 4.0
"""The weight of a clue that is trouble beyond doubt, where no alert says so."""
_VAGUE = ("up", "requests")
"""Their words are said of any trouble, as in "it is down" and "requests hang"."""
_CLIMB_SECONDS = 3600
"""How well the start of a climb of hours is known."""
_RULE_LABELS = ("__name__", "alertname", "severity")


@dataclass
class Complaint:
    """What is known of the trouble before any signal is read."""

    thing: Thing | None
    alert: Alert | None
    words: str = ""
    rule: str = ""
    began: float | None = None
    """When the rule's own series left its level."""
    charts: list[Chart] = field(default_factory=list)

    @property
    def fired(self) -> float | None:
        return self.alert.started.timestamp() if self.alert and self.alert.started else None

    @property
    def earliest(self) -> float | None:
        return self.began - _LATE_SECONDS if self.began else self.fired and self.fired - WAIT_SECONDS


def this_machine(system: SystemMap) -> Thing:
    return next((host for host in system.of_kind("host") if is_here(host)), None) or Thing(
        "host", machine_name()
    )


def is_here(thing: Thing) -> bool:
    return thing.kind == "host" and any(map(is_own_name, (thing.name, *thing.aliases)))


def thing_of(alert: Alert, system: SystemMap, rule: str = "", is_local: bool = False) -> Thing:
    """`is_local` says that loopback in its labels means this machine."""
    if thing := replace(alert, rule=rule or alert.rule).thing_in(system):
        return thing
    subject = next(iter(alert.subjects(system.service_label)), alert.entity)
    subject = subject.within if subject.kind == "mount" and subject.within else subject
    address = re.sub(r"^\[(.*)\]:\d+$|^([^:]*):\d+$", r"\1\2", subject.name)
    if subject.kind == "host" and (is_own_name(address) or (is_local and is_loopback(address))):
        return this_machine(system)
    scope = (
        {"namespace": subject.within.name} if subject.within and subject.within.kind == "namespace" else {}
    )
    return next(iter(system.named(subject.name)), None) or Thing(subject.kind, subject.name, scope=scope)


def read_rule(complaint: Complaint, prometheus: Prometheus, end: float) -> None:
    """The rule is read without its threshold, for the onset and a chart. It is the symptom, and no clue."""
    alert = complaint.alert
    if not alert or not (expression := expression_of(alert, prometheus)):
        return
    complaint.rule = query = watched(expression)
    fired = min(complaint.fired or end, end)
    start = fired - max(1800, 2 * (end - fired))
    found = ask_all_over(prometheus, [query], start, end, math.ceil((end - start) / _POINTS))[query]
    for series in [series for series in found if _is_its(series, alert)][:1]:
        points = [point for point in series.points if math.isfinite(point[1])]
        complaint.charts = (
            [Chart(f"The value behind {one_line(alert.name, 100)}", thin(points))] if points else []
        )
        moves = (
            departure(points, 0, falling=falling, not_before=not_before)
            for not_before in (fired - WAIT_SECONDS, -math.inf)
            for falling in (False, True)
        )
        if (moved := next(filter(None, moves), None)) and moved.began <= fired and not moved.is_gradual:
            complaint.began = moved.began


def _is_its(series: Series, alert: Alert) -> bool:
    """Without its threshold a rule matches the healthy things too. An alert has its series' labels, and more."""
    return all(
        key in _RULE_LABELS or alert.labels.get(key, text) == text for key, text in series.labels.items()
    )


def quantities_of(complaint: Complaint, thing: Thing) -> frozenset[str]:
    """By the metrics of the alert's rule, or else by the words of its name or of the complaint."""

    def families(metrics: list[str]) -> set[str]:
        return {re.sub("_(bucket|sum|count)$", "", name) for name in metrics}

    outline = Outline.of(complaint.rule)
    ruled = {
        signal.quantity
        for signal in thing.signals()
        if families(signal.measure.metrics) & families(outline.metrics)
    }
    # A timer's count may also count requests, and requests are also what an error ratio is made of.
    is_timing = any(not name.endswith(("_count", "_total")) for name in outline.metrics)
    if "latency" in ruled and is_timing:
        return frozenset({"latency"})
    if "error ratio" in ruled and ("/" in outline.operators or "~" in complaint.rule):
        return frozenset({"error ratio"})
    if ruled:
        return frozenset(ruled - {"error ratio", "latency"} or ruled)
    return _quantities_in(f"{complaint.words} {complaint.alert.name if complaint.alert else ''}")


def _quantities_in(text: str) -> frozenset[str]:
    said = f" {' '.join(words_of(text))} "
    found = frozenset(
        name
        for name, measure in vocabulary().items()
        if any(
            f" {word} " in said or (not word.isascii() and word in said) for word in (name, *measure.words)
        )
    )
    # As in "the queue is backing up".
    return found - {"up"} or found


def asked_of(thing: Thing, words: str) -> frozenset[str]:
    """The thing's own quantities that the words name. Then no other trouble of it is the symptom."""
    return frozenset(
        name
        for name in _quantities_in(words).difference(_VAGUE)
        if (signal := thing.signal(name)) and signal.measure.worse != "neither"
    )


def is_beside_the_point(complaint: Complaint, thing: Thing) -> bool:
    """Whether its alert is known to be about another quantity than the words are."""
    asked, about = asked_of(thing, complaint.words), quantities_of(replace(complaint, words=""), thing)
    return bool(asked and about) and not any(_answers(quantity, asked) for quantity in about)


def _answers(quantity: str, asked: frozenset[str]) -> bool:
    """What is down also fails and hangs, but is short of nothing."""
    return quantity in asked or (quantity == "up" and not asked <= RESOURCES)


def _shows(clue: Clue, asked: frozenset[str]) -> bool:
    told = {"errors": "error ratio", "log": "error ratio", "latency": "latency", "network": "latency"}
    return _answers(clue.quantity, asked) or told.get(clue.kind) in asked


def is_named_in(alert: Alert, words: str) -> bool:
    return any(map(alert.is_named, re.findall(r"[\w-]+", words, re.ASCII)))


def likeliest(alerts: list[Alert], words: str) -> Alert | None:
    """One that the words name, then one about the same quantity, and otherwise the first."""
    said = _quantities_in(words)
    return min(
        alerts,
        key=lambda alert: (not is_named_in(alert, words), said.isdisjoint(_quantities_in(alert.name))),
        default=None,
    )


def described(complaint: Complaint, clues: list[Clue], graph: Graph) -> Complaint:
    """For one that names nothing. "Why is it slow?" is about what is slow, though something worse may be firing."""
    alert, said = complaint.alert, _quantities_in(complaint.words)
    if alert and (is_named_in(alert, complaint.words) or said & _quantities_in(alert.name)):
        return complaint
    thing = _worst([clue for clue in clues if clue.quantity in said], graph, said)
    return Complaint(thing, None, complaint.words) if thing else complaint


def symptom_of(
    complaint: Complaint,
    clues: list[Clue],
    graph: Graph,
    end: float,
    now: datetime,
    climb: Clue | None = None,
) -> Symptom | None:
    """None where nothing was named, and nothing shows trouble. `climb` is the long growth of its quantity."""
    thing = complaint.thing or _worst(clues, graph)
    if not thing:
        return None
    quantities = quantities_of(complaint, thing)
    asked = asked_of(thing, complaint.words) if complaint.thing and not complaint.alert else frozenset()
    if asked:
        clues = [clue for clue in clues if _shows(clue, asked)]
    shown = sorted(
        (
            clue
            for clue in clues
            if clue.thing is thing and _is_trouble(clue, quantities, bool(complaint.alert))
        ),
        key=lambda clue: (clue.quantity not in quantities, clue.kind not in SERVING, -clue.weight),
    )
    own = next((clue for clue in shown if clue.quantity in quantities or clue.kind in SERVING), None)
    if own and own.kind in SERVING and not complaint.rule:
        quantities = frozenset({own.quantity})
    if alert := complaint.alert:
        fired = min(complaint.fired or end, end)
        # What piles up, as a queue does, may take hours to reach the alert's threshold.
        earliest = -math.inf if own and own.kind == "resource" else fired - 1800
        measured = own.began if own and own.began and earliest < own.began <= fired else None
        onset = complaint.began or measured or fired - WAIT_SECONDS / 3
        finding = alert_text.finding(alert, now)
        if climb:
            finding = replace(finding, summary=f"{finding.summary} {climb.finding.summary}")
        if climb and climb.began and climb.began < onset - _CLIMB_SECONDS:
            # The alert tells only when a threshold was passed.
            return Symptom(thing, finding, quantities, climb.began, climb.began + _CLIMB_SECONDS)
        return Symptom(thing, finding, quantities, onset, fired + _LATE_SECONDS)
    if climb:
        onset = climb.began or end
        return Symptom(thing, climb.finding, quantities, onset, onset + _CLIMB_SECONDS, is_asked=bool(asked))
    if not (first := own or next(iter(shown), None)):
        # A host is not well while a service on it is in trouble.
        guest = _worst([clue for clue in clues if clue.thing in graph.guests[thing]], graph)
        if guest and not asked:
            return symptom_of(replace(complaint, thing=guest), clues, graph, end, now)
        return Symptom(
            thing,
            Finding(thing.entity, "none", f"{thing.name} shows no trouble."),
            quantities,
            end,
            end,
            False,
            bool(asked),
        )
    # Without an alert to date it by, a cause may be seen a little after its effect.
    latest = first.began + WAIT_SECONDS if first.began and own else end
    return Symptom(thing, first.finding, quantities, first.began or end, latest, is_asked=bool(asked))


def _is_trouble(clue: Clue, quantities: frozenset[str], is_alerting: bool) -> bool:
    if clue.quantity in quantities:
        return is_alerting or clue.kind in ("standing", "notice") or clue.weight >= 0.75 * _PLAIN
    return (
        clue.kind in ("outage", "tool", "limit", "log", "network", "part", *SERVING) and clue.weight >= _PLAIN
    )


def _worst(clues: list[Clue], graph: Graph, quantities: frozenset[str] = frozenset()) -> Thing | None:
    """Of the things in trouble, the one nearest to the users: the cause is then looked for below it."""
    weights: dict[Thing, float] = {}
    for clue in clues:
        if _is_trouble(clue, quantities, False):
            weights[clue.thing] = max(clue.weight, weights.get(clue.thing, 0))
    worst = max(weights, key=weights.__getitem__, default=None)
    above = [thing for thing in weights if worst in graph.below(thing)]
    return max(above, key=lambda thing: len(graph.below(thing)), default=worst)
