"""Works out the services from a survey of labels, and which metrics are the requests and latency of each."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from opsagent.clients.prometheus.promql import equals
from opsagent.config.prometheus import CatalogSettings, ServiceSettings
from opsagent.map import conventions
from opsagent.map.conventions import folded, words_of
from opsagent.map.records import Family, Metric, Service

Labels = dict[str, str]
_MOST_LABELS = 6
_SAYS_NOTHING = {"__name__", "job", "le", "quantile", "exception", "grpc_type", "container", "endpoint"}


@dataclass(frozen=True)
class Survey:
    metrics: dict[str, Metric]
    targets: list[Labels]
    """Of each `up` series."""
    examples: list[Labels]
    """Of one series for each candidate counter, service and instance."""
    statuses: list[Labels]
    """Each status that a candidate counter has had, with the labels that may name a service."""


@dataclass
class _Seen:
    """One counter, as one service has it."""

    metric: str
    label: str
    value: str
    second_hand: bool
    """Reported by a proxy, about a service behind it or about its own calls to them."""
    example: Labels = field(default_factory=dict)
    statuses: dict[str, set[str]] = field(default_factory=dict)

    def family(self, metric: str) -> Family:
        route = conventions.behind_label(metric, self.example.keys() - {self.label})
        route = route or conventions.route_label(self.example)
        first = ["instance", conventions.version_label(self.example), route]
        rest = self.example.keys() - _SAYS_NOTHING - {"pod", *conventions.SERVICE_LABELS, *self.statuses}
        labels = [
            one for one in dict.fromkeys([*first, *sorted(rest)]) if one in self.example.keys() - {self.label}
        ]
        fixed, status = (
            conventions.counted_once(metric, self.statuses),
            conventions.failures(self.statuses)[0],
        )
        return Family(metric, self.label, self.value, fixed, labels[:_MOST_LABELS], route, status)


class _Naming:
    """Which label of a series names its service."""

    def __init__(self, all_labels: list[Labels], preferred: str | None) -> None:
        self._preferred = preferred
        jobs_of: dict[tuple[str, str], set[str]] = defaultdict(set)
        values_of: dict[tuple[str, str], set[str]] = defaultdict(set)
        for labels in all_labels:
            for label in labels.keys() & set(conventions.SERVICE_LABELS) if "job" in labels else ():
                jobs_of[label, labels[label]].add(labels["job"])
                values_of[label, labels["job"]].add(labels[label])
        # app="shop" on the jobs cart and search names what they are part of, and neither of them.
        self._umbrellas = {
            (label, value)
            for (label, value), jobs in jobs_of.items()
            if sum(len(values_of[label, job]) == 1 and value not in job for job in jobs) > 1
        }
        # OpenTelemetry writes a job as namespace/name.
        self._jobs_ending: dict[str, set[str]] = defaultdict(set)
        for label, job in jobs_of:
            if label == "job":
                self._jobs_ending[job.rpartition("/")[2]].add(job)

    def label(self, labels: Labels, but: str | None = None) -> str:
        if self._preferred and self._preferred in labels:
            return self._preferred
        usable = (one for one in conventions.SERVICE_LABELS if one in labels and one != but)
        return next((one for one in usable if (one, labels[one]) not in self._umbrellas), "")

    def name(self, label: str, value: str) -> str:
        last = value.rpartition("/")[2]
        return last if label == "job" and last and len(self._jobs_ending[last]) == 1 else value

    def views(self, labels: Labels) -> list[tuple[str, bool]]:
        """Each label by which a series tells of a service, and whether that is a service behind a proxy."""
        behind = conventions.behind_label(labels.get("__name__", ""), labels)
        return [(label, label == behind) for label in (self.label(labels, but=behind), behind) if label]


def recognise(survey: Survey, settings: CatalogSettings, machines: set[str]) -> dict[str, Service]:
    naming = _Naming([*survey.targets, *survey.examples], settings.service_label)
    counters: dict[str, dict[tuple[str, str], _Seen]] = defaultdict(dict)
    own: dict[str, list[Labels]] = defaultdict(list)
    for rows in (survey.examples, survey.statuses):
        for labels in rows:
            views = naming.views(labels)
            for label, is_behind in views:
                name, metric = naming.name(label, labels[label]), labels["__name__"]
                new = _Seen(metric, label, labels[label], any(behind for _, behind in views))
                seen = counters[name].setdefault((metric, label), new)
                for status in filter(conventions.is_status_label, labels):
                    seen.statuses.setdefault(status, set()).add(labels[status])
                if rows is survey.examples:
                    seen.example = labels | seen.example
                    own[name] += [labels] * (not is_behind)
    # `up` lacks the labels that a program puts on its own metrics, so a target goes where its counters went.
    taken = {_target(labels) for rows in own.values() for labels in rows}
    for labels in survey.targets:
        label = naming.label(labels)
        is_exporter = labels.get("instance") in machines or conventions.EXPORTER_JOB.match(
            labels.get(label, "")
        )
        if label and _target(labels) not in taken and not is_exporter:
            own[naming.name(label, labels[label])].append(labels)
    places = _Places(own, survey.targets, naming)
    spelt = {folded(name): name for name in [*counters, *own]}
    corrections = {spelt.get(folded(name), name): one for name, one in settings.services.items()}
    services = {}
    for name in sorted({*counters, *own, *corrections}):
        correction = corrections.get(name, ServiceSettings())
        seen_by_it = [*counters.get(name, {}).values()] or _borrowed(name, correction, counters)
        services[name] = _with_signals(places.service(name), seen_by_it, correction, survey.metrics)
    return services


def _target(labels: Labels) -> tuple[str, str]:
    return labels.get("job", ""), labels.get("instance", "")


class _Places:
    """Where each service runs, and the simplest matchers that pick out just its series."""

    def __init__(self, own: dict[str, list[Labels]], targets: list[Labels], naming: _Naming) -> None:
        self._own, self._naming = own, naming
        self._up = {_target(labels): labels for labels in targets}
        self._users: dict[str | tuple[str, str], set[str]] = defaultdict(set)
        for name, rows in own.items():
            for labels in rows:
                self._users[labels.get("job", "")].add(name)
                self._users[_target(labels)].add(name)

    def service(self, name: str) -> Service:
        if not (rows := self._own.get(name)):
            return Service(name)
        targets = sorted({_target(labels) for labels in rows})
        targets = [one for one in targets if one in self._up] or targets
        jobs = sorted({job for job, _ in targets})
        own_jobs = [job for job in jobs if job and self._users[job] == {name}]
        label = self._naming.label(rows[0], but=conventions.behind_label(rows[0]["__name__"], rows[0]))
        scope = equals(label, rows[0][label])
        if not all(self._up.get(one, {}).get(label) == rows[0][label] for one in targets):
            if own_jobs == jobs:
                scope = equals("job", *jobs)
            elif all(self._users[one] == {name} for one in targets):
                scope = f"{equals('job', *jobs)},{equals('instance', *(instance for _, instance in targets))}"
        aliases = [job for job in own_jobs if job != name]
        return Service(name, aliases, scope, [[job, instance] for job, instance in targets if instance])


def _borrowed(
    name: str, correction: ServiceSettings, counters: dict[str, dict[tuple[str, str], _Seen]]
) -> list[_Seen]:
    """For a service that only the config file names: its metrics, unless several services share them."""
    found = []
    for metric in (correction.requests, f"{correction.latency_family}_count"):
        users = [
            seen for by_metric in counters.values() for seen in by_metric.values() if seen.metric == metric
        ]
        found += [replace(users[0], label="", value="")] if len(users) == 1 else []
        found += [_Seen(metric, users[0].label, name, False)] if metric and len(users) > 1 else []
    return found


def _with_signals(
    service: Service, seen: list[_Seen], correction: ServiceSettings, metrics: dict[str, Metric]
) -> Service:
    def timed(one: _Seen) -> str:
        stem = one.metric.removesuffix("_count")
        return stem if stem != one.metric and stem in metrics else ""

    def stem(one: _Seen) -> list[str]:
        return [
            word.removesuffix("s")
            for word in words_of(one.metric)
            if word not in ("total", *conventions.FAILED_WORDS)
        ]

    def as_requests(one: _Seen) -> tuple[bool, bool, bool, int, bool, int]:
        rank, tells_failures = (
            conventions.serving_rank(one.metric),
            bool(conventions.failures(one.statuses)[1]),
        )
        return rank > 4, tells_failures, not one.second_hand, rank, not timed(one), -len(one.metric)

    def chosen(metric: str) -> _Seen:
        """What the user named counts even if it was not seen, so that its absence is reported."""
        unseen = _Seen(metric, seen[0].label, seen[0].value, False) if seen else _Seen(metric, "", "", False)
        return next((one for one in seen if one.metric == metric), unseen)

    # A counter with no telling word in its name needs a status to be taken for requests.
    serving = [
        one for one in seen if conventions.serving_rank(one.metric) > (0 if as_requests(one)[1] else 1)
    ]
    requests = (
        chosen(correction.requests) if correction.requests else max(serving, key=as_requests, default=None)
    )
    if not requests:
        if not correction.latency_family:
            return service
        requests = chosen(f"{correction.latency_family}_count")

    def as_latency(one: _Seen) -> tuple[bool, int, int, bool, int]:
        shared = len(set(stem(one)) & set(stem(requests)))
        kind = metrics[timed(one)].type
        return (
            one.second_hand == requests.second_hand,
            conventions.serving_rank(one.metric),
            shared,
            kind == "histogram",
            -len(one.metric),
        )

    timers = [
        one
        for one in seen
        if timed(one) and (conventions.serving_rank(one.metric) > 1 or stem(one)[0] == stem(requests)[0])
    ]
    latency = (
        chosen(f"{correction.latency_family}_count")
        if correction.latency
        else max(timers, key=as_latency, default=None)
    )
    errors = correction.errors or conventions.failures(requests.statuses)[1]
    apart = [
        one.metric
        for one in seen
        if not errors
        and conventions.FAILED_WORDS & set(words_of(one.metric))
        and set(stem(one)) <= set(stem(requests))
    ]
    return replace(
        service,
        requests=requests.family(requests.metric),
        errors=errors,
        errors_metric=min(apart, default=""),
        latency=latency.family(latency.metric.removesuffix("_count")) if latency else None,
    )
