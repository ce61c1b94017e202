"""The series that moved most. The server screens all of them, and only the few that it picks are fetched."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from opsagent.analysis import levels
from opsagent.analysis.health.events import MAJOR, MINOR, NOTABLE, Change, Scope
from opsagent.analysis.health.moves import Move, Points, find_move
from opsagent.analysis.health.timelines import read_timelines, watched
from opsagent.clients.prometheus.batch import ask_all_over
from opsagent.clients.prometheus.client import Prometheus, QueryError, Series
from opsagent.clients.prometheus.promql import equals, in_groups, quote, select
from opsagent.core.readings import Entity
from opsagent.core.text import one_line
from opsagent.language.amounts import in_unit
from opsagent.map.meaning import measure_of_name
from opsagent.map.names import SERVICE_LABELS
from opsagent.map.reading import Reader
from opsagent.map.records import Thing, conventions_of

_SERVICE_CAUSES = {"error ratio": "errors", "latency": "latency", "requests": "traffic"}
_MOST_BY_NAME = 60
"""Metrics that are screened where the store takes no pattern for a name."""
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
    thing: Thing | None
    subject: Entity
    name: str
    quantity: str
    unit: str | None
    smallest: float = 0
    """The least change that matters."""
    cause: str = ""
    """Before `_up` or `_down`, where it is a service's own signal."""


def find_signal_moves(reader: Reader, scope: Scope) -> list[Change]:
    """Of the map's signals."""
    signals, step = [signal for thing in scope.things for signal in watched(thing)], _step(scope)
    found = []
    for timeline in read_timelines(
        reader, signals, scope.start - scope.seconds / 2, scope.end, step, max(300, step)
    ):
        signal, measure = timeline.signal, timeline.signal.measure
        what = levels.title(timeline.level(0)).replace("requests", "request rate")
        # What is small in itself is large against a small limit.
        smallest = min(measure.floor or 0, timeline.limit / 5) if timeline.limit else measure.floor or 0
        name, quantity = (
            f"The {what} of {levels.named(timeline.subject)}",
            levels.reading_name(signal.quantity, measure),
        )
        cause = _SERVICE_CAUSES.get(signal.quantity, "")
        found += _moved(
            scope,
            _Watched(signal.thing, timeline.subject, name, quantity, measure.unit, smallest, cause),
            timeline.points,
        )
    return found


def _step(scope: Scope) -> int:
    """Coarser for a large fleet, so that the replies stay small."""
    is_small = len(scope.things) <= 50
    return max(30, scope.seconds // (180 if is_small else 60))


def find_other_moves(reader: Reader, scope: Scope, counters: bool) -> list[Change]:
    """Of any other counter's rate, or of any other gauge."""
    prometheus, wanted = reader.prometheus, _worth_screening(scope, counters)
    selectors = (
        [""]
        if scope.chosen is None
        else list(dict.fromkeys(filter(None, (thing.selector for thing in scope.chosen))))
    )
    picked = [
        labels
        for selector in selectors
        for labels in _picked(prometheus, scope, wanted, selector, counters)
        if labels[_NAME] in wanted or labels[_NAME] not in scope.system.metrics
    ]
    queries = {query: (one, labels) for labels in picked for query, one in [_watch(scope, labels, counters)]}
    # With half as long again before the start, to show what is usual.
    answers = ask_all_over(prometheus, queries, scope.start - scope.seconds / 2, scope.end, _step(scope))
    return [
        change
        for query, (one, labels) in queries.items()
        for series in answers[query]
        if series.labels.keys() - {"__name__"} == labels.keys() - {_NAME}
        for change in _moved(scope, one, series.points)
    ]


def _picked(
    prometheus: Prometheus, scope: Scope, wanted: set[str], selector: str, counters: bool
) -> list[dict[str, str]]:
    def named(series: str, name: str = "$1") -> str:
        """Functions drop a series' name, so it is kept in a label."""
        return f'label_replace({series},"{_NAME}",{quote(name)},"__name__","(.+)")'

    try:
        groups = [
            named(f"{{{','.join(filter(None, [names, selector]))}}}")
            for names in _name_matchers(scope, wanted, counters)
        ]
        return [labels for series in groups for labels in _screen(prometheus, scope, series, counters)]
    except QueryError:
        # Google's and Azure's stores take no pattern for a metric's name.
        names = sorted(wanted, key=len)[:_MOST_BY_NAME]
        if len(wanted) > len(names):
            prometheus.notes.append(
                f"Of {len(wanted):,} other metrics, this store let {len(names)} be screened."
            )
        each = (named(select(name, selector), name) for name in names)
        return [
            labels
            for group in in_groups(each, 3000)
            for labels in _screen(prometheus, scope, f"({' or '.join(group)})", counters)
        ]


def _worth_screening(scope: Scope, counters: bool) -> set[str]:
    """Not those that the map's signals are read from."""
    conventions = conventions_of(scope.system.things)
    measures = [measure for convention in conventions for measure in convention.quantities.values()]
    families = {name.removesuffix("_count") for measure in measures for name in measure.metrics}
    covered = {name + ending for name in families for ending in ("", "_count", "_sum")}
    return {
        name
        for name, metric in scope.system.metrics.items()
        if metric.type == ("counter" if counters else "gauge")
        and name not in covered
        and not re.fullmatch(_LEFT_OUT, name)
    }


def _name_matchers(scope: Scope, wanted: set[str], counters: bool) -> list[str]:
    """One query by their names. Where there are too many, by their endings, and by name where those mislead."""
    if len(groups := list(in_groups(sorted(wanted), _NAME_CHARS))) <= 1:
        return [equals("__name__", *group) for group in groups]
    fitting = {name for name in scope.system.metrics if bool(re.fullmatch(_COUNTER, name)) == counters}
    unwanted = sorted(name for name in fitting - wanted if not re.fullmatch(_LEFT_OUT, name))
    left_out = "|".join(
        [_LEFT_OUT, *[_COUNTER] * (not counters), *map(re.escape, next(in_groups(unwanted, _NAME_CHARS), []))]
    )
    by_ending = f"__name__=~{quote(_COUNTER if counters else '.+')},__name__!~{quote(left_out)}"
    odd = islice(in_groups(sorted(wanted - fitting), _NAME_CHARS), _MOST_ODD_GROUPS)
    return [by_ending, *(equals("__name__", *group) for group in odd)]


def _screen(prometheus: Prometheus, scope: Scope, series: str, counters: bool) -> list[dict[str, str]]:
    """The labels of those that vary most in the window, against how much they did before it."""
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


def _watch(scope: Scope, labels: dict[str, str], is_counter: bool) -> tuple[str, _Watched]:
    metric, own = labels[_NAME], {key: text for key, text in labels.items() if key not in (_NAME, "__name__")}
    query, measure = select(metric, *(equals(*pair) for pair in own.items())), measure_of_name(metric)
    thing = scope.system.thing_of(own)
    subject = scope.system.place(thing, own) if thing else Entity("job", own.get("job", ""))
    where = levels.named(subject)
    telling = {key: text for key, text in own.items() if key not in (*SERVICE_LABELS, "instance")}
    name = one_line(Series({"__name__": metric, **telling}, []).name, 120) + f" of {where}" * bool(where)
    for key, text in sorted(telling.items())[:3]:
        subject = Entity("mount" if key == "mountpoint" else key, text, subject if subject.name else None)
    subject = subject if subject.name else Entity("metric", metric)
    if not is_counter:
        return query, _Watched(thing, subject, name, measure.quantity, measure.unit)
    unit = f"{measure.unit}_per_second" if measure.unit else "per_second"
    # A few events more or less are chance.
    smallest = 0.05 if measure.unit in (None, "seconds") else 0
    return f"rate({query}[{max(300, _step(scope))}s])", _Watched(
        thing,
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
            watched.thing,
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
            points[-1][0] if move.came_back else None,
        )
    ]


def _weight(move: Move, watched: _Watched, is_symptom: bool) -> int:
    is_large = move.factor >= 3 or (watched.unit == "percent" and abs(move.after - move.before) >= 25)
    if is_symptom or watched.cause == "traffic":
        return MAJOR if is_large else NOTABLE
    return NOTABLE if is_large and not watched.cause else MINOR
