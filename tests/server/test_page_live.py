"""In a real browser: clicks that count once, and views that keep up by themselves."""

import re
import threading
from datetime import UTC, datetime, timedelta

import pytest
import requests
from playwright.sync_api import expect

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.server import live
from opsagent.service import Service
from tests.history.test_history import store
from tests.support import services
from tests.support.browser import ask, button, go
from tests.support.model_server import Streamed, refusal

SUM = {"tool": "calculator", "params": {"expression": "6*7"}}


@pytest.fixture
def alertmanager_url():
    """Of its own, since the alerts stay in it."""
    with services.alertmanager() as url:
        yield url


def posts_to(page, ending):
    sent = []
    page.on("request", lambda request: request.url.endswith(ending) and sent.append(request))
    return sent


def second_click(page, control):
    """As a slow double click's is: it lands once the page has answered the first."""
    expect(control).to_be_enabled()
    control.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_a_double_click_or_a_lost_reply_makes_one_run_and_one_stop(page, script, host, gate):
    script(gate("Never heard."))
    server, question = host(), page.get_by_role("textbox", name="Question")
    stops = posts_to(page, "/stop")
    page.goto(server.url)
    page.route("**/api/run", lambda route: (route.fetch(), route.abort()), times=1)
    question.fill("Well?")
    button(page, "Ask").click()
    button(page.locator(".run"), "Try again").click()
    second_click(page, button(page, "Stop"))
    question.fill("Half a quest")
    assert not stops
    button(page, "Stop").click()
    second_click(page, button(page, "Ask"))
    expect(question).to_have_value("Half a quest")
    assert ([run["question"] for run in server.get("/api/runs").json()], len(stops)) == (["Well?"], 1)


def test_six_tabs_share_one_connection_that_outlives_the_tab_that_held_it(
    page, script, host, shell_tool, gate
):
    restarts = shell_tool("restart", "echo done", mutates=True)
    script({"tool": "restart"}, gate("Restarted."))
    server = host()
    link = f"{server.url}/#/runs/{server.detach('Restart it', approvals=True)}"
    tabs = [page, *(page.context.new_page() for _ in range(5))]
    opened = set()
    for tab in tabs:
        tab.on("request", lambda request: request.url.endswith("/live") and opened.add(request))
        tab.on("requestfailed", lambda request: opened.discard(request))
        tab.goto(link)
        expect(tab.locator(".waiting")).to_be_visible()
    button(tabs[-1], "Approve").click()
    for tab in tabs:
        expect(tab.locator(".waiting")).to_have_count(0)
    (held,) = opened
    holder = held.frame.page
    holder.goto("about:blank")
    gate.open()
    for tab in set(tabs) - {holder}:
        expect(tab.locator(".answer .prose")).to_have_text("Restarted.")
        expect(tab.locator("#recent")).to_contain_text("answered")
    assert restarts() == 1


def test_a_model_that_refuses_or_hangs_is_named_and_a_terminals_resume_shows(page, script, host, gate):
    script(refusal(400, "This deployment was retired."), gate("Too late."), "Back again.")
    server = host()
    failed = server.ending(server.detach("Anyone there?"))
    page.goto(f"{server.url}/#/runs/{failed['id']}")
    expect(page.locator(".answer .notice")).to_contain_text(re.compile("scripted.*deployment was retired"))
    assert not re.search(r"model\.\w+| -v\b", page.locator(".answer").inner_text())
    terminal = Service(load_config())
    list(terminal.resume(failed["id"], Task("", deadline=Deadline.after(1))))
    expect(page.locator(".answer .notice")).to_contain_text(re.compile("timed out.*waiting for scripted"))
    list(terminal.resume(failed["id"], Task("")))
    expect(page.locator(".answer .prose")).to_have_text("Back again.")


def test_runs_and_the_brief_keep_up_and_back_returns_to_the_same_place(
    page, configure, host, write, cli, shell_tool
):
    shell_tool("queue", "echo 120")
    for n in range(9):
        write(f"checks.d/queue{n}.yaml", {"tool": "queue", "value": "value", "critical": {"above": 100}})
    history = Service(configure()).history
    for n in range(100):
        store(history, question=f"Question {n}")
    page.goto(f"{host().url}/#/runs?q=question")
    rows = page.locator("main .runs a")
    for count in (80, 100):
        button(page, "Show older runs").click()
        expect(rows).to_have_count(count)
    rows.nth(90).scroll_into_view_if_needed()
    place = rows.nth(90).bounding_box()
    rows.nth(90).click()
    expect(page.locator("h1")).to_have_text("Question 9")
    page.go_back()
    expect(rows.nth(90)).to_be_in_viewport()
    assert rows.nth(90).bounding_box() == place
    store(history, question="Question from a colleague")
    expect(rows.first).to_contain_text("from a colleague")

    go(page, "Brief")
    checks = page.locator(".part", has_text="Failing checks")
    expect(checks).to_contain_text("has never run")
    cli("check")
    expect(checks.locator("li", has_text="CRITICAL")).to_have_count(6)
    checks.get_by_role("button", name="Show all 9").click()
    expect(checks.locator("li", has_text="CRITICAL")).to_have_count(9)


def test_each_firing_has_its_row_and_its_own_investigation(
    page, script, host, configure, alertmanager_url, monkeypatch
):
    def fire(service, began, **fields):
        alert = {"labels": {"alertname": "HighErrors", "service": service}, "startsAt": began.isoformat()}
        requests.post(
            f"{alertmanager_url}/api/v2/alerts", json=[alert | fields], timeout=30
        ).raise_for_status()

    monkeypatch.setattr(live, "ALERTS_SECONDS", 0.1)
    script("Nothing shows why.")
    configure(alertmanager={"url": alertmanager_url})
    earlier = datetime.now(UTC) - timedelta(minutes=10)
    page.goto(f"{host().url}/#/alerts")
    rows = page.locator(".rows li", has_text="HighErrors")
    expect(page.get_by_text("Nothing is firing")).to_be_visible()
    for minutes, service in ((1, "cart"), (0, "checkout"), (2, "search")):
        fire(service, earlier + timedelta(minutes=minutes))
    expect(rows.locator(".where")).to_have_text(["checkout", "cart", "search"])
    button(page, "Investigate HighErrors for checkout").click()
    expect(page.locator(".answer")).to_be_visible()
    expect(page.locator(".step").first).to_contain_text("checkout")
    go(page, "Alerts")
    expect(rows.filter(has=page.get_by_role("link")).locator(".where")).to_have_text(["checkout"])

    fire("checkout", earlier, endsAt=(earlier + timedelta(minutes=1)).isoformat())
    expect(rows).to_have_count(2)
    fire("checkout", datetime.now(UTC))
    expect(rows).to_have_count(3)
    expect(rows.get_by_role("link")).to_have_count(0)


def test_an_answer_streams_a_rejected_draft_is_withdrawn_and_a_follow_up_rests_on_its_source(
    page, script, host, shell_tool
):
    shell_tool("queue", "echo 4711 jobs are waiting")
    seen = threading.Event()
    invented = Streamed(
        "The queue is long, and it holds 9000 jobs at the moment, which is a lot. ",
        lambda: seen.wait(30),
        "Sorry.",
    )
    script({"tool": "queue"}, invented, "It holds 4711 jobs.", SUM, "As I said, 4711 jobs.")
    page.goto(host().url)
    ask(page, "How long is the queue?")
    expect(page.locator(".writing")).to_contain_text(re.compile("not checked yet.*The queue is long"))
    seen.set()
    expect(page.locator(".answer .prose")).to_have_text("It holds 4711 jobs.")
    expect(page.locator(".draft")).to_contain_text(re.compile("Draft, withdrawn.*9000"))
    expect(page.locator(".writing")).to_be_hidden()
    expect(page.locator(".answer header")).to_contain_text(re.compile(r"tokens in, \d+ out"))

    ask(page, "Again?")
    expect(page.locator(".answer")).to_have_count(2)
    source = page.locator(".answer").last.locator(".evidence button")
    expect(source).to_have_text([re.compile("queue.*from an earlier question")])
    source.click()
    expect(page.locator(".step").first).to_be_focused()
