"""opsagent runbook."""

from typing import Annotated

import typer

from opsagent.cli import options, screen
from opsagent.core.deadline import Deadline
from opsagent.core.errors import InvalidCallError, UsageError


def runbook(
    context: typer.Context,
    query: Annotated[
        list[str], typer.Argument(help="An alert's name, its runbook_url, a symptom or a file.")
    ],
    as_json: options.Json = False,
    config: options.ConfigFile = None,
) -> None:
    """Find a runbook and show it. No model is used. That there is none is a result too, and exits 0."""
    from opsagent.clients.runbooks.blocks import parse, section
    from opsagent.clients.runbooks.library import load_library
    from opsagent.clients.runbooks.quoting import Quote, render
    from opsagent.clients.runbooks.search import search

    opened, text = options.open_config(context, config), " ".join(query)
    library = load_library(opened, Deadline.after(opened.settings.tools.timeout))
    try:
        matches = search(library.runbooks, text)
    except InvalidCallError as error:
        raise UsageError(str(error)) from None
    for warning in library.warnings:
        screen.warn(warning)
    if as_json:
        found = [
            {"title": match.title, "path": str(match.runbook.path), "exact": match.exact} for match in matches
        ]
        screen.result_json({"matches": found})
    elif not matches:
        screen.result(f"There is no runbook for {text}.")
    else:
        best, *others = matches
        blocks = section(parse(best.runbook.text), best.heading)
        screen.result(render([Quote(best.title, best.runbook.file, tuple(blocks), exact=best.exact)]))
        for match in others:
            screen.note(f"See also: {match.title} ({match.runbook.file})", dim=True)
