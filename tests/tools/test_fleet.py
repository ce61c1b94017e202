"""The host tools on other hosts and past days, against real servers."""

import platform
import socket
import time
from datetime import UTC, date, datetime

import psutil
import pytest

from tests.support import services
from tests.support.fleet import GIB, HOSTS, KERNEL, SYSTEM, on_day

OCTOBER_1 = int(datetime(2024, 10, 1, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("typed", "name"),
    [(name, name) for name in ("10.0.0.1", "10.0.0.10", "batch-7", "web-1")]
    + [("WEB-1.example.com", "web-1"), ("db-1:9100", "db-1"), ("10.0.3.17", "batch-7")],
)
def test_a_host_now(fleet, call, typed, name):
    cpu, memory = call("query_cpu_usage", host=typed), call("query_mem_usage", host=typed)
    assert cpu.values["used_percent"] == pytest.approx(HOSTS[name].cpu, abs=0.1)
    assert memory.values["used_percent"] == pytest.approx(HOSTS[name].memory)
    assert memory.values["total_bytes"] == HOSTS[name].memory_gib * GIB
    assert not (cpu.partial or memory.partial)


@pytest.mark.parametrize("host", ["10.0.0", "db", "db-.", ".*", 'db-1"}', "web-1.example.org", "db-1:9999"])
def test_only_a_whole_name_finds_a_host(fleet, call, host):
    step = call("query_mem_usage", host=host)
    assert (step.status, step.values) == ("invalid", {})


def test_an_unknown_host_lists_near_ones(fleet, call):
    assert "Did you mean db-2 or db-1?" in call("query_cpu_usage", host="db-3").observation


@pytest.mark.parametrize(("tool", "figure"), [("query_cpu_usage", "cpu"), ("query_mem_usage", "memory")])
def test_a_day_has_its_mean_peak_and_chart(fleet, call, tool, figure):
    step = call(tool, host="192.168.1.100", date="2024-10-01")
    mean, peak = on_day(getattr(HOSTS["192.168.1.100"], figure), date(2024, 10, 1))
    assert step.values["used_percent"] == pytest.approx(mean, abs=0.05)
    assert step.values["peak_percent"] == pytest.approx(peak, abs=0.01)
    assert step.subject == "192.168.1.100 on 2024-10-01"
    assert step.charts and not step.partial


def test_a_day_is_the_configured_zones(fleet, configure, call):
    configure(timezone="Asia/Shanghai")
    (before, busy_before), (mean, _) = (
        on_day(HOSTS["db-1"].memory, date(2024, *d)) for d in [(9, 30), (10, 1)]
    )
    usual_before = (24 * before - busy_before) / 23
    usual = usual_before + HOSTS["db-1"].memory * 0.04
    step = call("query_mem_usage", host="db-1", date="2024-10-01")
    assert step.values["used_percent"] == pytest.approx(mean + (usual_before - usual) / 3, abs=0.05)


def test_days_without_data(fleet, call):
    # The data end at midnight, and the lookback must not carry them into the next day.
    for tool in ("query_cpu_usage", "query_mem_usage", "query_disk_usage"):
        for host in ("db-1", "all"):
            step = call(tool, host=host, date="2024-10-03")
            assert (step.status, step.values) == ("empty", {}), step.observation
    assert call("query_cpu_usage", host="db-1", date="2999-01-01").status == "invalid"
    assert call("query_mem_usage", date="2024-10-01").status != "ok"


def test_the_fleet_is_ranked_worst_first(fleet, call):
    cpu, memory, disk = (call(f"query_{what}_usage", host="all") for what in ("cpu", "mem", "disk"))
    assert (
        cpu.lead
        == "Of 9 hosts, CPU use is highest on db-1 (87.5%). The lowest CPU use is on 10.0.0.1 (8.4%)."
    )
    rows = [line.partition(":")[0] for line in cpu.observation.splitlines()[2:]]
    assert rows == sorted(HOSTS, key=lambda name: -HOSTS[name].cpu)
    assert (
        "least free memory is on cache-01 (2.66 GiB). The most free memory is on db-2 (26.8 GiB)"
        in memory.lead
    )
    assert "fullest disk is on db-2" in disk.lead
    assert "least space left is on gateway (/, 1.7 GiB free)" in disk.lead
    assert "most space left is on batch-7 (/scratch, 760 GiB free)" in disk.lead
    assert disk.values["used_percent"] == 94.2


def test_the_fleet_on_a_day(fleet, call):
    step = call("query_cpu_usage", host="all", date="2024-10-01")
    assert step.values["used_percent"] == pytest.approx(on_day(87.5, date(2024, 10, 1))[0], abs=0.1)
    assert not step.partial


@pytest.mark.parametrize(
    ("path", "used"), [("", 66), ("/", 52.5), ("/var/log/nginx/", 66), ("/var/logs", 52.5)]
)
def test_a_path_is_on_its_deepest_mount(fleet, call, path, used):
    assert call("query_disk_usage", host="web-1", path=path).values["used_percent"] == used


def test_host_info_of_another_host(fleet, call):
    step = call("host_info", host="db-1")
    assert step.values["uptime_seconds"] == pytest.approx(time.time() - HOSTS["db-1"].booted, abs=30)
    assert (step.values["load1"], step.values["cores"], step.partial) == (1.75, 2, False)
    assert f"1.75 on 2 cores, and runs {SYSTEM} with kernel Linux {KERNEL}." in step.lead
    assert "ports are not known" in step.lead and "listening_ports" not in step.values
    assert "does not have its OS or kernel" in call("host_info", host="10.0.0.1").lead
    assert call("host_info", host="db-3").status == "invalid"


def test_host_info_ranks_the_fleet_by_load_per_core(fleet, call):
    step = call("host_info", host="all")
    assert step.lead.startswith("Of 9 hosts, load per core is highest on db-1 (0.88). The lowest load")
    assert "Uptime is shortest on 10.0.0.1" in step.lead and not step.partial
    rows = [line.split()[0] for line in step.observation.splitlines()[2:-1]]
    assert rows == sorted(HOSTS, key=lambda name: -HOSTS[name].cpu)


def test_host_info_of_another_host_needs_prometheus(call):
    step = call("host_info", host="db-1")
    assert (step.status, step.values) == ("error", {})


def troubled_history():
    now, history = int(time.time()), {}
    recent = range(now - 7200, now + 601, 30)

    def add(host, metric, times, level, labels=""):
        points = [(t, level(t) if callable(level) else level) for t in times]
        history[f'{metric}{{instance="{host}:9100",job="node"{labels}}}'] = points

    lifetimes = {
        "fine": recent,
        "a.prod": recent,
        "a.test": recent,
        "gone": range(now - 7200, now - 1800, 30),
    }
    lifetimes |= {"stale": range(now - 900, now - 220, 10), "half": range(OCTOBER_1, OCTOBER_1 + 43200, 60)}
    for host, times in lifetimes.items():
        add(host, "node_memory_MemTotal_bytes", times, 100)
        add(host, "node_memory_MemAvailable_bytes", times, 60)
        for mode, rate in (("idle", 0.8), ("user", 0.2)):
            labels = f',cpu="0",mode="{mode}"'
            add(host, "node_cpu_seconds_total", times, lambda t, rate=rate: t % 10**6 * rate, labels)
    thinned = range(OCTOBER_1 + 7, OCTOBER_1 + 86400, 300)
    add("thinned", "node_cpu_seconds_total", thinned, lambda t: (t - OCTOBER_1) * 0.7, ',cpu="0",mode="idle"')
    add("a.prod", "node_load1", recent, 3)
    add("a.test", "node_load1", recent, 4)
    add("a.test", "node_cpu_seconds_total", recent, 0, ',cpu="1",mode="idle"')
    add("dead", "up", recent, 0)
    # /data loses 10 GiB an hour.
    free = {"/": 20 * GIB, "/data": lambda t: (50 - (t - now) / 360) * GIB, "/snap/core": 0}
    for mount, level in free.items():
        labels = f',mountpoint="{mount}",fstype="{"squashfs" if "snap" in mount else "xfs"}"'
        add("fine", "node_filesystem_size_bytes", recent, 100 * GIB, labels)
        add("fine", "node_filesystem_avail_bytes", recent, level, labels)
    add("fine", "node_filesystem_device_error", recent, 1, ',mountpoint="/mnt/nas",fstype="nfs4"')
    return history


@pytest.fixture(scope="module", params=[services.prometheus, services.victoria_metrics])
def troubled_url(request):
    with request.param(troubled_history()) as url:
        yield url


@pytest.fixture
def troubled(troubled_url, configure):
    configure(prometheus={"url": troubled_url}, timezone="UTC")


@pytest.mark.parametrize("tool", ["query_cpu_usage", "query_mem_usage"])
def test_stale_or_down_hosts_never_look_healthy(troubled, call, tool):
    fine, stale, gone, dead, everyone = (call(tool, host=h) for h in ("fine", "stale", "gone", "dead", "all"))
    assert (fine.status, fine.partial) == ("ok", False)
    assert stale.partial or stale.status == "empty"
    assert (gone.status, gone.values, dead.status) == ("empty", {}, "empty")
    assert "dead: the scrape is down" in dead.lead
    assert everyone.partial
    assert all(name in " ".join(everyone.warnings) for name in ("stale", "gone", "dead"))


def test_host_info_says_what_is_missing(troubled, call):
    fine, dead, everyone = (call("host_info", host=host) for host in ("fine", "dead", "all"))
    assert (fine.values, fine.partial) == ({"cores": 1}, True)
    assert "fine: Prometheus has no uptime or load." in fine.lead
    assert (dead.status, dead.values) == ("empty", {}) and "dead: the scrape is down" in dead.lead
    assert "highest on a.prod (3). The lowest load per core is on a.test (2)" in everyone.lead
    assert everyone.partial and "fine" in [gap.subject.name for gap in everyone.gaps]


def test_a_name_that_fits_two_hosts_is_refused(troubled, call):
    step = call("query_mem_usage", host="a")
    assert step.status == "invalid"
    assert "a.prod, a.test" in step.observation


def test_half_a_day_is_partial_and_its_edge_is_no_peak(troubled, call):
    step = call("query_cpu_usage", host="half", date="2024-10-01")
    assert (step.values, step.partial) == ({"used_percent": 20, "peak_percent": 20}, True)
    assert "data for only 12" in step.lead
    assert (
        "half: there is data for only a part" in call("query_mem_usage", host="all", date="2024-10-01").lead
    )


def test_a_day_with_only_the_idle_mode_every_five_minutes(troubled, call):
    step = call("query_cpu_usage", host="thinned", date="2024-10-01")
    assert step.values["used_percent"] == pytest.approx(30, abs=0.5)
    assert not step.partial


def test_a_filling_disk_is_forecast_though_it_is_not_the_fullest(troubled, call):
    step = call("query_disk_usage", host="fine")
    assert step.values["used_percent"] == 80
    assert "/data will be full in about" in step.lead
    assert step.values["seconds_until_full"] == pytest.approx(5 * 3600, rel=0.05)


def test_a_hung_mount_is_not_answered_by_its_parent(troubled, call):
    step = call("query_disk_usage", host="fine", path="/mnt/nas/backups")
    assert step.status == "empty"
    assert "fine:/mnt/nas: the exporter cannot read" in step.lead
    assert not call("query_disk_usage", host="fine", path="/").partial


def test_a_real_node_exporter_agrees_with_this_machine(live_prometheus, configure, call):
    configure(prometheus={"url": live_prometheus})
    (target,) = services.api(live_prometheus, "targets")["activeTargets"]
    host = target["labels"]["instance"]
    assert call("query_mem_usage", host=host).values["total_bytes"] == psutil.virtual_memory().total
    disk = call("query_disk_usage", host=host, path="/")
    assert disk.values["used_percent"] == pytest.approx(psutil.disk_usage("/").percent, abs=1)
    cpu = services.wait_for(lambda: call("query_cpu_usage", host=host).values, "a second scrape")
    assert cpu["cores"] == psutil.cpu_count()
    info = call("host_info", host=host)
    assert info.values["uptime_seconds"] == pytest.approx(time.time() - psutil.boot_time(), abs=60)
    assert platform.release() in info.lead and "load15" in info.values
    assert socket.gethostname() in call("query_mem_usage", host="all").lead
    assert "node_memory_MemAvailable_bytes" in call("prometheus_metrics", search="memory").lead
    today = call("query_mem_usage", date="today")
    assert today.subject.startswith(socket.gethostname())
