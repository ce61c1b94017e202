"""A service's traffic, errors and latency: the PromQL for each, and its figures at a time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from opsagent.clients.prometheus.batch import ask_all
from opsagent.clients.prometheus.client import Prometheus, Series
from opsagent.clients.prometheus.promql import by, label_name, select
from opsagent.map.records import Catalog, Family, Service

PER_SECOND = {"milliseconds": 1000, "microseconds": 1_000_000, "nanoseconds": 1_000_000_000}
QUANTILES = {"p95": 0.95, "p50": 0.5, "p99": 0.99, "p90": 0.9}
_JUDGED_BY = ("p95", "p99", "p90", "mean")
MOST_BY_NAME = 8
"""Of more services than these, each metric is read once for all of them."""

Part = tuple[str, str]
"""A label and its value."""
WHOLE: Part = ("", "")


@dataclass(frozen=True)
class Signals:
    """Writes the queries. With `together` they read all the services that share a metric, a series for each."""

    catalog: Catalog
    service: Service
    window: str
    together: bool = False

    def _select(self, family: Family, metric: str, *more: str) -> str:
        if self.together and family.label:
            return select(metric, f'{label_name(family.label)}!=""', family.fixed, *more)
        return select(metric, *family.matchers, *more)

    def _by(self, family: Family, *labels: str) -> str:
        return by([family.label * self.together, *labels])

    def _rate(self, family: Family, metric: str, labels: Sequence[str], *more: str) -> str:
        return f"sum{self._by(family, *labels)}(rate({self._select(family, metric, *more)}[{self.window}]))"

    def requests(self, label: str = "") -> str:
        family = self.service.requests
        return self._rate(family, family.metric, [label]) if family else ""

    def failures(self, label: str = "") -> str:
        """Empty text, as from each of these methods, where the service has no such metric."""
        service, family = self.service, self.service.requests
        if not family or not (service.errors or service.errors_metric):
            return ""
        return self._rate(family, service.errors_metric or family.metric, [label], service.errors)

    def error_percent(self, label: str = "") -> str:
        # A counter of failures often does not exist until the first one.
        every, failed = self.requests(label), self.failures(label)
        return failed and f"100 * ({failed} or 0 * {every}) / {every}"

    def latency(self, statistic: str, label: str = "") -> str:
        """In seconds."""
        family = self.service.latency
        if not family or not (metric := self.catalog.metrics.get(family.metric)):
            return ""
        scale = f" / {PER_SECOND[metric.unit]}" if metric.unit in PER_SECOND else ""
        if statistic == "mean":
            total, count = (
                self._rate(family, f"{family.metric}_{part}", [label]) for part in ("sum", "count")
            )
            return f"{total} / {count}{scale}"
        if metric.type == "histogram":
            buckets = self._rate(family, f"{family.metric}_bucket", [label, "le"])
            return f"histogram_quantile({QUANTILES[statistic]}, {buckets}){scale}"
        # A summary's quantiles cannot be combined, so the slowest instance stands for all.
        series = self._select(family, family.metric, f'quantile=~"{QUANTILES[statistic]}0*"')
        return f"max{self._by(family, label)}({series}){scale}"

    def sampled(self, earlier: bool = False) -> str:
        """The time of the newest sample, or with `earlier` of the newest before the window."""
        if not (family := self.service.requests):
            return ""
        offset = f" offset {self.window}" * earlier
        return f"max{self._by(family)}(timestamp({self._select(family, family.metric)}{offset}))"


@dataclass
class Figures:
    """Each is NaN where there is no data."""

    rate: float = math.nan
    failed: float = math.nan
    latency: dict[str, float] = field(default_factory=dict)
    sampled: float = math.nan

    @property
    def error_percent(self) -> float:
        return 100 * self.failed / self.rate if self.rate > 0 else math.nan

    @property
    def statistic(self) -> str:
        """The one of the latency's that it is judged by."""
        return next((name for name in _JUDGED_BY if name in self.latency), "")


Snapshot = dict[Part, Figures]


def read_snapshots(
    prometheus: Prometheus,
    catalog: Catalog,
    services: list[Service],
    window: str,
    at: float,
    in_detail: bool,
    as_baseline: bool,
    with_buckets: bool = True,
) -> dict[str, Snapshot]:
    """By service. In detail, each is also read by each label. A baseline must have data for its whole window."""
    together = len(services) > MOST_BY_NAME
    wanted = [
        (service, *item)
        for service in services
        for item in _wanted(Signals(catalog, service, window, together), in_detail, as_baseline, with_buckets)
        if item[-1]
    ]
    answers = ask_all(prometheus, (query for *_, query in wanted), at)
    found: dict[str, Snapshot] = {service.name: defaultdict(Figures) for service in services}
    owned: dict[tuple[str, str], dict[str | None, list[Series]]] = {}
    for service, family, name, label, query in wanted:
        owner = family.label * together
        if (query, owner) not in owned:
            owned[query, owner] = defaultdict(list)
            for series in answers[query]:
                owned[query, owner][series.labels.get(owner)].append(series)
        for series in owned[query, owner][family.value if owner else None]:
            if math.isfinite(series.value) and (not label or label in series.labels):
                figures = found[service.name][label, series.labels.get(label, "")]
                if name in ("rate", "failed", "sampled"):
                    setattr(figures, name, series.value)
                else:
                    figures.latency[name] = series.value
    for service in services:
        if as_baseline and math.isnan(found[service.name][WHOLE].sampled):
            found[service.name].clear()
        for figures in found[service.name].values():
            if math.isnan(figures.failed) and (service.errors or service.errors_metric):
                figures.failed = 0
    return found


def _wanted(
    signals: Signals, in_detail: bool, as_baseline: bool, with_buckets: bool
) -> Iterator[tuple[Family, str, str, str]]:
    requests, latency = signals.service.requests, signals.service.latency
    if requests:
        yield requests, "sampled", "", signals.sampled(earlier=as_baseline)
        for label in ["", *requests.labels * in_detail]:
            yield requests, "rate", label, signals.requests(label)
            yield requests, "failed", label, signals.failures(label)
    if latency and (metric := signals.catalog.metrics.get(latency.metric)):
        for label in ["", *latency.labels * in_detail]:
            names = ["p95", "p50", "p99"] if in_detail and not label and not as_baseline else ["p95"]
            for name in [*(QUANTILES if metric.type == "summary" else names * with_buckets), "mean"]:
                yield latency, name, label, signals.latency(name, label)
