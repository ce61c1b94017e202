"""Serves one client on standard input and output."""

import os
import threading
from contextlib import nullcontext

import anyio
from mcp.server.stdio import stdio_server

from opsagent.core.deadline import in_background
from opsagent.core.records import Run
from opsagent.server.jobs import Job
from opsagent.server.mcp.offering import Offering
from opsagent.server.mcp.protocol import build
from opsagent.service import Service


def offer(service: Service, allowed: frozenset[str]) -> Offering:
    # The embedded model takes one prompt at a time.
    turn = threading.Lock() if service.config.settings.model.provider == "embedded" else nullcontext()

    def see_through(job: Job) -> Run:
        with turn:
            with job.deadline.paused():  # a first download may take longer than any run should
                service.backend.pull(job.deadline)
            *_, final = job.begin(job)
        return Run.from_json(final.data)

    return Offering(service, see_through, allowed)


def serve(offering: Offering) -> None:
    """Until the client closes our input."""

    async def converse() -> None:
        server = build(offering)
        async with stdio_server(stdout=anyio.wrap_file(wire)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    # From here on, whatever else writes to standard output reaches standard error.
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace", closefd=False)
    os.dup2(2, 1)
    # On a thread of its own, since a read of the input cannot be interrupted, and a signal must end us.
    in_background(lambda: anyio.run(converse)).result()
