"""In a real browser: charts, the System view, and an investigation's chain."""

import random
import re
import time

from playwright.sync_api import expect

from opsagent.analysis.series.trends import thin
from opsagent.core.records import Chart, Step
from opsagent.service import Service
from tests.history.test_history import store
from tests.support import services
from tests.support.browser import button, clipped, go

DAY = range(0, 86400, 30)


def node(page, name):
    return page.locator(".graph .node").filter(has=page.get_by_text(name, exact=True))


def test_a_chart_breaks_where_data_is_missing_and_nowhere_else(page, configure, host, call):
    noise = random.Random(1)
    pieces = {
        "an outage": ([at for at in DAY if not 40000 < at < 42700], 2),
        "two outages": ([at for at in DAY if not (9000 < at < 9600 or 40000 < at < 42700)], 3),
        "an outage in long steps": ([at for at in range(0, 86400, 900) if not 40000 < at < 42700], 2),
        "no outage": (DAY, 1),
        "dense, then sparse": ([*range(0, 900, 15), *range(900, 4800, 480)], 1),
        "irregular": ([600 * n + noise.uniform(0, 550) for n in range(100)], 1),
    }
    charts = [
        Chart(label, thin([(at, noise.random()) for at in times])) for label, (times, _) in pieces.items()
    ]
    now = time.time()
    with services.prometheus(
        {"cache_size_bytes": [(now - 60 * n, 4.14e9 - 1e6 * n) for n in range(20, -1, -1)]}
    ) as url:
        history = Service(configure(prometheus={"url": url})).history
        steps = [
            Step("", "look", {}, "ok", "Looked.", charts=charts),
            call("prometheus_query", query="cache_size_bytes", start="now-1h"),
        ]
    page.goto(f"{host().url}/#/runs/{store(history, question='Charts?', steps=steps)}")
    for n, (_, count) in enumerate(pieces.values()):
        expect(page.locator(".chart").nth(n).locator(".line")).to_have_count(count)
    expect(page.locator(".scale").last.locator("span")).to_have_text(["4.14 GB", "4.12 GB"])


def test_a_real_fault_shows_on_the_map_and_its_investigation_opens_as_a_picture(page, replay, host):
    replay("table-lock")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{host().url}/#/alerts")
    expect(page.locator(".rows li").first).to_be_visible()
    assert not any("vendor" in url for url in fetched)
    go(page, "System")
    expect(node(page, "checkout")).to_contain_text("in trouble")
    expect(node(page, "redis")).to_contain_text("healthy")
    node(page, "checkout").click()
    expect(page.locator(".details")).to_contain_text(re.compile("error ratio.*is firing.*Runs on"))

    go(page, "Alerts")
    page.get_by_role("button", name=re.compile("Investigate")).first.click()
    expect(node(page, "postgres")).to_contain_text("cause")
    expect(page.locator(".links > li").first).to_contain_text("postgres")
    expect(page.locator(".links > li").last.locator(".chart .line").first).to_be_attached()
    button(page.locator(".action"), "Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator(".action pre").text_content()
    page.set_viewport_size({"width": 320, "height": 640})
    expect(page.locator(".graph")).to_be_hidden()
    assert clipped(page) == []
    go(page, "Alerts")
    expect(page.get_by_role("link", name="Investigated")).to_have_count(2)  # both alerts have this cause


def test_500_things_stay_readable_and_none_that_is_unread_looks_healthy(page, host):
    names = [f"service-{n}" for n in range(500)]
    things = [{"kind": "service", "name": name, "aliases": [], "quantities": []} for name in names]
    links = [{"from": names[n // 4], "to": names[n], "kind": "calls"} for n in range(1, 500)]
    read = [{"kind": "service", "name": name, "state": "ok"} for name in names[:490]]
    read[70] |= {"state": "trouble", "problems": ["It is down."]}
    page.route(
        "**/api/map",
        lambda route: route.fulfill(json={"things": things, "links": links, "gaps": [], "warnings": []}),
    )
    page.route("**/api/map/health", lambda route: route.fulfill(json={"things": read, "warnings": []}))
    page.goto(f"{host().url}/#/system")
    expect(page.locator(".filters b")).to_have_text(["1", "10", "0", "489"])
    expect(page.locator(".graph .node")).to_have_count(6)
    expect(page.locator(".tile").first).to_contain_text("service-70")
    page.get_by_role("searchbox").fill("ice-499")
    page.locator(".tile").click()
    expect(node(page, "service-499")).to_contain_text("not read")
    expect(node(page, "service-124")).to_contain_text("healthy")

    page.route(
        "**/api/map/health", lambda route: route.fulfill(status=502, json={"error": "Prometheus is down."})
    )
    page.set_viewport_size({"width": 320, "height": 640})
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Prometheus is down.")
    expect(page.locator(".filters b")).to_have_text(["0", "500", "0", "0"])
    assert (page.locator(".graph").is_visible(), clipped(page)) == (False, [])


def test_an_environment_is_picked_and_a_dead_ones_things_are_not_healthy(page, script, configure, host):
    script("Fine.")
    now = time.time()
    # One host's series stopped a few minutes ago.
    history = {
        f'{metric}{{job="node",instance="{name}:9100"}}': [
            (at, value) for at in range(int(now) - 1200, int(now) - ago, 15)
        ]
        for name, ago in (("web-1", 0), ("web-2", 240))
        for metric, value in (
            ("up", 1),
            ("node_memory_MemTotal_bytes", 8e9),
            ("node_memory_MemAvailable_bytes", 6e9),
        )
    }
    with services.prometheus(history) as url:
        with services.alertmanager() as dead:
            pass
        configure(environments={"eu": {"prometheus": {"url": url}}, "us": {"prometheus": {"url": dead}}})
        page.goto(f"{host().url}/#/system")
        expect(page.locator("main")).to_contain_text("No health could be read in us")
        expect(page.locator(".tile", has_text="web-1").first).to_contain_text("eu · linux · partly read")
        expect(page.locator(".tile[data-state=ok]", has_text="web-2")).to_have_count(0)
        page.get_by_label("Environment").select_option("eu")
        expect(page.locator(".tile", has_text="web-1").first).to_have_text("web-1linux · partly read")
        expect(page.locator("main .notice", has_text=" us")).to_have_count(0)
        page.get_by_role("textbox", name="Question").fill("Well?")
        page.keyboard.press("Enter")
        expect(page.locator(".about .environment")).to_have_text("eu")
