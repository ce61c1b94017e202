"""One client's view of one run: its events as Server-Sent Events, and the approvals that it is asked for."""

import asyncio
import json
import queue
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from opsagent.agent.state import Task
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call, Event, Run
from opsagent.server.runner import Job, Runner
from opsagent.tools.toolbox import Grants

# Proxies drop a connection that is silent for about a minute.
HEARTBEAT_SECONDS = 15

_Send = Callable[[str, dict[str, Any]], None]


class Streams:
    """The streams that are open."""

    def __init__(self, runner: Runner, config: Config) -> None:
        self._runner = runner
        self._config = config
        self._open: set[_Stream] = set()
        self._approvals: dict[str, queue.SimpleQueue[bool]] = {}

    def open(self, plan: Callable[[], Task], outline: Run, can_approve: bool) -> StreamingResponse:
        """Start a run. Raises BusyError."""
        stream = _Stream()

        def granted() -> Task:
            """Never with paths to read: only someone at this machine's command line can grant those."""
            deadline = Deadline.after(self._config.settings.timeout)

            def approve(call: Call) -> bool:
                return can_approve and self._ask(call, job, stream.send, deadline)

            return replace(plan(), grants=Grants(approve))

        def emit(event: Event) -> None:
            stream.send(event.name, event.data)

        def close() -> None:
            self._open.discard(stream)
            self._runner.stop(job)

        job = Job(granted, outline, emit)
        self._runner.submit(job)
        self._open.add(stream)
        return _EventResponse(stream.frames(), close)

    def decide(self, approval_id: str, approved: bool) -> bool:
        """Whether a call was waiting for this answer."""
        answer = self._approvals.pop(approval_id, None)
        if answer:
            answer.put(approved)
        return answer is not None

    def end_all(self, why: str) -> None:
        for stream in self._open:
            stream.send("error", {"message": why})
            stream.end()

    def _ask(self, call: Call, job: Job, send: _Send, deadline: Deadline) -> bool:
        # Only this stream learns the id, so only the client that asked the question can answer.
        approval_id = secrets.token_hex(16)
        answer = self._approvals[approval_id] = queue.SimpleQueue()
        params = self._config.redactor.data(call.params)
        send("approval", {"id": approval_id, "tool": call.tool, "params": params})
        try:
            while not (job.stopped.is_set() or deadline.expired):
                with suppress(queue.Empty):
                    return answer.get(timeout=0.1) and not job.stopped.is_set()
            return False
        finally:
            self._approvals.pop(approval_id, None)


class _Stream:
    """Carries frames from a run's thread to the event loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._frames: asyncio.Queue[str | None] = asyncio.Queue()

    def send(self, name: str, data: dict[str, Any]) -> None:
        # ASCII, since some clients also split lines at U+2028 and the like.
        self._put(f"event: {name}\ndata: {json.dumps(data, allow_nan=False)}\n\n")
        if name == "final":
            self.end()

    def end(self) -> None:
        self._put(None)

    def _put(self, frame: str | None) -> None:
        with suppress(RuntimeError):  # the server has shut down
            self._loop.call_soon_threadsafe(self._frames.put_nowait, frame)

    async def frames(self) -> AsyncIterator[str]:
        while True:
            try:
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    frame = await self._frames.get()
            except TimeoutError:
                frame = ": waiting\n\n"
            if frame is None:
                return
            yield frame


class _EventResponse(StreamingResponse):
    """Calls `close` however the response ends, also when the client leaves before the first frame."""

    media_type = "text/event-stream"

    def __init__(self, frames: AsyncIterator[str], close: Callable[[], None]) -> None:
        super().__init__(frames, headers={"X-Accel-Buffering": "no"})
        self._close = close

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._close()
