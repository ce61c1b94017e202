"""What the host tools, `risks`, `targets` and `alerts` must not pass as well, against a real Prometheus."""

import os
import socket
import time
from types import SimpleNamespace

import psutil
import pytest
import requests

from opsagent.clients.machine import load
from opsagent.clients.machine.disks import disk_holding
from opsagent.core.deadline import Deadline
from tests.support import services

GIB, MINUTE, HOUR = 1 << 30, 60, 3600


class Store(dict):
    """A history of 8 hours. A level is a number, or a function of the minutes before now."""

    def __init__(self):
        self.now = int(time.time())

    def add(self, metric, instance, job, level, ended=-10, **labels):
        pairs = ",".join(
            f'{key}="{text}"' for key, text in {"instance": instance, "job": job, **labels}.items()
        )
        self[f"{metric}{{{pairs}}}"] = [
            (self.now - age * MINUTE, level(max(0, age)) if callable(level) else level)
            for age in range(480, ended - 1, -1)
        ]

    def linux(self, name, disk=30, memory=25, mount="/", **more):
        def add(metric, level, **labels):
            self.add(metric, f"{name}:9100", "node", level, **more, **labels)

        def left(used):
            return lambda age: 64 * GIB * (1 - (used(age) if callable(used) else used) / 100)

        add("up", 1)
        add("node_memory_MemTotal_bytes", 64 * GIB)
        add("node_memory_MemAvailable_bytes", left(memory))
        add("node_filesystem_size_bytes", 64 * GIB, mountpoint=mount, fstype="ext4")
        add("node_filesystem_avail_bytes", left(disk), mountpoint=mount, fstype="ext4")

    def windows(self, name, total, free, named):
        def add(metric, level, **labels):
            self.add(metric, f"{name}:9182", "windows", level, **labels)

        add("up", 1)
        add(named, 1, hostname=name)
        add(total, 8 * GIB)
        add(free, 2 * GIB)
        for volume, left in (("C:", 0.5), ("HarddiskVolume1", 0)):
            add("windows_logical_disk_size_bytes", 100 * GIB, volume=volume)
            add("windows_logical_disk_free_bytes", left * GIB, volume=volume)
        for mode, share in (("idle", 0.6), ("user", 0.3), ("privileged", 0.1), ("dpc", 0.05)):
            points = self.setdefault(
                f'windows_cpu_time_total{{instance="{name}:9182",job="windows",core="0,0",mode="{mode}"}}', []
            )
            points += [(self.now + step * MINUTE, (step + 60) * MINUTE * share) for step in range(-60, 10)]


def troubled():
    store = Store()
    store.linux("calm")
    store.linux("db-1", disk=97, ended=15)
    store.linux(
        "peaked",
        memory=lambda age: 97 if 100 < age < 110 else 25,
        disk=lambda age: 96 if 200 < age < 210 else 20,
    )
    store.linux("surging", disk=lambda age: max(40, 90 - 2.5 * age))
    store.linux("jumped", disk=lambda age: 98.5 if age < 150 else 50)
    store.linux("zfs", memory=100 - 100 * 2.5 / 64)
    store.add("node_zfs_arc_size", "zfs:9100", "node", 44 * GIB)
    store.add("node_zfs_arc_c_min", "zfs:9100", "node", 2 * GIB)
    store.windows(
        "old",
        "windows_cs_physical_memory_bytes",
        "windows_os_physical_memory_free_bytes",
        "windows_cs_hostname",
    )
    store.windows(
        "new", "windows_memory_physical_total_bytes", "windows_memory_available_bytes", "windows_os_hostname"
    )
    store.add("up", "ancient:9182", "legacy", 1)
    store.add("wmi_cpu_time_total", "ancient:9182", "legacy", 1, mode="idle")
    store.add("up", "cache:9121", "redis", 1)
    store.add("redis_up", "cache:9121", "redis", 0)
    for pod, ended in (("cart-7d9f8-abcd1", -10), ("cart-7d9f8-abcd2", 20)):
        store.add("up", f"10.1.0.{ended + 10}:80", "cart", 1, ended, pod=pod)
    expired = store.now - 30 * MINUTE
    store.add("up", "https://shop.example", "blackbox", 1)
    store.add("probe_success", "https://shop.example", "blackbox", lambda age: int(age > 30))
    store.add("probe_ssl_earliest_cert_expiry", "https://shop.example", "blackbox", expired, ended=30)
    store.add("up", "calm:8080", "gate", 1)
    store.add("gate_cert_not_after", "calm:8080", "gate", expired, ended=30, domain="mail.example")
    # Replaced in good time.
    store.add(
        "gate_cert_not_after", "calm:8080", "gate", store.now + 24 * HOUR, ended=120, domain="renewed.example"
    )
    return store


@pytest.fixture(scope="module")
def url():
    with services.prometheus(troubled()) as url:
        yield url


@pytest.fixture
def fleet(url, configure):
    configure(prometheus={"url": url}, timezone="UTC")


def gaps(step):
    return {gap.subject.label: gap.why for gap in step.gaps}


def figures(step, subject, quantity):
    own = (found for found in step.readings if found.subject and found.subject.label == subject)
    return {
        found.statistic: found.value
        for found in reversed(list(own))
        if (found.quantity, found.unit) == (quantity, "percent")
    }


@pytest.mark.parametrize("host", ["old", "new"])
def test_windows_is_read_under_its_old_and_its_new_names(fleet, call, host):
    steps = [call(f"query_{what}_usage", host=host) for what in ("cpu", "mem", "disk")]
    assert [step.values["used_percent"] for step in steps] == pytest.approx([40, 75, 99.5])
    assert not any(step.partial for step in steps)
    assert call("query_disk_usage", host=host, path="c:\\Users").values["used_percent"] == 99.5


def test_the_fleet_has_its_windows_hosts_and_names_those_that_it_cannot_read(fleet, call):
    step = call("query_disk_usage", host="all")
    assert (step.values["used_percent"], step.values["hosts"]) == (99.5, 7)
    assert gaps(step).keys() == {"ancient", "db-1"} and "no known convention" in gaps(step)["ancient"]
    assert step.partial and "ancient" in step.lead


@pytest.mark.parametrize(
    ("tool", "params"),
    [("risks", {}), ("risks", {"subject": "db-1"}), ("targets", {}), ("targets", {"job": "node"})]
    + [
        (tool, {"host": host}) for tool in ("query_mem_usage", "query_disk_usage") for host in ("db-1", "all")
    ],
)
def test_a_host_that_left_service_discovery_is_named_as_gone(fleet, call, tool, params):
    step = call(tool, **params)
    assert "gone" in gaps(step)["db-1"] and "db-1: gone" in step.lead
    assert not any("cart" in name for name in gaps(step))


def test_what_is_asked_about_alone_can_be_well(fleet, call):
    for step in (
        call("risks", subject="zfs"),
        call("targets", job="cart"),
        call("query_mem_usage", host="calm"),
    ):
        assert (step.status, step.partial, step.findings) == ("ok", False, [])


@pytest.mark.parametrize("host", ["peaked", "all"])
def test_a_period_has_its_extremes_beside_the_present(fleet, call, host):
    memory = call("query_mem_usage", host=host, window="6h")
    assert figures(memory, "peaked", "memory_used").items() >= {"now": 25, "max": 97, "min": 25}.items()
    assert figures(memory, "peaked", "memory_free")["min"] == 3
    assert figures(call("query_disk_usage", host=host, window="6h"), "peaked:/", "disk_used")["max"] == 96


def test_a_surge_a_jump_and_an_expired_certificate_are_risks(fleet, call):
    assert {(finding.subject.label, finding.cause) for finding in call("risks").findings} == {
        ("surging:/", "disk_running_out"),
        ("jumped:/", "disk_nearly_full"),
        ("old:C:", "disk_nearly_full"),
        ("new:C:", "disk_nearly_full"),
        ("shop.example", "certificate_expired"),
        ("mail.example", "certificate_expired"),
    }


def test_an_exporter_that_answers_is_not_its_service(fleet, call):
    step = call("targets", job="redis")
    assert step.lead.startswith("redis is down") and step.values["down"] == 1
    assert [finding.cause for finding in step.findings] == ["service_down"]
    assert call("targets").values["down"] == 2  # and the probe
    assert gaps(call("risks", subject="redis")) == {"redis:cache": "down, as its exporter reports"}


def test_zfs_gives_its_cache_back(fleet, call, tmp_path, monkeypatch):
    (stats := tmp_path / "arcstats").write_text(
        f"9 1 0x01\nname type data\nsize 4 {44 * GIB}\nc_min 4 {2 * GIB}\n"
    )
    monkeypatch.setattr(load, "ARC_STATS", stats)
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GIB, available=2.5 * GIB)
    )
    for step in (call("query_mem_usage"), call("query_mem_usage", host="zfs")):
        assert step.values["used_percent"] == pytest.approx(30.5, abs=0.1)
        assert "42 GiB of ZFS's cache" in step.lead


def test_a_mount_that_is_not_exported_never_gets_the_figures_of_the_root(configure, call):
    store = Store()
    store.linux(socket.gethostname())
    store.linux("other")
    assert os.path.ismount("/dev/shm") and disk_holding("/dev/shm", Deadline.after(30)).mount != "/"
    with services.prometheus(store) as url:
        configure(prometheus={"url": url})
        assert call("query_disk_usage", path="/", window="1h").values["used_percent"] == 30
        for host, path in (("", "/dev/shm"), ("other", "/dev/shm"), ("other", "/mnt/backup/db")):
            step = call("query_disk_usage", host=host, path=path, window="1h")
            assert (step.status, step.values) == ("empty", {}) and "no mount that holds" in step.lead


def test_a_blind_prometheus_is_a_gap_in_every_tool(configure, call):
    store = Store()
    store.linux("db-1", ended=10)
    rules = {"groups": [{"name": "all", "rules": [{"alert": "Down", "expr": "up == 0"}]}]}
    with services.prometheus(store, rules=rules) as url:
        configure(prometheus={"url": url})
        steps = [call(tool) for tool in ("risks", "targets", "alerts", "alert_history")]
        for tool in ("query_cpu_usage", "query_mem_usage", "query_disk_usage", "host_info"):
            steps += [call(tool, host="db-1"), call(tool, host="all")]
    assert [step.label for step in steps if [gap.subject.kind for gap in step.gaps][:1] != ["source"]] == []
    assert all("no sample" in step.lead for step in steps)


@pytest.mark.parametrize("instance", ["localhost:9100", "127.0.0.1:9187", "[::1]:80"])
def test_an_alert_on_a_loopback_address_is_this_hosts(configure, call, instance):
    with services.alertmanager() as url:
        alerts = [{"labels": {"alertname": "Full", "instance": instance}}]
        requests.post(f"{url}/api/v2/alerts", json=alerts, timeout=30).raise_for_status()
        configure(alertmanager={"url": url})
        hosts = (socket.gethostname(), "localhost", "db-1")
        assert [call("alerts", host=host).values["firing"] for host in hosts] == [1, 1, 0]


def test_the_copies_of_two_servers_count_once(configure, call):
    store = Store()
    for replica in "ab":
        store.linux("db-1", disk=lambda age: 80 - age / 20, prometheus_replica=replica)
        store.add(
            "node_cpu_seconds_total", "db-1:9100", "node", 1, cpu=0, mode="idle", prometheus_replica=replica
        )
    with services.prometheus(store) as url:
        configure(prometheus={"url": url})
        assert call("targets").values["targets"] == call("host_info", host="db-1").values["cores"] == 1
        assert call("query_mem_usage", host="db-1").values["total_bytes"] == 64 * GIB
        assert "disk (1)" in call("risks").observation and call("risks").values["risks"] == 1


def test_no_request_is_one_that_a_managed_store_refuses(fleet, call, monkeypatch):
    """Google's takes no regex on a metric's name, and Azure's lists the values of no other label."""
    sent, send = [], requests.Session.send

    def refusing(session, request, **options):
        sent.append(requests.utils.unquote(f"{request.url} {request.body}"))
        if "/label/" in request.url and "__name__/values" not in request.url:
            request.url = request.url.replace("/label/", "/refused/")
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", refusing)
    steps = [
        call("risks"),
        call("targets"),
        call("host_info", host="all"),
        call("query_disk_usage", host="calm"),
    ]
    assert [step.status for step in steps] == ["ok"] * 4
    assert sent and not any("__name__=~" in request or "__name__!~" in request for request in sent)
