"""A server at a URL, over streamable HTTP, with a limit on each reply."""

import json
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from opsagent import __version__
from opsagent.clients.mcp import MAX_REPLY_BYTES
from opsagent.config.mcp import McpServer
from opsagent.core.errors import ToolError
from opsagent.core.masking import Redactor
from opsagent.core.text import one_line

_HINTS = {
    401: "; check `headers`",
    403: "; check `headers`",
    405: "; check `url`, which must be for streamable HTTP and not the older SSE",
}


class Http:
    def __init__(self, server: McpServer, redactor: Redactor) -> None:
        self._server, self._redactor = server, redactor
        self.fault = ""
        """Why the connection ended, where the transport knows."""
        self.last_words = ""

    def kill(self) -> None:
        """There is no process to end."""

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        server = self._server
        # Uncompressed, so that the limit counts what memory has to hold.
        headers = {"User-Agent": f"opsagent/{__version__}", "Accept-Encoding": "identity", **server.headers}
        verify = ssl.create_default_context(cafile=server.ca_file) if server.ca_file else True
        hooks = {"response": [self._receive]}
        async with (
            httpx2.AsyncClient(headers=headers, verify=verify, timeout=None, event_hooks=hooks) as client,
            streamable_http_client(
                server.url or "", http_client=client, max_sse_event_size=2 * MAX_REPLY_BYTES
            ) as streams,
        ):
            yield streams

    async def _receive(self, response: httpx2.Response) -> None:
        if response.request.method != "POST":
            return
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, self)
        self.fault = ""
        if (status := response.status_code) >= 400:
            reason = one_line(self._redactor.text(_reason(await response.aread())), 400).rstrip(".")
            self.fault = f"answered HTTP {status}{f' ({reason})' * bool(reason)}{_HINTS.get(status, '')}"


def _reason(body: bytes) -> str:
    """Of a JSON-RPC error, an OAuth one, or plain text. A web page says nothing that its status doesn't."""
    text = body[:20_000].decode(errors="replace").strip()
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        reply = json.loads(text)
        error = reply.get("error_description") or reply["error"] if isinstance(reply, dict) else reply
        return str(error["message"] if isinstance(error, dict) else error)
    return "" if text.startswith("<") else text


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, transport: Http) -> None:
        self._stream, self._transport = stream, transport

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                self._transport.fault = f"sent a reply that is over the {MAX_REPLY_BYTES >> 20} MiB limit"
                raise ToolError(self._transport.fault)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
