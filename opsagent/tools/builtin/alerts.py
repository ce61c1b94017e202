"""The `alerts` tool."""

from dataclasses import replace

from opsagent.records import Observation
from opsagent.sources.alert_text import observe
from opsagent.sources.alerts import fetch
from opsagent.tools.context import Context


def alerts(context: Context, name: str = "", silenced: bool = False) -> Observation:
    found, now = fetch(context.config.settings, context.deadline), context.config.now()
    found = found.with_muted() if silenced else found
    if not name.strip():
        return observe(found, now)
    named = observe(found.named(name), now, name)
    if named.values["firing"] or not found.firing:
        return named
    # A misspelt name must not read as a quiet night.
    return replace(named, text=f"{named.text} {observe(replace(found, muted=[], pending=[]), now).text}")
