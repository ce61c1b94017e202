import time

import pytest
import requests

from opsagent.analysis.alerts.firing import Alert
from opsagent.server import inbox
from opsagent.server.inbox import Inbox, Receipt
from tests.support import services
from tests.support.model_server import Raw
from tests.support.services import wait_for
from tests.support.serving import events_in, until

CAUSE = "The backup job is to blame."
HOOK = "/api/alertmanager"


def alert(name="DiskFull", start="2024-10-01T03:00:00Z", status="firing", **labels):
    return {"status": status, "labels": {"alertname": name, **labels}, "startsAt": start}


def add(box, *items):
    return box.add(list(map(Alert.from_json, items)))


@pytest.fixture
def chat(web_api, configure):
    """chat(reply, ...) is where notifications go."""

    def chat(*replies):
        server = web_api(*replies or [{}])
        configure(notify=[server.url.replace("http", "json")], logs={"allow": []})
        return server

    return chat


def test_a_real_alertmanager_gets_one_investigation_however_often_it_repeats(script, serve, chat, configure):
    script(CAUSE)
    messages, token = chat().requests, "a-token-for-the-test"
    configure(server={"token": token})
    server = serve()
    hook = {"url": server.url + HOOK, "http_config": {"authorization": {"credentials": token}}}
    route = {"receiver": "opsagent", "group_wait": "0s", "group_interval": "1s", "repeat_interval": "1s"}
    with services.alertmanager(
        {"route": route, "receivers": [{"name": "opsagent", "webhook_configs": [hook]}]}
    ) as url:
        firing = {"labels": {"alertname": "DiskFull", "instance": "db-2:9100", "severity": "critical"}}
        requests.post(f"{url}/api/v2/alerts", json=[firing], timeout=30).raise_for_status()
        wait_for(lambda: server.metric("opsagent_webhook_alerts_total", outcome="repeated"), "a repeat")
        wait_for(lambda: messages, "the notification")
    (run,) = server.get("/api/runs", headers={"Authorization": f"Bearer {token}"}).json()
    (message,) = (request.json for request in messages)
    assert (run["kind"], run["answer"]) == ("investigate", CAUSE)
    assert "DiskFull" in message["title"] and message["type"] == "failure"
    assert CAUSE in message["message"].splitlines()[0] and run["id"] in message["message"]


def test_firing_alerts_are_listed_and_investigated_on_request(script, serve, configure):
    script(CAUSE)
    with services.alertmanager() as url:
        configure(alertmanager={"url": url})
        server = serve()
        firing = [{"labels": {"alertname": "DiskFull", "instance": f"db-{n}"}} for n in (1, 2)]
        requests.post(f"{url}/api/v2/alerts", json=firing, timeout=30).raise_for_status()
        (group,) = server.get("/api/alerts").json()["firing"]
        assert (group["name"], group["instances"]) == ("DiskFull", ["db-1", "db-2"])
        for name, status, text in [("DiskFull", "answered", CAUSE), ("DiskFul", "incomplete", "DiskFull?")]:
            run = until(events_in(server.post("/api/investigate", {"alert": name}, stream=True)), "final")
            assert run["status"] == status and text in run["answer"]
    assert server.get("/api/alerts").status_code == 502


def test_an_investigation_that_is_killed_is_done_after_a_restart(script, serve, chat, gate):
    model, messages = script(gate(CAUSE)), chat().requests
    server = serve()
    alerts = [
        alert("First"),
        alert("Second"),
        alert("Over", status="resolved"),
        alert("Watchdog", severity="none"),
    ]
    response = server.post(HOOK, {"alerts": alerts})
    assert (response.status_code, response.json()) == (202, {"accepted": 2, "repeated": 0, "skipped": 0})
    wait_for(lambda: model.requests, "the first investigation")
    server.process.kill()
    server.process.wait()
    gate.open()
    server = serve()
    wait_for(lambda: len(messages) == 2, "both notifications")
    assert ["First" in request.json["title"] for request in messages] == [True, False]
    assert server.post(HOOK, {"alerts": alerts}).json()["repeated"] == 2
    killed = server.get("/api/runs").json()[-1]
    last = server.get(f"/api/runs/{killed['id']}/events").json()[-1]
    assert (last["event"], last["data"]["status"]) == ("final", "incomplete")


def test_an_undelivered_report_is_sent_again_without_asking_the_model_again(script, serve, chat):
    model, messages = script(CAUSE), chat(Raw(500), {}).requests
    server = serve()
    server.post(HOOK, {"alerts": [alert()]})
    wait_for(lambda: server.metric("opsagent_notification_failures_total"), "the failure")
    server.process.kill()
    server.process.wait()
    serve()
    wait_for(lambda: len(messages) == 2, "the second try")
    assert CAUSE in messages[1].json["message"] and len(model.requests) == 1


def test_a_storm_is_bounded_and_told_of_once(script, serve, chat, configure, shell_tool):
    restarts = shell_tool("restart", "true", mutates=True)
    script({"tool": "restart"}, CAUSE)
    messages = chat().requests
    configure(server={"investigations_per_hour": 2})
    server = serve()
    storm = [alert(f"Noise{n}") for n in range(2000)] + [alert("Outage", severity="critical")]
    assert server.post(HOOK, {"alerts": storm}).json() == {"accepted": 2, "repeated": 0, "skipped": 1999}
    assert all(server.post(HOOK, {"alerts": [alert(f"More{n}")]}).json()["skipped"] for n in range(10))
    wait_for(lambda: len(messages) == 3, "two reports and the notice")
    titles = [request.json["title"] for request in messages]
    assert "Outage" in titles[0] and "too many alerts" in titles[2]
    runs = server.get("/api/runs").json()
    assert (len(runs), runs[-1]["steps"][-1]["status"], restarts()) == (2, "denied", 0)


def test_an_alert_that_cannot_be_stored_is_not_acknowledged(script, serve, configure, tmp_path):
    script("unused")
    (tmp_path / "file").touch()
    configure(state_dir=str(tmp_path / "file"))
    response = serve().post(HOOK, {"alerts": [alert()]})
    assert response.status_code == 500 and "inbox.db" in response.json()["error"]


def test_an_alert_is_new_when_its_labels_or_its_start_differ(configure):
    box = Inbox(configure())
    assert add(box, alert(), alert()) == Receipt(accepted=1, repeated=1)
    assert add(box, alert(start="2024-10-01T05:00:00+02:00")) == Receipt(repeated=1)
    assert add(box, alert(instance="b"), alert(start="2024-10-02T03:00:00Z")) == Receipt(accepted=2)


def test_one_name_leaves_room_for_others_and_the_budget_returns(configure, monkeypatch):
    box = Inbox(configure(server={"investigations_per_hour": 4}))
    assert [add(box, alert(instance=host)).accepted for host in "abc"] == [1, 1, 0]
    assert add(box, alert("Other")).accepted == 1
    while work := box.take(60):
        box.settle(work)
    assert add(box, alert(instance="c")).skipped == 1
    later = time.time() + inbox.HOUR + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert add(box, alert(instance="a"), alert(instance="c")) == Receipt(accepted=1, repeated=1)


def test_secrets_in_an_alert_are_not_stored(configure):
    box = Inbox(configure())
    add(box, alert() | {"annotations": {"summary": "login with password=hunter2hunter2 failed"}})
    assert b"hunter2" not in box.path.read_bytes() and "login" in box.take(60).alerts[0].summary


@pytest.mark.parametrize("begun", [0, 4])
def test_a_critical_alert_goes_first_however_many_warnings_came_before(configure, begun):
    box = Inbox(configure(server={"investigations_per_hour": 4}))
    add(box, *(alert(f"Noise{n}", severity="warning") for n in range(500)))
    for _ in range(begun):
        box.settle(box.take(60))
    assert add(box, alert("Outage", severity="critical")) == Receipt(accepted=1)
    names = [work.name for work in iter(lambda: box.take(60), None) if work.name]
    assert (names[0], len(names)) == ("Outage", 1 if begun else 4)


def test_a_report_says_when_more_alerts_fired_than_were_sent(script, host, chat):
    script(CAUSE)
    messages, server = chat().requests, host()
    assert server.post(HOOK, {"alerts": [alert()], "truncatedAlerts": "many"}).status_code == 400
    server.post(HOOK, {"alerts": [alert()], "truncatedAlerts": 1200})
    wait_for(lambda: messages, "the report")
    for text in (messages[0].json["message"], str(server.get("/api/runs").json()[0]["warnings"])):
        assert "More alerts fired than were sent" in text and "1,200" in text
