"""opsagent investigate."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from opsagent.cli import options
from opsagent.cli.draw import Display
from opsagent.core.records import Event


def investigate(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[ALERTNAME]", help="By default, the worst of what is firing.", show_default=False
        ),
    ] = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    quiet: options.Quiet = False,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    allow: options.Allow = None,
    config: options.ConfigFile = None,
) -> None:
    """Report on a firing alert: the evidence, the likely cause and the runbook's next steps.

    Exits 0 when answered or nothing is firing, 1 when incomplete, failed or the named alert is not firing,
    2 for bad usage, and 3 when no cause was found or the answer is in doubt.
    """
    from opsagent.investigate import NothingFiringError, outline, plan, report

    name = (name or "").strip() or None
    display = Display(as_json, quiet, verbose, partial(report, verbose=verbose))
    with display.failing_as(outline(name)):
        service = options.open_service(context, config)
        grants = options.grants(service, allow)
        events: Iterable[Event]
        try:
            task = plan(service, name, deadline=options.deadline(timeout))
            events = service.ask(replace(task, max_steps=max_steps, grants=grants))
        except NothingFiringError as nothing:
            display, events = replace(display, quiet=True), [Event.final(nothing.run)]
    raise typer.Exit(display.follow(events).exit_code)
