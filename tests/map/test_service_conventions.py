"""Conventions and faults that the shop lacks, on Prometheus and on VictoriaMetrics, with no metadata."""

import random
import time

import pytest
import responses

from opsagent.analysis.health.moves import find_move
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.doctor.catalog import probe_catalog
from opsagent.map.surroundings import Surroundings
from opsagent.service import Service
from tests.support import services
from tests.support.needs import free_port

MINUTES = 100


def history():
    """A value is a number, or a function of the minutes before now that may give None for no sample."""
    now, found = int(time.time()), {}

    def add(name, value, counts=True):
        total, points = 0, []
        for ago in range(MINUTES * 60, -1, -30):
            if (level := value(ago / 60) if callable(value) else value) is not None:
                total += level * 30
                points.append((now - ago, total if counts else level))
        found[name] = points

    def since(minutes, before, after):
        return lambda ago: after if ago < minutes else before

    def timer(name, labels, rate, bound, mean):
        add(f"{name}_count{{{labels}}}", rate)
        add(f"{name}_sum{{{labels}}}", rate * mean)
        for le, share in ((bound / 2, 0), (bound, 1), ("+Inf", 1)):
            add(f'{name}_bucket{{{labels},le="{le}"}}', rate * share)

    # Pods under one job, replaced by a new version that fails. Their calls to others are not their traffic.
    for pod, version, rate in (
        ("a", "v1", since(20, 1, None)),
        ("b", "v2", since(20, None, 1)),
        ("c", "v1", lambda _: 1),
    ):
        labels = (
            f'job="pods",app="orders",instance="10.1.0.{ord(pod)}:80",pod="orders-{pod}",version="{version}"'
        )
        add(f"up{{{labels}}}", rate, counts=False)
        for code, n in {"200": 6 if pod == "b" else 9, "404": 1, "503": 3 * (pod == "b")}.items():
            add(
                f'http_server_request_duration_seconds_count{{{labels},http_response_status_code="{code}"}}',
                lambda ago, n=n, rate=rate: rate(ago) and n,
            )
        add(f"http_server_request_duration_seconds_sum{{{labels}}}", rate)
        add(f'http_client_requests_total{{{labels},code="500"}}', lambda ago, rate=rate: rate(ago) and 50)
    for outcome, n in {"SUCCESS": 17, "CLIENT_ERROR": 2.6, "SERVER_ERROR": 0.4}.items():
        timer(
            "http_server_requests_seconds",
            f'job="pods",app="users",instance="u:80",outcome="{outcome}"',
            n,
            0.2,
            0.15,
        )
    for code, n in {"0": 47, "5": 2, "14": 1}.items():
        timer("rpc_server_duration", f'job="ledger",instance="l:1",rpc_grpc_status_code="{code}"', n, 100, 70)
    for code, n in {"200": 99, "502": 1}.items():
        add(
            f'envoy_cluster_upstream_rq{{job="edge",instance="e:1",envoy_cluster_name="images",envoy_response_code="{code}"}}',
            n,
        )
    timer(
        "envoy_cluster_upstream_rq_time", 'job="edge",instance="e:1",envoy_cluster_name="images"', 100, 50, 40
    )
    for host in ("*", "www"):
        for code, n in {"2xx": 78, "5xx": 2, "total": 80}.items():
            add(f'nginx_vts_server_requests_total{{job="web",instance="w:1",host="{host}",code="{code}"}}', n)
    for reporter in ("source", "destination"):
        for code, n in {"200": 9.9, "500": 0.1}.items():
            add(
                f'istio_requests_total{{job="mesh",reporter="{reporter}",destination_service_name="reviews",response_code="{code}"}}',
                n,
            )
    add('nginx_http_requests_total{job="static",instance="s:1"}', 12)
    add('thumbs_requests_total{job="thumbs",instance="t:1"}', 10)
    add('thumbs_request_errors_total{job="thumbs",instance="t:1"}', 0.2)
    add('http_requests_total{job="idle",instance="i:1",code="200"}', since(30, 5, 0))
    add('http_requests_total{job="gone",instance="g:1",code="200"}', since(30, 5, None))
    for n in range(30):
        add(
            f'http_requests_total{{job="wide",instance="n{n}:1",code="200"}}',
            since(15, 10, 9 if n == 7 else 10),
        )
    add('http_requests_total{job="wide",instance="n7:1",code="500"}', since(15, None, 1))
    for verdict, n in {"fine": 3, "nope": 1}.items():
        add(f'widgets_made_total{{job="factory",instance="f:1",verdict="{verdict}"}}', n)
    add('up{job="db",instance="d:1"}', 1, counts=False)
    add('pg_up{job="db",instance="d:1"}', since(12, 1, 0), counts=False)
    add(
        'process_start_time_seconds{job="thumbs",instance="t:1"}',
        since(40, now - 9e4, now - 2400),
        counts=False,
    )
    add('pool_waiters{job="thumbs",instance="t:1"}', since(35, 2, 80), counts=False)
    add('cache_misses_total{job="thumbs",instance="t:1"}', since(10, 1, 30))
    noise = random.Random(1)
    for n in range(30):
        add(f'noise{{n="{n}"}}', lambda _: noise.gauss(10, 3), counts=False)
    return found


@pytest.fixture(scope="module", params=[services.prometheus, services.victoria_metrics])
def store_url(request):
    with request.param(history()) as url:
        yield url


@pytest.fixture
def store(store_url, configure):
    return configure(prometheus={"url": store_url}, logs={"allow": []})


def causes(step):
    return [(one.subject.label, one.cause) for one in step.findings]


@pytest.mark.parametrize(
    ("service", "rate", "errors", "p95"),
    [
        ("orders", 20, 15, None),
        ("users", 20, 2, 0.195),
        ("ledger", 50, 2, 0.0975),
        ("images", 100, 1, 0.04875),
        ("edge", 100, 1, 0.04875),
        ("web", 80, 2.5, None),
        ("reviews", 10, 1, None),
        ("thumbs", 10, 2, None),
        ("static", 12, None, None),
    ],
)
def test_other_conventions_are_recognised(store, call, service, rate, errors, p95):
    step = call("service_health", service=service, window="10m")
    found = [step.values.get(name) for name in ("request_rate", "error_ratio", "latency_p95")]
    assert found == [value and pytest.approx(value, rel=0.08) for value in (rate, errors, p95)]
    assert step.partial == (errors is None)


@pytest.mark.parametrize(
    ("service", "status", "found"),
    [
        ("idle", "ok", ("idle", "no_traffic")),
        ("gone", "empty", ("gone", "no_data")),
        ("db", "ok", ("db", "service_down")),
        ("wide", "ok", ("wide:n7", "errors_up")),
    ],
)
def test_silence_and_one_bad_instance_of_many_are_not_healthy(store, call, service, status, found):
    step = call("service_health", service=service)
    assert (step.status, causes(step)) == (status, [found])
    assert step.values.get("problems") != 0


def test_many_services_are_read_together(store, call):
    step = call("service_health")
    assert causes(step)[0] == ("db", "service_down")
    assert {name for name, _ in causes(step)} == {"db", "idle", "gone", "orders"}


def test_what_changed_finds_each_kind_and_no_noise(store, call):
    step = call("what_changed")
    assert not step.partial
    # The outage and the deploy that brought errors come before the restart that did no harm.
    order = [cause for _, cause in causes(step)]
    assert order[0] in ("service_down", "version_changed")
    assert max(order.index("service_down"), order.index("version_changed")) < order.index("restarted")
    assert {cause for _, cause in causes(step)} >= {
        "version_changed",
        "service_down",
        "errors_up",
        "traffic_down",
        "pool_waiters_up",
        "cache_misses_rate_up",
    }
    assert "from version v1 to v2" in step.observation
    assert "noise" not in step.observation


def test_metric_and_targets_work_without_metadata(store, call):
    step = call("metric", name="envoy_cluster_upstream_rq", by="status", window="10m")
    assert (step.readings[0].value, step.readings[0].unit) == (pytest.approx(99, rel=0.08), "per_second")
    step = call("targets")
    assert (step.values["up"], step.values["down"]) == (2, 1)


def test_a_correction_is_followed_and_a_wrong_one_is_told(store_url, configure, call):
    corrections = {
        "widgets": {"requests": "widgets_made_total", "errors": "verdict=nope"},
        "ledger": {"requests": "rpc_total"},
        "typo": {"requests": "http_requests_total"},
    }
    config = configure(prometheus={"url": store_url, "catalog": {"services": corrections}})
    assert call("service_health", service="widgets").values["error_ratio"] == pytest.approx(25)
    assert [call("service_health", service=name).status for name in ("ledger", "typo")] == ["empty", "empty"]
    status, detail = probe_catalog(Service(config), Deadline.after(30))
    assert (status, "services.ledger.requests" in detail, "static" in detail) == ("warning", True, True)


@pytest.mark.parametrize(
    "wrong", [{"errors": "failed"}, {"errors": 'a="b"} or x{c="d"'}, {"latency": "rate(x[5m])"}]
)
def test_a_correction_that_is_no_matcher_or_name_is_refused(configure, wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        configure(prometheus={"catalog": {"services": {"a": wrong}}})


def test_the_catalogue_is_kept_and_a_damaged_one_is_learnt_again(store):
    def learnt():
        return Surroundings(store, Deadline.after(30)).measured

    first = learnt()
    assert (learnt().learnt, repr(learnt().things)) == (first.learnt, repr(first.things))
    [file] = store.state_dir.glob("catalog-*")
    file.write_text('{"learnt": ')
    again = learnt()
    assert ([one.name for one in again.things], again.learnt > first.learnt) == (
        [one.name for one in first.things],
        True,
    )


@pytest.mark.parametrize("url", [None, "down"])
def test_the_map_needs_no_prometheus_and_gives_a_service_only_its_own_logs(tmp_path, configure, url):
    names = ["pay.log", "pay-error.log", "pay.log.1", "pay-worker.log", "repay.log", "cart/app.log"]
    for name in names:
        (tmp_path / "logs" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "logs" / name).touch()
    prometheus = {
        "url": url and f"http://127.0.0.1:{free_port()}",
        "catalog": {"services": {"cart": {"depends_on": ["pay"]}}},
    }
    found = Surroundings(
        configure(prometheus=prometheus, logs={"allow": [str(tmp_path / "logs")]}), Deadline.after(30)
    )
    assert sorted(one.name for one in found.services) == ["cart", "pay", "pay-worker", "repay"]
    assert [one.name for one in found.logs(found.system.service("Pay"))] == ["pay-error.log", "pay.log"]
    assert found.used_by("pay") == ["cart"]
    assert found.logs(found.system.service("cart")) == [tmp_path / "logs/cart/app.log"]
    assert not found.system.find("carts")
    assert "cart" in str(found.system.unknown("carts", "service"))


@pytest.mark.parametrize("tool", ["service_health", "targets", "what_changed"])
def test_a_server_that_times_out_is_an_error(configure, call, tool):
    configure(prometheus={"url": "http://127.0.0.1:9"})
    with responses.RequestsMock() as mock:
        mock.get(
            "http://127.0.0.1:9/api/v1/label/__name__/values", status=503, json={"error": "query timed out"}
        )
        step = call(tool)
        asked = mock.calls[0].request.params
    assert (step.status, "query timed out" in step.observation) == ("error", True)
    assert float(asked["end"]) - float(asked["start"]) < 2 * 86400


def test_a_step_is_dated_and_noise_is_no_move():
    for seed in range(100):
        noise = random.Random(seed)
        flat = [(60 * n, noise.gauss(100, 3)) for n in range(90)]
        assert find_move(flat, 1800) is None
        move = find_move([(t, value + 200 * (t >= 3600)) for t, value in flat], 1800)
        assert (move.began, move.came_back) == (pytest.approx(3600, abs=150), False)
