"""Fixtures for tests that ask through the real command."""

import json
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from opsagent.evidence.stated import read_condition
from tests.support.services import wait_for


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def prompt_text(request):
    return "\n".join(message["content"] for message in request["messages"])


def as_healthy(condition):
    """With its comparison marked as the healthy one."""
    return {"healthy": "low" if condition.keys() & {"below", "at_most"} else "high"} | condition


def healthy_if(*conditions):
    """The model's first reply in a check. With no argument, the condition is health in general."""
    return [{"tool": "condition", "params": as_healthy(one)} for one in conditions or [{}]]


def is_stating(request):
    """Whether the model is being asked for a check's conditions."""
    return request["messages"][0]["content"].startswith("Restate a health question")


def stated(question, now, *conditions):
    """These conditions, as `judge` takes them."""
    return [read_condition(as_healthy(one), question, now) for one in conditions or [{}]]


def wait_until_gone(pid):
    def gone():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(gone, f"process {pid} to end", 10)


@pytest.fixture
def ask_json(cli):
    """ask_json("question", flags...) gives the exit code and the run."""

    def ask_json(*args, **options):
        done = cli("ask", "--json", *args, **options)
        assert "Traceback" not in done.stderr
        return done.returncode, strict_json(done.stdout)

    return ask_json


@pytest.fixture
def shell_tool(write, tmp_path):
    """shell_tool("name", "script", mutates=True) declares a tool, and returns a count of its runs."""

    def shell_tool(name, script, **keys):
        log = tmp_path / f"{name}.runs"
        log.touch()
        command = ["sh", "-c", f'echo >> "$0"; {script}', str(log)]
        command += [f"{{{{ {param} }}}}" for param in keys.get("params", {})]
        write(f"tools.d/{name}.yaml", {"name": name, "description": "For a test.", "command": command} | keys)
        return lambda: len(log.read_text())

    return shell_tool


@pytest.fixture
def launch(tmp_path):
    """launch("ask", "...") starts the real command and returns its Popen. It is killed after the test."""
    with ExitStack() as children:

        def launch(*args, **options):
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            argv = [sys.executable, "-m", "opsagent", *args]
            child = subprocess.Popen(argv, cwd=tmp_path, encoding="utf-8", **(pipes | options))
            children.enter_context(child)
            children.callback(child.kill)
            return child

        yield launch
