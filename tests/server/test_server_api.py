import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from opsagent.config.loading import load_config
from opsagent.service import Service
from tests.support.asking import prompt_text
from tests.support.model_server import refusal
from tests.support.needs import program
from tests.support.services import wait_for
from tests.support.serving import events_in, until

KEY = "key-for-the-model-1234"
RESTART = {"reason": "it hangs", "tool": "restart", "params": {"unit": "api"}}


def calculate(expression):
    return {"reason": "to be exact", "tool": "calculator", "params": {"expression": expression}}


@pytest.fixture
def restarts(shell_tool):
    params = {"unit": {"type": "string"}, "grace": {"type": "integer", "default": 5}}
    return shell_tool("restart", "echo done", mutates=True, params=params)


def test_a_run_is_streamed_stored_and_counted(script, serve):
    model = script([calculate("6*7"), {"tool": "made_up"}], "It is 42.\u2028好", "Still 42.", api_key=KEY)
    server = serve()
    response = server.open("What is six times seven?")
    assert response.headers["Content-Type"].startswith("text/event-stream")
    events = [event for event in events_in(response) if event[0] != "delta"]
    names = [name for name, _ in events if name != "thought"]
    assert names == ["start", "trace", "action", "action", "observation", "observation", "trace", "final"]
    start, trace, run = (until(events, name) for name in ("start", "trace", "final"))
    assert start["system"] == model.requests[0]["messages"][0]["content"]
    assert trace["wire"]["request"] == model.requests[0]
    assert KEY in model.headers[0]["Authorization"] and KEY not in str(events)
    assert (run["status"], run["answer"]) == ("answered", "It is 42.\u2028好")

    path = f"/api/runs/{run['id']}"
    assert server.get(path).json() == run == server.get("/api/runs").json()[0]
    assert [(item["event"], item["data"]) for item in server.get(f"{path}/events").json()] == events
    assert server.get(f"{path}/evidence").json()["steps"] == [0]

    assert server.metric("opsagent_runs_total", kind="ask", status="answered") == 1
    assert server.metric("opsagent_run_duration_seconds_count") == 1
    assert server.metric("opsagent_tokens_total", type="prompt") == run["usage"]["prompt_tokens"] > 0
    assert server.metric("opsagent_tool_errors_total", tool="(unknown)") == 1
    assert server.metric("opsagent_tool_errors_total", tool="calculator") == 0
    subprocess.run(
        [program("promtool"), "check", "metrics"], input=server.get("/metrics").content, check=True
    )

    assert until(server.ask("Sure?", follows=run["id"]), "final")["follows"] == run["id"]
    assert "six times seven" in prompt_text(model.requests[-1])
    assert len(server.get("/api/runs?limit=1").json()) == 1


def test_listings(script, serve, write, cli, shell_tool):
    script("unused")
    shell_tool("queue", "echo 120")
    write("tools.d/broken.yaml", "name: broken")
    write("checks.d/queue.yaml", {"tool": "queue", "value": "value", "critical": {"above": 100}})
    server = serve()
    assert server.get("/healthz").json() == {"status": "ok"}
    tools = {tool["name"]: tool for tool in server.get("/api/tools").json()}
    assert tools["calculator"]["description"] and "expression" in tools["calculator"]["params"]
    assert "broken.yaml" in server.get("/api/info").json()["problems"][0]
    assert server.get("/api/runs").json() == []
    assert server.get("/api/alerts").json()["source"] is None
    assert server.get("/api/checks").json()["checks"][0]["status"] is None
    assert cli("check").returncode == 2
    (check,) = server.get("/api/checks").json()["checks"]
    assert check["status"] == "critical" and "120" in check["summary"]


def test_failures_end_with_error_and_final(script, serve):
    script(refusal(401, "bad key"))
    server = serve()
    for response, cause in [
        (server.open("Why?"), "bad key"),
        (server.post("/api/investigate", {}, stream=True), "alertmanager.url"),
    ]:
        (before, error), (last, run) = list(events_in(response))[-2:]
        assert (before, last, run["status"]) == ("error", "final", "error")
        assert cause in error["message"] and run["error"] == error["message"]


def test_a_path_in_a_question_grants_nothing(script, serve, tmp_path):
    path = tmp_path / "private.log"
    path.write_text("ERROR for my eyes only\n")
    script({"tool": "search_logs", "params": {"path": str(path)}}, "I could not read it.")
    events = serve().ask(f"What is in {path}?")
    assert until(events, "observation")["status"] == "denied"
    assert "my eyes" not in str(events)


def test_a_change_runs_only_on_the_asking_clients_approval(script, serve, restarts):
    script(lambda body: "Over." if len(body["messages"]) > 2 else RESTART)
    server = serve()
    events = server.ask("Restart api", allow=["restart"])
    assert until(events, "observation")["status"] == "denied" and "approval" not in dict(events)

    for approve, status, count in [(False, "denied", 0), (True, "ok", 1)]:
        events = events_in(server.open("Restart api", approvals=True))
        approval = until(events, "approval")
        assert approval["params"] == {"unit": "api", "grace": 5} and restarts() == 0
        path = f"/api/approvals/{approval['id']}"
        assert server.post(path, {"approve": "no"}).status_code == 400
        assert server.post(path, {"approve": approve}).status_code == 204
        run = until(events, "final")
        assert (run["steps"][0]["status"], restarts()) == (status, count)
        assert server.post(path, {"approve": True}).status_code == 404
        assert approval["id"] not in server.get(f"/api/runs/{run['id']}/events").text

    with server.open("Restart api", approvals=True) as response:
        approval = until(events := events_in(response), "approval")
    server.wait_for_active(0)
    assert server.post(f"/api/approvals/{approval['id']}", {"approve": True}).status_code == 404
    assert (server.get("/api/runs").json()[0]["steps"][0]["status"], restarts()) == ("denied", 1)


def test_a_disconnect_stops_the_run_without_waiting_for_the_model(script, serve, gate, shell_tool):
    calls = shell_tool("look", "echo 1")
    model = script(gate({"tool": "look"}), "Done.")
    server = serve()
    with server.open("Look") as response:
        start = until(_open := events_in(response), "start")
        wait_for(lambda: model.requests, "the model to be asked")
        path = f"/api/runs/{start['id']}"
        assert server.get(path).json()["status"] == "running"
    server.wait_for_active(0)
    gate.open()
    assert (server.get(path).json()["status"], calls(), len(model.requests)) == ("incomplete", 0, 1)


def stored_names(events):
    return [name for name, _ in events if name != "delta"]


def test_fifty_streams_at_once_keep_to_their_own_events(script, serve):
    everyone = threading.Barrier(50, timeout=60)

    def reply(body):
        n = int(body["messages"][1]["content"].split()[-1])
        if len(body["messages"]) > 2:
            return f"It is {2 * n}."
        everyone.wait()
        return calculate(f"2*{n}")

    script(reply)
    server = serve()
    numbers = range(700, 750)
    with ThreadPoolExecutor(50) as pool:
        streams = list(pool.map(lambda n: server.ask(f"Double {n}"), numbers))
    for n, events in zip(numbers, streams, strict=True):
        assert stored_names(events) == stored_names(streams[0])
        run = until(events, "final")
        assert (run["answer"], run["unverified"], run["warnings"]) == (f"It is {2 * n}.", [], [])
        assert until(events, "start")["id"] == run["id"]
        assert until(events, "action")["params"] == {"expression": f"2*{n}"}
        assert until(events, "observation")["values"] == {"value": 2 * n}
        assert all(f"Double {n}" in data["prompt"] for name, data in events if name == "trace")
    assert len({run["id"] for run in server.get("/api/runs").json()}) == 50


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_open_streams_and_the_server(script, serve, restarts, number):
    script(RESTART)
    server = serve()
    events = events_in(server.open("Restart api", approvals=True))
    until(events, "approval")
    server.process.send_signal(number)
    assert "shutting down" in until(events, "error")["message"]
    assert server.process.wait(30) == 0
    (run,) = Service(load_config()).history.recent(1)
    assert (run.status, run.steps[0].status, restarts()) == ("incomplete", "denied", 0)
