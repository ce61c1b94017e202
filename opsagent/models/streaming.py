"""Reads a response of server-sent events as it arrives."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import requests

from opsagent.clients import web
from opsagent.core.deadline import Deadline
from opsagent.models.apis import Stream
from opsagent.models.failure import error_within
from opsagent.models.reply import NoReplyError

# Each token comes wrapped in a few hundred bytes.
MAX_STREAM_BYTES = 64 << 20


class Listener:
    """A hook for a session. It leaves alone any response that is not a stream."""

    def __init__(self, stream: Stream, on_text: Callable[[str], None], deadline: Deadline) -> None:
        self._stream = stream
        self._on_text = on_text
        self._deadline = deadline
        self.body: Any = None
        """The response put together, or the error that ended it."""

    def __call__(self, response: requests.Response, **_: Any) -> None:
        if response.status_code != 200 or "text/event-stream" not in response.headers.get("Content-Type", ""):
            return
        with response:
            for data in self._events(response):
                if text := self._take(data):
                    self._on_text(text)
                if self.body or self._stream.ended:
                    break
        self.body = self.body or self._stream.body()
        if not self.body:
            raise NoReplyError("the reply broke off before its end.", "Try again, or see the server's log.")

    def _take(self, data: str) -> str:
        try:
            event = data if data == "[DONE]" else json.loads(data)
            self.body = error_within(event)
            return "" if self.body else self._stream.add(event)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # To pass over it would leave a hole in the reply, perhaps in a figure.
            raise NoReplyError("a part of the reply could not be read.", "Run with -v to see it.") from None

    def _events(self, response: requests.Response) -> Iterator[str]:
        data: list[bytes] = []
        for line in self._lines(response):
            if line.startswith(b"data:"):
                data.append(line[5:].strip())
            elif not line and any(data):
                yield b"\n".join(data).decode(errors="replace")
                data = []

    def _lines(self, response: requests.Response) -> Iterator[bytes]:
        """As bytes, since a chunk may end inside a character, and JSON may hold U+2028."""
        begun, size = bytearray(), 0
        while chunk := response.raw.read1(1 << 16, decode_content=True):
            self._deadline.check()
            size += len(chunk)
            if size > MAX_STREAM_BYTES:
                raise web.WebError(f"the reply is over the {MAX_STREAM_BYTES >> 20} MiB limit")
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                yield bytes(begun + end).rstrip(b"\r")
                begun.clear()
            begun += rest
        # Some servers close without the blank line that ends their last event.
        yield from (bytes(begun), b"")
