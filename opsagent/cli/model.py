"""opsagent model: the embedded model."""

import typer

from opsagent.cli import options, screen

app = typer.Typer(help="Manage the embedded model.", no_args_is_help=True)


@app.command()
def pull(context: typer.Context, config: options.ConfigFile = None) -> None:
    """Fetch the embedded model now, so that no question waits for it or needs the network."""
    service = options.open_service(context, config)
    service.backend.pull()
    if service.config.settings.model.provider == "embedded":
        screen.result(f"{service.backend.name} is ready.")
    else:
        screen.result(f"No model was fetched, since questions go to {service.backend.name}.")
        screen.note("For the embedded model, set model.provider to embedded.")
