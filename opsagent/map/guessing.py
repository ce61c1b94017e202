"""Conventions for an application's own metrics, which no file describes. They are guessed from names and labels.

A gauge's name says what it is. Counters, timers and info metrics are first surveyed like any other, as conventions
with no quantities, and each thing's are then settled by the labels that they turn out to have.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from opsagent.clients.prometheus.promql import select
from opsagent.config.prometheus import CatalogSettings, ServiceSettings
from opsagent.map import names
from opsagent.map.declaration import Convention, Identity, Measure, vocabulary
from opsagent.map.gauges import MOST_OF_A_KIND, conventions_by_name
from opsagent.map.reading import Reader
from opsagent.map.records import TIMERS, Labels, Metric, Signal, Thing, View
from opsagent.map.settling import settled
from opsagent.map.sightings import Sighting
from opsagent.map.system import SystemMap
from opsagent.map.traffic import Counter, Guess, Traffic, count_of

_MOST_COUNTERS = 150


class Guesses:
    def __init__(
        self, metrics: dict[str, Metric], declared: list[Convention], settings: CatalogSettings
    ) -> None:
        self._metrics, self._corrections = metrics, settings.services
        own = _undescribed(metrics, declared)
        self.by_name = list(conventions_by_name(own))
        self._named = {service.requests or "" for service in settings.services.values()}
        timers = filter(None, (service.latency_family for service in settings.services.values()))
        self._named = (self._named | {count_of(timer, metrics) for timer in timers}) & metrics.keys()
        serving = dict.fromkeys([*sorted(self._named), *_may_count_requests(own)[:_MOST_COUNTERS]])
        calling = [
            count_of(name, metrics)
            for name, metric in own.items()
            if metric.type in TIMERS
            and names.is_timer(name)
            and names.CALLING_WORDS & set(names.words_of(name))
        ]
        infos = [
            name for name, metric in own.items() if metric.type == "gauge" and names.may_hold_version(name)
        ]
        infos.sort(key=names.version_metric_order)
        by_role = {
            "serving": [Convention(name) for name in serving],
            "calling": [Convention(name, Identity(scraped=True)) for name in calling[:MOST_OF_A_KIND]],
            "info": [Convention(name, Identity(scraped=True)) for name in infos[: 2 * MOST_OF_A_KIND]],
        }
        self.open = [convention for some in by_role.values() for convention in some]
        self._roles = {id(convention): role for role, some in by_role.items() for convention in some}

    def accepts(self, sighting: Sighting) -> bool:
        """A counter with no telling word in its name needs a status to be taken for requests."""
        metric = str(sighting.convention.when)
        if self._roles.get(id(sighting.convention)) != "serving" or metric in self._named:
            return True
        return _rank(metric) > 1 or any(map(names.is_status_label, sighting.labels))

    def settle(self, reader: Reader, examples: dict[int, Labels], labels: Collection[str]) -> None:
        """Gives each thing, in place of its open views, those that its labels bear out."""
        corrections = self._corrected_things(reader.system)
        open_views = {thing: self._take_open_views(thing) for thing in reader.system.things}
        counters = _counters(reader, open_views, examples, labels)
        serving = [counters[id(view)] for views in open_views.values() for view in views["serving"]]
        traffic = Traffic(self._metrics, serving)
        shared: dict[str, Convention] = {}
        for thing, views in open_views.items():
            own = [counters[id(view)] for view in views["serving"]]
            guesses = [
                *traffic.served(thing, own, corrections.get(thing, ServiceSettings())),
                *(guess for view in views["calling"] for guess in traffic.made(counters[id(view)])),
                *_version(thing, views, examples),
            ]
            for view, guess in guesses:
                if (key := repr(guess)) not in shared:
                    shared[key] = settled(guess, self._metrics) or _absent(guess)
                thing.views.append(replace(view, convention=shared[key], parts={}))

    def _corrected_things(self, system: SystemMap) -> dict[Thing, ServiceSettings]:
        """A name that nothing has becomes a service."""
        known = replace(system)
        corrections: dict[Thing, ServiceSettings] = {}
        for name, correction in self._corrections.items():
            if not (things := known.named(name, "service")):
                things = [Thing("service", name)]
                system.things += things
            corrections |= dict.fromkeys(things, correction)
        return corrections

    def _take_open_views(self, thing: Thing) -> dict[str, list[View]]:
        """By role, without those of a metric that a file describes for this thing."""
        taken = [view for view in thing.views if id(view.convention) in self._roles]
        thing.views = [view for view in thing.views if id(view.convention) not in self._roles]
        described = {name for view in thing.views if taken for name in view.convention.families}
        by_role: dict[str, list[View]] = defaultdict(list)
        for view in taken:
            metric = str(view.convention.when)
            if metric in self._named or names.family(metric) not in described:
                by_role[self._roles[id(view.convention)]].append(view)
        return by_role


def _undescribed(metrics: dict[str, Metric], declared: list[Convention]) -> dict[str, Metric]:
    """A convention that asks for certain labels leaves its metrics open, for programs that give them others."""
    stored, owned, described = set(map(names.family, metrics)), [], set()
    for convention in declared:
        if "{" not in str(convention.when):
            described |= convention.families
            owned += convention.owns
        elif stored.intersection(map(names.family, convention.anchors)):
            owned += convention.owns
    return {
        name: metric
        for name, metric in metrics.items()
        if not (name.startswith(tuple(owned)) or ":" in name or names.family(name) in described)
    }


def _rank(metric: str) -> int:
    return names.serving_rank(
        "_".join(word for word in names.words_of(metric) if word not in names.FAILED_WORDS)
    )


def _may_count_requests(metrics: dict[str, Metric]) -> list[str]:
    """Or their failures. The likeliest come first."""
    found = []
    for name, metric in metrics.items():
        if metric.type in TIMERS:
            if names.is_timer(name) and names.serving_rank(name):
                found.append(count_of(name, metrics))
        elif not metric.unit and (names.family(name) == name or names.family(name) not in metrics):
            # Where a store keeps no types, a counter without `_total` passes for a gauge.
            may_count = not metric.is_declared and name.endswith(("_requests", "_count")) and _rank(name) > 4
            if may_count or (metric.type == "counter" and _rank(name)):
                found.append(name)
    return sorted(found, key=lambda name: -_rank(name))


def _counters(
    reader: Reader,
    open_views: dict[Thing, dict[str, list[View]]],
    examples: dict[int, Labels],
    labels: Collection[str],
) -> dict[int, Counter]:
    """By the id of its view, each with the statuses that it has had today."""
    statuses = tuple(sorted(filter(names.is_status_label, labels)))
    signals = []
    for thing, views in open_views.items():
        for view in (*views["serving"], *views["calling"]):
            series = select(str(view.convention.when), "$it")
            glances = [
                f"count_over_time({series}{when})" for when in ("[1h]", "[5m] offset 6h", "[5m] offset 23h")
            ]
            signals.append(
                Signal(thing, view, "", Measure(whole=True), f"group({' or '.join(glances)})", statuses)
            )
    counters = {}
    for signal, found in reader.at(signals, reader.system.learnt).items():
        view = signal.view
        counter = counters[id(view)] = Counter(str(view.convention.when), view, examples[id(view)])
        for row in found:
            for label in row.labels.keys() & set(statuses):
                counter.statuses.setdefault(label, set()).add(row.labels[label])
    return counters


def _absent(guess: Convention) -> Convention:
    """What the user named counts even if it is not there, so that its absence is reported."""
    quantities = {
        name: replace(measure.over(vocabulary()[name]), promql=measure.promql or select(measure.timer, "$it"))
        for name, measure in guess.quantities.items()
    }
    return replace(guess, quantities=quantities)


def _version(thing: Thing, open_views: dict[str, list[View]], examples: dict[int, Labels]) -> Iterator[Guess]:
    """On an info metric, or else on the target or on the requests."""
    if thing.kind == "host" or thing.exported_by or thing.signal("version"):
        return
    infos = sorted(open_views["info"], key=lambda view: names.version_metric_order(str(view.convention.when)))
    for view in [*infos, *open_views["serving"], *thing.views]:
        if not view.convention.is_by_label and (label := names.version_label(examples.get(id(view), {}))):
            metric, series = next(iter(view.convention.anchors.items()))
            yield view, Convention(metric, quantities={"version": Measure(f"group({series})", label=label)})
            return
