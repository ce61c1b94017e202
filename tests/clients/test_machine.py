"""The host tools on this machine."""

import functools
import json
import os
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import psutil
import pytest

from opsagent.clients.machine import cgroup, disks, load

NAME = socket.gethostname()
MIB = 1 << 20


@pytest.fixture
def script(tmp_path):
    """script("hog.py", code) runs it until the test ends, and returns once it has printed a line."""
    children = []

    def script(name, code):
        (tmp_path / name).write_text(code)
        children.append(subprocess.Popen([sys.executable, "-u", tmp_path / name], stdout=subprocess.PIPE))
        children[-1].stdout.readline()
        return children[-1]

    yield script
    for child in children:
        child.kill()
        child.communicate()


@pytest.fixture
def group(tmp_path, monkeypatch):
    """group(membership, files) stands a folder in for /sys/fs/cgroup."""

    def group(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(cgroup, "MEMBERSHIP", tmp_path / "membership")
        monkeypatch.setattr(cgroup, "MOUNT", tmp_path)

    return group


@pytest.mark.parametrize("host", ["", "localhost", NAME, NAME.upper()])
def test_memory_is_this_machines(call, host):
    step = call("query_mem_usage", host=host)
    assert step.values["total_bytes"] == psutil.virtual_memory().total
    assert step.values["used_percent"] == pytest.approx(psutil.virtual_memory().percent, abs=5)
    assert step.lead.startswith(f"This machine ({NAME}) is using")


@pytest.mark.parametrize("tool", ["query_cpu_usage", "query_mem_usage", "query_disk_usage"])
@pytest.mark.parametrize("params", [{"host": "db-1"}, {"date": "2024-10-01"}])
def test_another_host_or_day_is_never_filled_in_from_here(call, tool, params):
    step = call(tool, **params)
    assert (step.status, step.values) == ("error", {})
    assert "prometheus.url" in step.observation


V2 = {"memory.max": 512 * MIB, "memory.current": 300 * MIB, "memory.stat": f"inactive_file {44 * MIB}"}
V1 = {
    "memory/memory.limit_in_bytes": 512 * MIB,
    "memory/memory.usage_in_bytes": 300 * MIB,
    "memory/memory.stat": f"total_inactive_file {44 * MIB}",
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", V2),
        ("0::/pod/app", {f"pod/{k}": v for k, v in V2.items()} | {"pod/app/memory.max": "max"}),
        ("4:memory:/docker/abc\n0::/", V1),
    ],
)
def test_a_container_gets_both_figures_labelled(call, group, membership, files):
    group(membership, files)
    step = call("query_mem_usage")
    assert "This container is using 50% of its 512 MiB limit, with 256 MiB free." in step.lead
    assert step.values["container_limit_bytes"] == 512 * MIB
    assert step.values["total_bytes"] == psutil.virtual_memory().total


@pytest.mark.parametrize(
    "files", [V2 | {"memory.max": "max"}, V1 | {"memory/memory.limit_in_bytes": 2**63}, {}]
)
def test_no_limit_is_no_container(call, group, files):
    group("4:memory:/\n0::/", files)
    assert "container" not in call("query_mem_usage").observation


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000", "cpu.stat": "usage_usec 5"},
        {"cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000, "cpuacct/cpuacct.usage": 5},
    ],
)
def test_a_cpu_quota_is_told(call, group, files):
    group("2:cpu,cpuacct:/\n0::/", files)
    assert "of its limit of 0.5 cores" in call("query_cpu_usage").lead


def test_our_own_children_are_no_load(call, script):
    child = script("worker.py", "print()\nwhile True: pass")
    assert f"pid {child.pid}" not in call("top_processes", limit=100).observation
    own, whole = psutil.Process(child.pid), psutil.cpu_count()
    own.cpu_percent()
    used = call("query_cpu_usage").values["used_percent"]
    assert used <= 100 - own.cpu_percent() / whole / 2


def test_a_busy_loop_is_found_by_its_script(cli, script):
    child = script("spinner.py", "print()\nwhile True: pass")
    text = json.loads(cli("tools", "run", "top_processes", "sort_by=cpu", "limit=25", "--json").stdout)[
        "observation"
    ]
    assert text.startswith(f"This machine ({NAME}): the most CPU goes to")
    (row,) = [line for line in text.splitlines()[1:] if f" spinner.py (pid {child.pid}): CPU " in line]
    assert "CPU 0%" not in row


def test_processes_that_vanish_or_deny_access_leave_the_rest(call, monkeypatch):
    pids, read = psutil.pids(), psutil.Process.memory_info

    @functools.wraps(read)
    def memory_info(process):
        if process.pid == os.getppid():
            raise psutil.AccessDenied(process.pid)
        return read(process)

    monkeypatch.setattr(psutil, "pids", lambda: [*pids, 2**22 + 1])
    monkeypatch.setattr(psutil.Process, "memory_info", memory_info)
    step = call("top_processes", sort_by="memory", limit=2)
    assert (step.status, step.partial) == ("ok", True)
    assert "1 denied access" in step.lead
    assert step.lead.count("(pid ") == 2


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/usr/bin/java -Xmx4g -cp lib/a.jar -jar /opt/shop.jar --password x", "java shop.jar"),
        ("python3.11 -X dev -m celery worker", "python3.11 celery"),
        ("bash -lc secret", "bash -lc"),
        ("postgres -D /data", "comm"),
        ("", "comm"),
    ],
)
def test_an_interpreter_is_named_with_its_script(monkeypatch, command, name):
    monkeypatch.setattr(psutil.Process, "as_dict", lambda *_: {"name": "comm", "cmdline": command.split()})
    assert load.process_name(os.getpid()) == name


def test_a_path_gives_the_figures_of_df(call, tmp_path):
    step = call("query_disk_usage", path=str(tmp_path))
    assert step.values["used_percent"] == pytest.approx(psutil.disk_usage(tmp_path).percent, abs=1)
    assert step.values["free_bytes"] == pytest.approx(psutil.disk_usage(tmp_path).free, rel=0.05)
    assert f"which holds {tmp_path}" in step.lead


@pytest.mark.parametrize("path", ["/no/such/folder", "/proc"])
def test_a_path_without_a_disk_is_refused(call, path):
    assert call("query_disk_usage", path=path).status == "invalid"


def mounted(monkeypatch, kinds):
    partitions = [
        SimpleNamespace(mountpoint=str(mount), fstype=kind, opts="rw") for mount, kind in kinds.items()
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: partitions)


def test_a_hung_mount_leaves_a_containers_overlay_root(call, monkeypatch, tmp_path):
    mounted(monkeypatch, {"/": "overlay", tmp_path: "nfs4", "/usr": "squashfs"})
    released, usage = threading.Event(), psutil.disk_usage
    monkeypatch.setattr(disks, "HUNG_SECONDS", 1)
    monkeypatch.setattr(psutil, "disk_usage", lambda path: (path == "/" or released.wait()) and usage(path))
    step, asked = call("query_disk_usage"), call("query_disk_usage", path=str(tmp_path))
    released.set()
    assert (step.status, step.partial, asked.status) == ("ok", True, "timeout")
    assert step.lead.startswith(f"The fullest disk on this machine ({NAME}), /, is")
    assert [gap.subject.name for gap in step.gaps] == [str(tmp_path)] and "may be hung" in step.lead


def test_scarce_inodes_reach_the_lead(call, monkeypatch):
    stats = SimpleNamespace(f_frsize=4096, f_blocks=1000, f_bfree=900, f_bavail=900, f_files=100, f_ffree=1)
    monkeypatch.setattr(os, "statvfs", lambda _: stats)
    step = call("query_disk_usage", path="/")
    assert "is 10% full" in step.lead
    assert "99% of its inodes" in step.lead
    assert step.values["inodes_used_percent"] == 99


def test_host_info_tells_uptime_cores_and_ports(call, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        # The list is cut, and other tests' servers may fill it.
        ours = [found for found in psutil.net_connections("tcp") if found.pid == os.getpid()]
        monkeypatch.setattr(psutil, "net_connections", lambda _: ours)
        step = call("host_info")
        assert str(server.getsockname()[1]) in step.observation
    assert step.lead.startswith(f"This machine ({NAME}) has been up")
    assert step.values["uptime_seconds"] == pytest.approx(time.time() - psutil.boot_time(), abs=30)
    assert step.values["cores"] == psutil.cpu_count()
