"""The `alerts` tool."""

from dataclasses import replace

from opsagent.analysis.alerts.firing import Alerts, fetch, grouped, with_known_names
from opsagent.analysis.alerts.report import headlines, observe
from opsagent.clients.machine import is_this_machine, machine_name
from opsagent.clients.prometheus.addresses import Address
from opsagent.core.records import Call, Result
from opsagent.map.names import means_all
from opsagent.tools.context import Context


def alerts(context: Context, name: str = "", host: str = "", silenced: bool = False) -> Result:
    found, now = fetch(context.config.settings, context.deadline), context.config.now()
    found = with_known_names(found, context.config, context.deadline)
    found = found.with_muted() if silenced else found
    name, host = name.strip(), "" if means_all(host) else host.strip()
    kept = found.named(name) if name else found
    seen = observe(_on(host, kept) if host else kept, now, name, host)
    found = found.where(lambda alert: not alert.heartbeat)
    if seen.values["firing"] or not found.firing:
        return seen
    # A misspelt name or host must not read as a quiet night.
    if host and not name:
        count = len(found.firing)
        rest = (
            f"{count} {'is' if count == 1 else 'are'} firing elsewhere: {headlines(grouped(found.firing))}."
        )
    else:
        rest = observe(replace(found, muted=[], pending=[]), now).text
    return replace(seen, text=f"{seen.text} {rest}", next_calls=[Call("alerts", {}, "all that is firing")])


def _on(host: str, alerts: Alerts) -> Alerts:
    wanted = [Address.parse(one) for one in ([host, machine_name()] if is_this_machine(host) else [host])]
    return alerts.where(
        lambda alert: any(one.means(Address.parse(label)) for one in wanted for label in alert.hosts)
    )
