"""Keeps the page up to date over one connection, which says what has changed. Each tab then fetches what it shows.

A browser makes only six connections to a server, so a stream for each tab or run would leave none for a click.
"""

import asyncio
import hashlib
import json
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from opsagent.checks.state import stored
from opsagent.core.errors import OpsagentError, UsageError
from opsagent.core.readings import Json
from opsagent.core.records import Event
from opsagent.history.claims import is_claimed
from opsagent.server.bodies import whole_number
from opsagent.server.runner import Runner
from opsagent.service import Service

ALERTS_SECONDS = 5.0
_FILES_SECONDS, _TICK_SECONDS, _HEARTBEAT_SECONDS = 0.5, 0.1, 10


class _Topic:
    """A digest of something, read at most so often however many are watching, and never waited for."""

    def __init__(self, read: Callable[[], object], seconds: float) -> None:
        self._read, self._seconds = read, seconds
        self._digest = ""
        self._due = 0.0
        self._reading: asyncio.Task[None] | None = None

    def version(self) -> str:
        if time.monotonic() >= self._due and not (self._reading and not self._reading.done()):
            self._reading = asyncio.create_task(run_in_threadpool(self._renew))
        return self._digest

    def _renew(self) -> None:
        try:
            found = self._read()
        except OpsagentError as error:  # failing is a change too, and the list's own route says why
            found = type(error)
        finally:
            self._due = time.monotonic() + self._seconds
        self._digest = hashlib.sha256(repr(found).encode()).hexdigest()[:12]


class LiveRoutes:
    def __init__(self, service: Service, runner: Runner, alerts: Callable[[], object]) -> None:
        self._service, self._runner = service, runner
        self._topics = {
            "runs": _Topic(self._runs, _FILES_SECONDS),
            "checks": _Topic(lambda: stored(service.config), 4 * _FILES_SECONDS),
            "alerts": _Topic(alerts, ALERTS_SECONDS),
        }
        self._under_way: list[str] = []

    def routes(self) -> list[Route]:
        return [Route("/live", self.live), Route("/runs/{id}/news", self.news)]

    def _runs(self) -> object:
        """Any process claims a run while it adds to it, so the claims show every start, resumption and end."""
        claims, touched, under_way = self._service.config.state_dir / "running", 0, []
        with suppress(OSError):
            touched = claims.stat().st_mtime_ns
            under_way = sorted(name for name in os.listdir(claims) if is_claimed(claims / name))
        self._under_way = under_way
        return touched, under_way, [(run.id, run.status) for run in self._service.history.recent(1)]

    def _versions(self) -> Json:
        jobs = [job for run_id in self._under_way if (job := self._runner.find(run_id))]
        return {
            **{name: topic.version() for name, topic in self._topics.items()},
            "approvals": " ".join(job.approval["id"][:6] for job in jobs if job.approval),
            "minute": int(time.time() // 60),
            "under_way": {
                **dict.fromkeys(self._under_way, ""),
                **{job.id: f"{len(job.events)} {len(job.deltas)} {bool(job.approval)}" for job in jobs},
            },
        }

    async def live(self, _: Request) -> Response:
        return StreamingResponse(
            self._frames(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
        )

    async def _frames(self) -> AsyncIterator[str]:
        """Each holds every version, so one that is missed needs no replay."""
        told, repeat_at = None, 0.0
        while not self._runner.closed:
            versions = self._versions()
            if versions != told or time.monotonic() >= repeat_at:
                told, repeat_at = versions, time.monotonic() + _HEARTBEAT_SECONDS
                yield f"data: {json.dumps(versions)}\n\n"
            await asyncio.sleep(_TICK_SECONDS)

    def news(self, request: Request) -> Response:
        """What a run's stream would send now, without the wait for more."""
        after = whole_number("after", request.query_params.get("after") or "0", 0, 10**8)
        run_id, approval, draft, killed = request.path_params["id"], None, "", None
        if job := self._runner.find(run_id):
            approval, draft, events = job.approval, job.draft, job.events[:]
            if events and events[-1].name == "final":  # an earlier try's, or the job is just ending
                events.pop()
        else:
            try:
                # In this order: the events of a run that has ended are all there.
                run, events = self._service.history.get(run_id), self._service.history.events(run_id)
            except UsageError as error:
                raise HTTPException(404, str(error)) from None
            if run.status == "running" and events[-1].name == "final":
                events.pop()
            elif run.status != "running" and events[-1].name != "final":
                killed = Event.final(run).data
        # A run that was resumed did not end where it first seemed to.
        new = [
            {"event": event.name, "data": event.data}
            for number, event in enumerate(events, 1)
            if (number == len(events) if event.name == "final" else number > after)
        ]
        return JSONResponse(
            {"events": new, "count": len(events), "approval": approval, "draft": draft, "killed": killed}
        )
