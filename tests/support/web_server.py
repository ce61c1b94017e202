"""Any HTTP API, on loopback. It gives the replies in turn, the last for ever, and keeps what it was sent."""

import json
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.model_server import ModelServer, Raw


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict
    headers: object
    json: object


def _server(replies):
    server = ModelServer(
        *(reply if isinstance(reply, Raw) or callable(reply) else Raw(body=reply) for reply in replies)
    )
    server.url = server.url.removesuffix("/v1")

    class Handler(server.RequestHandlerClass):
        def answer(self):
            body, url = self.rfile.read(int(self.headers["Content-Length"] or 0)), urlsplit(self.path)
            query = dict(parse_qsl(url.query, keep_blank_values=True))
            request = Request(self.command, url.path, query, self.headers, json.loads(body or "null"))
            raw = server.respond(self.path, self.headers, request)
            if not server.closing.wait(raw.delay) and not raw.hang_up:
                with suppress(ConnectionError):  # the client gave up
                    self._send(raw)

        do_GET = do_POST = do_PUT = do_DELETE = answer

    server.RequestHandlerClass = Handler
    return server


@pytest.fixture
def web_api():
    """web_api(body, Raw or function, ...) starts a server. It has `url`, and `requests` holds each Request."""
    with ExitStack() as servers:
        yield lambda *replies: servers.enter_context(_server(replies))
