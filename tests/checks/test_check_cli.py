"""`opsagent check` as a real process, the way cron and a monitor meet it."""

import json
import os
import random
import re
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from opsagent.checks.declaration import Check
from opsagent.checks.judgement import Judgement
from opsagent.checks.output import plugin_text
from opsagent.checks.state import stored
from opsagent.config.loading import load_config
from opsagent.core.limits import Limit
from tests.support import needs, services
from tests.support.asking import healthy_if
from tests.support.model_server import completion

COMMAND = [sys.executable, "-m", "opsagent", "check"]
NUMBER = r"-?\d+(\.\d+)?"
RANGE = rf"(({NUMBER}|~):)?({NUMBER})?"


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(*args):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            child = stack.enter_context(subprocess.Popen([*COMMAND, *args], text=True, **pipes))
            stack.callback(child.kill)
            return child

        yield start


@pytest.fixture
def held(gauge, write, tmp_path):
    """The check `level` is critical, but its tool notes each start in `starts` and waits for `go` to exist."""
    gauge(95)
    script = f"cd {tmp_path}; echo >> starts; until [ -e go ]; do sleep 0.05; done; echo 95"
    write("tools.d/level.yaml", {"name": "level", "description": "x", "command": ["sh", "-c", script]})
    starts, go = tmp_path / "starts", tmp_path / "go"
    yield starts, go
    go.touch()


def in_own_mounts(script):
    """Runs a shell script, in which "$@" is the command, where its mounts touch no other process."""
    unshare = [needs.program("unshare"), "--mount", "--map-root-user"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    return subprocess.run([*unshare, "sh", "-c", script, "sh", *COMMAND], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("output", "code", "line"),
    [
        (41.2, 0, "OPSAGENT OK: level - level is 41.2 | 'level'=41.2;80;90"),
        (85, 1, "OPSAGENT WARNING: level - level is 85, above 80 | 'level'=85;80;90"),
        (95, 2, "OPSAGENT CRITICAL: level - level is 95, above 90 | 'level'=95;80;90"),
        ("a|b\n\x1b[2J", 3, "It said: a¦b \\x1b[2J | 'level'=U;80;90"),
    ],
)
def test_exit_code_and_first_line(gauge, cli, output, code, line):
    gauge(output)
    done = cli("check")
    assert (done.returncode, done.stderr) == (code, "")
    assert done.stdout.startswith("OPSAGENT ") and done.stdout.endswith(line + "\n")


@given(st.text(min_size=1), st.text(), *[st.floats(allow_nan=False, allow_infinity=False)] * 2)
def test_perfdata_always_parses(name, summary, value, bound):
    name = "".join(filter(str.isprintable, name))[:50] + "x"
    check = Check(name, tool="t", warning=Limit(above=bound), critical=Limit(below=bound))
    text = plugin_text([Judgement(name, "ok", summary, value, "%")], {name: check}, with_ok=True)
    assert re.fullmatch(rf"OPSAGENT OK: [^|\n]+ \| '[^'=|\n]+'={NUMBER}%;{RANGE};{RANGE}", text)


def test_json_quiet_and_several_checks(gauge, cli):
    gauge(85)
    gauge(85, name="api-token", warning=None)
    healthy = cli("check", "api-token", "--quiet")
    assert (healthy.returncode, healthy.stdout, healthy.stderr) == (0, "", "")
    assert cli("check", "--quiet").stdout.splitlines() == [
        "OPSAGENT WARNING: 1 warning, 1 ok; level - level is 85, above 80 | 'api-token_value'=85;;90 'level'=85;80;90",
        "WARNING  level - level is 85, above 80",
    ]
    report = json.loads(cli("check", "--json").stdout)
    assert report["status"] == "warning"
    assert [(one["name"], one["status"], one["value"]) for one in report["checks"]] == [
        ("api-token", "ok", 85),
        ("level", "warning", 85),
    ]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["check", "levl"], "Did you mean level?"),
        (["check", "--bogus"], "--bogus"),
        (["--quiet", "check"], "--quiet"),
        (["check", "--timeout", "soon"], "--timeout"),
        (["check", "--ask", " "], "empty"),
        (["--config", "missing.yaml", "check"], "missing.yaml"),
    ],
)
def test_bad_usage_is_unknown(gauge, cli, args, words):
    gauge(1)
    done = cli(*args)
    assert done.returncode == 3
    assert done.stdout.startswith("OPSAGENT UNKNOWN: ") and words in done.stdout
    assert "Traceback" not in done.stderr


def test_other_commands_keep_their_exit_codes(cli):
    assert cli("tools", "check", "--bogus").returncode == 2


def test_a_crash_is_unknown_also_in_json_and_in_the_textfile(gauge, tmp_path):
    gauge(1)
    code = "import opsagent.checks.run as r, opsagent.cli.main as m; r.run_checks = None; m.main()"
    argv = [sys.executable, "-c", code, "check", "--json", "--textfile", tmp_path / "a.prom"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "unknown")
    assert 'opsagent_check_status{check="opsagent"} 3' in (tmp_path / "a.prom").read_text()


def test_a_bare_environment_and_no_model(gauge, home, cli, tmp_path):
    gauge(1, name="磁盘")
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "PYTHONPROFILEIMPORTTIME": "1"}
    done = cli("check", "--config", home / "config.yaml", env=env)
    assert (done.returncode, "磁盘" in done.stdout) == (0, True)
    assert not re.search(r"\| +(apprise|requests|numpy|opsagent\.models\.(embedded|remote))\n", done.stderr)


def test_a_question_never_prompts_or_reads_standard_input(gauge, script, receiver, start):
    gauge(42)
    calls = [{"tool": "level"}, {"tool": "notify", "params": {"message": "from the model"}}]
    script(healthy_if({"quantity": "level"}), calls, {"answer": "The level is 42.", "verdict": "warning"})
    child = start("--ask", "Is the level fine?")
    assert child.wait(60) == 1
    assert child.stdout.read().startswith("OPSAGENT WARNING: Is the level fine? - The model's opinion")
    assert receiver.statuses == ["WARNING"]


def test_a_checks_own_timeout(held, gauge, cli):
    gauge(95, timeout=1)
    [check] = json.loads(cli("check", "--json", timeout=20).stdout)["checks"]
    assert (check["status"], "timed out after 1 s" in check["summary"]) == ("unknown", True)


def test_the_overall_timeout_leaves_time_to_tell(held, receiver, checks):
    checks(timeout=3)
    assert receiver.statuses == ["UNKNOWN"]


def test_a_download_of_the_model_ends_with_the_check(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as hub:  # it never answers
        empty = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub")}
        env = os.environ | empty | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        done = cli("check", "--ask", "Is the disk full?", "--timeout", "2", env=env, timeout=20)
    assert (done.returncode, "timed out after 2 s" in done.stdout) == (3, True)


def test_a_hung_destination_does_not_hold_the_process(gauge, receiver, cli):
    gauge(95)
    receiver.delay = 600
    done = cli("check", "--timeout", "3", timeout=20)
    assert (done.returncode, "not delivered" in done.stderr) == (2, True)


def test_node_exporter_serves_the_textfile(gauge, write, cli, tmp_path):
    folder = tmp_path / "textfiles"
    folder.mkdir()
    gauge(95)
    write("checks.d/odd.yaml", {"name": 'a "磁盘" \\ b', "tool": "level", "warning": {"above": 1}})
    assert cli("check", "level", "--textfile", folder / "a.prom", umask=0o077).returncode == 2
    assert cli("check", 'a "磁盘" \\ b', "--textfile", folder / "b.prom").returncode == 1
    assert sorted(os.listdir(folder)) == ["a.prom", "b.prom"]
    for path in folder.iterdir():
        assert path.stat().st_mode & 0o777 == 0o644
        subprocess.run([needs.program("promtool"), "check", "metrics"], input=path.read_bytes(), check=True)
    with services.node_exporter(folder) as url:
        lines = requests.get(f"{url}/metrics", timeout=30).content.decode().splitlines()
    assert {
        'opsagent_check_status{check="level"} 2',
        'opsagent_check_value{check="level"} 95',
        'opsagent_check_status{check="a \\"磁盘\\" \\\\ b"} 1',
        "node_textfile_scrape_error 0",
    } <= set(lines)


def test_overlapping_runs_page_once(held, receiver, start):
    starts, go = held
    children = [start() for _ in range(3)]
    services.wait_for(starts.exists, "the tool")
    go.touch()
    assert [child.wait(60) for child in children] == [2, 2, 2]
    assert receiver.statuses == ["CRITICAL"]


def test_a_run_shares_the_result_of_one_under_way(held, start, checks):
    starts, go = held
    first = start()
    services.wait_for(starts.exists, "the tool")
    with subprocess.Popen(["sh", "-c", f"sleep 0.7; touch {go}"]):
        [result] = checks().results
    assert (result.status, result.value, first.wait(60)) == ("critical", 95, 2)
    assert starts.read_text() == "\n"


def test_runs_do_not_pile_up_behind_a_slow_check(held, write, start, checks):
    starts, _ = held
    write(
        "checks.d/quick.yaml", {"tool": "calculator", "params": {"expression": "1"}, "warning": {"above": 5}}
    )
    first = start()
    services.wait_for(lambda: starts.exists() and stored(load_config()), "the quick check")
    slow, quick = checks(timeout=1).results
    assert (slow.status, "earlier run" in slow.summary, quick.status) == ("unknown", True, "ok")
    assert starts.read_text() == "\n"
    first.send_signal(signal.SIGTERM)
    assert first.wait(60) == 3


def test_a_run_killed_while_explaining_loses_no_message(gauge, script, receiver, start, checks):
    server = script(completion("late", delay=60))
    gauge(95, explain=True)
    child = start()
    services.wait_for(lambda: server.requests, "the model's turn")
    checks()
    assert receiver.statuses == []
    child.kill()
    child.wait()
    checks()
    assert receiver.statuses == ["CRITICAL"]


def test_a_run_killed_while_sending_loses_no_message(gauge, receiver, start, checks):
    gauge(95)
    receiver.delay = 60
    child = start()
    services.wait_for(lambda: receiver.refused, "the request")
    child.kill()
    child.wait()
    receiver.delay = 0
    checks()
    checks()
    assert receiver.statuses == ["CRITICAL"]


def test_kills_in_the_middle_of_saving_lose_no_state(gauge, receiver, checks):
    gauge(95)
    checks()
    code = """if True:
        from opsagent.checks.state import Ledger
        from opsagent.config.loading import load_config
        from opsagent.core.deadline import Deadline
        ledger = Ledger(load_config(), Deadline.after(60))
        print(flush=True)
        for n in range(10**6):
            with ledger.edit() as memories:
                memories["level"].summary = str(n) * 20_000"""
    moments = random.Random(1)
    for _ in range(6):
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            time.sleep(moments.uniform(0.01, 0.05))
            child.kill()
        assert (child.returncode, checks().warnings) == (-9, [])
    assert receiver.statuses == ["CRITICAL"]


def test_where_nothing_can_be_written_the_exit_code_is_true(gauge, receiver, cli, checks, tmp_path):
    gauge(85)
    checks()
    (textfile := tmp_path / "a.prom").write_text("# earlier\n")
    gauge(95)

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    done = cli("check", "--textfile", textfile, preexec_fn=no_room)
    assert done.returncode == 2
    assert "state was not saved" in done.stderr and "a.prom was not written" in done.stderr
    assert receiver.statuses == ["WARNING", "CRITICAL"]
    assert [memory.status for memory in stored(load_config()).values()] == ["warning"]
    assert list(tmp_path.glob("*a.prom*")) == []


def test_output_to_a_full_disk(gauge):
    gauge(95)
    with open("/dev/full", "w") as full:
        assert subprocess.run(COMMAND, stdout=full, stderr=full).returncode == 2
        assert subprocess.run([*COMMAND, "levl"], stdout=full, stderr=full).returncode == 3


def test_a_read_only_state_folder(gauge, receiver, checks):
    gauge(95)
    checks()
    folder = load_config().state_dir
    done = in_own_mounts(f'mount --bind -o ro {folder} {folder} && "$@"')
    assert (done.returncode, "state was not saved" in done.stderr) == (2, True)
    assert receiver.statuses == ["CRITICAL"]


def test_the_bundled_checks_find_a_disk_without_inodes(tmp_path):
    for name in ("bytes", "inodes"):
        (tmp_path / name).mkdir()
    done = in_own_mounts(
        f"""cd {tmp_path}; mount -t tmpfs -o size=1m none bytes; mount -t tmpfs -o size=1m,nr_inodes=9 none inodes
        head -c 800k /dev/zero > bytes/a; head -c 600k /dev/zero > inodes/a; touch $(seq -f inodes/%g 9)
        "$@" inodes"""
    )
    assert done.returncode == 2
    assert f"{tmp_path}/inodes has used 100% of its inodes" in done.stdout


def test_a_disk_that_fills_up_pages_once(gauge, receiver, tmp_path):
    gauge(10)
    (folder := load_config().state_dir).mkdir(parents=True)
    done = in_own_mounts(
        f"""mount -t tmpfs -o size=128k none {folder} && "$@" && "$@" || exit 9
        cat /dev/zero > {folder}/filler; echo 95 > {tmp_path}/level.txt; "$@"; "$@" """
    )
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    assert receiver.statuses == ["CRITICAL"]


def test_a_promql_check_reads_no_tool_file(fleet, write):
    write("checks.d/load.yaml", {"promql": "node_load1", "critical": {"above": 1000}})
    argv = [sys.executable, "-X", "importtime", "-m", "opsagent", "check"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.stdout.startswith("OPSAGENT OK")
    assert "opsagent.tools.loader" not in done.stderr
