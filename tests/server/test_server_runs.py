"""Runs that belong to the server: watching, stopping, resuming and approving them."""

import threading
import time
from datetime import timedelta

import pytest

from opsagent.config.loading import load_config
from opsagent.models.base import Reply
from opsagent.server import approvals
from opsagent.service import Service
from tests.support.services import wait_for
from tests.support.serving import events_in, until

SUM = {"tool": "calculator", "params": {"expression": "6*7"}}


def test_a_detached_run_outlives_its_viewers_and_a_stream_goes_on_after_an_id(script, host, gate):
    script(SUM, gate("It is 42."))
    server = host()
    run_id = server.detach("Six times seven?")
    with server.watch(run_id) as response:
        until(events_in(response), "observation")
    assert server.post(f"/api/runs/{run_id}/resume").status_code == 409
    rest = server.watch(run_id, headers={"Last-Event-ID": "3"})
    gate.open()
    whole = server.watch(run_id).text
    assert [line for line in whole.splitlines() if line.startswith("id")] == [f"id: {n}" for n in range(1, 7)]
    assert [name for name, _ in events_in(rest) if name != "delta"] == ["observation", "trace", "final"]
    assert server.get(f"/api/runs/{run_id}").json()["answer"] == "It is 42."
    assert server.post(f"/api/runs/{run_id}/resume").status_code == 409
    assert server.watch(run_id, headers={"Last-Event-ID": "x"}).status_code == 400
    assert [server.watch("none").status_code, server.post("/api/runs/none/stop").status_code] == [404, 404]


def test_a_stopped_run_is_resumed_and_its_stream_has_one_end(script, host, gate):
    model = script(SUM, gate("Too late."), "It is 42.")
    server = host()
    run_id = server.detach("Six times seven?")
    wait_for(lambda: len(model.requests) == 2, "the second turn")
    assert server.post(f"/api/runs/{run_id}/stop").status_code == 202
    run = server.ending(run_id)
    assert (run["status"], run["error"], len(run["steps"])) == ("incomplete", "The run was stopped.", 1)
    assert server.post(f"/api/runs/{run_id}/resume").json() == {"id": run_id}
    for _ in ("live", "stored"):
        ends = [data["status"] for name, data in events_in(server.watch(run_id)) if name == "final"]
        assert ends == ["answered"]


def test_a_detached_run_that_cannot_begin_is_stored_with_its_cause(script, host):
    script("unused")
    server = host()
    run_id = server.post("/api/investigate", {"alert": "Disk Full", "detach": True}).json()["id"]
    assert "alertmanager.url" in server.ending(run_id)["error"]
    (run,) = server.get("/api/runs?q=disk+full&status=error&since=1h").json()
    assert run["id"] == run_id
    for query in ("status=fine", "since=soon", "before=none", "limit=0", "q=" + "x" * 201):
        assert server.get(f"/api/runs?{query}").status_code == 400


def test_a_run_of_another_process_is_watched_but_not_stopped(script, host, gate, launch):
    model = script(gate("Hello."))
    server = host()
    launch("ask", "Hello?")
    wait_for(lambda: model.requests, "the model to be asked")
    (run,) = server.get("/api/runs?status=running").json()
    assert server.post(f"/api/runs/{run['id']}/stop").status_code == 409
    events = events_in(server.watch(run["id"]))
    until(events, "start")
    gate.open()
    assert until(events, "final")["answer"] == "Hello."


@pytest.mark.parametrize(("ending", "said"), [("expiry", "nobody answered"), ("stop", "stopped first")])
def test_a_change_that_gets_no_answer_does_not_run(script, host, shell_tool, monkeypatch, ending, said):
    restarts = shell_tool("restart", "true", mutates=True)
    script({"tool": "restart"}, "Left alone.")
    if ending == "expiry":
        monkeypatch.setattr(approvals, "WAIT", timedelta(seconds=0.2))
    server = host()
    run_id = server.detach("Restart it", approvals=True)
    if ending == "stop":
        wait_for(lambda: server.get("/api/approvals").json(), "the approval")
        server.post(f"/api/runs/{run_id}/stop")
    (step,) = server.ending(run_id)["steps"]
    assert (step["status"], said in step["observation"], restarts()) == ("denied", True, 0)
    assert server.get("/api/approvals").json() == []


def test_a_change_that_passes_its_own_limit_is_known_to_have_started(script, host, shell_tool):
    shell_tool("restart", "sleep 30", mutates=True, timeout=0.2)
    script({"tool": "restart"}, "Check it.")
    server = host()
    events = events_in(server.open("Restart it", approvals=True))
    server.post(f"/api/approvals/{until(events, 'approval')['id']}", {"approve": True})
    (step,) = until(events, "final")["steps"]
    assert (step["status"], "had started" in step["observation"]) == ("timeout", True)
    assert (step["approval"]["decision"], step["approval"]["source"]) == ("approved", "api at 127.0.0.1")


def test_runs_take_turns_for_the_embedded_model_but_not_while_one_awaits_a_yes(
    configure, host, shell_tool, monkeypatch
):
    restarts = shell_tool("restart", "true", mutates=True)
    configure(model={"provider": "embedded", "harness": "free"}, timeout=600)
    service, asked, release = Service(load_config()), {}, threading.Event()

    class Model:
        def complete(self, prompt, deadline):
            question = prompt.messages[1]["content"]
            first = question not in asked
            asked[question] = deadline
            if question == "one":
                release.wait(60)
            return Reply('{"tool": "restart"}' if question == "change" and first else "Fine.")

    monkeypatch.setattr(service.backend, "model", Model)
    monkeypatch.setattr(service.backend, "pull", lambda deadline: None)
    server = host(service)
    change = server.detach("change", approvals=True)
    (waiting,) = wait_for(lambda: server.get("/api/approvals").json(), "the approval")
    _, gone, two = (server.detach(text) for text in ("one", "gone", "two"))
    wait_for(lambda: "one" in asked, "the next run")
    assert server.get(f"/api/runs/{two}").json()["status"] == "running"
    server.post(f"/api/runs/{gone}/stop")
    assert server.ending(gone)["status"] == "incomplete"
    server.post(f"/api/approvals/{waiting['id']}", {"approve": True})
    wait_for(restarts, "the change, which needs no model")
    released = time.monotonic()
    release.set()
    assert [server.ending(one)["status"] for one in (change, two)] == ["answered"] * 2
    assert list(asked) == ["change", "one", "two"]
    assert 600 - asked["two"].remaining <= time.monotonic() - released + 0.2, "the wait did not count"
