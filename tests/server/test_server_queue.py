"""A run is stored before the server gives out its id."""

import pytest
from playwright.sync_api import expect

from opsagent.config.loading import load_config
from opsagent.core.database import StorageError
from opsagent.core.records import Event, Run
from opsagent.history.store import History
from opsagent.service import Service
from tests.support.browser import button
from tests.support.model_server import Raw
from tests.support.serving import events_in

ALERT = {"labels": {"alertname": "QueueStuck", "severity": "critical"}, "startsAt": "2024-10-01T03:00:00Z"}


@pytest.mark.parametrize("signal", ["kill", "terminate"])
@pytest.mark.parametrize("by", ["api", "terminal"])
def test_a_run_that_had_not_begun_outlasts_the_server(
    script, serve, web_api, configure, ask_json, signal, by
):
    script("The mailer is to blame.")
    configure(alertmanager={"url": web_api(Raw(delay=600)).url})
    server = serve()
    run_id = server.post("/api/investigate", {"alert": "QueueStuck", "detach": True}).json()["id"]
    assert Service(load_config()).history.get(run_id).status == "running"
    getattr(server.process, signal)()
    server.process.wait(30)
    assert Service(load_config()).history.get(run_id).status == "incomplete"

    configure(alertmanager={"url": web_api([ALERT]).url})
    if by == "api":
        server = serve()
        assert server.post(f"/api/runs/{run_id}/resume").status_code == 202
        run = server.ending(run_id)
    else:
        run = ask_json("--resume", run_id)[1]
    assert (run["id"], run["status"], run["kind"]) == (run_id, "answered", "investigate")
    assert run["steps"][0]["params"] == {"name": "QueueStuck"}


def test_a_queued_follow_up_is_resumed_and_a_run_that_began_has_one_start(script, host, monkeypatch):
    script("Fine.")
    service = Service(load_config())
    server = host(service)
    first = server.detach("How is it?")
    server.ending(first)
    assert [name for name, _ in events_in(server.watch(first))] == ["start", "trace", "final"]
    with monkeypatch.context() as patch:
        patch.setattr(
            service.backend, "pull", lambda deadline: deadline.clock.stop.result(60) and deadline.check()
        )
        queued = server.detach("And now?", follows=first)
        server.post(f"/api/runs/{queued}/stop")
        assert server.ending(queued)["status"] == "incomplete"
    server.post(f"/api/runs/{queued}/resume")
    run = server.ending(queued)
    assert (run["question"], run["follows"], run["answer"]) == ("And now?", first, "Fine.")


def test_the_page_resumes_a_run_that_was_left_in_the_queue(page, script, host):
    script("Fine.")
    service, run = Service(load_config()), Run(question="How is it?")
    service.history.add(run.id, [Event.start(run)])
    page.goto(f"{host().url}/#/runs/{run.id}")
    button(page, "Resume").click()
    expect(page.locator(".answer .prose")).to_have_text("Fine.")


def test_a_run_that_cannot_be_stored_is_not_acknowledged(script, host, monkeypatch):
    def full(*_, **__):
        raise StorageError("database or disk is full")

    model = script("Fine.")
    server = host()
    monkeypatch.setattr(History, "add", full)
    response = server.post("/api/run", {"question": "Well?", "detach": True})
    assert response.status_code == 500 and "disk is full" in response.json()["error"]
    assert (model.requests, server.metric("opsagent_runs_active")) == ([], 0)
