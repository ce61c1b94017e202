"""Which of a service's own counters and timers are its requests, its failures, its latency and its calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from opsagent.clients.prometheus.promql import select
from opsagent.config.prometheus import ServiceSettings
from opsagent.map import names
from opsagent.map.declaration import Calls, Convention, Measure
from opsagent.map.gauges import UNSURE
from opsagent.map.records import TIMERS, Labels, Metric, Thing, View

Guess = tuple[View, Convention]
_CORRECTED, _SURE = 10, 0
_MOST_OTHER_LABELS = 4
_SAYS_NOTHING = {"__name__", "job", "le", "quantile", "exception", "container", "endpoint", "pod", "instance"}


@dataclass
class Counter:
    """One that may count requests or failures, as one thing has it. A timer is looked at through its count."""

    metric: str
    view: View
    example: Labels = field(default_factory=dict)
    statuses: dict[str, set[str]] = field(default_factory=dict)

    @property
    def failed(self) -> str:
        """The matcher for those that failed."""
        return names.failures(self.statuses)[1]

    @property
    def rank(self) -> int:
        return names.serving_rank(self.metric)

    @property
    def stem(self) -> list[str]:
        words = names.words_of(self.metric)
        return [word.removesuffix("s") for word in words if word not in ("total", *names.FAILED_WORDS)]

    def counts_failures_of(self, requests: "Counter") -> bool:
        is_of_failures = names.FAILED_WORDS.intersection(names.words_of(self.metric))
        return bool(is_of_failures) and set(self.stem) <= set(requests.stem)


def count_of(timer: str, metrics: dict[str, Metric]) -> str:
    return timer if timer in metrics and metrics[timer].type == "native" else f"{timer}_count"


class Traffic:
    def __init__(self, metrics: dict[str, Metric], everyones: list[Counter]) -> None:
        self._metrics, self._everyones = metrics, everyones

    def served(self, thing: Thing, own: list[Counter], correction: ServiceSettings) -> Iterator[Guess]:
        timer = correction.latency_family
        timed = self._named(count_of(timer, self._metrics), thing, own) if timer else None
        requests = self._requests(thing, own, correction, timed)
        priority = _SURE if requests and requests.rank > 4 else UNSURE
        if correction.requests or correction.errors:
            priority = _CORRECTED
        if requests:
            quantities = {"requests": Measure(self._rate(requests.metric))}
            apart = [counter.metric for counter in own if counter.counts_failures_of(requests)]
            if failed := correction.errors or requests.failed:
                quantities["failures"] = Measure(self._rate(requests.metric, failed))
            elif apart:
                quantities["failures"] = Measure(self._rate(min(apart)))
            yield _guess(requests, quantities, priority)
        if latency := timed or self._likeliest_timer(own, requests):
            measure = Measure(timer=latency.metric.removesuffix("_count"))
            yield _guess(latency, {"latency": measure}, _CORRECTED if timed else priority)

    def made(self, calls: Counter) -> Iterator[Guess]:
        """The calls that a thing makes, by the label that names what it calls."""
        peers = [key for key in names.PEER_LABELS if key in calls.example and key not in calls.view.keys]
        if not peers:
            return
        quantities = {"outbound latency": Measure(timer=self._timer(calls), per="callee")}
        if calls.failed:
            every, failed = self._rate(calls.metric), self._rate(calls.metric, calls.failed)
            quantities["outbound error ratio"] = Measure(
                f"100 * ({failed} or 0 * {every}) / {every}", per="callee"
            )
        links = [Calls(calls.metric, peers[:1])]
        yield (
            calls.view,
            Convention(calls.metric, quantities=quantities, parts={"callee": peers[0]}, links=links),
        )

    def _requests(
        self, thing: Thing, own: list[Counter], correction: ServiceSettings, timed: Counter | None
    ) -> Counter | None:
        def likelihood(counter: Counter) -> tuple[bool, bool, int, bool, int]:
            is_plain = not self._timer(counter)
            return counter.rank > 4, bool(counter.failed), counter.rank, is_plain, -len(counter.metric)

        if correction.requests:
            return self._named(correction.requests, thing, own)
        declared = thing.signal("requests")
        if declared and correction.errors:
            return self._named(declared.measure.metrics[0], thing, own)
        serving = [counter for counter in own if counter.rank > (0 if counter.failed else 1)]
        return max(serving, key=likelihood, default=None if declared else timed)

    def _likeliest_timer(self, own: list[Counter], requests: Counter | None) -> Counter | None:
        stem = requests.stem if requests else []

        def likelihood(counter: Counter) -> tuple[int, int, bool, int]:
            has_buckets = self._metrics[self._timer(counter)].type != "summary"
            return counter.rank, len(set(counter.stem) & set(stem)), has_buckets, -len(counter.metric)

        timers = [it for it in own if self._timer(it) and (it.rank > 1 or it.stem[:1] == stem[:1])]
        return max(timers, key=likelihood, default=None)

    def _named(self, metric: str, thing: Thing, own: list[Counter]) -> Counter:
        """One that the config names, which counts even if the thing does not have it."""
        if found := next((counter for counter in own if counter.metric == metric), None):
            return found
        if views := [*(signal.view for signal in thing.signals("requests")), *(it.view for it in own)]:
            return Counter(metric, views[0])
        # A service that only the config file names has the whole metric, unless several share it.
        users = [counter for counter in self._everyones if counter.metric == metric]
        keys = users[0].view.keys[:1] if len(users) > 1 else []
        view = View(Convention(metric), keys, [[thing.name] * len(keys)])
        return replace(users[0], view=view) if users else Counter(metric, view)

    def _timer(self, counter: Counter) -> str:
        name = counter.metric.removesuffix("_count")
        return name if name in self._metrics and self._metrics[name].type in TIMERS else ""

    def _rate(self, metric: str, matchers: str = "") -> str:
        if metric in self._metrics and self._metrics[metric].type == "native":
            metric += "_count"
        return f"sum(rate({select(metric, '$it', matchers)}[$window]))"


def _guess(counter: Counter, quantities: dict[str, Measure], priority: int) -> Guess:
    """Its parts are the labels that can tell where a change is concentrated, the most telling first."""
    example, base = counter.example, counter.view.convention
    parts = {"version": names.version_label(example), "route": names.route_label(example)}
    placing = {*names.SERVICE_LABELS, *names.HOST_LABELS, *names.scope_labels(example).values()}
    others = sorted(example.keys() - _SAYS_NOTHING - placing - {*counter.statuses, *parts.values()})
    parts |= {label: label for label in others[:_MOST_OTHER_LABELS] if "replica" not in label}
    parts["status"] = names.failures(counter.statuses)[0]
    named = {kind: label for kind, label in parts.items() if label}
    identity = replace(base.thing, scraped=False)
    return counter.view, Convention(
        counter.metric, identity, base.where, quantities, named, priority=priority
    )
