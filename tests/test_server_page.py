"""The web page in a real Chromium."""

import json
import re

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from tests.support import services
from tests.support.model_server import refusal
from tests.support.needs import program

MARKUP = "<img src=x onerror=\"document.title='run'\"><b id=made>bold</b>"
SUM = {"reason": "to be exact", "tool": "calculator", "params": {"expression": "6*7"}}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser"))


@pytest.fixture
def page(browser):
    """Fails on a script error, on a breach of the content security policy, and on a request to elsewhere."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert not faults


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


def ask(page, question):
    expect(button(page, "Ask")).to_be_enabled()
    page.get_by_role("textbox", name="Question").fill(question)
    page.keyboard.press("Enter")


def test_steps_appear_live_and_the_link_shows_the_same_thread(page, script, serve, gate):
    model = script(SUM, gate("It is **42**."), "Yes, 42.", api_key="key-for-the-model-1234")
    page.goto(serve().url)
    expect(page.get_by_text("No runs yet")).to_be_visible()
    expect(page.get_by_text("Alerts are not set up")).to_be_visible()
    ask(page, "Six times seven?")
    step = page.locator(".step")
    expect(step.locator(".lead")).to_contain_text("42")
    expect(step.locator(".thought")).to_have_text("to be exact")
    expect(page.locator(".progress")).to_have_text("Thinking")
    gate.open()
    expect(page.locator(".prose strong")).to_have_text("42")
    page.locator(".evidence button").click()
    expect(step).to_be_focused()

    panel, caret = step.get_by_role("tabpanel"), step.locator(".caret")
    line = panel.bounding_box()["height"]
    assert line < 25
    step.get_by_role("tab", name="request").click()
    expect(caret).to_have_attribute("aria-expanded", "true")
    expect(panel).to_contain_text("You are opsagent")
    page.keyboard.press("ArrowRight")
    assert json.loads(panel.text_content()) == SUM
    page.keyboard.press("ArrowRight")
    raw = json.loads(panel.text_content())
    assert (raw["request"], raw["headers"]["Authorization"]) == (model.requests[0], "***")
    caret.click()
    assert panel.bounding_box()["height"] == line
    expect(step.get_by_role("tab", name="raw")).to_have_attribute("aria-selected", "true")

    step.get_by_role("tab", name="response").click()
    caret.click()

    ask(page, "Sure?")
    expect(page.locator(".prose")).to_have_text(["It is 42.", "Yes, 42."])
    expect(page.locator(".evidence button")).to_have_count(1)
    live = page.locator(".thread").text_content()
    page.get_by_text("Copy link").last.click()
    link = page.evaluate("navigator.clipboard.readText()")
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".thread")).to_have_text(live)
    expect(page.locator("#recent a")).to_have_count(2)


def test_text_stays_text_and_doubt_is_shown_also_on_a_phone(page, script, serve, write):
    write("tools.d/series.yaml", {"name": "series", "description": MARKUP, "python": "series:read"})
    write(
        "tools.d/series.py",
        f"""
        from opsagent.core.records import Chart
        from opsagent.core.records import Result

        def read():
            points = [(60 * n, n % 7) for n in (*range(20), *range(60, 80))]
            return Result({MARKUP!r} + "\\n\\n" + "x" * 900, charts=[Chart({MARKUP!r}, points)])
        """,
    )
    script({"tool": "series", "reason": MARKUP}, f"{MARKUP} [link](javascript:x) It is 97.5% full.")
    page.set_viewport_size({"width": 340, "height": 640})
    page.goto(serve().url)
    ask(page, MARKUP)
    expect(page.locator(".answer h2")).to_have_text("Answer, in doubt")
    expect(page.locator("mark")).to_have_text("97.5%")
    for part in ("h1", ".step .thought", ".lead", ".series", ".prose"):
        expect(page.locator(part).first).to_contain_text(MARKUP)
    expect(page.locator(".step.turn")).to_contain_text("97.5%")
    assert page.locator(".chart .line").count() == 2, "the gap is not drawn over"
    page.locator(".plot").press("ArrowLeft")
    expect(page.locator(".readout b")).to_have_text("5")
    page.get_by_role("tab", name="raw").first.click()
    for section in (None, "Tools", "Runs"):
        if section:
            page.get_by_role("link", name=section, exact=True).click()
            expect(page.locator("main h1")).to_contain_text(re.compile(section, re.IGNORECASE))
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("#made, main img, .prose a").count() == 0
        assert page.evaluate("[view, nav, document.body].every((e) => e.scrollWidth <= e.clientWidth)")


def test_deny_approve_and_stop(page, script, serve, shell_tool, gate):
    restarts = shell_tool("restart", "echo done", mutates=True, params={"unit": {"type": "string"}})
    restart = {"tool": "restart", "params": {"unit": "api\u202e\n"}}
    script(restart, "Left alone.", restart, "Restarted.", gate(SUM))
    server = serve()
    page.goto(server.url)
    ask(page, "Restart it")
    expect(page.locator(".approval")).to_contain_text(r"api\u{202e}\n")
    button(page, "Deny").click()
    expect(page.locator(".prose")).to_have_text("Left alone.")
    ask(page, "Now do")
    expect(button(page, "Approve")).to_be_visible()
    page.get_by_role("link", name="Tools").click()
    expect(page.locator(".tool", has_text="For a test.")).to_contain_text("needs approval")
    page.go_back()
    assert restarts() == 0
    button(page, "Approve").press("Enter")
    expect(page.locator(".step .pill")).to_have_text(["denied", "ok"])
    assert restarts() == 1

    ask(page, "And then?")
    expect(page.locator(".progress").last).to_have_text("Thinking")
    button(page, "Stop").click()
    expect(page.get_by_text("Stopping after the current step")).to_be_visible()
    server.get("/healthz")
    gate.open()
    expect(page.locator(".answer h2").nth(2)).to_have_text("Incomplete")
    assert server.get("/api/runs").json()[0]["steps"] == []
    expect(button(page, "Ask")).to_be_enabled()


def test_alerts_checks_and_themes(page, script, serve, configure, write, cli, shell_tool):
    script("The backup is to blame.")
    shell_tool("queue", "echo 120")
    write("checks.d/queue.yaml", {"tool": "queue", "value": "value", "critical": {"above": 100}})
    cli("check")
    with services.alertmanager() as url:
        configure(alertmanager={"url": url})
        firing = {"labels": {"alertname": "DiskFull", "instance": "db-2"}, "annotations": {"summary": MARKUP}}
        requests.post(f"{url}/api/v2/alerts", json=[firing], timeout=30).raise_for_status()
        page.goto(serve().url)
        expect(page.locator(".rows li", has_text="DiskFull")).to_contain_text(MARKUP)
        expect(page.locator(".rows li", has_text="queue")).to_contain_text("critical")
        button(page, "Investigate DiskFull").click()
        expect(page.locator(".prose")).to_have_text("The backup is to blame.")
        expect(page.locator(".step").first.get_by_role("tab")).to_have_count(3)
    page.get_by_role("link", name="Alerts").click()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("could not be read")

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.locator("#theme").click()
    page.reload()
    assert background() == light


def test_the_token_and_each_kind_of_failure(page, script, serve, configure):
    script(refusal(401, "bad key"))
    configure(server={"token": "a-token-for-the-test"})
    server = serve()
    page.goto(f"{server.url}/#/runs/nothing")
    page.get_by_role("textbox", name="Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token was not accepted.")).to_be_visible()
    page.get_by_role("textbox", name="Token").fill("a-token-for-the-test")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("There is no run")

    page.get_by_role("link", name="Ask", exact=True).click()
    expect(page.locator("h1")).to_have_text("What do you want to know?")
    page.keyboard.press("/")
    page.keyboard.type("Why?\n")
    expect(page.locator(".answer")).to_contain_text(re.compile("Failed.*bad key"))
    server.process.kill()
    server.process.wait()
    ask(page, "Still there?")
    expect(page.locator("main").get_by_role("alert")).to_contain_text("cannot be reached")
    serve(server.url.rpartition(":")[2])
    button(page.locator("main"), "Try again").click()
    expect(page.locator(".answer")).to_have_count(2)
