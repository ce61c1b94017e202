import sys

import pytest
import requests

from opsagent.config.loading import load_config
from opsagent.core.errors import UsageError
from opsagent.server import require_extra
from opsagent.server.app import Server
from opsagent.server.bodies import MAX_BODY_BYTES, MAX_WEBHOOK_BYTES
from opsagent.service import MAX_QUESTION_CHARS, Service
from tests.support.serving import events_in, until

TOKEN = "a-token-for-the-test"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example.com"])
def test_any_address_but_loopback_needs_a_token(host, script, monkeypatch):
    script("unused")
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it went on to listen"))
    with pytest.raises(UsageError, match=r"server\.token"):
        Server(Service(load_config()), host, 0)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(UsageError, match=r"uvicorn.*pip install"):
        require_extra()


def test_a_port_in_use_is_a_usage_error(script, cli):
    done = cli("serve", "--port", script("unused").server_port)
    assert done.returncode == 2 and "Address already in use" in done.stderr and "Traceback" not in done.stderr


def test_a_proxy_name_is_one_name(configure):
    hosts = ["Ops.Example.com", "https://ops.example.org/agent/", "ops.lan:8443"]
    names = configure(server={"hosts": hosts}).settings.server.hosts
    assert names == ["ops.example.com", "ops.example.org", "ops.lan"]
    with pytest.raises(UsageError, match=r"server\.hosts\[0\]"):
        configure(server={"hosts": ["*"]})


def test_the_token_guards_all_of_the_api(script, serve, configure):
    model = script("Fine.")
    configure(server={"token": TOKEN})
    server = serve()
    for given in [None, "Bearer", "Bearer wrong", f"Basic {TOKEN}", TOKEN, "Bearer é"]:
        headers = {"Authorization": given}
        for path in ("/api/run", "/api/alertmanager", "/api/investigate", "/api/approvals/1"):
            assert server.post(path, {"question": "Why?"}, headers=headers).status_code == 401
        for path in ("/api/runs", "/api/tools", "/api/alerts", "/%61pi/tools"):
            assert server.get(path, headers=headers).status_code == 401
    assert not model.requests
    assert all(server.get(path).ok for path in ("/", "/static/main.js", "/healthz", "/metrics"))
    response = server.post("/api/run", {"question": TOKEN}, headers={"Authorization": f"bearer {TOKEN}"})
    assert "event: final" in response.text and TOKEN not in response.text


def test_foreign_hosts_and_origins_are_refused(script, serve, configure):
    model = script("Fine.")
    configure(server={"hosts": ["ops.example.com"], "token": TOKEN})
    server = serve()
    port = server.url.rpartition(":")[2]
    for headers in [
        {"Host": "other.example"},
        {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example@localhost"},
        {"Host": "[::1"},
        {"Host": "other.example", "X-Forwarded-Host": "ops.example.com"},
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ]:
        for response in (
            server.get("/", headers=headers),
            server.post("/api/run", {"question": "?"}, headers=headers),
        ):
            assert response.status_code == 403 and "server.hosts" in response.json()["error"], headers
    assert not model.requests
    for headers in [
        {"Origin": server.url},
        {"Host": f"LOCALHOST:{port}", "Origin": f"http://localhost:{port}"},
        {"Host": "[::1]:9000", "Origin": "http://[::1]:9000"},
        {"Host": "ops.example.com", "Origin": "https://ops.example.com"},
        {"Origin": "https://ops.example.com"},
    ]:
        assert server.get("/api/tools", headers=headers | {"Authorization": f"Bearer {TOKEN}"}).ok, headers
    for path in ("/", "/static/main.js", "/api/runs/none"):
        headers = server.get(path).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"] and headers["X-Content-Type-Options"]


def test_bad_requests_get_a_status_and_a_reason(script, serve):
    model = script("Fine.")
    server = serve()
    for path, body, status, reason in [
        ("/api/run", b"", 400, "not valid JSON"),
        ("/api/run", b"\xff{", 400, "not valid JSON"),
        ("/api/run", b"[" * 100_000, 400, "not valid JSON"),
        ("/api/run", b'["why"]', 400, "JSON object"),
        ("/api/run", b'{"question": 5}', 400, '"question" as text'),
        ("/api/run", b'{"question": " "}', 400, "empty"),
        ("/api/run", b'{"question": "?", "approvals": "yes"}', 400, "true or false"),
        ("/api/run", b'{"question": "?", "follows": "\\ud800"}', 404, "no run"),
        ("/api/run", b'{"question": "%s"}' % (b"x" * (MAX_QUESTION_CHARS + 1)), 413, "10,000 characters"),
        ("/api/run", b" " * (20 << 20), 413, "128 KiB"),
        ("/api/run", iter([b" " * MAX_BODY_BYTES, b"{}"]), 413, "128 KiB"),
        ("/api/alertmanager", b" " * (MAX_WEBHOOK_BYTES + 1), 413, "4,096 KiB"),
        ("/api/alertmanager", b"{}", 400, '"alerts" as an array'),
        ("/api/alertmanager", b'{"alerts": [{"labels": {"alertname": "A"}}, 5]}', 400, "alerts[1]"),
        ("/api/tools", b"{}", 405, "Not Allowed"),
    ]:
        response = server.post(path, data=body)
        assert (response.status_code, reason in response.json()["error"]) == (status, True), reason
    for path, status in [("/api/runs/none", 404), ("/api/runs?limit=-1", 400), ("/api/nothing", 404)]:
        assert server.get(path).status_code == status
    assert server.get("/static/%2e%2e%2fapp.py").status_code == 404
    assert not model.requests
    assert until(server.ask("😀" * (MAX_QUESTION_CHARS - 1) + "\ud800"), "final")["status"] == "answered"
    with_bom = requests.post(f"{server.url}/api/run", '{"question": "内存?"}'.encode("utf-8-sig"), timeout=60)
    assert until(events_in(with_bom), "final")["question"] == "内存?"


def test_runs_past_the_limit_get_429(script, serve, configure, gate):
    script(gate("Fine."))
    configure(server={"max_runs": 2})
    server = serve()
    streams = [server.open("One"), server.open("Two")]
    refused = server.open("Three")
    assert refused.status_code == 429 and refused.headers["Retry-After"]
    assert "server.max_runs" in refused.json()["error"] and server.get("/healthz").ok
    gate.open()
    assert [until(events_in(stream), "final")["status"] for stream in streams] == ["answered"] * 2
    assert until(server.ask("Three"), "final")["status"] == "answered"
    assert server.metric("opsagent_runs_refused_total") == 1
