"""opsagent map: what was learnt of the user's system."""

from typing import Annotated

import typer

from opsagent.cli import options, screen
from opsagent.core.readings import Json
from opsagent.core.text import first_few

_NAMED = 12


def show_map(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(help="A service or a host; everything by default.", show_default=False)
    ] = "",
    as_json: options.Json = False,
    timeout: options.Timeout = None,
    config: options.ConfigFile = None,
) -> None:
    """Show the services and hosts that are known, what calls what, and what cannot be seen. Needs no model."""
    from opsagent.core.deadline import Deadline
    from opsagent.map.picture import picture, surroundings

    loaded = options.open_config(context, config)
    deadline = Deadline.after(timeout or loaded.settings.timeout)
    if loaded.environments:
        from opsagent.tools.environments.overview import by_environment, whole_map

        found = loaded.redactor.data(whole_map(loaded, deadline, name))
        parts = {f"== {place} ==\n": part for place, part in by_environment(found).items()}
    else:
        found = loaded.redactor.data(picture(surroundings(loaded, deadline, name), name))
        parts = {"": found}
    if as_json:
        screen.result_json(found)
    else:
        screen.result("\n\n".join(title + _text(part, in_detail=bool(name)) for title, part in parts.items()))
    for warning in found["warnings"]:
        screen.warn(warning)
    raise typer.Exit(1 if found.get("unread") else 0)


def _text(found: Json, in_detail: bool) -> str:
    links: dict[tuple[str, str], list[str]] = {}
    for link in found["links"]:
        target = (
            f"{link['to']} (seen in {link['seen_in']})"
            if in_detail and link["kind"] == "calls"
            else link["to"]
        )
        links.setdefault((link["from"], link["kind"]), []).append(target)
    parts: dict[str, dict[str, list[str]]] = {}
    for thing in found["things"]:
        parts.setdefault(thing["within"], {}).setdefault(f"{thing['kind']}s", []).append(thing["name"])
    lines = []
    for thing in found["things"]:
        if thing["within"] or thing["kind"] == "exporter":
            continue
        name, kind = thing["name"], ", ".join(filter(None, [thing["kind"], thing["type"]]))
        rows = {
            "also called": thing["aliases"] if in_detail else [],
            "runs on": links.get((name, "runs_on"), []),
            "calls": links.get((name, "calls"), []),
            **(parts.get(name, {}) if in_detail else {}),
            "quantities": thing["quantities"],
        }
        lines.append(f"{name} ({kind})")
        lines += [
            f"  {title}: {first_few(items, 100 if in_detail else _NAMED)}"
            for title, items in rows.items()
            if items
        ]
    if found["gaps"]:
        lines += ["", "Not seen:", *(f"  {gap['name']}: {gap['why']}" for gap in found["gaps"])]
    return "\n".join(lines) or "Nothing is known. Set prometheus.url, or logs.allow, in config.yaml."
