"""opsagent runs: list, show and report."""

from datetime import tzinfo
from textwrap import indent
from typing import Annotated

import typer

from opsagent.cli import options, report, screen
from opsagent.cli.draw import draw_raw, sparkline
from opsagent.core.errors import UsageError
from opsagent.core.records import Run
from opsagent.core.text import one_line
from opsagent.history.index import Search
from opsagent.history.timeline import local_time, standing, timeline

app = typer.Typer(help="List, search, show and write up past runs.", no_args_is_help=True)

Markdown = Annotated[bool, typer.Option("--markdown", help="Print an incident timeline, for a post-mortem.")]


@app.command("list")
def list_runs(
    context: typer.Context,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many.")] = 20,
    search: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Words of the question, the calls or the answer.")
    ] = None,
    status: Annotated[str | None, typer.Option(help="answered, incomplete, error or running.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 12h, yesterday or a date.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only runs that began before then.")
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="ID", help="The next page: runs older than this one.")
    ] = None,
    as_json: options.Json = False,
    markdown: Markdown = False,
    config: options.ConfigFile = None,
) -> None:
    """Show the latest runs, newest first."""
    _one_format(as_json, markdown)
    service = options.open_service(context, config)
    wanted = Search.typed(service.config.now(), search, status, since, until, before)
    runs, zone = service.history.search(wanted, limit), service.config.zone
    if as_json:
        screen.result_json([run.to_json() for run in runs])
    elif not runs:
        screen.note("There are no runs yet." if wanted == Search() else "No run matches.")
    elif markdown:
        screen.result("\n\n".join(timeline([run], zone) for run in runs))
    else:
        screen.table([_row(run, zone) for run in runs])


def _row(run: Run, zone: tzinfo) -> list[str]:
    started = f"{local_time(run.started, zone):%Y-%m-%d %H:%M}"
    return [run.id, started, run.kind, standing(run), one_line(run.question, 80)]


@app.command()
def show(
    context: typer.Context,
    run_id: Annotated[
        str, typer.Argument(metavar="ID", help="A run's id, or its start.", autocompletion=options.run_ids)
    ],
    as_json: options.Json = False,
    markdown: Markdown = False,
    verbose: options.Verbose = False,
    config: options.ConfigFile = None,
) -> None:
    """Show one run: its calls, what they observed, and the answer."""
    _one_format(as_json, markdown)
    service = options.open_service(context, config)
    run = service.history.get(run_id)
    for event in service.history.events(run.id) if verbose else []:
        draw_raw(event)
    if as_json:
        screen.result_json(run.to_json())
    elif markdown:
        screen.result(timeline([*service.earlier(run.follows), run], service.config.zone))
    else:
        screen.result(_text(run, service.config.zone))


app.command()(report.report)


def _one_format(as_json: bool, markdown: bool) -> None:
    if as_json and markdown:
        raise UsageError("Give either --json or --markdown.")


def _text(run: Run, zone: tzinfo) -> str:
    follows = f", following {run.follows}" if run.follows else ""
    started = f"{local_time(run.started, zone):%Y-%m-%d %H:%M:%S %Z}"
    model = run.model or "no model"
    parts = [f"Run {run.id}{follows}, {started}, with {model}: {standing(run)}\n{run.question}"]
    parts += run.stated
    for step in run.steps:
        charts = [sparkline(chart) for chart in step.charts[:3] if len(chart.points) > 1]
        parts.append(
            f"> {step.label}: {step.status}\n" + indent("\n".join([step.observation, *charts]), "  ")
        )
    notes = [
        *([f"verdict: {run.verdict}"] if run.verdict else []),
        *([f"unverified: {', '.join(run.unverified)}"] if run.unverified else []),
        *(f"warning: {warning}" for warning in run.warnings),
        *([f"error: {run.error}"] if run.error else []),
    ]
    return "\n\n".join(part.rstrip() for part in [*parts, run.answer, "\n".join(notes)] if part)
