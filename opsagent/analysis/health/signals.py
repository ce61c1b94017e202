"""A service's traffic, errors and latency at a time, in all and for each of its parts."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from opsagent.map.reading import Reader
from opsagent.map.records import Signal, Thing

QUANTILES = {"p95": 0.95, "p50": 0.5, "p99": 0.99, "p90": 0.9}
_JUDGED_BY = ("p95", "p99", "p90", "mean")

Part = tuple[str, str]
"""A label and its value."""
WHOLE: Part = ("", "")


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
        """The one of the latency's that it is judged by. No quantile is above the last bucket, but a mean can be."""
        best = next((name for name in _JUDGED_BY if name in self.latency), "")
        return "mean" if best and self.latency.get("mean", 0) > 1.5 * self.latency[best] else best


Snapshot = dict[Part, Figures]


def failures_of(service: Thing) -> Signal | None:
    """Of the same requests, and not of those that another convention counts."""
    requests = service.signal("requests")
    return next(
        (signal for signal in service.signals("failures") if requests and signal.view is requests.view), None
    )


def latency_of(reader: Reader, service: Thing, statistic: str) -> Signal | None:
    signal = service.signal("latency")
    if not signal or statistic == "mean":
        return signal
    return (
        reader.quantile(signal, QUANTILES[statistic])
        if signal.measure.timer in reader.system.metrics
        else None
    )


def read_snapshots(
    reader: Reader,
    services: list[Thing],
    window: float,
    at: float,
    in_detail: bool,
    as_baseline: bool,
    with_buckets: bool = True,
) -> dict[Thing, Snapshot]:
    """In detail, each is also read by each label. A baseline must have data for its whole window."""
    wanted = [
        item
        for service in services
        for item in _wanted(reader, service, in_detail, as_baseline, with_buckets)
    ]
    answers = reader.at((signal for *_, signal in wanted), at, window)
    found: dict[Thing, Snapshot] = {service: defaultdict(Figures) for service in services}
    for service, name, label, signal in wanted:
        for series in answers[signal]:
            if math.isfinite(series.value) and (not label or label in series.labels):
                figures = found[service][label, series.labels.get(label, "")]
                if name in ("rate", "failed"):
                    earlier = getattr(figures, name)
                    setattr(figures, name, series.value + (0 if math.isnan(earlier) else earlier))
                elif name == "sampled":
                    figures.sampled = series.value
                else:
                    figures.latency[name] = max(series.value, figures.latency.get(name, 0))
    for service in services:
        if as_baseline and math.isnan(found[service][WHOLE].sampled):
            found[service].clear()
        for figures in found[service].values() if failures_of(service) else ():
            if math.isnan(figures.failed):
                figures.failed = 0
    return found


def _facets(signal: Signal) -> list[str]:
    convention = signal.view.convention
    parts = [label for kind, label in convention.parts.items() if kind != "status"]
    return [label for label in (convention.member_label, *parts) if label]


def _wanted(
    reader: Reader, service: Thing, in_detail: bool, as_baseline: bool, with_buckets: bool
) -> Iterator[tuple[Thing, str, str, Signal]]:
    if requests := service.signal("requests"):
        sampled = requests.sampled
        if as_baseline:
            sampled = replace(sampled, template=sampled.template.replace("}))", "} offset $window))"))
        yield service, "sampled", "", sampled
        for label in ["", *(_facets(requests) if in_detail else ())]:
            yield service, "rate", label, requests.by(label)
            if failures := failures_of(service):
                yield service, "failed", label, failures.by(label)
    if latency := service.signal("latency"):
        metric = reader.system.metrics.get(latency.measure.timer)
        for label in ["", *(_facets(latency) if in_detail else ())]:
            names = ["p95", "p50", "p99"] if in_detail and not label and not as_baseline else ["p95"]
            quantiles = QUANTILES if metric and metric.type == "summary" else names if with_buckets else []
            for name in [*quantiles, "mean"]:
                if signal := latency_of(reader, service, name):
                    yield service, name, label, signal.by(label)
