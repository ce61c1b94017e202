"""opsagent mcp."""

from typing import Annotated

import typer

from opsagent.cli import options, screen


def mcp(
    context: typer.Context,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TOOL",
            autocompletion=options.tool_names,
            help="Also offer this mutating tool. Repeatable.",
        ),
    ] = None,
    config: options.ConfigFile = None,
) -> None:
    """Serve the tools, ask, investigate, check and the runbooks to an MCP client, on stdio."""
    from opsagent.clients.mcp import require_sdk

    service = options.open_service(context, config)
    require_sdk()
    allowed = options.grants(service, allow).allowed
    from opsagent.server.mcp import stdio

    offering = stdio.offer(service, allowed)
    for problem in (*service.catalogue.problems, *offering.problems):
        screen.warn(problem)
    stdio.serve(offering)
