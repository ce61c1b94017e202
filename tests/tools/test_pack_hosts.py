"""The systemd and docker packs, on stand-ins for systemctl and docker, and on a real journal file."""

import subprocess
import time

import pytest

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.doctor.packs import probe
from opsagent.service import Service
from opsagent.tools.loader import load_tools
from tests.support import needs
from tests.support.pack_tools import figures, troubled

UNITS = """\
cron.service    loaded active     running      Regular background program processing daemon
backup.service  loaded failed     failed       Nightly backup
worker.service  loaded activating auto-restart Queue worker
apt.service     loaded inactive   dead         Daily apt download"""
UNIT = {
    "Type": "simple",
    "Result": "success",
    "NRestarts": "0",
    "ExecMainStatus": "0",
    "MemoryCurrent": "[not set]",
    "TriggeredBy": "",
    "LoadState": "loaded",
    "ActiveState": "inactive",
    "SubState": "dead",
    "StateChangeTimestamp": "Tue 2024-10-01 03:00:02 UTC",
}
CONTAINERS = """\
web running Up 2 hours (healthy)
api running Up 5 minutes (unhealthy)
worker restarting Restarting (1) 4 seconds ago
migrate exited Exited (0) 2 hours ago
old exited Exited (143) 3 days ago
report exited Exited (137) 1 minute ago"""


@pytest.fixture(autouse=True)
def prints(configure, stand_in):
    """No test here can reach the machine's own systemd, journal or Docker."""
    configure(packs=["systemd", "docker"])
    for program in ("systemctl", "journalctl", "docker"):
        stand_in(program, "echo 'Cannot connect' >&2; exit 1")
    return lambda program, text: stand_in(program, f"cat <<'END'\n{text}\nEND")


def test_every_pack_loads_with_no_settings_and_has_a_probe(configure):
    names = ["systemd", "network", "postgres", "mysql", "redis", "docker"]
    configure(packs=names)
    catalogue = load_tools(load_config(), thorough=True)
    assert catalogue.problems == []
    assert all(catalogue.packs[name].manifest.probe.tool in catalogue.tools for name in names)


@pytest.mark.parametrize(
    ("tool", "params"),
    [
        ("systemd_failed", {}),
        ("systemd_unit", {"unit": "cron"}),
        ("systemd_journal", {"unit": "cron"}),
        ("docker_containers", {}),
        ("docker_stats", {}),
        ("docker_inspect", {"container": "web"}),
        ("docker_logs", {"container": "web"}),
    ],
)
def test_a_daemon_that_cannot_be_reached_is_an_error(tool, params, call):
    step = call(tool, **params)
    assert (step.status, "Cannot connect" in step.observation) == ("error", True)


def test_doctor_fails_a_pack_for_its_daemon_and_not_for_what_it_finds(prints):
    prints("systemctl", UNITS)
    service = Service(load_config())
    assert probe("systemd", service, Deadline.after(30))[0] == "ok"
    assert probe("docker", service, Deadline.after(30))[0] == "failed"


def test_failed_and_restarting_units(prints, call):
    prints("systemctl", UNITS)
    step = call("systemd_failed")
    assert troubled(step) == ["backup.service", "worker.service"]
    assert (step.next_calls[0].tool, step.next_calls[0].params) == (
        "systemd_journal",
        {"unit": "backup.service"},
    )
    prints("systemctl", UNITS.splitlines()[0])
    assert figures(call("systemd_failed")) == {"failed_units": 0}
    prints("systemctl", "")
    assert call("systemd_failed").status == "error"


@pytest.mark.parametrize(
    ("shown", "state", "is_trouble"),
    [
        ("ActiveState=active SubState=running MemoryCurrent=2048", "active (running)", False),
        ("ActiveState=failed Result=oom-kill ExecMainStatus=9", "failed (oom-kill, status 9)", True),
        ("ActiveState=activating SubState=auto-restart", "failing", True),
        ("MemoryCurrent=18446744073709551615", "not running", True),
        ("Type=oneshot", "inactive (dead)", False),
    ],
)
def test_a_units_state(shown, state, is_trouble, prints, call):
    fields = UNIT | dict(pair.split("=") for pair in shown.split())
    prints("systemctl", "\n".join(map("=".join, fields.items())))
    step = call("systemd_unit", unit="backup")
    assert figures(step, "backup")["state"].startswith(state)
    assert figures(step).get("memory") == (2048 if "2048" in shown else None)
    assert bool(step.findings) == is_trouble


def test_a_unit_that_does_not_exist_is_an_error(prints, call):
    prints("systemctl", "LoadState=not-found\nActiveState=inactive\nSubState=dead")
    step = call("systemd_unit", unit="ngnix")
    assert (step.status, "no unit ngnix" in step.observation) == ("error", True)


def test_the_journal_of_one_unit(stand_in, call, tmp_path):
    writer = needs.program("/usr/lib/systemd/systemd-journal-remote", "/lib/systemd/systemd-journal-remote")
    export = "".join(
        f"__REALTIME_TIMESTAMP={int(time.time() - 60) * 10**6 + n}\n__MONOTONIC_TIMESTAMP={n}\n_BOOT_ID={'a' * 32}\n"
        f"PRIORITY=3\n_SYSTEMD_UNIT={unit}.service\nMESSAGE={unit} has no space left\n\n"
        for n, unit in enumerate(("backup", "cron"), 1)
    )
    subprocess.run(
        [writer, "-o", tmp_path / "a.journal", "-"], input=export.encode(), check=True, capture_output=True
    )
    stand_in("journalctl", f'command -p journalctl --directory={tmp_path} "$@"')
    step = call("systemd_journal", unit="backup")
    assert step.values["errors"] == 1
    assert "backup has no space left" in step.observation


def test_containers_in_trouble_and_those_that_ended_well(prints, call):
    prints("docker", CONTAINERS)
    step = call("docker_containers")
    assert troubled(step) == ["api", "worker", "report"]
    assert figures(step)["running_containers"] == 2
    assert step.next_calls[0].params == {"container": "api"}
    prints("docker", "")
    assert figures(call("docker_containers")) == {"running_containers": 0}


def test_a_container_near_its_memory_limit(prints, call):
    prints(
        "docker", "web cpu 0.15% memory 2.00% (20MiB / 1GiB)\napi cpu 180.00% memory 97.50% (499MiB / 512MiB)"
    )
    step = call("docker_stats")
    assert troubled(step) == ["api"]
    assert figures(step, "api") == {"memory_used": 97.5, "cpu_used": 180}


def test_a_container_that_ran_out_of_memory(prints, call):
    prints("docker", "state: failed (out of memory, exit code 137)\nrestarts: 2\nimage: shop/api:1.2")
    step = call("docker_inspect", container="api")
    assert troubled(step) == ["api"]
    assert figures(step)["restarts"] == 2


def test_a_containers_log_has_both_streams(stand_in, call):
    stamp = "2024-10-01T03:00:02.000000001Z"
    stand_in("docker", f"echo '{stamp} INFO started'; echo '{stamp} ERROR no database' >&2")
    step = call("docker_logs", container="api")
    assert (step.values["lines"], step.values["errors"]) == (2, 1)
    assert {one.subject.name for one in step.readings} == {"api"}
