"""A server at a URL, over streamable HTTP, with a limit on each reply."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from opsagent import __version__
from opsagent.config.mcp import McpServer
from opsagent.core.errors import ToolError
from opsagent.sources.mcp import MAX_REPLY_BYTES


class Http:
    def __init__(self, server: McpServer) -> None:
        self._server = server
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
        hint = "; check `headers`" if response.status_code in (401, 403) else ""
        self.fault = f"answered HTTP {response.status_code}{hint}" if response.status_code > 400 else ""
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, self)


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
