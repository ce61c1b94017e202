"""A made-up fleet in a real Prometheus. `python -m tests.support.fleet [--port N]` keeps it up.

It has 2024-09-30 to 2024-10-02, the last eight days, and the present for as long as it runs. HOSTS holds the
figures of today, which are constant. Each earlier day (in UTC) has its own, which `on_day` gives.
The hosts' names are only label values: nothing connects to them.
"""

import argparse
import signal
import threading
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import services

GIB, DAY = 1 << 30, 86400
CORES = 2
SYSTEM, KERNEL = "Debian GNU/Linux 12 (bookworm)", "6.1.0-25-amd64"
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Host:
    instance: str
    nodename: str | None
    cpu: float
    memory: float
    memory_gib: int
    disks: dict[str, tuple[int, float]]
    """Each mount's size in GiB, and the percentage used."""

    @property
    def booted(self):
        """A Unix time before the history starts, and another for each host."""
        return int(datetime(2024, 9, 29, tzinfo=UTC).timestamp()) - round(self.cpu) * DAY

    def free_bytes(self, mount):
        gib, used = self.disks[mount]
        return gib * GIB * (100 - used) / 100


# The busiest CPU is on db-1, and the fullest memory on cache-01. db-2 has the fullest disk, but gateway has
# the least space left. batch-7 is known by that name only through node_uname_info.
HOSTS = {
    "db-1": Host("db-1:9100", "db-1", 87.5, 72.4, 64, {"/": (100, 41), "/var/lib/postgresql": (1000, 78.5)}),
    "db-2": Host("db-2:9100", "db-2", 33.2, 58.1, 64, {"/": (100, 37), "/var/lib/postgresql": (1000, 94.2)}),
    "web-1": Host("web-1.example.com:9100", "web-1", 46.8, 39.6, 16, {"/": (80, 52.5), "/var/log": (50, 66)}),
    "cache-01": Host("cache-01:9100", "cache-01", 12.3, 91.7, 32, {"/": (40, 23.5)}),
    "gateway": Host("gateway:9100", "gateway", 21.9, 27.3, 4, {"/": (10, 83)}),
    "192.168.1.100": Host("192.168.1.100:9100", None, 54.6, 63.8, 32, {"/": (200, 48), "/data": (500, 71.5)}),
    "10.0.0.1": Host("10.0.0.1:9100", None, 8.4, 18.9, 8, {"/": (60, 15.5)}),
    "10.0.0.10": Host("10.0.0.10:9100", None, 68.1, 47.2, 8, {"/": (60, 59)}),
    "batch-7": Host("10.0.3.17:9100", "batch-7", 75.7, 81.5, 128, {"/": (100, 29), "/scratch": (2000, 62)}),
}
REQUESTS_PER_SECOND = {
    ("api", "200"): 120,
    ("api", "500"): 3,
    ("checkout", "200"): 45,
    ("checkout", "500"): 9,
}
QUEUE_DEPTH = {"emails": 1742, "orders": 36}
REPLICATION_LAG_SECONDS = {"db-2": 47}

_HELP = {
    "node_cpu_seconds_total": "Seconds that the CPUs spent in each mode.",
    "node_memory_MemTotal_bytes": "Memory installed.",
    "node_memory_MemAvailable_bytes": "Memory that programs can still take.",
    "node_filesystem_size_bytes": "Size of the filesystem.",
    "node_filesystem_avail_bytes": "Filesystem space left for users other than root.",
    "node_boot_time_seconds": "When the host started, as a Unix time.",
    "node_load1": "Load average over one minute.",
    "http_requests_total": "HTTP requests served, by status code.",
    "queue_depth": "Messages waiting in the queue.",
    "pg_replication_lag_seconds": "How far the replica is behind its primary.",
}


def _levels(figure, day):
    """A past day's usual level, and the level of its one busy hour."""
    usual = figure * (0.55 + 0.04 * (day % 11))
    return usual, usual + (100 - usual) * 0.6


def on_day(figure, day):
    """The mean and the peak on a past day, of a CPU or memory percentage in HOSTS. Disks never change."""
    usual, peak = _levels(figure, (day - _EPOCH).days)
    return (23 * usual + peak) / 24, peak


@dataclass
class _Series:
    metric: str
    labels: dict[str, str]
    level: Callable[[float], float]
    """At a Unix time: a gauge's value, or a counter's rate."""
    last: tuple[float, float] | None = None

    @property
    def name(self):
        return self.metric + "{" + ",".join(f'{key}="{text}"' for key, text in self.labels.items()) + "}"

    @property
    def is_counter(self):
        return self.metric.endswith("_total")

    def sample(self, t):
        if not self.is_counter:
            return t, self.level(t)
        before, count = self.last or (t, 0)
        self.last = t, count + self.level(before) * (t - before)
        return self.last


def _node_series(host, today):
    def series(metric, level, **labels):
        level_at = level if callable(level) else lambda t: level
        return _Series(metric, {"instance": host.instance, "job": "node", **labels}, level_at)

    def share(figure, t):
        return (figure if t >= today else _levels(figure, t // DAY)[t % DAY // 3600 == 3]) / 100

    for cpu in range(CORES):
        yield series("node_cpu_seconds_total", lambda t: 1 - share(host.cpu, t), cpu=cpu, mode="idle")
        yield series("node_cpu_seconds_total", lambda t: share(host.cpu, t), cpu=cpu, mode="user")
    total = host.memory_gib * GIB
    yield series("node_memory_MemTotal_bytes", total)
    yield series("node_memory_MemAvailable_bytes", lambda t: round(total * (1 - share(host.memory, t))))
    for n, (mount, (gib, used)) in enumerate(host.disks.items()):
        labels = {"device": f"/dev/sda{n + 1}", "fstype": "ext4", "mountpoint": mount}
        yield series("node_filesystem_size_bytes", gib * GIB, **labels)
        yield series("node_filesystem_avail_bytes", round(host.free_bytes(mount)), **labels)
        yield series("node_filesystem_files", 1_000_000, **labels)
        yield series("node_filesystem_files_free", round(1_000_000 - used * 2500), **labels)
    yield series("node_load1", lambda t: round(CORES * share(host.cpu, t), 2))
    yield series("node_boot_time_seconds", host.booted)
    yield series("up", 1)
    if host.nodename:
        yield series("node_uname_info", 1, nodename=host.nodename, sysname="Linux", release=KERNEL)
        yield series("node_os_info", 1, pretty_name=SYSTEM)


def _all_series(now):
    found = [series for host in HOSTS.values() for series in _node_series(host, now - now % DAY)]
    constants = [
        *(("http_requests_total", {"job": j, "status": s}, n) for (j, s), n in REQUESTS_PER_SECOND.items()),
        *(("queue_depth", {"job": "broker", "queue": queue}, n) for queue, n in QUEUE_DEPTH.items()),
        *(
            ("pg_replication_lag_seconds", {"job": "postgres", "instance": f"{host}:9187"}, lag)
            for host, lag in REPLICATION_LAG_SECONDS.items()
        ),
    ]
    for metric, labels, level in constants:
        found.append(_Series(metric, {"instance": "web-1.example.com:8080"} | labels, lambda t, n=level: n))
    return found


def _history(all_series, now):
    first = int(datetime(2024, 9, 30, tzinfo=UTC).timestamp())
    recent = now - now % 3600 - 3 * 3600
    # As dense as the scrapes that follow: rate() reads low over a window that mixes sparse and dense samples.
    latest = range(now - 300, now + 1, 2)

    def times(step):
        old = range(first, first + 3 * DAY, step)
        return [*old, *range(now - now % DAY - 8 * DAY, recent, step), *range(recent, latest[0], 60), *latest]

    # As sparse as rate(x[5m]) and the five-minute lookback allow, so that it loads quickly.
    counters, gauges = times(150), times(300)
    return {s.name: list(map(s.sample, counters if s.is_counter else gauges)) for s in all_series}


@contextmanager
def _exporter(all_series):
    """Carries the series on from where their history ends."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            now = int(time.time())
            lines = [f"# HELP {metric} {text}" for metric, text in _HELP.items()]
            lines += [f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}" for name in _HELP]
            lines += [f"{series.name} {series.sample(now)[1]} {now * 1000}" for series in all_series]
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write("\n".join([*lines, ""]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def running(**options):
    """The URL of the fleet's Prometheus. The options, such as rules, go to `services.prometheus`."""
    now = int(time.time())
    all_series = _all_series(now)
    with (
        _exporter(all_series) as exporter,
        services.prometheus(_history(all_series, now), targets={"fleet": [exporter]}, **options) as url,
    ):
        yield url


@pytest.fixture(scope="session")
def fleet_url():
    with running() as url:
        yield url


@pytest.fixture
def fleet(fleet_url, configure):
    """Points the test's config at the fleet, with days in UTC, and returns the Config."""
    return configure(prometheus={"url": fleet_url}, timezone="UTC")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve a made-up fleet from a real Prometheus.")
    parser.add_argument("--port", type=int)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(port=parser.parse_args().port) as url:
        print(url, flush=True)
        signal.pause()
