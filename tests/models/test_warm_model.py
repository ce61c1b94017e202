"""The daemon that keeps the embedded model loaded, with a real model."""

import json
import os
import signal
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest

from opsagent.cli import model as commands
from opsagent.config import paths
from opsagent.core.errors import ContextOverflowError, DeadlineError, UsageError
from opsagent.models.embedded import EmbeddedModel, warm
from opsagent.service import Service
from tests.models.test_embedded_model import ENDLESS, EXAMPLE, QUESTION, complete, workers
from tests.support.asking import wait_until_gone
from tests.support.embedded import own_cache
from tests.support.services import wait_for


@pytest.fixture
def client(small_model, tmp_path, monkeypatch):
    """client(keep) is a command's handle on the model. Its state folder is too long for a socket's address."""
    own_cache(tmp_path / "cache", monkeypatch)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ("state" * 30)))
    with ExitStack() as models:
        models.callback(warm.stop)

        def client(keep=0, context_tokens=2048):
            model = EmbeddedModel(small_model, threads=1, context_tokens=context_tokens)
            model.keep_loaded(keep)
            return models.enter_context(closing(model))

        yield client


def answers(model, **options):
    return "Paris" in complete(model, *EXAMPLE, QUESTION, max_tokens=8, **options).text


def pids():
    return [daemon.pid for daemon in warm.loaded()]


def test_questions_at_once_share_one_private_daemon_that_cron_uses_but_does_not_keep(
    client, cli, monkeypatch
):
    monkeypatch.setenv("SOME_TOKEN", "secret")
    others = workers()
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(answers, [client(600), client(600), client(600)]))
    (daemon,) = warm.loaded()
    (address,) = paths.state_home().glob("warm-*/*")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (address.parent, address)] == [0o700, 0o600]
    assert "SOME_TOKEN" not in psutil.Process(daemon.pid).environ()

    assert answers(client())
    with pytest.raises(ContextOverflowError):
        complete(client(), "word " * 3000)
    assert (workers(), warm.loaded()[0].unloads_at) == (others, daemon.unloads_at)

    status = json.loads(cli("model", "status", "--json").stdout)
    assert status["loaded"]["pid"] == daemon.pid
    assert status["loaded"]["memory_bytes"] > 1e8
    assert 400 < status["loaded"]["unloads_in_seconds"] <= 600
    assert status["loaded"]["name"] in [model["name"] for model in status["installed"]]
    assert cli("model", "stop").stdout.startswith("Unloaded")
    assert not pids()


def test_a_deadline_drops_the_work_and_leaves_the_model_loaded_until_its_time(client):
    assert answers(client(600))
    before = pids()
    with pytest.raises(DeadlineError):
        complete(client(), "Count.", schema=ENDLESS, max_tokens=None, seconds=1)
    assert answers(client(), seconds=20)
    assert pids() == before
    assert answers(client(0.1))
    wait_until_gone(*before)
    assert not list(paths.state_home().glob("warm-*/*"))


def test_a_killed_daemon_costs_no_answer_and_is_started_again(client):
    model = client(600)
    model.warm()
    (first,) = wait_for(pids, "the daemon")
    threading.Timer(0.2, os.kill, [first, signal.SIGKILL]).start()
    assert complete(model, "Count.", schema=ENDLESS, max_tokens=20).cut_off
    client(600).warm()
    assert wait_for(pids, "another daemon") != [first]


def test_a_frozen_daemon_is_passed_over_and_can_be_stopped(client, monkeypatch):
    monkeypatch.setattr(warm, "_SECONDS_TO_ACCEPT", 0.2)
    client(600).warm()
    os.kill(wait_for(pids, "the daemon")[0], signal.SIGSTOP)
    assert answers(client(600))
    assert warm.stop()
    assert not pids()


def test_another_installation_replaces_the_daemon_and_the_two_do_not_fight(client, monkeypatch):
    old = client(600)
    old.warm()
    (first,) = wait_for(pids, "the daemon")
    with monkeypatch.context() as upgraded:
        upgraded.setattr(warm.sys, "prefix", "/another/installation")
        client(600).warm()
    (second,) = wait_for(lambda: first not in pids() and pids(), "the old daemon to go")
    old.warm()
    assert pids() == [second]


def test_none_is_started_unasked_or_in_a_folder_that_others_can_enter(client):
    others = workers()
    client().warm()
    assert not paths.state_home().exists()
    warm._folder().mkdir(parents=True)
    warm._folder().chmod(0o755)
    client(600).warm()
    wait_for(lambda: len(workers() - others) == 2, "workers of their own")
    assert not pids()


@pytest.mark.parametrize(
    ("terminal", "variable", "setting", "seconds"),
    [
        (False, "", "10m", 0),
        (True, "", "2m", 120),
        (True, "", 0, 0),
        (False, "90s", 0, 90),
        (True, "0", "2m", 0),
    ],
)
def test_a_terminal_or_the_variable_makes_a_run_interactive(
    configure, monkeypatch, terminal, variable, setting, seconds
):
    monkeypatch.setattr(os, "isatty", lambda _: terminal)
    monkeypatch.setenv("OPSAGENT_KEEP_LOADED", variable)
    service = Service(configure(model={"keep_loaded": setting}))
    commands.prepare(service, quiet=True)
    assert service.backend.keep_loaded == seconds
    monkeypatch.setenv("OPSAGENT_KEEP_LOADED", "a while")
    with pytest.raises(UsageError, match="OPSAGENT_KEEP_LOADED"):
        commands.prepare(service, quiet=True)
