"""/mcp in `opsagent serve`. The SDK is loaded with the first request."""

import threading
from importlib import import_module
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from opsagent.clients.mcp import require_sdk
from opsagent.core.errors import UsageError
from opsagent.core.records import Run
from opsagent.server.jobs import Job
from opsagent.server.mcp.offering import Offering
from opsagent.server.runner import Runner
from opsagent.service import Service


class McpRoute:
    """An ASGI application. It keeps no sessions, so a restart of the server loses a client nothing."""

    def __init__(self, service: Service, runner: Runner) -> None:
        self._runner = runner
        self._offering = Offering(service, self._see_through)
        self._server: Any = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._server is None:
            try:
                require_sdk()
            except UsageError as error:
                raise HTTPException(501, str(error)) from None
            protocol = await run_in_threadpool(import_module, "opsagent.server.mcp.protocol")
            self._server = self._server or protocol.build(self._offering)
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, json_cancel_on_disconnect=True
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    def _see_through(self, job: Job) -> Run:
        """In the same queue, and under the same limit, as the API's runs."""
        ended = threading.Event()
        job.watchers.add(lambda: ended.set() if job.ended else None)
        self._runner.submit(job)
        ended.wait()
        return Run.from_json(job.events[-1].data)
