"""The routes that say how things stand. They run on a thread, since they read files or the network."""

from contextlib import suppress
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from opsagent import __version__
from opsagent.analysis.alerts import history
from opsagent.analysis.alerts.firing import Alert, fetch, grouped
from opsagent.clients.runbooks.library import load_library
from opsagent.core.database import StorageError
from opsagent.core.deadline import Deadline
from opsagent.core.errors import InvalidCallError, OpsagentError, UsageError
from opsagent.core.readings import Entity, Json
from opsagent.map.picture import picture, surroundings
from opsagent.server import runbooks
from opsagent.server.checks import standings
from opsagent.server.runner import Runner
from opsagent.service import Service
from opsagent.shift.brief import gather

_READING_SECONDS = 10
# Looking up an investigation takes a query, and in a storm nobody reads to the end of the list.
_LINKED_ALERTS = 100


@dataclass
class StatusRoutes:
    service: Service
    runner: Runner | None = None

    def routes(self) -> list[Route]:
        return [
            Route("/tools", self.tools),
            Route("/alerts", self.alerts),
            Route("/alerts/resolved", self.resolved),
            Route("/brief", self.brief),
            Route("/map", self.map),
            Route("/checks", self.checks),
            Route("/runbook", self.runbook),
            Route("/info", self.info),
        ]

    def tools(self, _: Request) -> Response:
        return self._masked([tool.summary() for _, tool in sorted(self.service.catalogue.tools.items())])

    def alerts(self, _: Request) -> Response:
        settings = self.service.config.settings
        if not (settings.alertmanager.url or settings.prometheus.url):
            return JSONResponse({"source": None, "firing": [], "muted": 0, "warnings": []})
        try:
            found = fetch(settings, Deadline.after(_READING_SECONDS))
        except OpsagentError as error:
            raise HTTPException(502, f"The alerts could not be read: {error}") from None
        firing = self._groups(grouped(found.firing))
        return self._masked(
            {"source": found.source, "firing": firing, "muted": len(found.muted), "warnings": found.warnings}
        )

    def map(self, request: Request) -> Response:
        name = request.query_params.get("name", "")
        try:
            known = surroundings(self.service.config, Deadline.after(_READING_SECONDS), name)
            return self._masked(picture(known, name))
        except InvalidCallError as error:
            raise HTTPException(404, str(error)) from None
        except OpsagentError as error:
            raise HTTPException(502, f"The map could not be learnt: {error}") from None

    def resolved(self, _: Request) -> Response:
        config = self.service.config
        try:
            ended = history.resolved(config.settings, Deadline.after(_READING_SECONDS), config.now())
        except OpsagentError as error:
            raise HTTPException(502, f"The resolved alerts could not be read: {error}") from None
        by_name: dict[str, list[Alert]] = {}
        for alert in ended:
            if not alert.heartbeat:
                by_name.setdefault(alert.name, []).append(alert)
        return self._masked(self._groups(list(by_name.values())[:_LINKED_ALERTS]))

    def _groups(self, groups: list[list[Alert]]) -> list[Json]:
        return [
            {
                "name": group[0].name,
                "severity": group[0].severity,
                "rank": group[0].rank,
                "summary": group[0].summary,
                "started": group[0].started and group[0].started.isoformat(),
                "ended": group[0].ended and group[0].ended.isoformat(),
                "count": len(group),
                "instances": list(dict.fromkeys(alert.instance for alert in group if alert.instance)),
                "heartbeat": group[0].heartbeat,
                "investigation": self._investigation(group[0].entity) if n < _LINKED_ALERTS else None,
            }
            for n, group in enumerate(groups)
        ]

    def brief(self, request: Request) -> Response:
        try:
            return self._masked(
                gather(self.service, request.query_params.get("since", "12h")[:100]).to_json()
            )
        except UsageError as error:
            raise HTTPException(400, str(error)) from None

    def checks(self, _: Request) -> Response:
        found = standings(self.service)
        for check in found["checks"]:
            check["investigation"] = self._investigation(Entity("check", check["name"]))
        return self._masked(found)

    def _investigation(self, about: Entity) -> Json | None:
        """The newest. A history that cannot be read is no reason to hide what is wrong now."""
        with suppress(StorageError):
            for run in self.service.history.investigations([about], 1):
                return {"id": run.id, "status": run.status, "started": run.started}
        return None

    def runbook(self, request: Request) -> Response:
        config, query = self.service.config, request.query_params
        library = load_library(config, Deadline.after(_READING_SECONDS)).runbooks
        title = query.get("title", "")
        if not (found := runbooks.find(library, query.get("path", ""), title)):
            raise HTTPException(404, "This runbook is not among the runbooks any more.")
        return self._masked(runbooks.rendered(found, config.redactor.text(found.text), title, library))

    def info(self, _: Request) -> Response:
        service = self.service
        now = service.config.now()
        return self._masked(
            {
                "version": __version__,
                "model": service.backend.name,
                "problems": service.catalogue.problems,
                "timezone": getattr(now.tzinfo, "key", None),
                "utc_offset": f"{now:%z}",
            }
        )

    def _masked(self, data: object) -> Response:
        return JSONResponse(self.service.config.redactor.data(data))
