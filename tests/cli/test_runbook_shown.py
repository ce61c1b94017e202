"""Each place that shows an investigation's runbook keeps its conditions."""

import json

import pytest
import requests
from playwright.sync_api import expect

from tests.clients.test_runbook_quoting import REPLICATION, WIPE, numbered
from tests.support import services
from tests.support.browser import button, clipped
from tests.support.services import wait_for

FIRING = [{"labels": {"alertname": "ReplicationBroken"}}]


@pytest.fixture
def investigated(script, configure, write, cli):
    """The run, as JSON."""
    script("It is not known why.")
    write("runbooks/ReplicationBroken.md", REPLICATION)
    with services.alertmanager() as url:
        configure(alertmanager={"url": url}, logs={"allow": []})
        requests.post(f"{url}/api/v2/alerts", json=FIRING, timeout=30).raise_for_status()
        return json.loads(cli("investigate", "--json").stdout)


def test_the_json_the_write_ups_and_the_page(investigated, cli, page, host):
    items = [item for item in investigated["report"]["next_steps"] if "runbook" in item]
    assert [item["under"][-1] for item in items if item["command"]] == ["If this host is the replica"]

    postmortem = cli("runs", "report", investigated["id"], "--as", "postmortem").stdout
    assert [line.strip() for line in REPLICATION.splitlines()] == [
        line.strip() for line in postmortem[postmortem.index("# Replication") :].splitlines()
    ][: REPLICATION.count("\n")]
    update = cli("runs", "report", investigated["id"]).stdout
    assert "Runbook: Replication is broken" in update and "Stop the server" not in update

    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"{host().url}/#/runs/{investigated['id']}")
    steps = page.locator(".next")
    expect(steps.locator("h6")).to_have_text(["If this host is the replica", "If it is the primary"])
    expect(steps).to_contain_text("Never run pg_resetwal while")
    expect(button(steps, "Copy")).to_have_count(1)
    button(steps, "Copy").click()
    assert (page.evaluate("navigator.clipboard.readText()"), clipped(page)) == (WIPE, [])
    steps.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("Runbook")
    expect(page.locator(".runbook")).to_contain_text(WIPE)


def test_a_notification_cuts_a_runbook_between_steps_and_says_so(script, configure, write, host, receiver):
    script("It is not known why.")
    path = write("runbooks/ReplicationBroken.md", f"# T\n\n{numbered(9, ' Take care.' * 30)}")
    configure(logs={"allow": []})
    host().post("/api/alertmanager", {"alerts": FIRING})
    wait_for(lambda: receiver.taken, "the report")
    text = receiver.taken[0]["message"]
    assert "fix --part 1" in text and "fix --part 9" not in text
    assert text.endswith(
        f'```\n\n[Left out: more of "T"]\n\nRead all of it before you act: opsagent runbook {path}'
    )
