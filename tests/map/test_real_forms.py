"""Metrics as real systems export them, through the tools."""

import json
import re
import struct
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from evals.stack.replay import field, varint
from opsagent.clients.prometheus.promql import Outline
from tests.map import samples
from tests.support import services

SAMPLES = samples.samples()


def target(series="", scraped=True, **labels):
    return {"labels": labels, "series": series.strip(), "scraped": scraped}


def served(rate, failing=0, more=""):
    return "\n".join(
        f'http_requests_total{{code="{code}"{more}}} 0 +{count}'
        for code, count in ((200, rate), (500, failing))
    )


def from_sample(name):
    return SAMPLES[name]["targets"]


@contextmanager
def store(*targets, ago=0):
    with services.prometheus(samples.history(targets, int(time.time()) - ago)) as url:
        yield url


def first(step):
    assert step.readings, step.observation
    reading = step.readings[0]
    return reading.subject and reading.subject.label, reading.value, reading.unit


def near(value):
    return pytest.approx(value, rel=0.05)


@pytest.fixture(scope="module")
def mixed_url():
    checkout = {"job": "pods", "app": "checkout", "namespace": "shop", "pod": "checkout-7d9f8b6c5d-x2x4z"}
    timed = "".join(
        f'\nhttp_request_duration_seconds_{part}{{handler="{route}"}} 0 +{rate}'
        for route, part, rate in (
            ("/checkout", "count", 10),
            ("/checkout", "sum", 3),
            ("/", "count", 1),
            ("/", "sum", 9),
        )
    )
    host = """node_uname_info{nodename="db-1"} 1
        node_memory_MemTotal_bytes 100
        node_memory_MemAvailable_bytes 50
        node_vmstat_pgfault 0 +500
        node_filesystem_size_bytes{mountpoint="/var/lib/postgresql",fstype="ext4"} 100
        node_filesystem_avail_bytes{mountpoint="/var/lib/postgresql",fstype="ext4"} 30
        node_filesystem_size_bytes{mountpoint="/srv/backups",fstype="ext4"} 100
        node_filesystem_avail_bytes{mountpoint="/srv/backups",fstype="ext4"} 60"""
    targets = [
        *from_sample("istio"),
        *from_sample("cadvisor")[:1],
        *from_sample("postgres")[:1],
        *from_sample("nginx")[:1],
        *from_sample("process")[:1],
        *from_sample("traefik")[:1],
        *from_sample("kafka"),
        *from_sample("rabbitmq")[:1],
        target('redis_up 1\nredis_key_size{key="queue:receipts"} 7', job="jobs", instance="j:1"),
        target(served(9, 1, ',handler="/checkout"') + timed, instance="10.1.0.1:80", **checkout),
        target(host, job="node", instance="db-1:9100"),
        target(
            'redis_up 1 then 0\nredis_exporter_build_info{version="1.45"} 1',
            job="redis",
            instance="db-1:9121",
        ),
        target(
            "redis_up 1\nredis_keyspace_hits_total 0 +9\nredis_keyspace_misses_total 0 +1",
            job="cache",
            instance="c:1",
        ),
        target("widgets_sold 0 +3", job="fulfilment-worker", instance="w:1"),
        *(
            target(served(rate), job="api", namespace=name, instance=f"{name}:1")
            for name, rate in (("a", 1), ("b", 2))
        ),
        # Two clusters use one address.
        *(
            target(served(rate), job="auth", cluster=name, instance="auth:1")
            for name, rate in (("eu", 3), ("us", 4))
        ),
        *(
            target(f"mysql_up {up}", job="mysql", cluster=name, instance="m:1")
            for name, up in (("eu", 1), ("us", 0))
        ),
    ]
    with store(*targets) as url:
        yield url


@pytest.fixture
def mixed(mixed_url, configure):
    return configure(prometheus={"url": mixed_url}, logs={"allow": []})


@pytest.mark.parametrize(
    ("params", "subject", "value", "unit"),
    [
        ({"name": "error rate", "subject": "pay"}, "pay", 40, "percent"),
        ({"name": "error rate", "subject": "cart"}, "cart", 25, "percent"),
        ({"name": "memory", "subject": "checkout"}, "checkout", 100, "bytes"),
        ({"name": "throttling", "subject": "checkout"}, "checkout", 90, "percent"),
        (
            {"name": "cpu", "subject": "checkout-7d9f8b6c5d-x2x4z"},
            "checkout:checkout-7d9f8b6c5d-x2x4z",
            0.024,
            "cores",
        ),
        ({"name": "node_vmstat_pgfault", "subject": "db-1"}, "db-1", 500, "per_second"),
        ({"name": "pg_stat_database_xact_commit", "subject": "postgres"}, "postgres", 4.08, "per_second"),
        ({"name": "widgets_sold"}, None, 3, "per_second"),
        ({"name": "requests", "subject": "b/api"}, "b/api", 2, "per_second"),
        ({"name": "requests", "subject": "eu/auth"}, "eu/auth", 3, "per_second"),
        ({"name": "http_requests_total", "subject": "eu/auth"}, "eu/auth", 3, "per_second"),
        ({"name": "up", "subject": "mysql"}, "us/mysql", 0, None),
        ({"name": "up", "subject": "eu/mysql"}, "eu/mysql", 1, None),
        ({"name": "error rate", "subject": "/checkout"}, "checkout:/checkout", 10, "percent"),
        ({"name": "mean latency", "subject": "/checkout"}, "checkout:/checkout", 0.3, "seconds"),
        ({"name": "consumer lag", "subject": "billing"}, "kafka:billing", 500, None),
        ({"name": "queue depth of receipts"}, "jobs:queue:receipts", 7, None),
        ({"name": "disk", "subject": "backups"}, "db-1:/srv/backups", 40, "percent"),
        ({"name": "cache hit rate"}, "cache", 90, "percent"),
        ({"name": "max connections", "subject": "PostgreSQL"}, "postgres", 9, None),
        ({"name": "how much RAM", "subject": "nginx"}, "nginx", 15622144, "bytes"),
        ({"name": "requests", "subject": "checkout service"}, "checkout", 10, "per_second"),
        ({"name": "servers down", "subject": "shop-checkout-80@file"}, "checkout", 1, None),
        ({"name": "up", "subject": "redis"}, "redis", 0, None),
    ],
)
def test_a_quantity_is_read_as_its_exporter_means_it(mixed, call, params, subject, value, unit):
    assert first(call("metric", **params)) == (subject, near(value), unit)


def test_a_pods_strain_is_its_services(mixed, call):
    causes = {finding.cause for finding in call("service_health", service="checkout").findings}
    assert causes >= {"cpu_near_limit", "throttling_high"}


def test_an_exporter_is_not_its_service(mixed, call):
    assert [finding.cause for finding in call("service_health", service="redis").findings] == ["service_down"]
    version = call("metric", name="version", subject="redis")
    assert "1.45" not in version.observation
    assert version.status != "ok"


def test_a_healthy_nginx_is_wholly_seen_though_it_counts_no_failures(mixed, call):
    step = call("service_health", service="nginx")
    assert (step.status, step.partial, step.findings) == ("ok", False, [])
    assert "do not count failed requests" in step.lead


def test_a_known_program_is_wholly_seen_without_request_metrics(mixed, call):
    assert [call("service_health", service=name).partial for name in ("rabbitmq", "billing")] == [False, True]


@pytest.mark.parametrize(
    ("service", "path"),
    [
        ("postgres", "postgresql/postgresql-15-main.log"),
        ("fulfilment-worker", "fulfilment.log"),
        ("checkout", "checkout-service/error.log"),
        ("checkout", "CheckoutService.log"),
    ],
)
def test_a_log_that_spells_a_service_differently_is_no_second_service(
    mixed, configure, call, tmp_path, service, path
):
    configure(logs={"allow": [str(tmp_path / "logs")]})
    (tmp_path / "logs").mkdir()
    before = call("service_map").values
    (tmp_path / "logs" / path).parent.mkdir(exist_ok=True)
    (tmp_path / "logs" / path).touch()
    assert path in call("service_map", subject=service).observation
    assert call("service_map").values == before


@pytest.mark.parametrize("label", ["prometheus_replica", "replica"])
def test_a_series_that_two_servers_scraped_counts_once(configure, call, label):
    series = f"{served(9, 1)}\nprocess_resident_memory_bytes 1000\njobs_done_total 0 +4"
    with store(*(target(series, job="api", instance="a:1", **{label: copy}) for copy in "ab")) as url:
        configure(prometheus={"url": url})
        figures = [first(call("metric", name=name))[1] for name in ("requests", "memory", "jobs_done_total")]
        assert [*figures, call("service_health", service="api").values["request_rate"]] == near(
            [10, 1000, 4, 10]
        )


def test_requests_beyond_the_top_bucket_are_slower_by_their_mean(configure, call):
    now, history = int(time.time()), {}
    for ending, before, lately in (
        ("count{", 10, 10),
        ("sum{", 3, 300),
        ('bucket{le="1",', 10, 0),
        ('bucket{le="+Inf",', 10, 10),
    ):
        history[f'http_request_duration_seconds_{ending}job="api",instance="a:1",code="200"}}'] = [
            (now - 5400 + gone, before * min(gone, 4800) + lately * max(0, gone - 4800))
            for gone in range(0, 5401, 30)
        ]
    with services.prometheus(history) as url:
        configure(prometheus={"url": url})
        [finding] = call("service_health", service="api").findings
        assert (finding.cause, "mean latency is 30 s" in finding.summary) == ("latency_up", True)
        assert call("metric", name="latency", subject="api").partial


def test_a_service_that_vanished_is_named_and_no_all_clear(configure, call):
    now = int(time.time())
    history = samples.history([target(served(5), job="api", instance="a:1")], now)
    history |= samples.history([target("pg_up 1", job="postgres", instance="db-1:9187")], now - 900)
    with services.prometheus(history) as url:
        configure(prometheus={"url": url})
        step = call("service_health")
    assert (step.partial, [(found.subject.name, found.cause) for found in step.findings]) == (
        True,
        [("postgres", "no_data")],
    )


def test_a_live_process_does_not_hide_that_its_exporter_is_dead(configure, call):
    now = int(time.time())
    process = target(
        'namedprocess_namegroup_num_procs{groupname="redis-server"} 1', job="process", instance="a:2"
    )
    history = samples.history([target("redis_up 1", scraped=False, job="redis", instance="a:1")], now - 900)
    history |= samples.history([process, target("up 0", job="redis", instance="a:1")], now)
    with services.prometheus(history) as url:
        configure(prometheus={"url": url})
        assert call("service_health", service="redis").partial
        assert call("metric", name="up", subject="redis").partial


@pytest.mark.parametrize("ago", [600, 7200])
def test_a_prometheus_that_takes_no_samples_gives_no_all_clear(configure, call, ago):
    with store(
        target(served(5), job="api", instance="a:1"), target("pg_up 1", job="pg", instance="b:1"), ago=ago
    ) as url:
        configure(prometheus={"url": url})
        for step in (
            call("service_health"),
            call("service_health", service="api"),
            call("metric", name="up"),
        ):
            assert step.status != "ok" or step.partial
            assert "taken no sample" in step.observation


@contextmanager
def managed(url):
    """Refuses what Google's and Azure's stores do: a selector with no one metric, and other labels' values."""

    class Proxy(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            params = parse_qs(address.query) | parse_qs(body.decode())
            asked = [*params.get("query", []), *params.get("match[]", [])]
            is_unnamed = any(
                not selector.metric for query in asked for selector in Outline.of(query).selectors
            )
            if is_unnamed or re.search(r"label/(?!__name__)|metadata|targets|rules", address.path):
                status, content = 400, json.dumps({"status": "error", "error": "not supported"}).encode()
            else:
                reply = requests.request(
                    "POST" if body else "GET",
                    url + address.path,
                    timeout=60,
                    **{"data" if body else "params": params},
                )
                status, content = reply.status_code, reply.content
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("tool", "params"),
    [
        ("service_health", {}),
        ("service_health", {"service": "checkout"}),
        ("metric", {"name": "requests", "subject": "checkout", "by": "status", "where": "code=5xx"}),
        ("metric", {"name": "sold widgets", "subject": "fulfilment-worker"}),
        ("query_disk_usage", {"host": "db-1", "path": "/srv/backups"}),
        ("query_mem_usage", {"host": "all"}),
        ("prometheus_metrics", {"search": "widgets"}),
        ("what_changed", {}),
        ("risks", {}),
        ("targets", {}),
    ],
)
def test_a_managed_store_gives_what_prometheus_does(mixed_url, configure, call, tool, params):
    def outcome(url):
        configure(prometheus={"url": url})
        step = call(tool, **params)
        assert step.status in ("ok", "empty"), step.observation
        return step.status, step.values.keys(), [(found.subject, found.cause) for found in step.findings]

    with managed(mixed_url) as url:
        assert outcome(url) == outcome(mixed_url)


def written(labels, kind, messages):
    """A series in remote write's protobuf. `kind` is 2 for samples and 4 for histograms."""
    pairs = [field(1, field(1, key.encode()) + field(2, labels[key].encode())) for key in sorted(labels)]
    return field(1, b"".join([*pairs, *(field(kind, message) for message in messages)]))


def native_histogram(at, count):
    """Of the schema 0, with every request between 0.125 and 0.25 s."""
    buckets = field(11, b"\x08\x03\x10\x01") + field(12, varint(2 * count))
    return (
        b"\x08"
        + varint(count)
        + b"\x19"
        + struct.pack("<d", 0.2 * count)
        + buckets
        + b"\x78"
        + varint(at * 1000)
    )


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("http_request_duration_seconds", "code"),
        ("http_server_request_duration_seconds", "http_response_status_code"),
        ("http.server.request.duration", "http.response.status_code"),
    ],
)
def test_a_native_histogram_gives_its_quantile_and_its_requests(configure, call, name, status):
    now = int(time.time())
    body = b"".join(
        written(
            {"__name__": name, "job": "api", "instance": "a:1", status: code},
            4,
            [native_histogram(now - 600 + gone, rate * (gone + 1)) for gone in range(0, 601, 15)],
        )
        for code, rate in (("200", 20), ("500", 5))
    )
    with services.prometheus(
        flags=["--web.enable-remote-write-receiver", "--enable-feature=native-histograms"]
    ) as url:
        if "." in name and services.api(url, "status/buildinfo")["version"].startswith("2."):
            pytest.skip("only Prometheus 3 allows dots in names")
        snappy = varint(len(body)) + b"\xfc" + struct.pack("<I", len(body) - 1) + body
        headers = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
        requests.post(f"{url}/api/v1/write", snappy, headers=headers, timeout=60).raise_for_status()
        configure(prometheus={"url": url})
        health = call("service_health", service="api")
        figures = [health.values.get(key) for key in ("request_rate", "error_ratio", "latency_p95")]
        assert figures == near([25, 20, 0.243]), health.observation
        assert first(call("metric", name=name))[1:] == (near(0.243), "seconds")
        assert first(call("metric", name="requests", subject="api", by="status"))[1] == near(20)


def test_the_real_stack_at_rest_is_wholly_seen_and_has_no_problem(replay, call):
    replay("quiet")
    for params in ({}, {"service": "fulfilment"}, {"service": "shop.example.com"}):
        step = call("service_health", **params)
        assert (step.status, step.partial, step.findings) == ("ok", False, [])
    names = {entity.name for entity in call("service_map").entities}
    assert names == {"checkout", "payments", "fulfilment-worker", "nginx", "postgres", "redis", "prometheus"}
