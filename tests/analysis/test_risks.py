import math
import time

import pytest

from bench import shift, synthetic
from opsagent.analysis.risks import growing
from opsagent.analysis.risks.gauges import gauges
from opsagent.analysis.risks.records import Search
from opsagent.analysis.risks.restarting import speeding_up
from opsagent.analysis.risks.survey import survey
from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.deadline import Deadline
from opsagent.map.declaration import load_conventions
from opsagent.map.learning import settled
from opsagent.map.reading import Reader
from opsagent.map.records import Metric, Thing, View
from opsagent.map.system import SystemMap
from tests.support import services
from tests.support.needs import free_port

HOUR, DAY = 3600, 86_400
RULES = [
    {"record": "fd:ratio", "expr": "process_open_fds / process_max_fds"},
    {"alert": "FewFds", "expr": "fd:ratio > 2"},
    {"alert": "RootFull", "expr": 'node_filesystem_avail_bytes{mountpoint=~"/|/boot"} < 0'},
]


@pytest.fixture(scope="module")
def url():
    """Each value is a function of the hours before now."""
    now = int(time.time())
    ages = [*range(4 * DAY, 6 * HOUR, -300), *range(6 * HOUR, -1, -60)]
    shapes = {}
    disks = {
        "/filling": lambda h: max(20, 80 - h),
        "/daily": lambda h: 70 + 20 * math.sin(-h * math.pi / 12),
        "/rotated": lambda h: 90 - 4 * ((h + 0.5) % 12),
        "/copied": lambda h: 92 if h < 2 else 50,
        "/slow": lambda h: 60 - h / 10,
    }
    for mount, used in disks.items():
        labels = f'{{instance="db-1:9100",mountpoint="{mount}",fstype="ext4"}}'
        shapes[f"node_filesystem_size_bytes{labels}"] = lambda h: 1000
        shapes[f"node_filesystem_avail_bytes{labels}"] = lambda h, used=used: 1000 - 10 * used(h)
    api, db = '{instance="web-1:80",job="api"}', 'instance="db-1:9187",job="postgres"'
    shapes |= {
        f"process_open_fds{api}": lambda h: max(100, 700 - 300 * h),
        f"process_max_fds{api}": lambda h: 1000,
        f"process_start_time_seconds{api}": lambda h: 1,
        'probe_success{instance="https://a.example"}': lambda h: 1,
        'probe_success{instance="https://b.example"}': lambda h: 1,
        f'pg_stat_activity_count{{{db},datname="a"}}': lambda h: round(max(10, 60 - h)),
        f'pg_stat_activity_count{{{db},datname="b"}}': lambda h: 10,
        f"pg_settings_max_connections{{{db}}}": lambda h: 100,
        'rabbitmq_queue_messages_ready{job="rabbitmq",queue="mail"}': lambda h: max(5, 3000 - 1000 * h),
        'rabbitmq_queue_messages_ready{job="rabbitmq",queue="batch"}': lambda h: 5000 - 200 * ((h + 1) % 24),
        'probe_ssl_earliest_cert_expiry{instance="https://a.example"}': lambda h: now + 3 * DAY,
        'probe_ssl_earliest_cert_expiry{instance="https://b.example"}': lambda h: now + 20 * DAY,
        'kube_pod_container_status_restarts_total{namespace="shop",pod="cart-1"}': lambda h: sum(
            h < at for at in (16, 8, 4, 2, 1, 0.5, 0.25)
        ),
        'kube_pod_info{namespace="shop",pod="cart-1"}': lambda h: 1,
        'kube_pod_container_status_restarts_total{namespace="shop",pod="cron-1"}': lambda h: 100 - h // 3,
    }
    history = {name: [(now - age, shape(age / HOUR)) for age in ages] for name, shape in shapes.items()}
    with services.prometheus(history, rules={"groups": [{"name": "all", "rules": RULES}]}) as url:
        yield url


def found(step):
    return [(one.subject.label, one.cause) for one in step.findings]


def test_risks_come_soonest_first_and_cycles_clean_ups_and_jumps_are_none(url, configure, call):
    configure(prometheus={"url": url})
    step = call("risks")
    assert found(step) == [
        ("api:web-1", "file_descriptors_running_out"),
        ("db-1:/filling", "disk_running_out"),
        ("postgres:db-1", "connections_running_out"),
        ("a.example", "certificate_expiring"),
        ("rabbitmq:mail", "queue_growing"),
        ("cart:cart-1", "restarts_speeding_up"),
    ]
    left = [one.value / HOUR for one in step.readings if one.quantity == "time_left"]
    assert left == pytest.approx([1, 20, 30, 72], rel=0.08)
    assert (step.values["risks"], step.values["urgent"], step.partial) == (6, 2, False)
    assert step.findings[0].evidence == ("The rule FewFds covers it, and is not yet firing.",)
    assert step.findings[1].evidence == ("No alert rule in Prometheus covers it.",)
    assert (
        services.api(url, "query", query=step.findings[1].confirm)["result"][0]["metric"]["mountpoint"]
        == "/filling"
    )


def test_a_subject_narrows_and_a_longer_view_sees_more(url, configure, call):
    configure(prometheus={"url": url})
    assert [name for name, _ in found(call("risks", subject="db-1", within="30d"))] == [
        "db-1:/filling",
        "postgres:db-1",
        "db-1:/slow",
    ]
    quiet = call("risks", subject="b.example")
    assert (quiet.status, quiet.values["risks"], quiet.partial) == ("ok", 0, False)
    unknown = call("risks", subject='db-9"}')
    assert (unknown.status, unknown.values) == ("empty", {})


def test_of_many_series_the_server_picks_the_risky_one(url, configure, call, monkeypatch):
    monkeypatch.setattr(growing, "EXAMINED", 1)
    monkeypatch.setattr(growing, "PICKED_PER_SIGN", 1)
    configure(prometheus={"url": url})
    step = call("risks")
    assert {("db-1:/filling", "disk_running_out"), ("rabbitmq:mail", "queue_growing")} <= set(found(step))
    assert step.partial and "more may be left out" in step.lead


@pytest.mark.parametrize("examined", [1, 100])
def test_a_young_prometheus_is_not_all_clear_and_a_full_disk_needs_no_history(
    configure, call, monkeypatch, examined
):
    monkeypatch.setattr(growing, "EXAMINED", examined)
    now, history = time.time(), {"process_start_time_seconds": 1}
    for mount, free in (("/a", 500), ("/b", 0)):
        labels = f'{{instance="db-1:9100",mountpoint="{mount}",fstype="ext4"}}'
        history |= {f"node_filesystem_size_bytes{labels}": 1000, f"node_filesystem_avail_bytes{labels}": free}
    with services.prometheus({name: [(now - 30, value)] for name, value in history.items()}) as url:
        configure(prometheus={"url": url})
        step = call("risks")
    assert found(step) == [("db-1:/b", "disk_running_out")]
    assert step.partial and "Could not check disk: Prometheus has too little history" in step.lead


def test_a_declared_check_watches_it(url, configure, write, cli):
    configure(prometheus={"url": url})
    write(
        "checks.d/soon.yaml", {"name": "soon", "tool": "risks", "value": "urgent", "critical": {"above": 0}}
    )
    assert cli("check", "soon").returncode == 2


def test_no_data_and_no_server_are_never_all_clear(configure, call):
    with services.prometheus() as empty:
        configure(prometheus={"url": empty})
        step = call("risks")
    assert (step.status, step.values) == ("empty", {}) and step.lead.startswith("Could not check")
    configure(prometheus={"url": f"http://127.0.0.1:{free_port()}"})
    assert call("risks").status == "error"


def test_every_bundled_quantity_that_can_be_a_risk_is_read_by_a_valid_query(url, configure):
    config = configure(prometheus={"url": url})
    declared = load_conventions(config)[0]
    metrics = {name: Metric("gauge") for found in declared for name in found.anchors}
    metrics |= {
        name: Metric("gauge")
        for found in declared
        for it in found.quantities.values()
        if it.promql
        for name in it.metrics
    }
    views = [View(settled(found, metrics), ["pod"], [["a"]]) for found in declared]
    system = SystemMap(things=[Thing("service", "a", views=views)], replica_labels=["prometheus_replica"])
    with Prometheus(config.settings.prometheus, Deadline.after(60)) as prometheus:
        search = Search(Reader(prometheus, system), config.now(), DAY)
        assert [text for text in survey(search).unchecked if "error" in text] == []
        for gauge in gauges(system):
            search.ask(growing._likeliest(f"({search.promql(gauge.free or gauge.signal)})"))
    assert {gauge.resource for gauge in gauges(system)} >= {
        "disk",
        "heap",
        "connections",
        "queue",
        "restarts",
        "certificates",
    }


@pytest.mark.parametrize(
    ("used", "is_a_risk"),
    [
        (lambda minutes: max(40, 90 - 2.5 * minutes), True),
        (lambda minutes: min(90, max(40, 130 - 2.5 * minutes)), True),
        (lambda minutes: 93 if minutes < 10 else 40, True),
        (lambda minutes: 85 if minutes < 10 else 55, False),
        (lambda minutes: 99 if minutes < 1 else 40, False),
        (lambda minutes: max(40, 90 - 2.5 * (minutes % 1440 % 240)), False),
    ],
    ids=["surge", "surge that paused", "leap", "copied file", "spike", "habit"],
)
def test_a_rise_within_the_hour_is_a_risk_where_it_is_new_and_left_little_room(used, is_a_risk):
    assert bool(shift.runs_out([(t, used((synthetic.START - t) / 60)) for t in shift.TIMES])) == is_a_risk


def test_seeded_healthy_series_raise_under_one_alarm_in_a_hundred_and_leaks_are_found():
    healthy = [synthetic.gauge(kind, seed, shift.TIMES) for kind in synthetic.GAUGES for seed in range(30)]
    assert sum(bool(shift.runs_out(one)) for one in healthy) < len(healthy) / 100
    assert sum(bool(speeding_up(shift.steady_restarts(seed), True)) for seed in range(300)) < 3
    assert sum(bool(shift.runs_out(synthetic.leak(seed, shift.TIMES)[0])) for seed in range(30)) >= 28


@pytest.mark.parametrize(
    ("shape", "is_a_risk"),
    [
        (lambda hours: 80 - 50 * math.exp(-hours / 8), False),
        (lambda hours: 130 - 100 * math.exp(-hours / 16), True),
        (lambda hours: 30 + 4 * hours, True),
        (lambda hours: 30 + 3 * hours + 6 * math.sin(hours * math.pi / 12), True),
    ],
    ids=["cache", "cache that is too large", "leak", "leak that slows with the load"],
)
def test_a_climb_that_is_levelling_off_below_the_limit_is_no_risk(shape, is_a_risk):
    points = [(t, shape(max(0, (t - synthetic.START) / HOUR + 4))) for t in shift.TIMES]
    assert bool(shift.runs_out(points)) == is_a_risk
