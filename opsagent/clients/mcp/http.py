"""A server at a URL, over streamable HTTP, with a limit on each reply."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from opsagent import __version__
from opsagent.clients import credentials
from opsagent.clients.mcp import MAX_REPLY_BYTES
from opsagent.config.mcp import McpServer
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import OpsagentError, ToolError
from opsagent.core.masking import Redactor
from opsagent.core.text import one_line

_SIGN_IN_SECONDS = 30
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
        auth = _Renewing(server, self) if server.expiring_key else None
        async with (
            httpx2.AsyncClient(
                headers=headers, auth=auth, verify=verify, timeout=None, event_hooks=hooks
            ) as client,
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


class _Renewing(httpx2.Auth):
    """As `web.Session` does it."""

    def __init__(self, server: McpServer, transport: Http) -> None:
        self._server, self._transport = server, transport

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        used = await self._sign(request, None)
        response = yield request
        if response.status_code in used.REFUSALS and await self._sign(request, used) != used:
            yield request

    async def _sign(
        self, request: httpx2.Request, refused: credentials.Credential | None
    ) -> credentials.Credential:
        from requests import Request

        # The connection outlives any one call, which stops waiting at its own deadline.
        deadline = Deadline.after(_SIGN_IN_SECONDS)
        try:
            found = await asyncio.wrap_future(
                in_background(lambda: credentials.current(self._server, deadline, refused))
            )
        except OpsagentError as error:
            self._transport.fault = f"was not asked: {error}"
            raise
        assert found
        signed = Request(request.method, str(request.url), data=await request.aread()).prepare()
        found.sign(signed)
        request.url = httpx2.URL(signed.url or "")
        request.headers.update(dict(signed.headers))
        return found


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
