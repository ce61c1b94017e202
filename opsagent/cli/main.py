"""The entry point: the list of commands, and what becomes of errors and signals."""

import atexit
import gc
import io
import os
import signal
import sys
from types import FrameType
from typing import Annotated

import typer

from opsagent import __version__
from opsagent.cli import (
    ask,
    brief,
    check,
    investigate,
    mcp,
    model,
    options,
    runbook,
    runs,
    screen,
    serve,
    setup,
    tools,
)
from opsagent.cli.eval import evaluate
from opsagent.cli.map import show_map
from opsagent.core.errors import UsageError, explain

app = typer.Typer(
    name="opsagent",
    cls=options.Commands,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=options.RunCommand)(ask.ask)
app.command()(ask.chat)
app.command()(check.check)
app.command(cls=options.RunCommand)(investigate.investigate)
app.command()(brief.brief)
app.command("map")(show_map)
app.command()(runbook.runbook)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(setup.init)
app.command()(setup.doctor)
app.command("eval")(evaluate)
app.add_typer(tools.app, name="tools")
app.add_typer(runs.app, name="runs")
app.add_typer(model.app, name="model")


def _show_version(wanted: bool) -> None:
    if wanted:
        screen.result(f"opsagent {__version__}")
        raise typer.Exit


@app.callback()
def root(
    config: options.ConfigFile = None,
    env: options.Environment = None,
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """An assistant for people on call. Every figure in its answers comes from a tool."""


def main() -> None:
    # Nearly all that a short run allocates lives to its end, so searching it for cycles is wasted time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # cron sets no locale
    received: list[int] = []

    def interrupt(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    if check.is_named(sys.argv[1:]):
        check.main(app)
    try:
        app(prog_name="opsagent")
    except SystemExit as exit:
        sys.exit(128 + received[0] if received and exit.code == 130 else exit.code)
    except Exception as error:
        if os.environ.get("OPSAGENT_TRACEBACK"):
            raise
        screen.error(explain(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
