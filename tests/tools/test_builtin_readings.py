"""What the built-in tools give besides their text: readings, entities, findings and next calls."""

import os
import socket
import threading
import time
from datetime import UTC, date, datetime
from pathlib import Path

import psutil
import pytest

from opsagent.clients.disk import Disk
from opsagent.clients.machine import cgroup, load
from opsagent.tools.builtin.hosts import largest, remote, usage
from tests.support.fleet import GIB, HOSTS, on_day

HERE = socket.gethostname()


def reading(step, subject, quantity, unit="percent", statistic="now"):
    (found,) = (
        one
        for one in step.readings
        if (one.subject and one.subject.label, one.quantity, one.unit, one.statistic)
        == (subject, quantity, unit, statistic)
    )
    return found


def found(step):
    return [(one.subject.label, one.cause, one.role) for one in step.findings]


def suggested(step):
    return [(one.tool, one.params) for one in step.next_calls]


def test_every_mount_has_used_and_free_as_a_share_and_a_size(fleet, call):
    step = call("query_disk_usage", host="db-2")
    assert step.readings[0].subject.label == "db-2:/var/lib/postgresql"
    for mount, (gib, used) in HOSTS["db-2"].disks.items():
        for quantity, share in ("disk_used", used), ("disk_free", 100 - used):
            assert reading(step, f"db-2:{mount}", quantity).value == pytest.approx(share)
            size = reading(step, f"db-2:{mount}", quantity, "bytes").value
            assert size == pytest.approx(gib * GIB * share / 100)
    assert found(step) == [("db-2:/var/lib/postgresql", "disk_full", "symptom")]
    assert 0 <= time.time() - step.readings[0].at.timestamp() < 60
    assert "db-2:9100" in step.readings[0].subject.within.aliases


def test_this_machines_files_and_processes_are_never_suggested_for_another(fleet, call):
    for tool, host in (
        ("query_disk_usage", "db-2"),
        ("query_cpu_usage", "db-1"),
        ("query_mem_usage", "cache-01"),
    ):
        calls = call(tool, host=host).next_calls
        assert calls and all(host in one.params.values() for one in calls)


def test_a_host_that_is_well_has_no_findings(fleet, call):
    for tool in ("query_cpu_usage", "query_mem_usage", "query_disk_usage", "host_info"):
        step = call(tool, host="web-1")
        assert step.readings and not step.findings and not step.next_calls


def test_the_limit_is_the_one_in_the_tools_file(fleet, call, write):
    bundled = (Path(__file__).parents[2] / "tools.d/query_cpu_usage.yaml").read_text(encoding="utf-8")
    write("tools.d/query_cpu_usage.yaml", bundled.replace("above: 85", "above: 40"))
    step = call("query_cpu_usage", host="web-1")
    assert found(step) == [("web-1", "cpu_high", "symptom")]
    assert reading(step, "web-1", "cpu_used", statistic="limit").value == 40


def test_a_ranking_has_every_host_worst_first_and_suggests_the_worsts_other_signs(fleet, call):
    step = call("query_mem_usage", host="all")
    hosts = [one.name for one in step.entities]
    assert hosts == sorted(HOSTS, key=lambda name: -HOSTS[name].memory)
    for name in hosts:
        assert reading(step, name, "memory_used").value == pytest.approx(HOSTS[name].memory)
    assert ("query_cpu_usage", {"host": "cache-01"}) in suggested(step)
    mounts = {one.label for one in call("query_disk_usage", host="all").entities if one.kind == "mount"}
    assert mounts == {f"{name}:{mount}" for name, host in HOSTS.items() for mount in host.disks}


def test_a_long_ranking_keeps_the_readings_of_its_extremes(fleet, call, monkeypatch):
    monkeypatch.setattr(remote, "RANKED_WITH_READINGS", 1)
    step = call("query_cpu_usage", host="all")
    assert [one.name for one in step.entities] == ["db-1", "10.0.0.1"]
    assert step.warnings and not step.partial


def test_a_past_day_is_never_the_present(fleet, call):
    step = call("query_mem_usage", host="db-1", date="2024-10-01")
    mean, peak = on_day(HOSTS["db-1"].memory, date(2024, 10, 1))
    assert reading(step, "db-1", "memory_used", statistic="mean").value == pytest.approx(mean, abs=0.05)
    highest = reading(step, "db-1", "memory_used", statistic="max")
    assert (highest.value, highest.at) == (pytest.approx(peak), datetime(2024, 10, 1, 3, tzinfo=UTC))
    assert all(one.statistic != "now" and one.at.date() == date(2024, 10, 1) for one in step.readings)
    assert step.charts[0].unit == "percent"


@pytest.mark.parametrize("tool", ["query_cpu_usage", "query_mem_usage", "query_disk_usage", "host_info"])
def test_a_name_that_is_no_host_never_gets_this_machines_figures(call, request, tool):
    assert call(tool, host="checkout").status == "error"
    request.getfixturevalue("fleet")
    for name in ("checkout", f"{HERE}-2", "the database"):
        step = call(tool, host=name)
        assert (step.status, step.readings) == ("invalid", [])
    assert call("top_processes", host="db-1").status == call("largest_files", host="db-1").status == "invalid"


def test_a_full_disk_here_suggests_its_largest_files(call, monkeypatch):
    disks = [Disk("/", 40, 60 * GIB, 100 * GIB, 10), Disk("/data", 85.004, 15 * GIB, 100 * GIB, 10)]
    monkeypatch.setattr(usage, "all_disks", lambda deadline: (disks, []))
    step = call("query_disk_usage")
    assert step.readings[0].value == 85.004
    assert found(step) == [(f"{HERE}:/data", "disk_full", "symptom")]
    assert suggested(step)[0] == ("largest_files", {"path": "/data"})


@pytest.mark.parametrize(
    ("shares", "is_cause"),
    [([300, 60], True), ([100, 5], False), ([40] * 10, False)],
    ids=["hog", "spare", "even"],
)
def test_a_process_is_a_cause_only_where_it_dominates_what_is_scarce(call, monkeypatch, shares, is_cause):
    processes = [load.Process(pid, share, 1 << 20) for pid, share in enumerate(shares, os.getpid())]
    monkeypatch.setattr(load, "sample_processes", lambda: (processes, 0))
    monkeypatch.setattr(psutil, "cpu_count", lambda: 4)
    monkeypatch.setattr(cgroup, "cpu_limit", lambda cores: None)
    step = call("top_processes")
    assert (step.readings[0].quantity, step.readings[0].value) == ("cpu_used", shares[0])
    assert [(one.cause, one.role) for one in step.findings] == [("cpu_hog", "cause")] * is_cause


@pytest.mark.parametrize(("free", "causes"), [(1 << 16, ["large_file"]), (GIB, [])])
def test_a_file_is_a_cause_only_on_a_disk_that_is_short_of_space(call, monkeypatch, tmp_path, free, causes):
    (file := tmp_path / "dump").write_bytes(os.urandom(1 << 20))
    os.utime(file, (0, 0))
    monkeypatch.setattr(largest, "disk_holding", lambda *_: Disk("/", 0, free, used_bytes=2 << 20))
    step = call("largest_files", path=str(tmp_path))
    assert (step.readings[0].subject.name, step.readings[0].unit) == (str(file), "bytes")
    assert [one.cause for one in step.findings] == causes


def test_a_file_that_will_fill_its_disk_is_a_cause(call, monkeypatch, tmp_path):
    monkeypatch.setattr(largest, "disk_holding", lambda *_: Disk("/", 50, GIB, used_bytes=GIB))
    done = threading.Event()
    with (tmp_path / "debug.log").open("wb", buffering=0) as log:
        log.write(os.urandom(1 << 20))

        def keep_writing():
            while not done.wait(0.02):
                log.write(os.urandom(1 << 16))

        (writer := threading.Thread(target=keep_writing)).start()
        step = call("largest_files", path=str(tmp_path))
        done.set()
        writer.join()
    assert found(step) == [(f"{HERE}:{log.name}", "file_growing", "cause")]


@pytest.mark.parametrize(
    ("expression", "value", "unit"),
    [
        ("2 + 3", 5, None),
        ("1 / 8 to %", 12.5, "percent"),
        ("90 minutes to hours", 5400, "seconds"),
        ("2 GiB * 3", 6 * GIB, "bytes"),
        ("1 GB / 10 s", 1e8, "bytes_per_second"),
        ("2025-03-01 - 1 day", "2025-02-28", None),
    ],
)
def test_a_calculation_is_a_reading_in_base_units(call, expression, value, unit):
    first = call("calculator", expression=expression).readings[0]
    assert (first.value, first.unit) == (pytest.approx(value), unit)


def test_the_clock_names_its_zone(call):
    step = call("clock", timezone="东京时间")
    assert reading(step, "Asia/Tokyo", "time", None).value in step.observation
