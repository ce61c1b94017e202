"""Conventions for an application's own metrics, which no file describes. They are guessed from names and labels."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from opsagent.clients.prometheus.promql import select
from opsagent.config.prometheus import CatalogSettings, ServiceSettings
from opsagent.map import names
from opsagent.map.declaration import Calls, Convention, Identity, Measure, vocabulary
from opsagent.map.meaning import measure_of_name
from opsagent.map.names import words_of
from opsagent.map.reading import Reader
from opsagent.map.records import TIMERS, Labels, Metric, Signal, Thing, View
from opsagent.map.sightings import Sighting

_MOST_COUNTERS, _MOST_OF_A_KIND, _MOST_FACETS = 150, 30, 6
"""They bound the number of queries."""
_SAYS_NOTHING = {"__name__", "job", "le", "quantile", "exception", "container", "endpoint", "pod", "instance"}
_USED = frozenset(
    {"used", "usage", "open", "active", "current", "allocated", "connected", "in", "use", "inuse", "busy"}
)
_LIMIT = frozenset({"max", "maximum", "limit", "capacity"})
_QUEUE = r"(?:^|[_.])(?:queued?|backlog|lag|pending|waiting|messages_ready|unacked)(?:$|[_.])"
_NO_DEPTH = (
    r"[_.](?:total|count|sum|bucket|created|info|capacity|limit|max|bytes|consumers|reason)$"
    r"|timestamp|_time_|offset"
)
_CERTIFICATE = r"(?=.*(?:cert|ssl|tls|x509))(?=.*(?:expir(?:y|e|es|ation)(?:[_.]|$)|not_after))"
_CORRECTED, _SURE, _UNSURE = 10, 0, -2
"""Priorities. A proxy's report of a service lies between the last two."""


@dataclass
class _Counter:
    """One that may count requests or failures, as one thing has it."""

    metric: str
    view: View
    example: Labels
    statuses: dict[str, set[str]] = field(default_factory=dict)

    @property
    def failed(self) -> str:
        return names.failures(self.statuses)[1]

    @property
    def stem(self) -> list[str]:
        return [
            word.removesuffix("s")
            for word in words_of(self.metric)
            if word not in ("total", *names.FAILED_WORDS)
        ]


class Guesses:
    def __init__(
        self, metrics: dict[str, Metric], declared: list[Convention], settings: CatalogSettings
    ) -> None:
        self._metrics, self._settings = metrics, settings
        owned = tuple(start for convention in declared for start in convention.owns)
        described = {
            re.sub("_(count|sum|bucket)$", "", name)
            for convention in declared
            for measure in convention.quantities.values()
            for name in measure.metrics
        }
        self._own = {
            name: metric
            for name, metric in metrics.items()
            if not name.startswith(owned)
            and ":" not in name
            and re.sub("_(count|sum|bucket)$", "", name) not in described
        }
        self._named = {
            name
            for service in settings.services.values()
            for name in (
                service.requests,
                service.latency_family and self._counted_by(service.latency_family),
            )
            if name in metrics
        }
        gauges = sorted((name for name, metric in self._own.items() if metric.type == "gauge"), key=len)
        self.gauges = list(_gauge_conventions(gauges, self._own))
        """Those whose meaning the name settles."""
        self._counters = [Convention(name) for name in self._counter_names()]
        self._calls = [
            Convention(self._counted_by(name), Identity(scraped=True)) for name in self._call_timers()
        ]
        infos = sorted(filter(names.may_hold_version, gauges), key=names.version_metric_order)
        self._infos = [Convention(name, Identity(scraped=True)) for name in infos[: 2 * _MOST_OF_A_KIND]]
        self.open = [*self._counters, *self._calls, *self._infos]
        """Those whose meaning waits for their labels."""
        self._vague = {
            id(one)
            for one in self._counters
            if self._rank(str(one.when)) == 1 and one.when not in self._named
        }

    def accepts(self, sighting: Sighting) -> bool:
        """A counter with no telling word in its name needs a status to be taken for requests."""
        return id(sighting.convention) not in self._vague or any(map(names.is_status_label, sighting.labels))

    def _counted_by(self, timer: str) -> str:
        return timer if timer in self._metrics and self._metrics[timer].type == "native" else f"{timer}_count"

    def _timer_of(self, counter: str) -> str:
        name = counter.removesuffix("_count")
        return name if name in self._metrics and self._metrics[name].type in TIMERS else ""

    def _rank(self, name: str) -> int:
        return names.serving_rank("_".join(word for word in words_of(name) if word not in names.FAILED_WORDS))

    def _counter_names(self) -> list[str]:
        """A timer is looked at through its count."""
        found = []
        for name, metric in self._own.items():
            stem, _, part = name.rpartition("_")
            if metric.type in TIMERS:
                if names.is_timer(name) and names.serving_rank(name):
                    found.append(self._counted_by(name))
            elif not (part in ("bucket", "sum", "count") and stem in self._metrics) and not metric.unit:
                # Where a store keeps no types, a counter without `_total` passes for a gauge.
                may_count = not metric.is_declared and self._rank(name) > 4 and part in ("requests", "count")
                if (metric.type == "counter" or may_count) and self._rank(name):
                    found.append(name)
        found.sort(key=lambda name: -self._rank(name))
        return list(dict.fromkeys([*sorted(filter(None, self._named)), *found[:_MOST_COUNTERS]]))

    def _call_timers(self) -> list[str]:
        timers = (
            name for name, metric in self._own.items() if metric.type in TIMERS and names.is_timer(name)
        )
        return [name for name in timers if names.CALLING_WORDS.intersection(words_of(name))][:_MOST_OF_A_KIND]

    def settle(
        self,
        reader: Reader,
        examples: dict[int, Labels],
        labels: Collection[str],
        settled: Callable[[Convention], Convention | None],
    ) -> None:
        """Gives each thing, in place of its open views, those that its labels bear out."""
        system, statuses = reader.system, sorted(filter(names.is_status_label, labels))
        corrections: dict[Thing, ServiceSettings] = {}
        for name, correction in self._settings.services.items():
            if not (things := replace(system).named(name, "service")):
                system.things += (things := [Thing("service", name)])
            corrections |= dict.fromkeys(things, correction)
        counting, calling, infos = (
            {id(one) for one in some} for some in (self._counters, self._calls, self._infos)
        )
        counters = {
            Signal(thing, view, "", Measure(whole=True), _seen_today(view), tuple(statuses)): _Counter(
                str(view.convention.when), view, examples[id(view)]
            )
            for thing in system.things
            for view in thing.views
            if id(view.convention) in counting | calling
        }
        by_thing: dict[Thing, list[_Counter]] = {}
        for signal, found in reader.at(counters, system.learnt).items():
            for label, value in {
                pair for series in found for pair in series.labels.items() if pair[0] in statuses
            }:
                counters[signal].statuses.setdefault(label, set()).add(value)
            by_thing.setdefault(signal.thing, []).append(counters[signal])
        served = [one for one in counters.values() if id(one.view.convention) in counting]
        conventions: dict[str, Convention] = {}
        for thing in system.things:
            own = by_thing.get(thing, [])
            serving = [one for one in own if id(one.view.convention) in counting]
            guessed = [
                *self._traffic(thing, serving, corrections.get(thing, ServiceSettings()), served),
                *(pair for one in own if id(one.view.convention) in calling for pair in self._outbound(one)),
                *_versions([view for view in thing.views if id(view.convention) in infos], thing, examples),
            ]
            thing.views = [
                view for view in thing.views if id(view.convention) not in counting | calling | infos
            ]
            for view, guess in guessed:
                if (key := repr(guess)) not in conventions:
                    conventions[key] = settled(guess) or _absent(guess)
                thing.views.append(replace(view, convention=conventions[key], parts={}))

    def _traffic(
        self, thing: Thing, own: list[_Counter], correction: ServiceSettings, everyones: list[_Counter]
    ) -> Iterator[tuple[View, Convention]]:
        def as_requests(counter: _Counter) -> tuple[bool, bool, int, bool, int]:
            rank = names.serving_rank(counter.metric)
            return (
                rank > 4,
                bool(counter.failed),
                rank,
                not self._timer_of(counter.metric),
                -len(counter.metric),
            )

        def chosen(metric: str) -> _Counter:
            users = [counter for counter in everyones if counter.metric == metric]
            if found := next((counter for counter in own if counter.metric == metric), None):
                return found
            if like := thing.signal("requests") or (own and Signal(thing, own[0].view, "", Measure(), "")):
                return _Counter(metric, like.view, {})
            # A service that only the config file names has the whole metric, unless several share it.
            keys = users[0].view.keys[:1] if len(users) > 1 else []
            view = View(Convention(metric), keys, [[thing.name] * len(keys)])
            return replace(users[0], view=view) if users else _Counter(metric, view, {})

        serving = [one for one in own if names.serving_rank(one.metric) > (0 if one.failed else 1)]
        requests = max(serving, key=as_requests, default=None)
        timer = self._counted_by(correction.latency_family) if correction.latency_family else ""
        if correction.requests:
            requests = chosen(correction.requests)
        elif not requests and (declared := thing.signal("requests")):
            requests = chosen(declared.measure.metrics[0]) if correction.errors else None
        elif not requests and timer:
            requests = chosen(timer)
        is_corrected = correction.requests or correction.errors
        priority = _CORRECTED if is_corrected else _SURE if requests and as_requests(requests)[0] else _UNSURE
        if requests:
            quantities = {"requests": Measure(_rate(requests.metric, self._metrics))}
            if failed := correction.errors or requests.failed:
                quantities["failures"] = Measure(_rate(requests.metric, self._metrics, failed))
            elif apart := [
                one.metric
                for one in own
                if names.FAILED_WORDS.intersection(words_of(one.metric))
                and set(one.stem) <= set(requests.stem)
            ]:
                quantities["failures"] = Measure(_rate(min(apart), self._metrics))
            yield requests.view, _convention(requests, quantities, priority)

        def as_latency(counter: _Counter) -> tuple[int, int, bool, int]:
            shared = len(set(counter.stem) & set(requests.stem if requests else ()))
            has_buckets = self._metrics[self._timer_of(counter.metric)].type != "summary"
            return names.serving_rank(counter.metric), shared, has_buckets, -len(counter.metric)

        timers = [
            one
            for one in own
            if self._timer_of(one.metric)
            and (names.serving_rank(one.metric) > 1 or (requests and one.stem[0] == requests.stem[0]))
        ]
        if latency := chosen(timer) if timer else max(timers, key=as_latency, default=None):
            measure = Measure(timer=latency.metric.removesuffix("_count"))
            yield latency.view, _convention(latency, {"latency": measure}, _CORRECTED if timer else priority)

    def _outbound(self, counter: _Counter) -> Iterator[tuple[View, Convention]]:
        if not (
            peer := next(
                (key for key in names.PEER_LABELS if key in counter.example and key not in counter.view.keys),
                "",
            )
        ):
            return
        quantities = {"outbound latency": Measure(timer=self._timer_of(counter.metric), per="callee")}
        if counter.failed:
            every, failed = (
                _rate(counter.metric, self._metrics, matcher) for matcher in ("", counter.failed)
            )
            quantities["outbound error ratio"] = Measure(
                f"100 * ({failed} or 0 * {every}) / {every}", per="callee"
            )
        links = [Calls(counter.metric, [peer])]
        yield (
            counter.view,
            Convention(counter.metric, quantities=quantities, parts={"callee": peer}, links=links),
        )


def _absent(guess: Convention) -> Convention:
    """What the user named counts even if it is not there, so that its absence is reported."""
    quantities = {
        name: replace(measure.over(vocabulary()[name]), promql=measure.promql or select(measure.timer, "$it"))
        for name, measure in guess.quantities.items()
    }
    return replace(guess, quantities=quantities)


def _seen_today(view: View) -> str:
    series = select(str(view.convention.when), "$it")
    glances = [f"count_over_time({series}{when})" for when in ("[1h]", "[5m] offset 6h", "[5m] offset 23h")]
    return f"group({' or '.join(glances)})"


def _rate(metric: str, metrics: dict[str, Metric], matchers: str = "") -> str:
    is_native = metric in metrics and metrics[metric].type == "native"
    return f"sum(rate({select(metric + '_count' * is_native, '$it', matchers)}[$window]))"


def _convention(counter: _Counter, quantities: dict[str, Measure], priority: int) -> Convention:
    """Its parts are the labels that can tell where a change is concentrated, the most telling first."""
    example, base = counter.example, counter.view.convention
    parts = {"version": names.version_label(example), "route": names.route_label(example)}
    scope = names.scope_labels(example).values()
    rest = (
        example.keys()
        - _SAYS_NOTHING
        - {*names.SERVICE_LABELS, *names.HOST_LABELS, *counter.statuses, *scope, *parts.values()}
    )
    parts |= {label: label for label in sorted(rest)[: _MOST_FACETS - 2] if "replica" not in label}
    parts["status"] = names.failures(counter.statuses)[0]
    named = {kind: label for kind, label in parts.items() if label}
    return Convention(
        counter.metric, replace(base.thing, scraped=False), base.where, quantities, named, priority=priority
    )


def _versions(
    infos: list[View], thing: Thing, examples: dict[int, Labels]
) -> Iterator[tuple[View, Convention]]:
    """On an info metric, or else on the target or on the requests."""
    infos = sorted(infos, key=lambda view: names.version_metric_order(str(view.convention.when)))
    others = [view for view in thing.views if not view.convention.is_by_label and view not in infos]
    if thing.kind == "host" or thing.exported_by or thing.signal("version"):
        return
    for view in [*infos, *others]:
        if label := names.version_label(examples.get(id(view), {})):
            metric, series = next(iter(view.convention.anchors.items()))
            yield view, Convention(metric, quantities={"version": Measure(f"group({series})", label=label)})
            return


def _gauge_conventions(gauges: list[str], metrics: dict[str, Metric]) -> Iterator[Convention]:
    def convention(metric: str, like: str, **stated: str) -> Convention:
        """Named after its metric, since a program may have several of a kind."""
        named = measure_of_name(metric)
        defaults = vocabulary().get(like, Measure())
        measure = replace(Measure(select(metric, "$it"), unit=named.unit), **stated)  # type: ignore[arg-type]
        measure = replace(measure.over(defaults), words=[like, *defaults.words] if like else [])
        return Convention(metric, quantities={named.quantity.replace("_", " "): measure}, priority=_UNSURE)

    pairs = dict(_limited(gauges, metrics))
    for metric, limit in list(pairs.items())[:_MOST_OF_A_KIND]:
        like = next((name for name in ("connections", "memory") if name.rstrip("s") in metric), "")
        yield convention(metric, like, limit=select(limit, "$it"))
    queues = [
        name
        for name in gauges
        if re.search(_QUEUE, name) and not re.search(_NO_DEPTH, name) and name not in pairs
    ]
    for metric in queues[:_MOST_OF_A_KIND]:
        yield convention(metric, "lag" if "lag" in words_of(metric) else "queue depth")
    for metric in [name for name in gauges if re.match(_CERTIFICATE, name) and not name.endswith("_created")][
        :_MOST_OF_A_KIND
    ]:
        series = select(metric, "$it")
        yield convention(metric, "certificate", promql=f"({series} > 1e9) - time()", unit="seconds")
    # An exporter that no file describes still says, by such a gauge, whether what it watches answers.
    for metric in [name for name in gauges if re.fullmatch(r"[a-z0-9]+_up", name)][:_MOST_OF_A_KIND]:
        up = Measure(f"min({select(metric, '$it')})")
        yield Convention(metric, Identity(type=metric.removesuffix("_up")), quantities={"up": up})


def _limited(gauges: list[str], metrics: dict[str, Metric]) -> Iterator[tuple[str, str]]:
    """`pool_active` and `pool_max`: two names that differ only in saying "used" and "limit"."""
    words = {name: frozenset(words_of(name)) for name in gauges}
    limits = {parts - _LIMIT - _USED: name for name, parts in words.items() if parts & _LIMIT}
    paired = set()
    # One that says "used" is a better partner than one that says nothing.
    for name, parts in sorted(words.items(), key=lambda pair: not pair[1] & _USED):
        limit = limits.get(parts - _USED)
        # Micrometer's `_max` is the largest value seen, and no limit.
        if limit and limit not in paired and f"{name}_count" not in metrics and "seconds" not in parts:
            paired.add(limit)
            yield name, limit
