"""A real Chromium, and what people do in the page."""

import pytest

from tests.support.needs import program

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    return playwright.chromium.launch(executable_path=program("chromium", "chromium-browser"))


@pytest.fixture
def page(browser):
    """Fails on a script error, on a breach of the content security policy, and on a request to elsewhere."""
    faults, permissions = [], ["clipboard-read", "clipboard-write"]
    options = {"permissions": permissions, "timezone_id": "America/Denver", "ignore_https_errors": True}
    with browser.new_context(**options) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda message: "Security Policy" in message.text and faults.append(message.text)
        )
        context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield context.new_page()
    assert not faults


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


def go(page, section):
    page.get_by_role("navigation").get_by_role("link", name=section).click()


def ask(page, question):
    from playwright.sync_api import expect

    expect(button(page, "Ask")).to_be_enabled()
    page.get_by_role("textbox", name="Question").fill(question)
    page.keyboard.press("Enter")


def clipped(page):
    """The text of each element that reaches past the window, or hides a part of itself sideways."""
    return page.evaluate("""[...document.querySelectorAll("main *, nav, nav a, .composer *")]
        .filter((e) => e.checkVisibility() && !e.closest(".plot, .fold-panel"))
        .filter((e) => e.getBoundingClientRect().right > innerWidth + 1 || e.scrollWidth > e.clientWidth + 1)
        .map((e) => `${e.tagName}.${e.className}: ${e.textContent.slice(0, 40)}`)""")
