"""In a real browser: alerts, checks and what an investigation found."""

import re
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
import requests
from playwright.sync_api import expect

from opsagent.config.loading import load_config
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Chart, Step
from opsagent.server import webhook
from opsagent.service import Service
from tests.history.test_history import store
from tests.support import services
from tests.support.asking import healthy_if
from tests.support.browser import button, clipped, go
from tests.support.model_server import refusal
from tests.support.services import wait_for

CAUSE = "The backup is to blame."
THEN = datetime(2024, 10, 1, 3, 0, tzinfo=UTC)
RUNBOOK = """\
    # Checkout is failing

    1. Look at the **pods**: `kubectl get pods`
    2. Then [roll back](../common/Roll%20back.md#undo), or ask [the vendor](https://example.com/status).

    <img src=x onerror="document.title='run'"> [run](javascript:alert(1)) ![chart](chart.png)

    ```sh
    kubectl -n shop rollout status deploy/checkout
    ```
    """


def row(page, name):
    return page.locator(".rows li", has_text=name)


@pytest.fixture
def incident(configure, write, call):
    """The id of a finished investigation."""
    write("runbooks/shop/checkout.md", RUNBOOK)
    write("runbooks/common/Roll back.md", "# Rolling back\n\n## Undo\n\nUndo the last rollout.")
    checkout, host = Entity("Deployment", "checkout", Entity("namespace", "shop")), Entity("host", "db-1")
    confirm = "kubectl -n shop get secret psp-keys"
    cause = Finding(checkout, "missing_secret", "3 pods can't start.", "cause", THEN, (), ("Pod/a",), confirm)
    change = Finding(checkout, "version_changed", "It went to 1.5.", "change", THEN.replace(hour=2))
    readings = [
        Reading(Entity("mount", f"/data{n}", host), "disk_used", 80.0 + n, "percent") for n in range(8)
    ]
    chart = Chart("memory", [(THEN.timestamp() + 86400 * n, 4.123e9 - 1e8 * n) for n in range(4)], "bytes")
    text = "💾 **db-1**:/data7 is 87% full."
    steps = [
        Step("", "look", {}, "ok", text, readings=readings, charts=[chart], findings=[cause]),
        call("runbook", query="Checkout is failing"),
    ]
    report = {
        "cause": cause.to_json(),
        "evidence": [change.to_json()],
        "timeline": [cause.to_json(), change.to_json()],
        "ruled_out": ["The database answers."],
        "unchecked": ["The logs could not be read."],
        "next_steps": [{"text": "Undo it.", "command": "kubectl -n shop rollout undo deploy/checkout"}],
        "earlier": [
            {"id": "abc", "started": THEN.isoformat(), "cause": "A bad deploy.", "actions": ["k8s_undo()"]}
        ],
    }
    history = Service(configure(timezone="Asia/Shanghai")).history
    return store(history, question="Why?", kind="investigate", answer=text, steps=steps, report=report)


def test_an_incident_reads_from_its_cause_to_its_runbook_also_at_320_px(page, host, incident):
    page.set_viewport_size({"width": 320, "height": 640})
    server = host()
    page.goto(f"{server.url}/#/runs/{incident}")
    headings = ["Likely cause", "Evidence", "Timeline", "Next steps", "Ruled out", "Not checked"]
    expect(page.locator("main h2")).to_have_text([*headings, "Has this happened before?", "How it was found"])
    expect(page.locator(".answer .title")).to_contain_text("Deployment shop/checkoutmissing secret")
    expect(page.locator(".timeline time")).to_have_text([f"1 Oct 2024, {hour}:00 GMT+8" for hour in (10, 11)])
    expect(page.locator(".readout")).to_have_text("4.1 GB · 1 Oct 2024, 11:00 GMT+8")
    button(page.locator(".next"), "Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "kubectl -n shop rollout undo deploy/checkout"
    expect(button(page, "Show all 8 readings")).to_be_visible()
    page.locator(".answer .figure").click()
    expect(page.locator("tr:focus")).to_have_text("db-1:/data7disk used87%")

    runbook = page.locator(".runbook")
    expect(runbook.locator("ol strong")).to_have_text("pods")
    expect(runbook.locator("a")).to_have_text(["roll back", "the vendor"])
    assert (runbook.locator("img").count(), clipped(page)) == (0, [])
    runbook.get_by_role("link", name="roll back").click()
    expect(page.get_by_role("heading", name="Undo")).to_be_focused()
    assert server.get("/api/runbook", params={"path": __file__}).status_code == 404
    for section in ("Ask", "Alerts", "Checks", "System", "Brief", "Tools", "Runs"):
        go(page, section)
        expect(page.locator("main .runbook, main .skeleton")).to_have_count(0)
        assert clipped(page) == []


def test_an_investigation_outlives_a_reload_has_two_viewers_and_is_linked(
    page, script, host, configure, gate
):
    script(gate(CAUSE))
    with services.alertmanager() as url:
        configure(alertmanager={"url": url})
        firing = [
            {"labels": {"alertname": name, "instance": "db-2"}} for name in ("Disk is full", "Watchdog")
        ]
        requests.post(f"{url}/api/v2/alerts", json=firing, timeout=30).raise_for_status()
        page.goto(host().url)
        expect(page.locator("nav [href$=alerts] .count")).to_have_text("1")
        button(page, "Investigate Disk is full").click()
        expect(page.locator(".step").first).to_be_visible()
        expect(page.locator("h1")).to_have_text(re.compile("Why.*Disk is full"))
        link, second = page.url, page.context.new_page()
        second.goto(link)
        expect(button(second, "Stop")).to_be_visible()
        page.reload()
        expect(button(page, "Stop")).to_be_visible()
        gate.open()
        for tab in (page, second):
            expect(tab.locator(".answer")).to_contain_text(CAUSE)
        go(second, "Alerts")
        second.get_by_role("link", name="Investigated just now").click()
        expect(second).to_have_url(link)
    go(page, "Alerts")
    expect(page.get_by_role("alert").first).to_contain_text("could not be read")


def test_an_alert_that_has_resolved_is_in_the_brief_and_can_be_investigated(page, script, host, configure):
    script(CAUSE)
    series = 'ALERTS{alertname="QueueStuck",alertstate="firing",severity="warning"}'
    with services.prometheus({series: [(time.time() - ago, 1) for ago in range(3000, 1200, -30)]}) as url:
        configure(prometheus={"url": url})
        page.goto(f"{host().url}/#/brief")
        expect(page.locator(".part", has_text="QueueStuck").first).to_be_visible()
        go(page, "Alerts")
        expect(row(page, "QueueStuck").locator(".pill")).to_have_text("resolved")
        button(page, "Investigate QueueStuck").click()
        expect(page.locator(".answer")).to_contain_text(CAUSE)
    go(page, "Brief")
    expect(page.locator(".pill", has_text="could not check").first).to_be_visible()


def test_a_webhooks_failed_investigation_is_retried_and_can_be_started_again(page, script, host, monkeypatch):
    monkeypatch.setattr(webhook, "_BACK_OFF_SECONDS", [0])
    script(refusal(401, "down"), CAUSE)
    server = host()
    server.post("/api/alertmanager", {"alerts": [{"labels": {"alertname": "QueueStuck"}}]})
    wait_for(lambda: server.get("/api/runs?status=answered").json(), "the second try")
    (failed,) = server.get("/api/runs?status=error").json()
    page.goto(f"{server.url}/#/runs/{failed['id']}")
    expect(page.locator(".answer")).to_contain_text(CAUSE)
    assert failed["id"] not in page.url
    page.get_by_role("link", name="An earlier try").click()
    button(page, "Try again").click()
    expect(page.locator(".answer")).to_contain_text(CAUSE)
    with page.expect_request("**/api/investigate") as again:
        button(page, "Investigate again").click()
    assert again.value.post_data_json["alert"] == "QueueStuck"


def test_only_a_check_that_passed_lately_is_green(page, script, host, write, cli, shell_tool, monkeypatch):
    def declare(name, limit=200, **keys):
        return write(
            f"checks.d/{name}.yaml", {"tool": "queue", "value": "value", "critical": {"above": limit}} | keys
        )

    script(CAUSE)
    shell_tool("queue", "echo 120")
    declare("fine"), declare("failing", 100), declare("lapsed", every="1m"), declare("spoilt")
    declare("abandoned", 100, every="1m")
    declare("manual")
    deleted = declare("deleted")
    cli("check")
    script(healthy_if({"subject": "one-off", "quantity": "queue depth", "below": "5"}), CAUSE)
    cli("check", "--ask", "Is the one-off queue under 5?")
    script(CAUSE)
    deleted.unlink()
    # It was run by hand nine, five and two days ago.
    with closing(sqlite3.connect(load_config().state_dir / "checks.db")) as db, db:
        db.execute(
            "UPDATE checks SET memory = json_set(memory, '$.checked', ?, '$.pauses', json(?)) WHERE name = 'manual'",
            (time.time() - 2 * 86400, str([4 * 86400, 3 * 86400])),
        )
    declare("fresh")
    write("checks.d/spoilt.yaml", "tool: [")
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 900)
    page.goto(f"{host().url}/#/checks")
    expect(page.locator(".rows li")).to_have_count(7)
    states = {
        "fine": "ok",
        "failing": "critical",
        "lapsed": "stopped running",
        "manual": "stopped running",
        "spoilt": "broken",
        "fresh": "not run yet",
    }
    for name, state in states.items():
        expect(row(page, name).locator(".pill")).to_have_text(state)
    expect(page.locator("main .pill.good")).to_have_count(1)
    expect(page.locator("nav [href$=checks] .count.bad")).to_have_text("6")
    expect(row(page, "abandoned").locator(".pill.bad")).to_have_text("stopped running")
    expect(button(page, "Investigate abandoned")).to_be_visible()

    button(page, "Investigate failing").click()
    expect(page.locator(".answer")).to_contain_text(CAUSE)
    go(page, "Checks")
    expect(row(page, "failing").get_by_role("link", name=re.compile("Investigated"))).to_be_visible()
