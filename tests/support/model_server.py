"""A Chat Completions server on loopback that replies from a script.

    with ModelServer({"tool": "clock"}, "It is noon.") as server:
        ...  # server.url is the base_url

A reply is text, a dict or list (sent as its JSON text), `Streamed` pieces, a `Raw` response, or a function of the
request's body that returns one of those. The last reply repeats. A request for a stream gets one.
"""

import json
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass(frozen=True)
class Raw:
    status: int = 200
    body: object = ""
    """Bytes and text are sent as they are, `Streamed` piece by piece, and anything else as JSON."""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    """Seconds before the response starts."""
    drip: float = 0
    """Seconds before each byte of the body."""
    hang_up: bool = False
    """Close the connection without a response."""


class Streamed:
    """A reply in these pieces. A function among them is called at its place, and may hold the rest back."""

    def __init__(self, *pieces):
        self.pieces = pieces

    def __str__(self):
        return "".join(piece for piece in self.pieces if not callable(piece))


def events(*sent):
    """A 200 of server-sent events, each given as its data. Bytes are sent as they are."""

    def framed(event):
        if callable(event) or isinstance(event, bytes):
            return event
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
        return f"{name}data: {data}\n\n".encode(errors="backslashreplace")

    return Raw(body=Streamed(*map(framed, sent)), headers={"Content-Type": "text/event-stream"})


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def _as_stream(raw, request, pieces=None):
    """A whole completion as OpenAI streams it."""
    (choice,) = raw.body["choices"]
    message = dict(choice["message"])
    text, calls = message.pop("content") or "", message.pop("tool_calls", [])
    pieces = pieces or [text[start : start + 7] for start in range(0, len(text), 7)]
    sent = [chunk(**message), *(piece if callable(piece) else chunk(content=piece) for piece in pieces)]
    for index, call in enumerate(calls):
        arguments = call["function"]["arguments"]
        first, *rest = (arguments[:3], arguments[3:]) if isinstance(arguments, str) else (arguments,)
        sent.append(
            chunk(tool_calls=[{**call, "index": index, "function": {**call["function"], "arguments": first}}])
        )
        sent += [chunk(tool_calls=[{"index": index, "function": {"arguments": part}}]) for part in rest]
    sent.append(chunk(choice["finish_reason"]))
    if request.get("stream_options", {}).get("include_usage"):
        sent.append({"choices": [], "usage": raw.body["usage"]})
    return replace(events(*sent, "[DONE]"), delay=raw.delay)


def completion(content, finish_reason="stop", usage=None, delay=0, **message):
    """A 200 whose message has this content and any other fields, such as `tool_calls`."""
    text = json.dumps(content, ensure_ascii=False) if isinstance(content, dict | list) else content
    message = {"role": "assistant", "content": text, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Raw(body={"object": "chat.completion", "choices": [choice], "usage": usage}, delay=delay)


def native_calls(*calls, **message):
    """A reply that makes these calls, each (id, tool, arguments) and then perhaps a dict of more fields."""
    listed = [
        {
            "id": id,
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(params)},
            **dict(*more),
        }
        for id, tool, params, *more in calls
    ]
    return completion(None, "tool_calls", tool_calls=listed, **message)


def refusal(status, message, headers=None, **fields):
    """An error in OpenAI's form. `fields` are its type, param and code."""
    error = {"message": message, "type": None, "param": None, "code": None, **fields}
    return Raw(status, {"error": error}, headers or {})


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        """The bodies received. `headers` and `paths` are in the same order."""
        self.headers = []
        self.paths = []
        self.models = None
        """What `GET /v1/models` lists, or a `Raw` response to it."""
        self.listings = []
        """The path and the headers of each GET."""
        self.closing = threading.Event()
        self._replies = replies
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def respond(self, path, headers, body):
        with self._lock:
            reply = self._replies[min(len(self.requests), len(self._replies) - 1)]
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
        return self.render(reply(body) if callable(reply) else reply, body)

    def render(self, reply, body):
        pieces = reply.pieces if isinstance(reply, Streamed) else None
        if not isinstance(reply, Raw):
            prompt = "".join(message["content"] for message in body["messages"])
            usage = {"prompt_tokens": len(prompt) // 4 + 1, "completion_tokens": len(str(reply)) // 4 + 1}
            reply = completion(str(reply) if pieces else reply, usage=usage)
        whole = isinstance(reply.body, dict) and reply.body.get("object") == "chat.completion"
        return _as_stream(reply, body, pieces) if whole and body.get("stream") else reply

    def listing(self, path, headers):
        self.listings.append((path, headers))
        if self.models is None or not path.partition("?")[0].endswith("/models"):
            return Raw(404, "404 page not found")
        return (
            self.models if isinstance(self.models, Raw) else Raw(body={"object": "list", "data": self.models})
        )


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._answer(self.server.respond(self.path, self.headers, body))

    def do_GET(self):
        self._answer(self.server.listing(self.path, self.headers))

    def _answer(self, raw):
        if not self.server.closing.wait(raw.delay) and not raw.hang_up:
            with suppress(ConnectionError):  # the client gave up
                (self._stream if isinstance(raw.body, Streamed) else self._send)(raw)

    def _stream(self, raw):
        self.send_response(raw.status)
        for name, value in raw.headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in raw.body.pieces:
            if callable(piece):
                piece()
            else:
                self.wfile.write(piece)

    def _send(self, raw):
        body = raw.body if isinstance(raw.body, str | bytes) else json.dumps(raw.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(body)} | raw.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in (body[n : n + 1] for n in range(len(body))) if raw.drip else [body]:
            if self.server.closing.wait(raw.drip):
                return
            self.wfile.write(piece)

    def log_message(self, *_):
        pass


@pytest.fixture
def script(configure):
    """script(reply, ...) starts a ModelServer and points the config at it. Keywords are `model` settings."""
    with ExitStack() as servers:

        def script(*replies, **model):
            server = servers.enter_context(ModelServer(*replies))
            configure(model={"base_url": server.url, "name": "scripted"} | model)
            return server

        yield script
