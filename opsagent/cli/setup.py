"""opsagent init and doctor: getting a machine ready."""

import os
from dataclasses import asdict

import typer

from opsagent.cli import options, screen
from opsagent.config import paths
from opsagent.config.loading import SYSTEM_CONFIG, load_config, named_file
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError

_HEADER = """\
# Your settings for opsagent. The defaults are below, commented out. To change one, remove the "# "
# before it and before its section, such as `prometheus:`. `opsagent doctor` tests the result.
# ${VAR} reads the environment or the .env beside this file. Relative paths start at this file.

"""


def init(context: typer.Context, config: options.ConfigFile = None) -> None:
    """Write a starter config, with folders for your tools, checks and runbooks. Never overwrites."""
    named = named_file(options.config_flag(context, config))
    path = named or paths.config_home() / "config.yaml"
    for existing in (path, path if named else path.with_suffix(".yml")):
        if os.path.lexists(existing):
            raise UsageError(f"{existing} already exists, and was left as it is.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Keys and tokens may end up in it.
    with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(_starter())
    for folder in ("tools.d", "checks.d", "runbooks"):
        (path.parent / folder).mkdir(exist_ok=True)
    screen.result(str(path))
    if not named and os.path.exists(SYSTEM_CONFIG):
        screen.warn(f"this file is now read instead of {SYSTEM_CONFIG}")
    from opsagent.doctor.packs import fitting

    if packs := fitting(load_config(path)):
        screen.note(f"These packs of tools fit this host. To switch them on, set packs: [{', '.join(packs)}]")
    screen.note("Edit it, then try: opsagent doctor")


def _starter() -> str:
    """Commented out, so that a later version's defaults still reach this user."""
    _, _, defaults = (paths.BUNDLED / "config.yaml").read_text(encoding="utf-8").partition("\n\n")
    return _HEADER + "".join(f"# {line}\n" if line else "\n" for line in defaults.splitlines())


def doctor(
    context: typer.Context,
    as_json: options.Json = False,
    timeout: options.Timeout = None,
    config: options.ConfigFile = None,
) -> None:
    """Test each configured part. Downloads nothing, and sends no notification.

    Exits 0 if all that is configured works, 1 if a part fails, and 2 if the config cannot be read.
    """
    from opsagent.doctor.probes import Diagnosis, examine

    try:
        service = options.open_service(context, config)
    except UsageError as error:
        if as_json:
            screen.result_json([asdict(Diagnosis("config", "failed", str(error)))])
        raise
    findings = examine(service, Deadline.after(timeout or service.config.settings.tools.timeout))
    if as_json:
        screen.result_json([asdict(finding) for finding in findings])
    else:
        screen.table([[finding.status, finding.part, finding.detail] for finding in findings])
    raise typer.Exit(1 if any(finding.status == "failed" for finding in findings) else 0)
