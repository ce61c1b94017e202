import json
import os
import pty
import subprocess
import sys

import pytest


@pytest.fixture
def mark(write, tmp_path):
    """Declares the mutating tool `touch`, and is the file that it makes."""
    params = {"name": {"type": "string"}}
    command = ["touch", f"{tmp_path}/{{{{ name }}}}"]
    tool = {"name": "touch", "description": "Make a file.", "params": params, "command": command}
    write("tools.d/touch.yaml", tool | {"mutates": True})
    return tmp_path / "mark"


def test_list_shows_the_good_tools_and_warns_of_a_bad_one(cli, write, mark):
    write("tools.d/bad.yaml", "name: bad")
    result = cli("tools", "list")
    assert result.returncode == 0 and "bad.yaml:1: description" in result.stderr
    assert "touch name Make a file. [mutates]" in " ".join(result.stdout.split())
    tools = {tool["name"]: tool for tool in json.loads(cli("tools", "list", "--json").stdout)}
    assert tools["touch"]["params"] == {"name": {"type": "string", "required": True}}


def test_check_names_every_bad_file(cli, write):
    write("tools.d/a.yaml", "name: a")
    write("tools.d/b.yaml", "name: b\ndescription: B.\npython: absent:f")
    write("tools.d/c.yaml", "name: c\ndescription: C.\ncommand: [no-such-program]")
    write("tools.d/d.yaml", "name: d\ndescription: D.\nparams: {n: {}}\npython: d:f")
    write("tools.d/d.py", "def f(m): pass")
    result = cli("tools", "check")
    assert (result.returncode, result.stdout) == (2, "")
    assert (
        "a.yaml:1: description" in result.stderr and "b.yaml: python: cannot import absent" in result.stderr
    )
    assert "no-such-program is not installed" in result.stderr
    assert "d.yaml: python: the params do not fit f(m)" in result.stderr


def test_new_writes_a_working_tool_and_overwrites_nothing(cli, home):
    assert cli("tools", "new", "size").stdout == f"{home}/tools.d/size.yaml\n"
    assert str(home) in cli("tools", "run", "size", f"folder={home}").stdout
    assert [cli("tools", "new", name).returncode for name in ("size", "../size")] == [2, 2]


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (["calculater"], 1, "Did you mean calculator?"),
        (["calculator"], 1, "invalid: Parameter 'expression' is missing."),
        (["calculator", "1+1"], 2, "as KEY=VALUE"),
        (["clock", "--allow", "clok"], 2, "--allow: there is no tool 'clok'"),
    ],
)
def test_run_refuses(cli, args, code, said):
    result = cli("tools", "run", *args)
    assert (result.returncode, result.stdout) == (code, "") and said in result.stderr


def test_what_a_function_prints_stays_out_of_the_result(cli, write):
    write("tools.d/loud.py", "def f():\n    print('debug')\n    return '\\x1b[2Jdone'")
    write("tools.d/loud.yaml", "name: loud\ndescription: Loud.\npython: loud:f")
    result = cli("tools", "run", "loud")
    assert (result.returncode, result.stdout, result.stderr) == (0, "\\x1b[2Jdone\n", "debug\n")


def test_unattended_a_mutating_tool_needs_allow(cli, mark):
    result = cli("tools", "run", "touch", "name=mark", "--json", input="y\n")
    assert (result.returncode, json.loads(result.stdout)["status"], mark.exists()) == (1, "denied", False)
    assert cli("tools", "run", "touch", "name=mark", "--allow", "touch").returncode == 0
    assert mark.exists()


@pytest.mark.parametrize(("typed", "runs"), [(b"y\n", True), (b"\n", False)])
def test_at_a_terminal_it_needs_a_yes(mark, typed, runs):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    argv = [sys.executable, "-m", "opsagent", "tools", "run", "touch", "name=mark"]
    subprocess.run(argv, stdin=theirs, stdout=theirs, stderr=theirs, timeout=60)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = b""
        while b"[y/N]" not in shown:
            shown += terminal.read(4096)
    assert b"Run touch(name=mark)?" in shown and mark.exists() == runs
