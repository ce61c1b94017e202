"""In a real browser: approving, stopping, failing, and losing the connection."""

import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

from tests.support.browser import ask, button, go
from tests.support.model_server import Raw, refusal
from tests.support.needs import free_port, program
from tests.support.services import wait_for

SUM = {"tool": "calculator", "params": {"expression": "6*7"}}
UNIT = {"unit": {"type": "string"}}


def restart(unit):
    return {"tool": "restart", "params": {"unit": unit}}


def test_a_double_click_approves_one_call_and_a_waiting_one_shows_everywhere(page, script, host, shell_tool):
    restarts = shell_tool("restart", "echo done", mutates=True, params=UNIT)
    script([restart("api"), restart("db\u202e\n")], "One was restarted.")
    page.goto(host().url)
    ask(page, "Restart both")
    button(page, "Approve").click()
    expect(page.locator(".approval")).to_contain_text(r"db\u{202e}\n")
    assert button(page, "Approve").is_disabled(), "a second click that comes soon lands on nothing"
    expect(button(page, "Approve")).to_be_enabled()
    button(page, "Approve").dispatch_event("click", {"detail": 2})

    go(page, "Tools")
    page.reload()
    expect(page).to_have_title(re.compile("Approval needed"))
    page.get_by_role("link", name="Approval needed: restart").click()
    expect(button(page, "Deny")).to_be_enabled()
    button(page, "Deny").press("Enter")
    expect(page.locator(".step .pill")).to_have_text(["ok", "denied"])
    expect(page.locator(".decision")).to_have_text(
        [re.compile(f"{one} .* page") for one in ("approved", "denied")]
    )
    expect(page.locator(".waiting")).to_have_count(0)
    assert restarts() == 1


def test_a_late_approval_shows_its_preview_and_gets_the_changes_full_time(
    page, script, host, write, configure
):
    write(
        "tools.d/slow.py",
        "import time\ndef run():\n time.sleep(2.5)\n return 'done'\ndef plan():\n return 'Ends 3 jobs'",
    )
    declared = {"name": "slow", "description": "Slow.", "python": "slow:run", "preview": "slow:plan"}
    write("tools.d/slow.yaml", declared | {"mutates": True, "timeout": 60})
    script({"tool": "slow"}, "It is done.")
    configure(timeout=3)
    page.goto(host().url)
    ask(page, "Do it")
    expect(page.locator(".approval .preview")).to_have_text("Ends 3 jobs")
    button(page, "Approve").click()
    expect(page.locator(".prose")).to_have_text("It is done.")
    expect(page.locator(".step .pill")).to_have_text("ok")


def test_stop_ends_the_models_retries(page, script, host):
    model = script(refusal(503, "Loading model"))
    server = host()
    page.goto(server.url)
    ask(page, "Well?")
    wait_for(lambda: model.requests, "the first try")
    button(page, "Stop").click()
    expect(page.locator(".answer")).to_contain_text("The run was stopped.")
    sent = len(model.requests)
    time.sleep(0.7)
    assert (len(model.requests), server.metric("opsagent_runs_active")) == (sent, 0)


def test_stop_keeps_the_call_that_had_finished_and_resume_makes_the_other(page, script, host, shell_tool):
    slow = shell_tool("slow", '[ "$(wc -l < "$0")" -gt 1 ] || sleep 25; echo at last')
    quick = shell_tool("quick", "echo all here")
    script([{"tool": "slow"}, {"tool": "quick"}], "Enough.")
    page.goto(host().url)
    ask(page, "Both")
    expect(page.locator(".lead")).to_have_text("all here")
    page.keyboard.press("Escape")
    expect(page.locator(".answer h2")).to_have_text("Incomplete")
    page.reload()
    expect(page.locator(".lead")).to_have_text(["The run was stopped before this call ended.", "all here"])
    button(page, "Resume").click()
    expect(page.locator(".answer .prose")).to_have_text("Enough.")
    expect(page.locator(".step .lead")).to_have_text(["all here", "at last"])
    assert (slow(), quick()) == (2, 1)


def test_a_failure_while_the_answer_is_checked_again_is_shown_and_the_draft_labelled(page, script, host):
    script("It is 97.5% full.", refusal(401, "bad key"))
    server = host()
    page.goto(server.url)
    ask(page, "How full?")
    expect(page.locator(".answer")).to_contain_text(re.compile("Failed.*The model failed.*scripted.*bad key"))
    expect(page.locator(".answer .draft")).to_contain_text(re.compile("Draft, not accepted.*97.5%"))
    assert server.get("/api/runs").json()[0]["status"] == "error"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Raw(hang_up=True), "cannot reach it"),
        (Raw(502, "<html><h1>Bad Gateway</h1></html>"), "a web page"),
    ],
)
def test_a_model_that_is_down_gets_plain_words_and_another_try(page, script, host, reply, said):
    mended = []
    script(lambda body: "Back again." if mended else reply)
    page.goto(host().url)
    ask(page, "Anyone there?")
    expect(page.locator(".answer .notice")).to_contain_text(said)
    assert not re.search(r"<h1>|model\.base_url| -v ", page.locator(".answer").inner_text())
    question = page.get_by_role("textbox", name="Question")
    expect(question).to_have_value("Anyone there?")
    mended.append(True)
    button(page, "Try again").click()
    expect(page.locator(".answer .prose")).to_have_text("Back again.")
    expect(question).to_have_value("")


def test_the_page_outlasts_a_restart_of_the_server_and_offers_resume(page, script, serve, gate):
    model = script(SUM, gate("Never heard."), "It is 42.")
    server = serve()
    page.goto(server.url)
    ask(page, "Six times seven?")
    expect(page.locator(".lead")).to_contain_text("42")
    wait_for(lambda: len(model.requests) == 2, "the second turn")
    server.process.kill()
    server.process.wait()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#recent .old")).to_contain_text("Six times seven?")
    expect(page.locator(".lead")).to_contain_text("42")
    serve(server.url.rpartition(":")[2])
    expect(page.locator(".answer")).to_contain_text("The run was interrupted")
    assert "opsagent ask" not in page.locator("main").inner_text()
    button(page, "Resume").click()
    expect(page.locator(".answer .prose")).to_have_text("It is 42.")
    expect(page.locator(".step")).to_have_count(1)


@contextmanager
def nginx(folder, port, upstream):
    """TLS, a path prefix, and the buffering and compression that a site's configuration usually has."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    subprocess.run(
        [program("openssl"), *make.split(), "-keyout", key, "-out", certificate], capture_output=True
    )
    temporary = "".join(
        f"{one}_temp_path {folder}/{one};" for one in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
        http {{ access_log off; {temporary} gzip on; gzip_types *; gzip_proxied any;
          server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
            location /ops/ {{ proxy_pass {upstream}/; proxy_buffering on; proxy_set_header Host $http_host; }} }} }}""")
    argv = [program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(argv) as process:
        try:
            wait_for(listening, "nginx")
            yield f"https://127.0.0.1:{port}/ops/"
        finally:
            process.kill()


def test_behind_a_tls_proxy_steps_are_live_and_a_dropped_connection_misses_none(
    page, script, host, gate, tmp_path
):
    script(SUM, gate(SUM | {"params": {"expression": "42+1"}}), "It is 43.", "Yes.")
    server, port = host(), free_port()
    with nginx(tmp_path, port, server.url) as url:
        page.goto(url)
        ask(page, "Six times seven, plus one?")
        expect(page.locator(".lead")).to_contain_text("42")
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    gate.open()
    server.wait_for_active(0)
    with nginx(tmp_path, port, server.url):
        expect(page.locator(".prose")).to_have_text("It is 43.")
        expect(page.locator(".step")).to_have_count(2)
    ask(page, "Sure?")
    expect(page.locator(".run").last.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_role("textbox", name="Question")).to_have_value("Sure?")
    with nginx(tmp_path, port, server.url):
        button(page.locator(".run").last, "Try again").click()
        expect(page.locator(".prose")).to_have_text(["It is 43.", "Yes."])
    assert page.url.startswith(f"{url}#/runs/")
