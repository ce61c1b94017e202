"""A conversation with one server, for callers that are not asynchronous. It is kept for the next call."""

import asyncio
import atexit
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from mcp import Client, MCPError
from mcp_types import CallToolResult, Implementation

from opsagent import __version__
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeadlineError, OpsagentError, ToolError
from opsagent.core.text import one_line
from opsagent.sources.mcp.http import Http
from opsagent.sources.mcp.listing import Listing
from opsagent.sources.mcp.stdio import Stdio

T = TypeVar("T")
IDLE_SECONDS = 300
MAX_TOOLS = 1000
_CLOSING_SECONDS = 0.4
_lock = threading.Lock()
_idle: dict[str, "Connection"] = {}

# The SDK logs what it also raises, unmasked and with a traceback.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("mcp").propagate = False


class Connection:
    """The server starts with the first request. One caller uses it at a time."""

    def __init__(self, name: str, config: Config) -> None:
        self._name, server = name, config.settings.mcp.servers[name]
        self._transport = Stdio(server, config) if server.command else Http(server)
        self._requests: asyncio.Queue[tuple[Callable[[Client], Awaitable[Any]], Future[Any]]] = (
            asyncio.Queue()
        )
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._converse())
        self._waiting: Future[Any] = Future()
        self._ended: Future[None] | None = None
        self.is_reused = False

    @property
    def is_open(self) -> bool:
        return not (self._task.done() or self._transport.fault)

    def list_tools(self, deadline: Deadline) -> Listing:
        return self._ask(_list_tools, deadline)

    def call(self, tool: str, arguments: dict[str, Any], deadline: Deadline) -> CallToolResult:
        return self._ask(lambda client: client.call_tool(tool, arguments), deadline)

    def close(self) -> None:
        with suppress(RuntimeError):  # its loop has closed already
            self._loop.call_soon_threadsafe(self._task.cancel)
        if self._ended:
            Deadline.after(_CLOSING_SECONDS).wait(self._ended)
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
            self._transport.kill()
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
        us = Implementation(name="opsagent", version=__version__)
        async with Client(self._transport.streams(), client_info=us, cache=None) as client:
            while True:
                try:
                    request, answer = await asyncio.wait_for(self._requests.get(), IDLE_SECONDS)
                except TimeoutError:
                    return
                answer.set_result(await request(client))

    def _explained(self, error: BaseException) -> ToolError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._transport.fault:
            return ToolError(self._sentence(self._transport.fault))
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


async def _list_tools(client: Client) -> Listing:
    tools, cursor = [], None
    for _ in range(MAX_TOOLS):
        page = await client.list_tools(cursor=cursor)
        tools += [
            {
                "name": tool.name,
                "description": tool.description or tool.title or "",
                "schema": tool.input_schema,
                "hint": bool(tool.annotations and tool.annotations.read_only_hint),
            }
            for tool in page.tools
        ]
        if len(tools) > MAX_TOOLS:
            break
        if not (cursor := page.next_cursor):
            return tools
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
