"""opsagent ask, and opsagent chat."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opsagent.cli import attachments, model, options, screen
from opsagent.cli.draw import Display
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, UsageError
from opsagent.core.records import Event, Run

if TYPE_CHECKING:
    from opsagent.agent.state import Task
    from opsagent.service import Service


def ask(
    context: typer.Context,
    question: Annotated[
        list[str] | None, typer.Argument(help="What you want to know.", show_default=False)
    ] = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    quiet: options.Quiet = False,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    allow: options.Allow = None,
    file: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", readable=False, help="Take a file as evidence; - is standard input. Repeatable."
        ),
    ] = None,
    no_stdin: Annotated[bool, typer.Option("--no-stdin", help="Do not read standard input.")] = False,
    follow_up: Annotated[
        bool, typer.Option("--continue", "-c", help="Ask a follow-up to the last run.")
    ] = False,
    resume: Annotated[
        str | None,
        typer.Option(metavar="ID", autocompletion=options.run_ids, help="Go on with an interrupted run."),
    ] = None,
    config: options.ConfigFile = None,
) -> None:
    """Answer a question from what the tools show.

    Exits 0 when answered, 1 when incomplete or failed, 2 for bad usage, and 3 for an answer in doubt.
    """
    from opsagent.agent.state import Task
    from opsagent.service import check_question

    text, display = " ".join(question or []), Display(as_json, quiet, verbose)
    with display.failing_as(Run(question=text)):
        if resume and (text or follow_up or file):
            raise UsageError("--resume goes on with that run's own question, so it takes no other input.")
        if not resume and not text.strip():
            raise UsageError('Give a question, such as: opsagent ask "How much memory is free?"')
        if not resume:
            check_question(text)
        deadline = options.deadline(timeout)
        service = options.open_service(context, config, deadline)
        model.prepare(service, quiet)
        task = Task(
            text,
            max_steps=max_steps,
            deadline=deadline,
            grants=options.grants(service, allow, text),
            streams=display.streams,
        )
        if resume:
            events = _resumed(service, resume, task)
        else:
            # Half the time at most, so that an endless pipe leaves some for the answer.
            reading = Deadline.after((timeout or service.config.settings.timeout) / 2)
            evidence = attachments.read(service, file or [], not no_stdin, reading)
            follows = _last_run(service) if follow_up else None
            events = service.ask(replace(task, evidence=evidence, follows=follows))
    raise typer.Exit(display.follow(events).exit_code)


def _resumed(service: "Service", run_id: str, task: "Task") -> Iterable[Event]:
    if not (run := service.history.get(run_id)).never_began:
        return service.resume(run_id, task)
    from opsagent.investigate import NothingFiringError
    from opsagent.server.unbegun import first_task

    try:
        first = first_task(service, run, task.deadline)
    except NothingFiringError as nothing:
        return [Event.final(replace(nothing.run, id=run.id))]
    return service.resume(run_id, replace(first, max_steps=task.max_steps, grants=task.grants))


def _last_run(service: "Service") -> str:
    for run in service.history.recent(1, with_checks=False):
        return run.id
    raise UsageError("--continue: there is no earlier run.")


def chat(
    context: typer.Context,
    verbose: options.Verbose = False,
    quiet: options.Quiet = False,
    max_steps: options.MaxSteps = None,
    timeout: options.Timeout = None,
    allow: options.Allow = None,
    follow_up: Annotated[bool, typer.Option("--continue", "-c", help="Start from the last run.")] = False,
    config: options.ConfigFile = None,
) -> None:
    """Ask questions one after another, each knowing those before. End with exit or Ctrl-D.

    Exits 1 if none of them was answered with its changes made.
    """
    from opsagent.agent.state import Task

    service, display = options.open_service(context, config), Display(False, quiet, verbose)
    model.prepare(service, quiet)
    earlier = service.earlier(_last_run(service)) if follow_up else []
    grants, outcomes = options.grants(service, allow), []
    for question in _questions():
        grants = replace(grants, readable=grants.readable + options.grants(service, allow, question).readable)
        task = Task(
            question,
            "ask",
            max_steps,
            options.deadline(timeout),
            grants,
            earlier=earlier,
            streams=display.streams,
        )
        try:
            earlier.append(display.follow(service.ask(task)))
            outcomes.append("error" if earlier[-1].unmade else earlier[-1].status)
        except OpsagentError as error:
            screen.error(str(error))
            outcomes.append("error")
    raise typer.Exit(1 if outcomes and "answered" not in outcomes else 0)


def _questions() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 - importing it gives input() line editing
    while True:
        try:
            line = screen.read_line("opsagent> ").strip()
        except EOFError:
            return
        if line.lower() in ("exit", "quit", "/exit", "/quit"):
            return
        if line:
            yield line
