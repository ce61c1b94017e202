"""A server as a child process.

The SDK's own transport reads a line of any length, passes standard error to the terminal unmasked, and spares
the server's children when it ends by itself.
"""

import asyncio
import json
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCMessage, jsonrpc_message_adapter

from opsagent.clients.mcp import MAX_REPLY_BYTES, NESTED
from opsagent.config.loading import Config
from opsagent.config.mcp import McpServer
from opsagent.core import process
from opsagent.core.text import one_line

_INHERITED = ("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER")
_KEPT_BYTES = 20_000
_PARTING_SECONDS = 0.3
_CLOSING_SECONDS = 0.15


class Stdio:
    def __init__(self, server: McpServer, config: Config) -> None:
        assert server.command
        program = os.path.expanduser(server.command[0])
        self._argv = [str(config.folder / program) if "/" in program else program, *server.command[1:]]
        self._env = (
            {name: config.env[name] for name in _INHERITED if name in config.env} | server.env | {NESTED: "1"}
        )
        self._config = config
        self._said = b""
        self._pid: int | None = None
        self._is_dismissed = False
        self.fault = ""
        """Why the connection ended, where the transport knows."""

    @property
    def last_words(self) -> str:
        """The end of its standard error, and of any output that was no message."""
        lines = self._config.redactor.text(self._said.decode(errors="replace")).strip().splitlines()
        return one_line(" ".join(lines[-3:])[-2000:], 400)

    def kill(self) -> None:
        if self._pid:
            process.kill_group(self._pid)

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        self._said, self._is_dismissed = b"", False
        pipe, folder = asyncio.subprocess.PIPE, self._config.folder
        with process.starting(self._argv[0]):
            child = await asyncio.create_subprocess_exec(
                *self._argv,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=self._env,
                cwd=folder if folder.is_dir() else "/",
                limit=MAX_REPLY_BYTES,
                start_new_session=True,
            )
            process.adopt_group(child.pid)
        self._pid = child.pid
        received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        work = (
            self._read(child, received),
            self._write(child, to_send),
            self._drain(child),
            self._watch(child),
        )
        tasks = [asyncio.create_task(one) for one in work]
        try:
            yield incoming, outgoing
        finally:
            with anyio.CancelScope(shield=True):
                await self._end(child, tasks)
            for stream in (received, incoming, outgoing, to_send):
                stream.close()

    async def _end(self, child: asyncio.subprocess.Process, tasks: list[asyncio.Task[None]]) -> None:
        assert child.stdin
        self._is_dismissed = True
        child.stdin.close()
        with anyio.move_on_after(_CLOSING_SECONDS):
            await child.wait()
        if child.returncode is None:
            # A wrapper such as `docker run` can pass this signal on, and not the next.
            with suppress(ProcessLookupError, PermissionError), anyio.move_on_after(_PARTING_SECONDS):
                os.killpg(child.pid, signal.SIGTERM)
                await child.wait()
        self.kill()
        self._pid = None
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        with anyio.move_on_after(_PARTING_SECONDS):
            await child.communicate()

    async def _read(self, child: asyncio.subprocess.Process, received: Any) -> None:
        assert child.stdout
        with received, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            try:
                while line := await child.stdout.readline():
                    try:
                        message = _message(line)
                    except (ValueError, RecursionError):
                        self._hear(line)
                        await asyncio.sleep(0)
                    else:
                        await received.send(SessionMessage(message))
            except ValueError:
                self.fault = f"sent a reply that is over the {MAX_REPLY_BYTES >> 20} MiB limit"
                return
            if self._is_dismissed:
                return  # its ending is no fault, and would hide the one that led to it
            with anyio.move_on_after(_PARTING_SECONDS):
                await child.wait()
            code = child.returncode
            self.fault = "closed its output" if code is None else f"ended with {process.ending(code)}"

    async def _write(self, child: asyncio.subprocess.Process, to_send: Any) -> None:
        assert child.stdin
        async for one in to_send:
            with suppress(OSError):  # the reader tells how it ended
                child.stdin.write(
                    one.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
                )
                await child.stdin.drain()

    async def _drain(self, child: asyncio.subprocess.Process) -> None:
        assert child.stderr
        while chunk := await child.stderr.read(1 << 16):
            self._hear(chunk)

    async def _watch(self, child: asyncio.subprocess.Process) -> None:
        """A server that has died may leave a child that holds its pipes open."""
        while child.returncode is None:
            await asyncio.sleep(0.1)
        self.kill()

    def _hear(self, chunk: bytes) -> None:
        self._said = (self._said + chunk)[-_KEPT_BYTES:]


def _message(line: bytes) -> JSONRPCMessage:
    # Noise with no newline of its own lands in front of the next message.
    value = json.loads(line[max(0, line.find(b"{")) :].decode(errors="replace"))
    # JavaScript cuts text in mid-emoji. That is valid JSON, which the SDK's parser refuses.
    mended = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return jsonrpc_message_adapter.validate_json(mended, by_name=False)
