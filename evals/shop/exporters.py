"""The series that each target exposes, under its own convention."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evals.shop.layout import CERTIFICATE_DAYS, DAY, GIB, HOSTS, QUEUES, SERVICES, instance

_CORES = 2
_BOUNDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, math.inf)
_SPREAD = 0.5
"""Latency is log-normal, with this sigma."""
_erf = np.vectorize(math.erf)


@dataclass
class Series:
    metric: str
    labels: dict
    level: Callable
    """At an array of times: a gauge's value, or a counter's rate. NaN where it is not exposed."""
    kind: str = "gauge"
    help: str = ""
    family: str = ""
    counts: bool = False


@dataclass
class Target:
    labels: dict
    series: list
    scraped: Callable = lambda t: np.full(len(t), True)
    started: Callable = lambda t: np.zeros(len(t))


def targets(state):
    for host in HOSTS:
        yield Target(
            {"job": "node", "instance": instance("node", host)},
            list(_node(state, host)),
            lambda t, host=host: state.scraped("node", host, t),
        )
    for name, service in SERVICES.items():
        for host in service.hosts:
            yield Target(
                {"job": service.job, "instance": instance(name, host)}
                | ({"application": name} if service.convention == "micrometer" else {}),
                list(_service(state, name, host)),
                lambda t, where=(name, host): state.scraped(*where, t),
                lambda t, where=(name, host): state.started(*where, t),
            )
    for domain in CERTIFICATE_DAYS:
        expiry = _gauge(
            "probe_ssl_earliest_cert_expiry", state.expiry(domain), "When the certificate expires."
        )
        series = [expiry, _gauge("probe_success", 1, "Whether the probe succeeded.")]
        yield Target({"job": "blackbox", "instance": f"https://{domain}"}, series)


def _gauge(metric, level, help="", **labels):
    return Series(metric, labels, level if callable(level) else lambda t: np.full(len(t), level), help=help)


def _counter(metric, rate, help="", **labels):
    return Series(metric, labels, rate, "counter", help, counts=True)


def _node(state, host):
    about = HOSTS[host]
    for cpu in range(_CORES):
        for mode, share in {"idle": lambda busy: 1 - busy, "user": lambda busy: busy}.items():
            yield _counter(
                "node_cpu_seconds_total",
                lambda t, share=share: share(state.cpu_percent(host, t) / 100),
                "Seconds that the CPUs spent in each mode.",
                cpu=cpu,
                mode=mode,
            )
    total = about.memory_gib * GIB
    yield _gauge("node_memory_MemTotal_bytes", total, "Memory installed.")
    yield _gauge(
        "node_memory_MemAvailable_bytes",
        lambda t: np.round(total * (1 - state.memory_percent(host, t) / 100)),
        "Memory that programs can still take.",
    )
    for n, (mount, (gib, _)) in enumerate(about.disks.items()):
        labels = {"device": f"/dev/sda{n + 1}", "fstype": "ext4", "mountpoint": mount}
        yield _gauge("node_filesystem_size_bytes", gib * GIB, "Size of the filesystem.", **labels)
        yield _gauge(
            "node_filesystem_avail_bytes",
            lambda t, mount=mount, gib=gib: np.round(
                gib * GIB * (1 - state.disk_percent(host, mount, t) / 100)
            ),
            "Filesystem space left.",
            **labels,
        )
    yield _gauge("node_load1", lambda t: _CORES * state.cpu_percent(host, t) / 100, "Load average.")
    yield _gauge("node_boot_time_seconds", state.start - (20 + about.cpu) * DAY, "When the host started.")
    yield _gauge("node_uname_info", 1, nodename=host, sysname="Linux", release="6.1.0-25-amd64")


def _service(state, name, host):
    about = SERVICES[name]
    info, label = {
        "envoy": ("envoy_build_info", "version"),
        "micrometer": ("application_info", "version"),
        "otel": ("target_info", "service_version"),
        "postgres": ("pg_static", "short_version"),
        "redis": ("redis_instance_info", "redis_version"),
    }.get(about.convention, (f"{name}_build_info", "version"))
    for version, is_new in ((about.version, False), (about.next_version, True)):
        yield _gauge(
            info,
            lambda t, is_new=is_new: np.where(state.upgraded(name, host, t) == is_new, 1, np.nan),
            **{label: version},
        )
    yield _gauge("process_start_time_seconds", lambda t: state.started(name, host, t), "When it started.")
    yield _gauge(
        "process_resident_memory_bytes",
        lambda t: np.round(state.resident_bytes(name, host, t)),
        "Resident memory.",
    )
    for route in about.routes:
        yield from _Route(state, name, host, route).series()
    if name == "mailer":
        for queue in QUEUES:
            yield _gauge(
                "queue_depth", lambda t, q=queue: state.queue_depth(q, t), "Messages waiting.", queue=queue
            )
    if name == "postgres":
        yield _gauge("pg_up", lambda t: 1.0 * state.running(name, t), "Whether the server answers.")
        yield _gauge("pg_stat_activity_count", 64, "Open connections.", datname="orders")
        yield _gauge("pg_settings_max_connections", 200, "The most connections allowed.")
        yield _gauge("pg_replication_lag_seconds", 4, "How far the replica is behind.")
    if name == "redis":
        yield _gauge("redis_up", lambda t: 1.0 * state.running(name, t), "Whether the server answers.")
        yield _gauge("redis_connected_clients", 212, "Clients connected.")


class _Route:
    def __init__(self, state, name, host, route):
        self.route, self.convention = route, SERVICES[name].convention
        self.every = lambda t: state.requests(name, route, t)
        self.failed = lambda t: self.every(t) * state.error_percent(name, host, t) / 100
        self.passed = lambda t: self.every(t) - self.failed(t)
        self.median = lambda t: state.median_seconds(name, route, t)

    def series(self):
        return getattr(self, f"_{self.convention}")()

    def _client(self):
        for code, rate in {"200": self.passed, "500": self.failed}.items():
            yield _counter("http_requests_total", rate, "Requests served.", handler=self.route, code=code)
        yield from self._histogram("http_request_duration_seconds", self.every, handler=self.route)

    def _micrometer(self):
        for status, outcome, rate in (("200", "SUCCESS", self.passed), ("503", "SERVER_ERROR", self.failed)):
            labels = {"uri": self.route, "status": status, "outcome": outcome}
            yield from self._histogram("http_server_requests_seconds", rate, **labels)

    def _otel(self):
        for status, rate in {"200": self.passed, "502": self.failed}.items():
            labels = {"http_route": self.route, "http_status_code": status}
            yield from self._histogram("http_server_duration_milliseconds", rate, 1000, **labels)

    def _grpc(self):
        labels = {"grpc_service": "shop.Payments", "grpc_method": self.route, "grpc_type": "unary"}
        for code, rate in {"OK": self.passed, "Unavailable": self.failed}.items():
            yield _counter("grpc_server_handled_total", rate, "RPCs completed.", grpc_code=code, **labels)
        yield from self._histogram("grpc_server_handling_seconds", self.every, **labels)

    def _envoy(self):
        labels = {"envoy_http_conn_manager_prefix": self.route}
        for digit, rate in {"2": self.passed, "5": self.failed}.items():
            yield _counter("envoy_http_downstream_rq_xx", rate, envoy_response_code_class=digit, **labels)
        yield from self._histogram("envoy_http_downstream_rq_time", self.every, 1000, **labels)

    def _summary(self):
        for result, rate in {"sent": self.passed, "failed": self.failed}.items():
            yield _counter("mailer_jobs_total", rate, "Mails handled.", result=result)
        family = "mailer_job_duration_seconds"
        for quantile, z in {0.5: 0, 0.95: 1.645, 0.99: 2.326}.items():
            factor = math.exp(z * _SPREAD)
            yield Series(family, {"quantile": quantile}, lambda t, f=factor: self.median(t) * f, "summary")
        yield from self._totals(family, "summary", self.every, 1, {})

    def _histogram(self, family, rate, per_second=1, **labels):
        for bound in _BOUNDS:

            def below(t, bound=bound):
                medians, places = np.unique(self.median(t), return_inverse=True)
                return rate(t) * (1 + _erf(np.log(bound / medians) / _SPREAD / math.sqrt(2)))[places] / 2

            # Prometheus 3 stores a scraped "1" as "1.0", and the backfilled history must be the same series.
            le = "+Inf" if bound == math.inf else str(round(float(bound * per_second), 6))
            yield Series(f"{family}_bucket", labels | {"le": le}, below, "histogram", "", family, True)
        yield from self._totals(family, "histogram", rate, per_second, labels)

    def _totals(self, family, kind, rate, per_second, labels):
        mean = per_second * math.exp(_SPREAD**2 / 2)
        for part, level in {"count": rate, "sum": lambda t: rate(t) * self.median(t) * mean}.items():
            yield Series(f"{family}_{part}", labels, level, kind, "Time taken per request.", family, True)
