"""A run's events as Server-Sent Events: from its job while this server runs it, and else from the history."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from opsagent.core.readings import Json
from opsagent.core.records import Event
from opsagent.history.store import History
from opsagent.server.jobs import Job, draft_of
from opsagent.server.runner import Runner

# Proxies drop a connection that is silent for about a minute.
HEARTBEAT_SECONDS = 15
_HEARTBEAT = ": waiting\n\n"
_POLL_SECONDS = 0.5


@dataclass
class Streams:
    runner: Runner
    history: History

    def owning(self, job: Job) -> StreamingResponse:
        """The stream of a client whose leaving stops the run."""
        return _EventResponse(self._live(job, 0, numbered=False), lambda: self.runner.stop(job))

    def watching(self, run_id: str, after: int) -> StreamingResponse:
        """The events that follow the first `after`, each with its number as its id."""
        return _EventResponse(self._anywhere(run_id, after), lambda: None)

    async def _anywhere(self, run_id: str, sent: int) -> AsyncIterator[str]:
        yield _HEARTBEAT  # some proxies hold the headers back until there is a body
        while not (job := self.runner.find(run_id)):
            # In this order: the events of a run that has ended are all there.
            run = await run_in_threadpool(self.history.get, run_id)
            events = await run_in_threadpool(self.history.events, run_id)
            yield "".join(_frames(events, sent, numbered=True)) or _HEARTBEAT
            sent = max(sent, len(events))
            if run.status != "running" and events[-1].name != "final":  # its process was killed
                yield _frame("final", run.to_json())
            if run.status != "running" or events[-1].name == "final" or self.runner.closed:
                return
            await asyncio.sleep(_POLL_SECONDS)
        async for frame in self._live(job, sent, numbered=True):
            yield frame

    async def _live(self, job: Job, sent: int, numbered: bool) -> AsyncIterator[str]:
        loop, news, asked = asyncio.get_running_loop(), asyncio.Event(), None

        def wake() -> None:
            with suppress(RuntimeError):  # the server has shut down
                loop.call_soon_threadsafe(news.set)

        job.watchers.add(wake)
        drafted, is_new = 0, numbered
        try:
            while True:
                news.clear()
                ended, approval, events = job.ended, job.approval, job.events[:]
                if ended and self.runner.closed and not numbered:
                    yield _frame("error", {"message": "The server is shutting down, so the run was stopped."})
                    return
                # An unended job's `final` is that of an earlier try, or is held back for an instant.
                if events and events[-1].name == "final" and not ended:
                    events.pop()
                # A delta that came after the events were copied waits, so that the order holds.
                deltas = [delta for delta in job.deltas[drafted:] if delta[0] <= len(events)]
                drafted += len(deltas)
                if is_new:
                    deltas, is_new = _caught_up(deltas, events), False
                frames = list(_frames(events, sent, numbered, deltas))
                if numbered and asked and approval is not asked:
                    frames.insert(0, _frame("decided", {"id": asked["id"], "index": asked["index"]}))
                if approval and approval is not asked:
                    frames.append(_frame("approval", approval))
                sent, asked = max(sent, len(events)), approval
                for frame in frames:
                    yield frame
                if ended:
                    return
                try:
                    await asyncio.wait_for(news.wait(), HEARTBEAT_SECONDS)
                except TimeoutError:
                    yield _HEARTBEAT
        finally:
            job.watchers.discard(wake)


def _frames(
    events: Sequence[Event], sent: int, numbered: bool, deltas: Sequence[tuple[int, Event]] = ()
) -> Iterator[str]:
    """A run that was resumed did not end where it first seemed to, so only the last `final` is sent."""
    waiting = deque(deltas)
    for number, event in enumerate(events[sent:], sent + 1):
        while waiting and waiting[0][0] < number:
            yield _frame("delta", waiting.popleft()[1].data)
        if event.name != "final" or number == len(events):
            yield _frame(event.name, event.data, number if numbered else None)
    yield from (_frame("delta", delta.data) for _, delta in waiting)


def _caught_up(deltas: list[tuple[int, Event]], events: list[Event]) -> list[tuple[int, Event]]:
    """For a client that joins, or comes back with a part of a draft: the draft as it stands, in one piece."""
    if not deltas or events[-1].name == "final":
        return []
    whole = {"turn": deltas[-1][1].data["turn"], "text": draft_of(deltas), "replaces": True}
    return [(len(events), Event("delta", whole))]


def _frame(name: str, data: Json, number: int | None = None) -> str:
    numbering = f"id: {number}\n" if number else ""
    # ASCII, since some clients also split lines at U+2028 and the like.
    return f"{numbering}event: {name}\ndata: {json.dumps(data, allow_nan=False)}\n\n"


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
