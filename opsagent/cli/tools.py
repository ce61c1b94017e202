"""opsagent tools: list, check, new and run."""

import os
import re
import shutil
from typing import TYPE_CHECKING, Annotated, Any

import typer

from opsagent.cli import options, screen
from opsagent.cli.draw import draw_charts
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.records import Call

if TYPE_CHECKING:
    from opsagent.config.loading import Config
    from opsagent.tools.declaration import Tool

app = typer.Typer(help="List, validate, scaffold and run tools.", no_args_is_help=True)

_TEMPLATE = """\
name: "{name}"
# The model chooses a tool by its description and examples, so write them as people would ask.
description: Total size of a folder on this machine.
params:
  folder: {{type: string, description: An absolute path, pattern: '/.*'}}
examples:
  - ask: How big is /var/log?
    params: {{folder: /var/log}}
# One runner: command, http, promql, prompt or python.
command: [du, -sh, "{{{{ folder }}}}"]
timeout: 10
mutates: false
"""


@app.command("list")
def list_tools(
    context: typer.Context, as_json: options.Json = False, config: options.ConfigFile = None
) -> None:
    """Show the tools that the model can call."""
    catalogue = options.open_service(context, config).catalogue
    tools = sorted(catalogue.tools.values(), key=lambda tool: tool.name)
    if as_json:
        screen.result_json([tool.summary() for tool in tools])
    else:
        screen.table(
            [
                [tool.name, _params(tool), tool.description + " [mutates]" * bool(tool.mutates)]
                for tool in tools
            ]
        )
    for problem in catalogue.problems:
        screen.warn(problem)


def _params(tool: "Tool") -> str:
    return " ".join(name + "?" * (not param.is_required) for name, param in tool.params.items())


@app.command()
def check(context: typer.Context, config: options.ConfigFile = None) -> None:
    """Validate every tool file and convention. Exits 2 if one is bad."""
    from opsagent.map.declaration import load_conventions
    from opsagent.tools.loader import load_tools

    opened = options.open_config(context, config)
    catalogue = load_tools(opened, thorough=True)
    tools = catalogue.tools.values()
    problems = [*catalogue.problems, *filter(None, map(_unloadable, tools))]
    problems += load_conventions(opened, thorough=True)[1]
    for tool in tools:
        if tool.command and not _installed(tool.command[0], tool, opened):
            screen.warn(f"{tool.path}: command: the program {tool.command[0]} is not installed here")
    for problem in problems:
        screen.error(problem)
    if problems:
        raise typer.Exit(2)
    screen.result(f"{len(tools)} tools are valid.")


def _installed(program: str, tool: "Tool", config: "Config") -> bool:
    return bool(
        shutil.which(tool.path.parent / program if "/" in program else program, path=config.env.get("PATH"))
    )


def _unloadable(tool: "Tool") -> str | None:
    from opsagent.tools.runners.python import check_signature

    try:
        if tool.python:
            check_signature(tool)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - importing a user's module may raise anything
        return f"{tool.path}: python: {error}"
    return None


@app.command()
def new(context: typer.Context, name: str, config: options.ConfigFile = None) -> None:
    """Write a working tool file to edit, in the tools.d beside the config."""
    from opsagent.tools.declaration import NAME

    if not re.fullmatch(NAME, name):
        raise UsageError(
            f"{name!r} cannot be a tool's name: use letters, digits, _ and -, starting with a letter."
        )
    path = options.open_config(context, config).folder / "tools.d" / f"{name}.yaml"
    for existing in (path, path.with_suffix(".yml")):
        if os.path.lexists(existing):
            raise UsageError(f"{existing} already exists.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_TEMPLATE.format(name=name), encoding="utf-8")
    screen.result(str(path))
    screen.note(f"Edit it, then try: opsagent tools run {name} folder=/var/log")


@app.command()
def run(
    context: typer.Context,
    name: str,
    pairs: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", show_default=False)] = None,
    as_json: options.Json = False,
    allow: options.Allow = None,
    config: options.ConfigFile = None,
) -> None:
    """Make one call, with no model. Exits 0 if it is ok or empty, 3 if it found no cause for a symptom, else 1."""
    params: dict[str, Any] = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals or key in params:
            raise UsageError(f"{key} is given twice." if equals else f"Write {pair!r} as KEY=VALUE.")
        params[key] = value
    service = options.open_service(context, config)
    for problem in service.catalogue.problems:
        screen.warn(problem)
    tool = service.catalogue.tools.get(name)
    deadline = Deadline.after(max(service.config.settings.timeout, (tool and tool.timeout) or 0))
    step = service.toolbox.run(Call(name, params), deadline, options.grants(service, allow))
    if as_json:
        screen.result_json(step.to_json())
    elif step.succeeded:
        screen.result(step.observation)
        draw_charts(step)
    else:
        screen.note(f"{step.status}: {step.observation}", "red")
    for warning in step.warnings:
        screen.warn(warning)
    is_unexplained = (
        step.report and (step.report["symptom"] or step.status != "ok") and not step.report["cause"]
    )
    raise typer.Exit(1 if not step.succeeded else 3 if is_unexplained else 0)
