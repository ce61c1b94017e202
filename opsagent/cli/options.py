"""Options that several commands share, and what they open."""

import os
import re
import sys
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from opsagent.cli import screen
from opsagent.config.loading import Config, load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, UsageError, suggest
from opsagent.core.records import Call, Run, call_label
from opsagent.language.times import parse_duration

if TYPE_CHECKING:
    from opsagent.service import Service
    from opsagent.tools.toolbox import Grants

_ENVIRONMENT = "opsagent.environment"


class Commands(TyperGroup):
    """Gives --env to each command that takes --config, so that none has to hand it on."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        option = copy(next(param for param in self.params if param.name == "env"))
        option.expose_value = False
        commands = list(self.commands.values())
        for command in commands:
            commands += getattr(command, "commands", {}).values()
            if any(param.name == "config" for param in command.params):
                command.params.append(option)


def _pick(context: typer.Context, name: str | None) -> None:
    if name is not None:
        # As from a variable that is not set, which must not widen a command to all environments.
        if not name.strip():
            raise typer.BadParameter("is empty; name an environment, or write all")
        context.meta[_ENVIRONMENT] = name


class RunCommand(TyperCommand):
    """Under --json, a command line that cannot be parsed is printed as a run too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        as_json = "--json" in args  # parsing empties the list
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            # Typer exports no class for all usage errors.
            if as_json and hasattr(error, "format_message"):
                screen.result_json(Run(question="", status="error", error=error.format_message()).to_json())
            raise


def _seconds(text: str) -> float:
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    if seconds <= 0:
        raise typer.BadParameter("must be more than 0")
    return seconds


def _completing(context: typer.Context) -> "Service":
    from opsagent.service import Service

    return Service(load_config(config_flag(context, context.params.get("config"))))


def tool_names(context: typer.Context, incomplete: str) -> list[str]:
    """For the shell's completion, where an error has no place."""
    with suppress(OpsagentError):
        return sorted(_completing(context).catalogue.tools)
    return []


def run_ids(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    """Likewise. The question goes with each id as its description, less what a shell might act on."""
    with suppress(OpsagentError):
        runs = _completing(context).history.recent(20)
        return [(run.id, re.sub(r"[^\w.?]+", " ", run.question)[:60]) for run in runs]
    return []


ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="PATH", help="The config file.")]
Environment = Annotated[
    str | None,
    typer.Option(
        "--env", metavar="NAME", callback=_pick, help="One of the config's environments; by default all."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only the answer, and any warnings.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show the raw prompts and replies.")]
MaxSteps = Annotated[int | None, typer.Option(min=1, metavar="N", help="The most turns that the model gets.")]
Timeout = Annotated[
    float | None, typer.Option(parser=_seconds, metavar="S", help="The deadline, in seconds.")
]
Allow = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TOOL",
        autocompletion=tool_names,
        help="Let this mutating tool run without asking. Repeatable.",
    ),
]


def deadline(timeout: float | None) -> Deadline | None:
    return Deadline.after(timeout) if timeout else None


def config_flag(context: typer.Context, flag: Path | None) -> Path | None:
    """--config counts after the command or before it."""
    return flag or context.find_root().params.get("config")


def open_config(context: typer.Context, flag: Path | None) -> Config:
    flag = config_flag(context, flag)
    config = load_config(Path(flag) if flag else None, context.meta.get(_ENVIRONMENT))
    screen.mask_with(config.redactor)
    screen.reserve_stdout()
    return config


def open_service(context: typer.Context, flag: Path | None, deadline: Deadline | None = None) -> "Service":
    from opsagent.service import Service

    return Service(open_config(context, flag), screen.note, deadline)


def grants(service: "Service", allow: list[str] | None, typed: str = "") -> "Grants":
    """What the person at this command line allows: tools by --allow or by a yes, and paths that they typed."""
    from opsagent.tools.toolbox import Grants

    tools = service.catalogue.tools
    for name in allow or []:
        if name not in tools:
            raise UsageError(f"--allow: there is no tool {name!r}. {suggest(name, tools)}")

    def approve(call: Call) -> bool:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        if call.preview:
            screen.note(call.preview)
        return screen.confirm(f"Run {call_label(call.tool, call.params)}? It changes things.")

    return Grants(approve, _paths_in(typed), allowed=frozenset(allow or []))


def _paths_in(text: str) -> tuple[Path, ...]:
    quoted = [match[2] for match in re.finditer(r"""(["'`])(.+?)\1""", text)]
    words = re.findall(r"[^\s\"'`,;()<>，。？！：、]+", text) + re.findall(r"[\w~./@+-]+", text, re.ASCII)
    names = {os.path.expanduser(word.rstrip(".?!:")) for word in quoted + words if "/" in word or "." in word}
    found = (Path(os.path.realpath(name)) for name in names if name.strip("./") and os.path.exists(name))
    # "How full is /?" or "... /home?" names a filesystem, and does not open all that is in it.
    return tuple(path for path in found if not path.is_dir() or (len(path.parts) > 2 and not path.is_mount()))
