"""opsagent runs report: a status update or a postmortem draft, from stored runs."""

from enum import StrEnum
from typing import Annotated

import typer

from opsagent.cli import options, screen


class Form(StrEnum):
    update = "update"
    postmortem = "postmortem"


def report(
    context: typer.Context,
    run_ids: Annotated[
        list[str],
        typer.Argument(metavar="ID...", help="The runs of one incident.", autocompletion=options.run_ids),
    ],
    form: Annotated[Form, typer.Option("--as", help="Lines for a chat, or a Markdown draft.")] = Form.update,
    config: options.ConfigFile = None,
) -> None:
    """Write up an incident from what its runs measured and did. Needs no model."""
    from opsagent.shift import writeup
    from opsagent.shift.incident import reconstruct

    service = options.open_service(context, config)
    runs = [service.history.get(one) for one in run_ids]
    incident = reconstruct([*runs, *(one for run in runs for one in service.earlier(run.follows))])
    write = writeup.update if form is Form.update else writeup.postmortem
    screen.result(write(incident, service.config.zone))
