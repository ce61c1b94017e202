"""The routes under /api/. Those that are not async run on a thread, since they read files or the network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from opsagent import __version__
from opsagent.agent.state import Task
from opsagent.checks.loader import load_checks, problems
from opsagent.checks.state import last_statuses
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, UsageError
from opsagent.core.records import Event, Run
from opsagent.evidence.claims import supporting
from opsagent.investigate import outline, plan
from opsagent.server.bodies import optional, read_object, required
from opsagent.server.stream import Streams
from opsagent.service import MAX_QUESTION_CHARS, Service
from opsagent.sources.alerts import firing as alerts

LISTED_RUNS = 50
MAX_LISTED_RUNS = 500
_ALERTS_SECONDS = 10


@dataclass
class Api:
    service: Service
    streams: Streams

    def routes(self) -> list[Route]:
        return [
            Route("/run", self.ask, methods=["POST"]),
            Route("/investigate", self.investigate, methods=["POST"]),
            Route("/approvals/{id}", self.decide, methods=["POST"]),
            Route("/runs", self.runs),
            Route("/runs/{id}", self.run),
            Route("/runs/{id}/events", self.events),
            Route("/runs/{id}/evidence", self.evidence),
            Route("/tools", self.tools),
            Route("/alerts", self.alerts),
            Route("/checks", self.checks),
            Route("/info", self.info),
        ]

    async def ask(self, request: Request) -> Response:
        body = await read_object(request)
        question, follows = required(body, "question", str), optional(body, "follows", str)
        if not question.strip():
            raise HTTPException(400, "The question is empty.")
        if len(question) > MAX_QUESTION_CHARS:
            raise HTTPException(413, f"The question is over the limit of {MAX_QUESTION_CHARS:,} characters.")
        if follows:
            await run_in_threadpool(self._stored, follows)
        return self._stream(body, lambda: Task(question, follows=follows), Run(question=question))

    async def investigate(self, request: Request) -> Response:
        body = await read_object(request)
        name = (optional(body, "alert", str) or "").strip() or None
        return self._stream(body, lambda: plan(self.service, name), outline(name))

    def _stream(self, body: dict[str, Any], task: Callable[[], Task], run: Run) -> Response:
        run.question = self.service.config.redactor.text(run.question)
        return self.streams.open(task, run, can_approve=bool(optional(body, "approvals", bool)))

    async def decide(self, request: Request) -> Response:
        approved = required(await read_object(request), "approve", bool)
        if not self.streams.decide(request.path_params["id"], approved):
            raise HTTPException(404, "No call is waiting for this approval any more.")
        return Response(status_code=204)

    def runs(self, request: Request) -> Response:
        limit = request.query_params.get("limit", str(LISTED_RUNS))
        if not (limit.isdecimal() and len(limit) < 9 and 1 <= int(limit) <= MAX_LISTED_RUNS):
            raise HTTPException(400, f"limit must be a whole number from 1 to {MAX_LISTED_RUNS}.")
        with_checks = request.query_params.get("checks") != "false"
        return JSONResponse(
            [run.to_json() for run in self.service.history.recent(int(limit), with_checks=with_checks)]
        )

    def run(self, request: Request) -> Response:
        return JSONResponse(self._stored(request.path_params["id"]).to_json())

    def events(self, request: Request) -> Response:
        run = self._stored(request.path_params["id"])
        events = self.service.history.events(run.id)
        if run.status != "running" and events[-1].name != "final":  # its process was killed
            events.append(Event.final(run))
        return JSONResponse([{"event": event.name, "data": event.data} for event in events])

    def evidence(self, request: Request) -> Response:
        run = self._stored(request.path_params["id"])
        return JSONResponse({"steps": supporting(run.answer or "", run.steps)})

    def _stored(self, run_id: str) -> Run:
        try:
            return self.service.history.get(run_id)
        except UsageError as error:
            raise HTTPException(404, str(error)) from None

    def tools(self, _: Request) -> Response:
        return self._masked([tool.summary() for _, tool in sorted(self.service.catalogue.tools.items())])

    def alerts(self, _: Request) -> Response:
        settings = self.service.config.settings
        if not (settings.alertmanager.url or settings.prometheus.url):
            return JSONResponse({"source": None, "firing": [], "muted": 0, "warnings": []})
        try:
            found = alerts.fetch(settings, Deadline.after(_ALERTS_SECONDS))
        except OpsagentError as error:
            raise HTTPException(502, f"The alerts could not be read: {error}") from None
        firing = [
            {
                "name": group[0].name,
                "severity": group[0].severity,
                "rank": group[0].rank,
                "summary": group[0].summary,
                "started": group[0].started and group[0].started.isoformat(),
                "count": len(group),
                "instances": list(dict.fromkeys(alert.instance for alert in group if alert.instance)),
            }
            for group in alerts.grouped(found.firing)
        ]
        return self._masked(
            {"source": found.source, "firing": firing, "muted": len(found.muted), "warnings": found.warnings}
        )

    def checks(self, _: Request) -> Response:
        """Runs nothing. A check that has no result yet is listed too, lest its silence pass for health."""
        declared = load_checks(self.service.config, self.service.catalogue)
        unrun = dict.fromkeys(("status", "summary", "checked", "since"))
        last = {name: {"name": name, **unrun} for name in declared}
        last |= {result["name"]: result for result in last_statuses(self.service.config)}
        return self._masked({"checks": list(last.values()), "problems": problems(declared)})

    def info(self, _: Request) -> Response:
        service = self.service
        return self._masked(
            {"version": __version__, "model": service.backend.name, "problems": service.catalogue.problems}
        )

    def _masked(self, data: object) -> Response:
        return JSONResponse(self.service.config.redactor.data(data))
