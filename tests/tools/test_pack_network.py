"""The network pack, on DNS, HTTP and TLS servers on loopback."""

import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from opsagent.config.loading import load_config
from opsagent.evidence.verdicts import judge
from opsagent.tools.loader import load_tools
from tests.support import needs
from tests.support.asking import stated
from tests.support.databases import Processes, until
from tests.support.pack_tools import causes, figures


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        time.sleep(0.2 if self.path == "/slow" else 0)
        self.send_response({"/broken": 503, "/moved": 302}.get(self.path, 200))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(b"the body")

    def log_message(self, *_):
        pass


@contextmanager
def serving(pem=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.asked = []
        if pem:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(pem, pem.with_suffix(".key"))
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def certificate(tmp_path):
    def certificate(days):
        pem, key, request = (tmp_path / f"site.{end}" for end in ("pem", "key", "csr"))
        for words in (
            f"req -new -newkey ed25519 -nodes -subj /CN=localhost -keyout {key} -out {request}",
            f"x509 -req -in {request} -signkey {key} -days {days} -out {pem}",
        ):
            subprocess.run([needs.program("openssl"), *words.split()], check=True, capture_output=True)
        return pem

    return certificate


@pytest.fixture(autouse=True)
def pack(configure):
    configure(packs=["network"])


def test_dns_answers_and_unknown_names(configure, call):
    needs.program("dig")
    port = needs.free_port()
    configure(packs={"network": {"resolver": f"127.0.0.1#{port}"}})
    options = f"""-d --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces --listen-address=127.0.0.1 -p{port}
        --local=/test/ --host-record=shop.test,127.0.0.7 --cname=www.test,shop.test --mx-host=shop.test,mail.test,10"""
    with Processes() as processes:
        processes.start(needs.program("dnsmasq", "/usr/sbin/dnsmasq"), *options.split())
        until(lambda: call("net_dns", domain="shop.test").succeeded)
        assert figures(call("net_dns", domain="www.test"), "www.test")["dns_answer"] == "127.0.0.7"
        assert figures(call("net_dns", domain="shop.test", record="MX"))["dns_answer"] == "10 mail.test."
        unknown = call("net_dns", domain="gone.test")
        assert (unknown.status, "NXDOMAIN" in unknown.observation) == ("error", True)
    assert call("net_dns", domain="shop.test").status == "error"


def test_dns_asks_the_system_as_an_application_would(call):
    assert "127.0.0.1" in figures(call("net_dns", domain="localhost"))["dns_answer"]


def test_an_open_port_and_a_closed_one(call):
    with serving() as server:
        port = server.server_port
        assert figures(call("net_tcp", host="127.0.0.1", port=port))["state"] == "open"
    for step in (
        call("net_tcp", host="127.0.0.1", port=port),
        call("net_http", url=f"http://127.0.0.1:{port}"),
        call("net_certificate", domain="127.0.0.1", port=port),
    ):
        assert (step.status, step.readings, causes(step)) == ("error", [], ["service_down"])


def test_http_status_and_timing_without_the_body_or_the_redirect(call):
    with serving() as server:
        base = f"http://localhost:{server.server_port}"
        slow, broken, moved = (call("net_http", url=f"{base}/{page}") for page in ("slow", "broken", "moved"))
    assert figures(slow)["latency"] >= figures(slow)["server_time"] >= 0.19
    assert "the body" not in slow.observation
    assert "failed (HTTP 503)" in broken.findings[0].summary
    assert moved.next_calls[0].params == {"url": f"{base}/elsewhere"}
    assert server.asked == ["/slow", "/broken", "/moved"]


@pytest.mark.parametrize(
    ("days", "expected"), [(90, []), (10, ["limit_warning"]), (-1, ["limit_critical", "certificate_invalid"])]
)
def test_days_left_also_of_an_expired_certificate(days, expected, certificate, configure, call):
    pem = certificate(days)
    configure(packs={"network": {"ca_file": str(pem)}})
    with serving(pem) as server:
        step = call("net_certificate", domain="localhost", port=server.server_port)
        page = call("net_http", url=f"localhost:{server.server_port}")
    assert figures(step)["time_left"] == pytest.approx(days * 86400, abs=1000)
    assert causes(step) == expected
    assert page.status == "error" if days < 0 else figures(page)["tls_time"] > 0


def test_an_untrusted_certificate_and_a_wrong_name_are_findings(certificate, configure, call):
    with serving(pem := certificate(90)) as server:
        untrusted = call("net_certificate", domain="localhost", port=server.server_port)
        configure(packs={"network": {"ca_file": str(pem)}})
        misnamed = call("net_certificate", domain="127.0.0.1", port=server.server_port)
    assert "signed" in untrusted.findings[0].summary
    assert "mismatch" in misnamed.findings[0].summary


@pytest.mark.parametrize(
    ("root_days", "middle_days", "named"),
    [(900, 3, "intermediate certificate middle"), (3, 400, "root certificate root")],
)
def test_the_first_of_a_chain_to_expire_counts(root_days, middle_days, named, tmp_path, configure, call):
    (tmp_path / "ca.ext").write_text("basicConstraints=critical,CA:true\nkeyUsage=keyCertSign\n")
    for name, days, signer in (
        ("root", root_days, "-signkey root.key -extfile ca.ext"),
        ("middle", middle_days, "-CA root.pem -CAkey root.key -extfile ca.ext"),
        ("localhost", 80, "-CA middle.pem -CAkey middle.key"),
    ):
        for words in (
            f"req -new -newkey ed25519 -nodes -subj /CN={name} -keyout {name}.key -out {name}.csr",
            f"x509 -req -in {name}.csr {signer} -days {days} -out {name}.pem",
        ):
            subprocess.run(
                [needs.program("openssl"), *words.split()], check=True, capture_output=True, cwd=tmp_path
            )
    pem = tmp_path / "localhost.pem"
    pem.write_text(pem.read_text() + (tmp_path / "middle.pem").read_text())
    configure(packs={"network": {"ca_file": str(tmp_path / "root.pem")}})
    with serving(pem) as server:
        step = call("net_certificate", domain="localhost", port=server.server_port)
    assert (step.values["days_left"], figures(step)["verification"]) == (3, "valid")
    assert causes(step) == ["limit_critical"]
    assert named in step.findings[0].summary


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_denied_range_is_not_connected_to(host, configure, call):
    configure(packs={"network": {"deny": "127.0.0.0/8, ::1"}})
    with serving() as server:
        port = server.server_port
        assert call("net_http", url=f"http://{host}:{port}").status == "denied"
        assert call("net_tcp", host=host, port=port).status == "denied"
        assert call("net_certificate", domain=host, port=port).status == "denied"
    assert server.asked == []


def test_only_a_web_address_without_a_password_is_fetched(call, tmp_path):
    for url in (tmp_path.as_uri(), f"http://me:word@127.0.0.1:{needs.free_port()}", "http://127.0.0.1:port"):
        assert call("net_http", url=url).status == "invalid"


@pytest.mark.parametrize(("days", "if_trusted"), [(90, "ok"), (10, "warning")])
def test_a_certificate_that_fails_its_verification_is_critical(
    days, if_trusted, certificate, configure, call
):
    with serving(pem := certificate(days)) as server:
        untrusted = call("net_certificate", domain="localhost", port=server.server_port)
        configure(packs={"network": {"ca_file": str(pem)}})
        misnamed = call("net_certificate", domain="127.0.0.1", port=server.server_port)
        trusted = call("net_certificate", domain="localhost", port=server.server_port)
    tools = load_tools(load_config()).tools

    def verdicts(question, **condition):
        now = datetime.now(UTC)
        conditions = stated(question, now, condition)
        return [
            judge(question, conditions, [step], tools, now).verdict for step in (untrusted, misnamed, trusted)
        ]

    assert verdicts("is the certificate valid?", quantity="certificate") == [
        "critical",
        "critical",
        if_trusted,
    ]
    left = verdicts(
        "does the cert have more than 5 days left?", quantity="certificate time left", above="5 days"
    )
    assert left == ["unknown", "unknown", "ok"]
