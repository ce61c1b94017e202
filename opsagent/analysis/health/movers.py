"""The series that moved most. The server screens all of them, and only the few that it picks are fetched."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from opsagent.analysis.fleet import measures
from opsagent.analysis.health.events import MAJOR, MINOR, NOTABLE, Change, Scope
from opsagent.analysis.health.moves import Move, Points, find_move
from opsagent.analysis.health.signals import MOST_BY_NAME, Signals
from opsagent.clients.prometheus.batch import ask_all_over
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import equals, in_groups, quote, select
from opsagent.core.readings import Entity
from opsagent.core.text import one_line
from opsagent.language.amounts import in_unit
from opsagent.map.conventions import SERVICE_LABELS
from opsagent.map.meaning import measure_of_name
from opsagent.map.records import Family, Service

_PICKED, _PICKED_PER_METRIC, _SCREEN_STEPS = 20, 3, 20
_NAME_CHARS, _MOST_ODD_GROUPS = 4000, 3
_COUNTER = ".*_(total|count|sum)"
_NAME = "opsagent_metric"
# Clocks, buckets, the scrape's and the runtime's own churn, and what is looked at in a better form.
_LEFT_OUT = (
    ".*_(bucket|created|info|up|timestamp|timestamp_seconds|time_seconds|uptime|uptime_seconds)|up|ALERTS.*"
    "|(scrape|go_gc|go_memstats|promhttp|node_cpu|node_memory|node_scrape|node_timex|node_load)[_0-9].*"
)


@dataclass(frozen=True)
class _Watched:
    query: str
    subject: Entity
    name: str
    quantity: str
    unit: str | None
    smallest: float = 0
    """The least change that matters."""
    cause: str = ""
    """Before `_up` or `_down`, where it is a service's own signal."""
    share_of: str = ""
    """A query to divide by. Done here, it spares the server reading the same series three times."""


def find_signal_moves(prometheus: Prometheus, scope: Scope) -> list[Change]:
    """Of services' traffic, errors and latency, and of hosts' CPU and memory."""
    catalog = scope.catalog
    services = [scope.service] if scope.service else list(catalog.services.values())
    if scope.hosts and not scope.service:
        services = [
            one for one in services if any(host.name in scope.hosts for host in catalog.hosts_of(one))
        ]
    window, together = f"{max(300, _step(scope))}s", len(services) > MOST_BY_NAME
    watched = [
        (one, each) for one in services for each in _signals(Signals(catalog, one, window, together), one)
    ]
    vitals = {}
    if (machines := scope.machines) is not None and catalog.machines:
        where = machines or 'instance!=""'
        vitals = {"cpu_used": measures.cpu_used(where), "memory_used": measures.memory_used(where)}
    answers = _timelines(
        prometheus,
        scope,
        [*(query for _, each in watched for query in (each.query, each.share_of) if query), *vitals.values()],
    )

    def points(query: str, family: Family) -> Points:
        is_shared = together and family.label
        return next(
            (
                one.points
                for one in answers[query]
                if not is_shared or one.labels.get(family.label) == family.value
            ),
            [],
        )

    found = []
    for service, each in watched:
        if family := service.latency if each.cause == "latency" else service.requests:
            its = points(each.query, family)
            if each.share_of:
                failed = dict(its)
                its = [
                    (time, 100 * failed.get(time, 0) / every)
                    for time, every in points(each.share_of, family)
                    if every
                ]
            found += _moved(scope, each, its)
    for quantity, query in vitals.items():
        for series in answers[query]:
            host = catalog.place(series.labels.get("instance", ""))
            name = f"{host.name}'s {quantity.replace('_', ' ')}"
            found += _moved(scope, _Watched(query, host, name, quantity, "percent", 15), series.points)
    return found


def _signals(signals: Signals, service: Service) -> Iterator[_Watched]:
    # Quantiles would read every bucket of every service. The mean moves with them, at a tenth of the cost.
    for query, name, quantity, unit, smallest, cause in (
        (signals.failures(), "error ratio", "error_ratio", "percent", 1, "errors"),
        (signals.latency("mean"), "mean latency", "latency", "seconds", 0.01, "latency"),
        (signals.requests(), "request rate", "request_rate", "per_second", 0.2, "traffic"),
    ):
        if query:
            yield _Watched(
                query,
                service.entity,
                f"{service.name}'s {name}",
                quantity,
                unit,
                smallest,
                cause,
                signals.requests() * (cause == "errors"),
            )


def _step(scope: Scope) -> int:
    """Coarser for a large fleet, so that the replies stay small."""
    is_small = scope.service or scope.hosts or len(scope.catalog.services) + len(scope.catalog.machines) <= 50
    return max(30, scope.seconds // (180 if is_small else 60))


def _timelines(prometheus: Prometheus, scope: Scope, queries: list[str]) -> dict[str, list[Series]]:
    """With half as long again before the start, to show what is usual."""
    return ask_all_over(prometheus, queries, scope.start - scope.seconds / 2, scope.end, _step(scope))


def find_other_moves(prometheus: Prometheus, scope: Scope, counters: bool) -> list[Change]:
    """Of any other counter's rate, or of any other gauge."""
    wanted = _worth_screening(scope, counters)
    picked = [
        labels
        for names in _name_matchers(scope, wanted, counters)
        for matcher in scope.matchers
        for labels in _screen(prometheus, scope, ",".join(filter(None, [names, matcher])), counters)
        if labels[_NAME] in wanted or labels[_NAME] not in scope.catalog.metrics
    ]
    watched = [_watch(scope, labels, counters) for labels in picked]
    answers = _timelines(prometheus, scope, [one.query for one in watched])
    return [
        change
        for one, labels in zip(watched, picked, strict=True)
        for series in answers[one.query]
        if series.labels.keys() - {"__name__"} == labels.keys() - {_NAME}
        for change in _moved(scope, one, series.points)
    ]


def _worth_screening(scope: Scope, counters: bool) -> set[str]:
    """Not a service's requests and latency, which are looked at as its signals."""
    catalog = scope.catalog
    families = [
        one.metric
        for service in catalog.services.values()
        for one in (service.requests, service.latency)
        if one
    ]
    covered = {name.removesuffix("_count") + ending for name in families for ending in ("", "_count", "_sum")}
    return {
        name
        for name, metric in catalog.metrics.items()
        if (metric.type == "counter") == counters
        and name not in covered
        and not re.fullmatch(_LEFT_OUT, name)
    }


def _name_matchers(scope: Scope, wanted: set[str], counters: bool) -> list[str]:
    """One query by their names. Where there are too many, by their endings, and by name where those mislead."""
    if len(groups := list(in_groups(sorted(wanted), _NAME_CHARS))) <= 1:
        return [equals("__name__", *group) for group in groups]
    fitting = {name for name in scope.catalog.metrics if bool(re.fullmatch(_COUNTER, name)) == counters}
    unwanted = sorted(name for name in fitting - wanted if not re.fullmatch(_LEFT_OUT, name))
    left_out = "|".join(
        [_LEFT_OUT, *[_COUNTER] * (not counters), *map(re.escape, next(in_groups(unwanted, _NAME_CHARS), []))]
    )
    by_ending = f"__name__=~{quote(_COUNTER if counters else '.+')},__name__!~{quote(left_out)}"
    odd = islice(in_groups(sorted(wanted - fitting), _NAME_CHARS), _MOST_ODD_GROUPS)
    return [by_ending, *(equals("__name__", *group) for group in odd)]


def _screen(prometheus: Prometheus, scope: Scope, matchers: str, counters: bool) -> list[dict[str, str]]:
    """The labels of those that vary most in the window, against how much they did before it."""
    # Functions drop a series' name, so it is kept in a label.
    series = f'label_replace({{{matchers}}},"{_NAME}","$1","__name__","(.+)")'
    step = max(60, scope.seconds // _SCREEN_STEPS)
    if counters:
        series = f"rate({series}[{max(300, 2 * step)}s:{step}s])"
    at = datetime.fromtimestamp(scope.end, UTC)
    # Where there is no history before the window, its own first half stands in.
    for offset in (scope.seconds - 2 * step, scope.seconds // 4):
        before = f"{series}[{scope.seconds // 2}s:{step}s] offset {max(step, offset)}s"
        usual = f"stddev_over_time({before}) + abs(avg_over_time({before})) / 20 + 0.001"
        score = f"stddev_over_time({series}[{scope.seconds + step}s:{step}s]) / ({usual})"
        if found := prometheus.query(
            f"topk({_PICKED}, topk by ({_NAME}) ({_PICKED_PER_METRIC}, {score}))", at
        ):
            return [one.labels for one in found if one.value > 1 and _NAME in one.labels]
    return []


def _watch(scope: Scope, labels: dict[str, str], is_counter: bool) -> _Watched:
    metric, own = labels[_NAME], {key: text for key, text in labels.items() if key not in (_NAME, "__name__")}
    query, measure = select(metric, *(equals(*pair) for pair in own.items())), measure_of_name(metric)
    subject, where = scope.place(own)
    telling = {key: text for key, text in own.items() if key not in (*SERVICE_LABELS, "instance")}
    name = one_line(Series({"__name__": metric, **telling}, []).name, 120) + f" of {where}" * bool(where)
    for key, text in sorted(telling.items())[:3]:
        subject = Entity("mount" if key == "mountpoint" else key, text, subject if subject.name else None)
    subject = subject if subject.name else Entity("metric", metric)
    if not is_counter:
        return _Watched(query, subject, name, measure.quantity, measure.unit)
    unit = f"{measure.unit}_per_second" if measure.unit else "per_second"
    # A few events more or less are chance.
    smallest = 0.05 if measure.unit in (None, "seconds") else 0
    return _Watched(
        f"rate({query}[{max(300, _step(scope))}s])",
        subject,
        f"The rate of {name}",
        f"{measure.quantity}_rate",
        unit,
        smallest,
    )


def _moved(scope: Scope, watched: _Watched, points: Points) -> list[Change]:
    move = find_move(points, scope.start)
    if not move or abs(move.after - move.before) < watched.smallest:
        return []
    if watched.cause and move.factor < (2 if move.came_back else 1.5):
        return []
    rose = move.after > move.before
    before, after = (in_unit(value, watched.unit) for value in (move.before, move.after))
    summary = f"{watched.name} {'rose' if rose else 'fell'} from {before} to {after} at about {scope.clock(move.began)}"
    cause = f"{watched.cause or watched.quantity}_{'up' if rose else 'down'}"
    summary += ", and came back." if move.came_back else "."
    is_symptom = cause in ("errors_up", "latency_up", "traffic_down")
    weight = _weight(move, watched, is_symptom)
    return [
        Change(
            watched.subject,
            cause,
            move.began,
            weight,
            summary,
            is_symptom,
            watched.quantity,
            move.before,
            move.after,
            watched.unit,
        )
    ]


def _weight(move: Move, watched: _Watched, is_symptom: bool) -> int:
    is_large = move.factor >= 3 or (watched.unit == "percent" and abs(move.after - move.before) >= 25)
    if is_symptom or watched.cause == "traffic":
        return MAJOR if is_large else NOTABLE
    return NOTABLE if is_large and not watched.cause else MINOR
