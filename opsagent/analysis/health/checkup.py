"""Reads how services are doing at a time, against earlier ones, in a few requests made side by side."""

import math
from dataclasses import dataclass, field
from functools import partial

from opsagent.analysis.health import instances
from opsagent.analysis.health.moves import onset
from opsagent.analysis.health.signals import MOST_BY_NAME, WHOLE, Figures, Signals, Snapshot, read_snapshots
from opsagent.analysis.health.symptoms import Baseline, Symptom, diagnose
from opsagent.clients.prometheus.batch import ask_all, ask_all_over
from opsagent.clients.prometheus.client import Prometheus
from opsagent.language.times import parse_duration
from opsagent.map.records import Catalog, Service

_HOUR, _DAY = 3600, 86400
_YOUNG_SERVICE_SECONDS = (1800, 900, 600)
"""How far back to look for one that has no figures an hour ago."""
_ONSET_STEPS = 180


@dataclass
class Checkup:
    service: Service
    snapshot: Snapshot
    baselines: list[Baseline]
    """Those that have data, nearest first."""
    symptoms: list[Symptom]
    answering: dict[str, bool]
    """By instance."""
    reports_itself: bool
    """It has a metric such as pg_up, which says more than that its exporter can be scraped."""
    versions: dict[str, list[str]]
    onsets: dict[str, float] = field(default_factory=dict)
    """By a symptom's cause."""

    @property
    def now(self) -> Figures:
        return self.snapshot[WHOLE]

    @property
    def down(self) -> list[str]:
        return [instance for instance, answers in self.answering.items() if not answers]

    @property
    def outage(self) -> str:
        """A cause, where it is doing no work at all or nothing can be seen of it."""
        if self.down and len(self.down) == len(self.answering) and not self.now.rate > 0:
            return "service_down"
        if self.now.rate == 0:
            return "no_traffic"
        silent = math.isnan(self.now.rate) if self.service.requests else not self.answering
        return "no_data" if silent else ""

    @property
    def is_troubled(self) -> bool:
        return bool(self.outage or self.down or self.symptoms)

    @property
    def rank(self) -> tuple[float, ...]:
        """Lower is worse."""
        ranks: list[tuple[float, ...]] = [symptom.rank for symptom in self.symptoms]
        ranks += {
            "service_down": [(-2,)],
            "no_traffic": [(-1,) if self.had_traffic else (6,)],
            "no_data": [(-1,) if self.had_traffic else (7,)],
        }.get(self.outage, [])
        ranks += [(2.5,)] * bool(self.down)
        return min(ranks, default=(9, -self.now.error_percent if self.now.error_percent > 0 else 0))

    @property
    def had_traffic(self) -> bool:
        return any(one.snapshot[WHOLE].rate > 0 for one in self.baselines)


def examine(
    prometheus: Prometheus, catalog: Catalog, services: list[Service], window: str, at: float
) -> list[Checkup]:
    """Worst first."""
    seconds, scope = parse_duration(window), instances.scope_of(services)

    # Buckets are most of a fleet's series, so their past is read only where the mean says that it has got slower.
    is_fleet = len(services) > MOST_BY_NAME

    def read(
        some: list[Service], ago: float, client: Prometheus, fully: bool = not is_fleet
    ) -> dict[str, Snapshot]:
        return read_snapshots(
            client, catalog, some, window, at - ago, len(services) == 1, ago > 0, fully or not ago
        )

    nearest = max(_HOUR, seconds)
    earlier = [ago for ago in (6 * _HOUR,) * (len(services) == 1) + (_DAY,) if ago > nearest]
    agos = [0, nearest, *earlier]
    taken = dict(
        zip(agos, prometheus.side_by_side([partial(read, services, ago) for ago in agos]), strict=True)
    )
    young = [one for one in services if taken[0][one.name][WHOLE].rate >= 0]
    last = nearest
    for ago in _YOUNG_SERVICE_SECONDS:
        young = [one for one in young if math.isnan(taken[last][one.name][WHOLE].rate)]
        if young and ago >= seconds:
            taken[ago], last = read(young, ago, prometheus), ago
    for distance, then in taken.items() if is_fleet else ():
        if slower := [
            one for one in services if one.name in then and _may_be_slower(taken[0][one.name], then[one.name])
        ]:
            then |= read(slower, distance, prometheus, fully=True)
    alive, builds = instances.liveness_queries(catalog, scope), instances.version_queries(catalog, scope)
    answers = ask_all(prometheus, [*alive, *builds] if scope or len(services) > 1 else [], at)
    alive_by, builds_by = (
        instances.by_service(catalog, answers, some) if answers else {} for some in (alive, builds)
    )
    checkups = []
    for service in services:
        snapshots = {
            ago: found[service.name] for ago, found in sorted(taken.items()) if service.name in found
        }
        baselines = [
            Baseline(at - ago, one) for ago, one in snapshots.items() if ago and one[WHOLE].rate >= 0
        ]
        answering: dict[str, bool] = {}
        for series in alive_by.get(service.name, []):
            instance = series.labels.get("instance", "")
            answering[instance] = answering.get(instance, True) and series.value != 0
        checkups.append(
            Checkup(
                service,
                snapshots[0],
                baselines,
                diagnose(snapshots[0], baselines, seconds) if snapshots[0][WHOLE].rate > 0 else [],
                answering,
                any(series.labels.get("__name__") != "up" for series in alive_by.get(service.name, [])),
                instances.instances_by_version(catalog, builds_by.get(service.name, [])),
            )
        )
    return sorted(checkups, key=lambda one: one.rank)


def _may_be_slower(now: Snapshot, before: Snapshot) -> bool:
    mean, earlier = (one[WHOLE].latency.get("mean", math.nan) for one in (now, before))
    is_unread = before[WHOLE].rate >= 0 and now[WHOLE].statistic not in ("", *before[WHOLE].latency)
    return is_unread and not mean < 1.1 * earlier


def query_for(signals: Signals, symptom: Symptom, label: str = "") -> str:
    if symptom.quantity == "latency":
        return signals.latency(symptom.statistic, label)
    return signals.error_percent(label) if symptom.quantity == "error_ratio" else signals.requests(label)


def date_symptoms(prometheus: Prometheus, catalog: Catalog, checkup: Checkup, at: float) -> None:
    """Fills in `onsets`, from the series of the part that is worst."""
    signals = Signals(catalog, checkup.service, "5m")
    for symptom in checkup.symptoms:
        if not symptom.baseline:
            continue
        query, step = (
            query_for(signals, symptom, symptom.label),
            max(30, int(at - symptom.baseline.at) // _ONSET_STEPS),
        )
        worst = next(iter(symptom.worst), None)
        for series in ask_all_over(prometheus, [query], symptom.baseline.at, at, step)[query]:
            if series.labels.get(symptom.label) == worst:
                first, level = series.points[0]
                is_new = first > symptom.baseline.at + 2 * step
                began = onset(series.points, symptom.before if is_new or math.isnan(level) else level)
                if began or is_new:
                    checkup.onsets[symptom.cause] = began or first
