"""What `ask` prints where, how it asks for approval, and how it ends."""

import os
import pty
import select
import signal
import subprocess

import pytest

from opsagent import __version__
from tests.support.asking import prompt_text, strict_json, wait_until_gone
from tests.support.model_server import Raw, refusal
from tests.support.services import wait_for

RESTART = {"tool": "restart", "params": {"unit": "nginx"}}


@pytest.fixture
def restart(shell_tool):
    return shell_tool("restart", 'echo "restarted $1"', mutates=True, params={"unit": {"type": "string"}})


class Terminal:
    def __init__(self, launch, *args):
        self._fd, side = pty.openpty()
        self.child = launch(*args, stdin=side, stderr=side)
        self._side = side
        self.shown = b""

    def expect(self, text):
        def seen():
            while select.select([self._fd], [], [], 0)[0]:
                self.shown += os.read(self._fd, 4096)
            return text.encode() in self.shown

        wait_for(seen, text)
        before, _, self.shown = self.shown.partition(text.encode())
        return before.decode()

    def type(self, text):
        os.write(self._fd, text.encode())

    def close(self):
        os.close(self._fd)
        os.close(self._side)


@pytest.fixture
def terminal(launch, request):
    def terminal(*args):
        opened = Terminal(launch, *args)
        request.addfinalizer(opened.close)
        return opened

    return terminal


def test_standard_output_holds_the_answer_alone(script, shell_tool, cli):
    shell_tool("mem", "echo 41.2% used")
    script(*[{"tool": "mem"}, "内存 41.2%"] * 3)
    bare = {name: value for name, value in os.environ.items() if name.startswith(("XDG_", "PYTHONPATH"))}
    usual, quiet, verbose = (
        cli("ask", *flag, "内存?", env=bare | {"LC_ALL": "C"}) for flag in ([], ["-q"], ["-v"])
    )
    assert usual.stdout == quiet.stdout == verbose.stdout == "内存 41.2%\n"
    assert all(part in usual.stderr for part in ("scripted at 127.0.0.1", "> mem()", "Evidence"))
    assert quiet.stderr == ""
    for raw in ("You are opsagent", '{"tool": "mem"}', "Observation from mem"):
        assert raw in verbose.stderr
        assert raw not in usual.stderr


def test_markup_and_escape_codes_are_shown_as_text(script, shell_tool, cli):
    markup = "[/var/log] [error] rate(x[5m]) <b>bold</b>"
    shell_tool("logs", rf"printf '%s \033]0;title\007\033[2J' '{markup}'")
    script({"tool": "logs"}, f"{markup} \x1b[31m")
    done = cli("ask", "Logs?")
    assert markup in done.stdout
    assert markup in done.stderr
    assert not {"\x1b", "\x07"} & set(done.stdout + done.stderr)


def test_secrets_reach_neither_model_nor_screen_nor_history(script, shell_tool, cli, tmp_path):
    shell_tool("env", "echo password=canary-tool postgres://app:canary-url@db/x")
    server = script({"tool": "env", "reason": "token=canary-reason"}, "Use password=canary-answer")
    done = cli("ask", "-v", "Is secret=canary-question set?", input="ERROR api_key=canary-pipe\n")
    assert done.returncode == 0
    assert "canary" not in done.stdout + done.stderr + "".join(map(prompt_text, server.requests))
    assert b"canary" not in (tmp_path / "state/opsagent/history.db").read_bytes()


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([" "], "Give a question"),
        (["x" * 10_001], "10,000 characters"),
        (["Hi", "--allow", "clok"], "Did you mean clock"),
        (["Hi", "--config", "missing.yaml"], "missing.yaml"),
        (["Hi", "--continue"], "no earlier run"),
        (["--resume", "abc"], "no run"),
        (["Hi", "--resume", "abc"], "takes no other input"),
    ],
)
def test_bad_usage_exits_2_and_is_still_json(script, ask_json, args, said):
    server = script("Hi")
    code, run = ask_json(*args)
    assert (code, run["status"], server.requests) == (2, "error", [])
    assert said in run["error"]


@pytest.mark.parametrize("flag", ["--max-steps=0", "--timeout=0", "--timeout=soon"])
def test_a_bad_flag_is_named(cli, flag):
    done = cli("ask", flag, "Hi")
    assert (done.returncode, done.stdout) == (2, "")
    assert flag.partition("=")[0] in done.stderr


def test_a_flag_that_cannot_be_parsed_is_still_json(ask_json, cli):
    code, run = ask_json("--max-stepz=3", "Hi")
    assert (code, run["status"]) == (2, "error") and "--max-stepz" in run["error"]
    assert cli("ask", "--json", "--help").stdout.startswith("Usage:")


def test_json_is_strict_when_the_run_fails(script, ask_json):
    script('{"tool": "clock", "params": {"timezone": NaN, "x": "\\ud800"}}', refusal(400, "No"))
    code, run = ask_json(os.fsdecode(b"caf\xe9?"))
    assert (code, run["status"], run["answer"]) == (1, "error", None)
    assert "HTTP 400" in run["error"]


def test_config_counts_before_and_after_the_command_but_not_from_the_working_folder(
    script, home, cli, tmp_path
):
    script("From the named file.")
    named = tmp_path / "named.yaml"
    named.write_text((home / "config.yaml").read_text())
    script("From the usual file.")
    (tmp_path / "cwd/config.yaml").write_text(named.read_text())
    assert cli("ask", "Hi").stdout == "From the usual file.\n"
    assert cli("--config", named, "ask", "Hi").stdout == "From the named file.\n"
    assert cli("ask", "Hi", "--config", named).stdout == "From the named file.\n"


def test_unattended_a_change_is_denied_without_a_prompt(script, restart, cli):
    script(RESTART, "I could not.")
    done = cli("ask", "--json", "Restart nginx", input="y\n")
    assert (strict_json(done.stdout)["steps"][-1]["status"], restart()) == ("denied", 0)
    assert "[y/N]" not in done.stderr


@pytest.mark.parametrize(("typed", "status"), [("y\n", "ok"), ("\n", "denied"), ("\x04", "denied")])
def test_at_a_terminal_a_change_is_asked_about_once(script, restart, terminal, typed, status):
    script(RESTART, RESTART, "Done.")
    session = terminal("ask", "--json", "Restart nginx")
    assert "Run restart(unit=nginx)?" in session.expect("[y/N]")
    assert restart() == 0
    session.type(typed)
    run = strict_json(session.child.communicate(timeout=60)[0])
    assert (run["steps"][0]["status"], restart()) == (status, status == "ok")


def test_ctrl_c_at_the_question_leaves_the_change_known_not_to_have_run(script, restart, terminal, ask_json):
    script(RESTART, RESTART, "Done.")
    session = terminal("ask", "--json", "Restart nginx")
    session.expect("[y/N]")
    session.child.send_signal(signal.SIGINT)
    run = strict_json(session.child.communicate(timeout=60)[0])
    assert (session.child.returncode, run["steps"], restart()) == (130, [], 0)
    assert (ask_json("--resume", run["id"], "--allow", "restart")[0], restart()) == (0, 1)


def test_chat_at_a_terminal(script, terminal):
    script("First.", "Second.")
    session = terminal("chat", "-q")
    for typed in ("One?\n", "Two?\n", "\x04"):
        session.expect("opsagent> ")
        session.type(typed)
    assert session.child.communicate(timeout=60)[0] == "First.\nSecond.\n"
    assert session.child.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_run_and_every_child(script, shell_tool, launch, tmp_path, number):
    pids = tmp_path / "pids"
    pids.touch()
    for name in "ab":
        shell_tool(name, f"sleep 60 & echo $! >> {pids}; wait")
    script([{"tool": "a"}, {"tool": "b"}])
    child = launch("ask", "--json", "Wait")
    wait_for(lambda: len(pids.read_text().split()) == 2, "both tools")
    child.send_signal(number)
    out, err = child.communicate(timeout=20)
    assert (child.returncode, strict_json(out)["status"]) == (128 + number, "incomplete")
    assert "--resume" in err
    assert "Traceback" not in err
    for pid in pids.read_text().split():
        wait_until_gone(int(pid))


def test_a_signal_that_misses_the_waiting_thread_still_ends_the_run(script, launch, write):
    write(
        "tools.d/slow.py",
        "import signal, threading, time\n"
        "def run():\n"
        "    time.sleep(0.5)\n"
        "    signal.pthread_kill(threading.get_ident(), signal.SIGINT)\n"
        "    time.sleep(600)\n",
    )
    write(
        "tools.d/slow.yaml", {"name": "slow", "description": "Waits.", "python": "slow:run", "timeout": 100}
    )
    script({"tool": "slow"})
    assert launch("ask", "Wait").wait(20) == 130


def test_a_program_that_is_just_starting_does_not_outlive_the_command(script, launch, write, tmp_path):
    write(
        "tools.d/slow.py",
        "import os, pathlib, signal, subprocess, time\n"
        "from opsagent.core import process\n"
        "def run():\n"
        "    with process.starting('sleep'):\n"
        "        child = subprocess.Popen(['sleep', '60'], start_new_session=True)\n"
        "        pathlib.Path('pid').write_text(str(child.pid))\n"
        "        os.kill(os.getpid(), signal.SIGTERM)\n"
        "        time.sleep(0.5)\n"
        "        process.adopt_group(child.pid)\n"
        "    child.wait()\n",
    )
    write("tools.d/slow.yaml", {"name": "slow", "description": "Waits.", "python": "slow:run"})
    script({"tool": "slow"})
    assert launch("ask", "Wait").wait(20) == 143
    wait_until_gone(int((tmp_path / "pid").read_text()))


def test_ctrl_c_does_not_wait_for_the_model(script, launch):
    server = script(Raw(delay=600))
    child = launch("ask", "Hi")
    wait_for(lambda: server.requests, "the request")
    child.send_signal(signal.SIGINT)
    assert child.wait(20) == 130


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_ends_quietly(script, launch, stream):
    script({"tool": "clock"}, "Noon.")
    reader, writer = os.pipe()
    os.close(reader)
    child = launch("ask", "Time?", **{stream: writer})
    os.close(writer)
    out, err = child.communicate(timeout=60)
    if stream == "stdout":
        assert child.returncode == 1
        assert "rror" not in err
    else:
        assert (child.returncode, out) == (0, "Noon.\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_an_answer_that_cannot_be_written_is_a_failure(script, launch):
    script({"tool": "clock"}, "Noon.")
    with open("/dev/full", "w") as full:
        child = launch("ask", "-q", "Time?", stdout=full)
    assert child.communicate(timeout=60)[1] == "error: No space left on device\n"
    assert child.returncode == 1


def test_version(cli):
    assert cli("--version").stdout == f"opsagent {__version__}\n"


def test_the_shell_completes_commands_and_tool_names(cli):
    def completions(line):
        words = {
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
            "_OPSAGENT_COMPLETE": "complete_bash",
        }
        return cli(env=os.environ | words, stdin=subprocess.DEVNULL).stdout.split()

    assert completions("opsagent doc") == ["doctor"]
    assert completions("opsagent ask --allow calc") == ["calculator"]
