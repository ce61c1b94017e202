"""Stand-ins for what lies in front of a managed Prometheus. Each passes what it accepts to a real one."""

import hashlib
import hmac
import json
import os
import re
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

import pytest
import requests

AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": "MADEUPKEYFORTESTS",
    "AWS_SECRET_ACCESS_KEY": "made-up/secret+for-tests",
    "AWS_SESSION_TOKEN": "made-up-session-for-tests",
}


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Made-up keys, and no other place for botocore to look. Returns the path of its credentials file."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    files = {"AWS_CONFIG_FILE": tmp_path / "aws-config", "AWS_SHARED_CREDENTIALS_FILE": tmp_path / "aws-keys"}
    for name, value in (AWS_KEYS | files | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, str(value))
    return files["AWS_SHARED_CREDENTIALS_FILE"]


def is_signed(method, target, headers, body, scope, secret=AWS_KEYS["AWS_SECRET_ACCESS_KEY"]):
    """SigV4 as AWS specifies it, without botocore. `scope` is such as eu-west-1/aps."""
    found = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=\w+/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
        headers.get("Authorization", ""),
    )
    if not found or found[1][9:] != f"{scope}/aws4_request":
        return False
    url = urlsplit(target)
    pairs = parse_qsl(url.query, keep_blank_values=True)
    query = "&".join(
        map("=".join, sorted((quote(key, safe=""), quote(value, safe="")) for key, value in pairs))
    )
    signed = "".join(f"{name}:{headers[name]}\n" for name in found[2].split(";"))
    canonical = "\n".join(
        [method, quote(url.path), query, signed, found[2], hashlib.sha256(body).hexdigest()]
    )
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in [
        *found[1].split("/"),
        "\n".join(["AWS4-HMAC-SHA256", headers["X-Amz-Date"], found[1], digest]),
    ]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == found[3]


@dataclass
class Asked:
    method: str
    target: str
    headers: object
    body: bytes
    path: str
    """Under /api/v1/."""
    params: list

    @property
    def queries(self):
        return [value for key, value in self.params if key in ("query", "match[]")]


class Gateway(ThreadingHTTPServer):
    """`check(asked)` returns a status and a reason to refuse it. It may change `asked.params`."""

    request_queue_size = 64

    def __init__(self, upstream, prefix, check):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.prefix, self.check = upstream, prefix, check
        self.url = f"http://127.0.0.1:{self.server_port}{prefix}"
        self.asked, self.refused = [], []

    def answer(self, asked):
        self.asked.append(asked)
        refusal = (
            self.check(asked) if asked.target.startswith(f"{self.prefix}/api/v1/") else (404, "no route")
        )
        if refusal:
            self.refused.append((*refusal, asked.path, asked.queries))
            return refusal[0], json.dumps({"status": "error", "error": refusal[1]}).encode()
        place = {"data" if asked.method == "POST" else "params": asked.params}
        reply = requests.request(asked.method, f"{self.upstream}/api/v1/{asked.path}", timeout=60, **place)
        return reply.status_code, reply.content


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        body, url = self.rfile.read(int(self.headers["Content-Length"] or 0)), urlsplit(self.path)
        params = parse_qsl(url.query) + parse_qsl(body.decode())
        path = url.path.partition("/api/v1/")[2]
        status, content = self.server.answer(Asked(self.command, self.path, self.headers, body, path, params))
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway():
    """gateway(upstream, prefix, check) starts one."""
    with ExitStack() as servers:

        def gateway(*arguments):
            server = servers.enter_context(Gateway(*arguments))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            servers.callback(server.shutdown)
            return server

        yield gateway
