"""A conversation with one server, for callers that are not asynchronous. It is kept for the next call."""

import asyncio
import atexit
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any, TypeVar

import anyio
from mcp import Client, MCPError
from mcp_types import INVALID_PARAMS, CallToolResult, Implementation
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from opsagent import __version__
from opsagent.clients.mcp import listing
from opsagent.clients.mcp.http import Http
from opsagent.clients.mcp.stdio import Stdio
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeadlineError, OpsagentError, ToolError
from opsagent.core.text import one_line

T = TypeVar("T")
IDLE_SECONDS = 300
MAX_TOOLS = 1000
_CLOSING_SECONDS = 0.6
_ABANDONING_SECONDS = 0.3
_SENDING_SECONDS = 0.1
_lock = threading.Lock()
_idle: dict[str, "Connection"] = {}

# The SDK logs what it also raises, unmasked and with a traceback.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("mcp").propagate = False


class Connection:
    """The server starts with the first request. One caller uses it at a time."""

    def __init__(self, name: str, config: Config) -> None:
        self._name, server = name, config.settings.mcp.servers[name]
        self._config = config
        self._transport = Stdio(server, config) if server.command else Http(server, config.redactor)
        self._requests: asyncio.Queue[tuple[Callable[[Client], Awaitable[Any]], Future[Any]]] = (
            asyncio.Queue()
        )
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._converse())
        self._waiting: Future[Any] = Future()
        self._ended: Future[None] | None = None
        self._under_way: anyio.CancelScope | None = None
        self._is_closed = self.is_reused = False

    @property
    def is_open(self) -> bool:
        return not (self._task.done() or self._transport.fault)

    def list_tools(self, deadline: Deadline) -> listing.Listing:
        return self._ask(_list_tools, deadline)

    def call(self, tool: str, arguments: dict[str, Any], deadline: Deadline) -> CallToolResult:
        return self._ask(lambda client: client.call_tool(tool, arguments), deadline)

    def close(self, seconds: float = _CLOSING_SECONDS) -> None:
        """A request under way is cancelled first. A server at a URL would otherwise go on with it."""
        if self._is_closed:
            return
        self._is_closed = True
        with suppress(RuntimeError):  # its loop has closed already
            self._loop.call_soon_threadsafe(lambda: (self._under_way or self._task).cancel())
        if self._ended:
            Deadline.after(seconds).wait(self._ended)
        self._transport.kill()

    def _ask(self, request: Callable[[Client], Awaitable[T]], deadline: Deadline) -> T:
        answer: Future[T] = Future()
        self._waiting = answer
        try:
            self._loop.call_soon_threadsafe(self._requests.put_nowait, (request, answer))
        except RuntimeError as error:
            raise self._explained(error) from None
        self._ended = self._ended or in_background(self._run)
        if not deadline.wait(answer):
            self.close(_ABANDONING_SECONDS)
            raise DeadlineError(self._sentence(f"{deadline.error()} with no answer"))
        if failure := answer.exception():
            raise self._explained(failure)
        return answer.result()

    def _run(self) -> None:
        failure: BaseException = ConnectionError("the connection was closed")
        try:
            self._loop.run_until_complete(self._task)
        except (Exception, asyncio.CancelledError) as error:  # noqa: BLE001 - handed to the caller
            failure = error
        finally:
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
            self._loop.close()
        if not self._waiting.done():
            self._waiting.set_exception(failure)

    async def _converse(self) -> None:
        async with AsyncExitStack() as stack:
            client = await self._open(stack)
            while True:
                try:
                    request, answer = await asyncio.wait_for(self._requests.get(), IDLE_SECONDS)
                except TimeoutError:
                    return
                with anyio.CancelScope() as self._under_way:
                    answer.set_result(await request(client))
                if self._under_way.cancel_called:
                    await asyncio.sleep(_SENDING_SECONDS)
                    return
                self._under_way = None

    async def _open(self, stack: AsyncExitStack) -> Client:
        """Servers from before 2026 may ignore the question of which versions they speak, or end on it."""
        us = Implementation(name="opsagent", version=__version__)

        async def opened(mode: str) -> Client:
            self._transport.fault = ""
            streams = self._transport.streams()
            return await stack.enter_async_context(
                Client(streams, mode=mode, client_info=us, cache=None, validate_tool_results=False)
            )

        first, second = (
            ("legacy", "auto") if listing.is_legacy(self._name, self._config) else ("auto", "legacy")
        )
        try:
            client = await opened(first)
        except Exception:
            if self._is_closed:
                raise
            client = await opened(second)
        listing.note_legacy(self._name, self._config, client.protocol_version not in MODERN_PROTOCOL_VERSIONS)
        return client

    def _explained(self, error: BaseException) -> ToolError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._transport.fault:
            return ToolError(self._sentence(self._transport.fault))
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            place = one_line(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}", 300)
            return ToolError(self._sentence(f"sent a reply that is not valid MCP ({place})"))
        if isinstance(error, OpsagentError):
            return ToolError(f"The MCP server {self._name}: {error}")
        if isinstance(error, MCPError) and not error.__cause__:
            return ToolError(
                f"The MCP server {self._name} answered with an error: {one_line(str(error), 1000)}"
            )
        return ToolError(
            self._sentence(
                f"failed: {one_line(str(error.__cause__ or error) or str(error), 400) or type(error).__name__}"
            )
        )

    def _sentence(self, what: str) -> str:
        words = self._transport.last_words
        return f"The MCP server {self._name} {what}.{f' Its last words: {words}' if words else ''}"


async def _list_tools(client: Client) -> listing.Listing:
    """An empty cursor is a cursor. Some servers mean it as the end, and then refuse it or start again."""
    tools: dict[str, dict[str, Any]] = {}
    cursors: list[str | None] = [None]
    while len(tools) <= MAX_TOOLS and len(cursors) <= MAX_TOOLS:
        try:
            page = await client.list_tools(cursor=cursors[-1])
        except MCPError as error:
            if cursors[-1] == "" and error.code == INVALID_PARAMS:
                return [*tools.values()]
            raise
        for tool in page.tools:
            tools[tool.name] = {
                "name": tool.name,
                "description": tool.description or tool.title or "",
                "schema": tool.input_schema,
                "output": tool.output_schema,
                "hint": bool(tool.annotations and tool.annotations.read_only_hint),
            }
        is_last = page.next_cursor is None or ("" in cursors and page.next_cursor in cursors)
        if is_last and len(tools) <= MAX_TOOLS:
            return [*tools.values()]
        cursors.append(page.next_cursor)
    raise ToolError(f"its list is over the limit of {MAX_TOOLS:,} tools or pages.")


@contextmanager
def connected(name: str, config: Config, keep: bool = True) -> Iterator[Connection]:
    """Calls that overlap each get their own, so that one which hangs is ended alone. Any failure closes it."""
    key = repr((name, config.folder, config.settings.mcp.servers[name]))
    with _lock:
        kept = _idle.pop(key, None) if keep else None
    if kept and not kept.is_open:
        kept.close()
    connection = kept if kept and kept.is_open else Connection(name, config)
    is_kept = False
    try:
        yield connection
        connection.is_reused = True
        with _lock:
            is_kept = keep and _idle.setdefault(key, connection) is connection
    finally:
        if not is_kept:
            connection.close()


@atexit.register
def close_all() -> None:
    with _lock:
        connections = list(_idle.values())
        _idle.clear()
    for connection in connections:
        connection.close()
