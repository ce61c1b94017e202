"""opsagent serve."""

from contextlib import suppress
from typing import Annotated

import typer

from opsagent.cli import options, screen
from opsagent.core.errors import UsageError


def serve(
    context: typer.Context,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs server.token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8080,
    config: options.ConfigFile = None,
) -> None:
    """Serve the web page and the HTTP API, and investigate the alerts that Alertmanager sends."""
    from opsagent.server import require_extra

    service = options.open_service(context, config)
    require_extra()
    from opsagent.server.app import Server

    _show_log()
    server = Server(service, host, port)
    for problem in service.catalogue.problems:
        screen.warn(problem)
    try:
        service.backend.warm()
    except UsageError as error:
        screen.warn(f"No question can be answered yet. {error}")
    screen.note(f"Serving on {server.url}, with {service.backend.name}")
    if server.made_token:
        with suppress(OSError):  # not by `screen`, which would mask the token
            typer.echo(f"The page, from any account: {server.url}/#token={server.made_token}", err=True)
    if service.config.settings.model.provider == "embedded" and (note := service.backend.selection.note):
        screen.note(note)
    with suppress(KeyboardInterrupt):  # uvicorn repeats the signal once it has shut down
        server.serve_until_stopped()


def _show_log() -> None:
    import logging

    class ToScreen(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show = {logging.INFO: screen.note, logging.WARNING: screen.warn}.get(record.levelno, screen.error)
            with suppress(OSError):  # a terminal that has gone is no reason to fail a run
                show(self.format(record))

    for name, level in (("opsagent.server", logging.INFO), ("uvicorn", logging.WARNING)):
        logging.getLogger(name).setLevel(level)
        logging.getLogger(name).addHandler(ToScreen())
