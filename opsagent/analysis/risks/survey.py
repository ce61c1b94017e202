"""Runs every search for a risk, and keeps account of what could not be searched."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial

from opsagent.analysis.risks import expiring, gauges, growing, restarting
from opsagent.analysis.risks.coverage import Rules
from opsagent.analysis.risks.records import Look, Looked, Risk, Search, named
from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.deadline import in_background
from opsagent.core.errors import OpsagentError
from opsagent.core.text import first_few, one_line

_LANES = 2
"""Searches that run at once. More would crowd out others' queries on a busy server."""


@dataclass
class Survey:
    risks: list[Risk] = field(default_factory=list)
    """The soonest first, and then those without a time."""
    series: dict[str, int] = field(default_factory=dict)
    """By resource, how many had enough history to judge."""
    too_new: int = 0
    unchecked: list[str] = field(default_factory=list)
    """Sentences. Any of them means that a risk may be missing."""
    rules: Rules | None = None
    """None where they could not be read."""


def survey(search: Search, connect: Callable[[], Prometheus]) -> Survey:
    """Raises where Prometheus can't be reached at all. A search that fails later is listed as unchecked."""
    found, prometheus = Survey(), search.prometheus
    names = set(prometheus.index("label/__name__/values", search.now - timedelta(hours=1), search.now))
    measured, left_out = gauges.gauges(names)
    if left_out:
        prometheus.notes.append(
            f"There are too many such metrics to read these too: {first_few(left_out, 3)}."
        )
    down = [*_down(search)]
    failed: dict[str, list[str]] = {}
    looks = [*_looks(measured, names)]
    lanes = [in_background(partial(_run, looks[n::_LANES], search, connect)) for n in range(_LANES)]
    outcomes = [lane.result() for lane in lanes]
    for n, (resource, _) in enumerate(looks):
        if isinstance(looked := outcomes[n % _LANES][n // _LANES], str):
            failed.setdefault(looked, []).append(resource)
            continue
        found.risks += looked.risks
        found.too_new += looked.too_new
        if looked.series > looked.too_new:
            found.series[resource] = found.series.get(resource, 0) + looked.series - looked.too_new
        elif looked.series:
            failed.setdefault("Prometheus has too little history", []).append(resource)
        if looked.there_may_be_more:
            found.unchecked.append(
                f"Only the likeliest risks to {resource} were judged, so more may be left out."
            )
    found.unchecked += [
        f"Could not check {', '.join(dict.fromkeys(some))}: {why}." for why, some in failed.items()
    ]
    found.unchecked += down
    found.risks = _ranked(found.risks)
    if found.risks:
        found.rules = _rules(search)
    return found


def _run(
    looks: list[tuple[str, Look]], search: Search, connect: Callable[[], Prometheus]
) -> list[Looked | str]:
    """What each found, or why it failed. A client serves one thread."""
    outcomes: list[Looked | str] = []
    with connect() as prometheus:
        for _, look in looks:
            try:
                outcomes.append(look(replace(search, prometheus=prometheus)))
            except OpsagentError as error:
                outcomes.append(one_line(str(error), 200).rstrip("."))
    search.prometheus.warnings += [
        one for one in prometheus.warnings if one not in search.prometheus.warnings
    ]
    return outcomes


def _ranked(risks: list[Risk]) -> list[Risk]:
    """Each once: a pod's restarts show in two metrics, and a queue's depth in several."""
    first: dict[tuple[str, str], Risk] = {}
    for risk in sorted(
        risks, key=lambda one: (one.forecast.seconds if one.forecast else math.inf, -one.growth)
    ):
        first.setdefault((risk.subject.label, risk.cause), risk)
    return list(first.values())


def _looks(measured: list[gauges.Gauge], names: set[str]) -> Iterator[tuple[str, Look]]:
    for metric in gauges.certificates(names):
        yield "certificates", partial(expiring.look, metric)
    for gauge in measured:
        yield gauge.resource.replace("_", " ").replace("queue", "queues"), partial(growing.look, gauge)
    for metric in gauges.restart_counts(names):
        yield "restarts", partial(restarting.look, metric)


def _down(search: Search) -> Iterator[str]:
    down = [one.labels for one in search.prometheus.query("up == 0", search.now) if search.wants(one.labels)]
    if names := sorted({named(search.subject_of(labels, "up")) for labels in down}):
        yield f"Could not check {first_few(names, 3)}: the scrape is down."


def _rules(search: Search) -> Rules | None:
    try:
        groups = search.prometheus.get("rules")["groups"]
    except OpsagentError:
        return None
    return Rules(groups or [])
