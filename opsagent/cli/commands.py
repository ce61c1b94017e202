"""The list of commands, and what becomes of errors and signals."""

import io
import os
import sys
from importlib import import_module
from itertools import pairwise
from typing import Annotated

import typer

from opsagent import __version__
from opsagent.cli import options, screen, signals
from opsagent.core.errors import UsageError, explain

# Each command's module in this package, with its function or its group of commands.
_COMMANDS = {
    "ask": ("ask", "ask"),
    "chat": ("ask", "chat"),
    "check": ("check", "check"),
    "investigate": ("investigate", "investigate"),
    "brief": ("brief", "brief"),
    "map": ("map", "show_map"),
    "runbook": ("runbook", "runbook"),
    "serve": ("serve", "serve"),
    "mcp": ("mcp", "mcp"),
    "init": ("setup", "init"),
    "doctor": ("setup", "doctor"),
    "eval": ("eval", "evaluate"),
    "tools": ("tools", "app"),
    "runs": ("runs", "app"),
    "model": ("model", "app"),
}


def _app(args: list[str]) -> typer.Typer:
    """A command line that opens with a command needs no other, and starts sooner without them."""
    app = typer.Typer(
        name="opsagent",
        cls=options.Commands,
        callback=root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in args[:1] if args and args[0] in _COMMANDS else _COMMANDS:
        module, attribute = _COMMANDS[name]
        command = getattr(import_module(f"opsagent.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=options.RunCommand if name in ("ask", "investigate") else None)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        screen.result(f"opsagent {__version__}")
        raise typer.Exit


def root(
    config: options.ConfigFile = None,
    env: options.Environment = None,
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """An assistant for people on call. Every figure in its answers comes from a tool."""


def _is_a_check(args: list[str]) -> bool:
    """Whether a command line is one for `check`, even where its options are wrong."""
    for previous, word in pairwise(["", *args]):
        is_value = previous.startswith("-") and "=" not in previous
        if word == "check" or not (is_value or word.startswith("-")):
            return word == "check"
    return False


def run() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # cron sets no locale
    received = signals.interrupt_on_signals()
    app = _app(sys.argv[1:])
    if _is_a_check(sys.argv[1:]):
        from opsagent.cli import check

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
