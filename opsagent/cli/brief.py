"""opsagent brief: one screen for a handover, or for a morning cron job."""

from typing import Annotated

import typer

from opsagent.cli import options, screen
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError

_SENDING_SECONDS = 20


def brief(
    context: typer.Context,
    since: Annotated[str, typer.Option(metavar="TIME", help="Such as 12h, yesterday or a time.")] = "12h",
    notify: Annotated[
        bool, typer.Option("--notify", help="Send it to the `notify` destinations too.")
    ] = False,
    as_json: options.Json = False,
    timeout: options.Timeout = None,
    config: options.ConfigFile = None,
) -> None:
    """Show what fired, what is firing or silenced, what changed, failing checks and risks. Needs no model."""
    from opsagent.clients.notify import Message, send
    from opsagent.shift.brief import gather

    service = options.open_service(context, config)
    if notify and not service.config.settings.notify:
        raise UsageError(
            "--notify: there is nowhere to send it. Add an Apprise URL to `notify` in config.yaml."
        )
    found = gather(service, since, options.deadline(timeout))
    if as_json:
        screen.result_json(found.to_json())
    else:
        screen.result(f"{found.title}\n{found.body}")
    failures = []
    if notify:
        # With time of its own: a brief that says the sources hung is the one most worth sending.
        failures = send(service.config, Message(found.title, found.body), Deadline.after(_SENDING_SECONDS))
    for failure in failures:
        screen.error(failure)
    raise typer.Exit(int(found.failed or bool(failures)))
