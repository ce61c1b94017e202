"""The routes that start, watch, stop and look up runs. Those that are not async run on a thread."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from opsagent.agent.state import Task
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.readings import Json
from opsagent.core.records import Event, Run
from opsagent.core.text import one_line
from opsagent.history.fold import fold
from opsagent.history.index import Search
from opsagent.history.recorder import Recorder
from opsagent.server.approvals import Approvals
from opsagent.server.bodies import environment_in, optional, read_object, required, whole_number
from opsagent.server.checks import explaining
from opsagent.server.evidence import rests_on
from opsagent.server.jobs import Job
from opsagent.server.runner import Runner, UnderWayError
from opsagent.server.stream import Streams
from opsagent.server.unbegun import explanation, first_task, investigation
from opsagent.service import MAX_QUESTION_CHARS, Events, Service, check_question
from opsagent.tools.toolbox import Grants

LISTED_RUNS = 50
MAX_LISTED_RUNS = 500
_MAX_NAME_CHARS = 500


@dataclass
class RunRoutes:
    service: Service
    runner: Runner

    def __post_init__(self) -> None:
        self._streams = Streams(self.runner, self.service.history)
        self.pending = Approvals(self.runner, self.service.config.redactor)

    def routes(self) -> list[Route]:
        return [
            Route("/run", self.ask, methods=["POST"]),
            Route("/investigate", self.investigate, methods=["POST"]),
            Route("/approvals", self.approvals),
            Route("/approvals/{id}", self.decide, methods=["POST"]),
            Route("/runs", self.search),
            Route("/runs/{id}", self.run),
            Route("/runs/{id}/events", self.events),
            Route("/runs/{id}/evidence", self.evidence),
            Route("/runs/{id}/stream", self.stream),
            Route("/runs/{id}/stop", self.stop, methods=["POST"]),
            Route("/runs/{id}/resume", self.resume, methods=["POST"]),
        ]

    async def ask(self, request: Request) -> Response:
        body = await read_object(request)
        question, follows = required(body, "question", str), optional(body, "follows", str)
        try:
            check_question(question)
        except UsageError as error:
            raise HTTPException(413 if len(question) > MAX_QUESTION_CHARS else 400, str(error)) from None
        if follows:
            follows = (await run_in_threadpool(self._known, follows)).id
        return await self._start(body, Run(question=question, follows=follows))

    async def investigate(self, request: Request) -> Response:
        body = await read_object(request)
        alert, check = ((optional(body, key, str) or "").strip() or None for key in ("alert", "check"))
        if len(alert or "") > _MAX_NAME_CHARS:
            raise HTTPException(413, f"The alert's name is over the limit of {_MAX_NAME_CHARS} characters.")
        if check:
            try:
                await run_in_threadpool(explaining, self.service, check)
            except UsageError as error:
                raise HTTPException(404, str(error)) from None
        return await self._start(
            body, explanation(check) if check else investigation(alert, optional(body, "firing", str))
        )

    async def _start(self, body: Json, run: Run) -> Response:
        grants, detach = self._grants(body), bool(optional(body, "detach", bool))
        run.environment = environment_in(body, self.service.config)
        service = self.service.within(run.environment)
        if detach and (key := optional(body, "key", str)):
            # A request that is sent again, since its reply was lost, finds the run that it started.
            run.id = hashlib.sha256(json.dumps([key, run.question, run.environment]).encode()).hexdigest()[
                :12
            ]
            with suppress(HTTPException):
                return JSONResponse({"id": (await run_in_threadpool(self._known, run.id)).id}, 202)

        def begin(job: Job) -> Events:
            task = replace(first_task(service, run, job.deadline), grants=grants(job))
            return service.ask(task, job.id, job.recorder)

        deadline = Deadline.after(self.service.config.settings.timeout)
        outline = Run.from_json(self.service.config.redactor.data(run.to_json()))
        # A run whose id is given out is stored first. Any other ends with its connection.
        recorder = Recorder(self.service.history, run.id, deadline) if detach else None
        job = Job(begin, outline, deadline, linked=detach, recorder=recorder)
        await run_in_threadpool(self.runner.submit, job)
        return JSONResponse({"id": job.id}, 202) if detach else self._streams.owning(job)

    def _grants(self, body: Json) -> Callable[[Job], Grants]:
        if optional(body, "approvals", bool):
            return self.pending.grants
        return lambda _: Grants(source=lambda: "the request, which took no approvals")

    async def resume(self, request: Request) -> Response:
        grants = self._grants(await read_object(request, may_be_empty=True))
        run = await run_in_threadpool(self._known, request.path_params["id"])
        if run.status == "running":
            raise UnderWayError(f"Run {run.id} is still under way.")
        if run.status == "answered" or not (run.model or run.never_began):
            raise HTTPException(409, f"Run {run.id} has its answer.")

        def begin(job: Job) -> Events:
            service = self.service.within(run.environment)
            task = first_task(service, run, job.deadline) if run.never_began else Task("")
            return self.service.resume(job.id, replace(task, deadline=job.deadline, grants=grants(job)))

        job = Job(
            begin,
            run,
            Deadline.after(self.service.config.settings.timeout),
            await run_in_threadpool(self.service.history.events, run.id),
        )
        self.runner.submit(job)
        return JSONResponse({"id": job.id}, 202)

    def stop(self, request: Request) -> Response:
        run = self._known(request.path_params["id"])
        if job := self.runner.find(run.id):
            self.runner.stop(job)
        elif self._known(run.id).status == "running":
            raise UnderWayError(
                f"Run {run.id} belongs to another process, such as a terminal. Stop it there."
            )
        return JSONResponse({"id": run.id}, 202)

    def stream(self, request: Request) -> Response:
        after = whole_number("Last-Event-ID", request.headers.get("last-event-id") or "0", 0, 10**8)
        return self._streams.watching(self._known(request.path_params["id"]).id, after)

    async def approvals(self, _: Request) -> Response:
        return JSONResponse(self.pending.waiting())

    async def decide(self, request: Request) -> Response:
        approved = required(await read_object(request), "approve", bool)
        # Browsers send an Origin, and the guards have refused any but the page's own.
        source = "page" if "origin" in request.headers else "api"
        address = f" at {request.client.host}" if request.client else ""
        if not self.pending.decide(request.path_params["id"], approved, source + address):
            raise HTTPException(404, "No call is waiting for this approval any more.")
        return Response(status_code=204)

    def search(self, request: Request) -> Response:
        query = request.query_params
        limit = whole_number("limit", query.get("limit") or str(LISTED_RUNS), 1, MAX_LISTED_RUNS)
        try:
            typed = {key: query.get(key) for key in ("status", "since", "until", "before")}
            search = Search.typed(self.service.config.now(), query.get("q"), **typed)
            found = self.service.history.search(
                replace(search, with_checks=query.get("checks") != "false"), limit
            )
        except UsageError as error:
            raise HTTPException(400, str(error)) from None
        return JSONResponse(list(map(_summary if query.get("summary") == "true" else Run.to_json, found)))

    def run(self, request: Request) -> Response:
        return JSONResponse(self._known(request.path_params["id"]).to_json())

    def events(self, request: Request) -> Response:
        run = self._known(request.path_params["id"])
        job = self.runner.find(run.id)
        events = job.events[:] if job else self.service.history.events(run.id)
        if run.status != "running" and events[-1].name != "final":  # its process was killed
            events.append(Event.final(run))
        return JSONResponse([{"event": event.name, "data": event.data} for event in events])

    def evidence(self, request: Request) -> Response:
        run = self._known(request.path_params["id"])
        return JSONResponse(rests_on(run, self.service.earlier(run.follows)))

    def _known(self, run_id: str) -> Run:
        """A run is known from the moment that it is queued."""
        if job := self.runner.find(run_id):
            events = job.events[:]
            if not events or events[-1].name == "final":
                return replace(job.outline, status="running")
            return fold(events, stopped=False)
        try:
            return self.service.history.get(run_id)
        except UsageError as error:
            raise HTTPException(404, str(error)) from None


def _summary(run: Run) -> Json:
    about = {"id": run.id, "question": one_line(run.question, 200), "kind": run.kind, "started": run.started}
    if run.environment:
        about["environment"] = run.environment
    return {**about, "status": run.status, "in_doubt": run.in_doubt}
