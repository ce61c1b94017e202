"""opsagent model: the embedded model."""

import os
import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import typer

from opsagent.cli import options, screen
from opsagent.core.errors import UsageError
from opsagent.language import amounts
from opsagent.language.times import parse_duration

if TYPE_CHECKING:
    from opsagent.service import Service

app = typer.Typer(help="Manage the embedded model.", no_args_is_help=True)


def prepare(service: "Service", quiet: bool) -> None:
    """For a command that people ask with: keep the model loaded if one is there, and explain an unusual model."""
    if service.config.settings.model.provider != "embedded":
        return
    if given := os.environ.get("OPSAGENT_KEEP_LOADED"):
        try:
            service.backend.keep_loaded = parse_duration(given)
        except ValueError as error:
            raise UsageError(f"$OPSAGENT_KEEP_LOADED: {error}") from None
    elif any(map(os.isatty, (0, 1, 2))):
        service.backend.keep_loaded = service.config.settings.model.keep_loaded
    if not quiet and (note := service.backend.selection.note):
        screen.note(note)


@app.command()
def pull(context: typer.Context, config: options.ConfigFile = None) -> None:
    """Fetch the embedded model now, so that no question waits for it or needs the network."""
    from opsagent.models.backend import Backend

    service = options.open_service(context, config)
    backend, settings = service.backend, service.config.settings.model
    if settings.by_key_alone:
        # Asking for the embedded model says more than a key that is in the environment.
        name, passed_over = settings.defaults.embedded, (settings.provider,)
        settings = replace(
            settings, provider="embedded", harness="guided", name=name, passed_over=passed_over
        )
        backend = Backend(settings, screen.note)
    backend.pull(best=True)
    if settings.provider == "embedded":
        screen.result(f"{backend.name} is ready.")
        if note := backend.selection.note:
            screen.note(note)
    else:
        screen.result(f"No model was fetched, since questions go to {backend.name}.")
        screen.note("For the embedded model, set model.provider to embedded.")


@app.command()
def status(context: typer.Context, as_json: options.Json = False, config: options.ConfigFile = None) -> None:
    """Say which model answers, which are installed, and whether one is loaded."""
    from opsagent.models.embedded import catalog, warm

    service = options.open_service(context, config)
    backend, provider = service.backend, service.config.settings.model.provider
    note = backend.selection.note if provider == "embedded" else ""
    installed, daemon = catalog.installed(), max(warm.loaded(), key=lambda one: one.unloads_at, default=None)
    left = max(0, round(daemon.unloads_at - time.time())) if daemon else 0
    if as_json:
        loaded = daemon and {
            "name": daemon.name,
            "pid": daemon.pid,
            "memory_bytes": daemon.memory_bytes,
            "unloads_at": datetime.fromtimestamp(daemon.unloads_at, UTC).isoformat(timespec="seconds"),
            "unloads_in_seconds": left,
        }
        models = [{"name": name, "disk_bytes": size} for name, size in installed.items()]
        screen.result_json(
            {"model": backend.name, "note": note or None, "installed": models, "loaded": loaded}
        )
        return
    screen.result(f"Questions go to {backend.name}. {note}".strip())
    listed = ", ".join(f"{name} ({amounts.size(size)})" for name, size in installed.items())
    screen.result(f"Installed: {listed or 'none; `opsagent model pull` fetches it'}.")
    if daemon:
        memory = f"{amounts.size(daemon.memory_bytes)} of memory"
        screen.result(
            f"Loaded: {daemon.name}, process {daemon.pid}, {memory}. It unloads in {amounts.span(left)}."
        )
    else:
        screen.result("Loaded: none.")


@app.command()
def stop(config: options.ConfigFile = None) -> None:
    """Unload the model that an earlier question left in memory."""
    from opsagent.models.embedded import warm

    names = sorted({daemon.name for daemon in warm.stop()})
    screen.result(f"Unloaded {', '.join(names)}." if names else "No model is loaded.")
