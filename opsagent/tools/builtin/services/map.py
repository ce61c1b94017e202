"""The service_map tool."""

from opsagent.analysis.health.wording import counted
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import first_few
from opsagent.map.names import means_all
from opsagent.map.records import Thing
from opsagent.map.surroundings import Surroundings
from opsagent.tools.context import Context

_NAMED, _ROWS = 8, 25


def service_map(context: Context, subject: str = "") -> Result:
    known, name = (
        Surroundings(context.config, context.deadline),
        "" if means_all(subject) else subject.strip(),
    )
    things = [thing.whole for thing in known.system.find(name)] if name else known.services
    if name and not things:
        raise known.system.unknown(name, "service", "host")
    host = things[0] if name and things[0].kind == "host" else None
    if name and not host and len(things) == 1:
        return _one(known, things[0])
    found = known.system.on_host(host) if host else things
    if not found:
        return Result(f"No service is known{f' on {host.name}' if host else ''}.", status="empty")
    lead = f"{host.name} runs" if host else "There is" if len(found) == 1 else "There are"
    lead += (
        f" {counted(len(found), 'service')}: {first_few([service.name for service in found], 2 * _NAMED)}."
    )
    return Result(
        "\n".join([lead, "", *(sentence(known, service) for service in found[:_ROWS])]),
        named={"services": Reading(host.entity if host else None, "services", len(found), statistic="count")},
        entities=[service.entity for service in found],
    )


def sentence(known: Surroundings, service: Thing) -> str:
    hosts = f" on {first_few(service.hosts, _NAMED)}" if service.hosts else ""
    instances = counted(len(service.instances), "instance") if service.instances else "no known instance"
    text = f"{service.name} has {instances}{hosts}."
    if needed := known.depends_on(service.name):
        text += f" It depends on {first_few(needed, _NAMED)}."
    if users := known.used_by(service.name):
        text += f" It is used by {first_few(users, _NAMED)}."
    return text


def details(known: Surroundings, service: Thing) -> list[str]:
    rows = {
        "Also called": service.aliases,
        "Instances": service.instances,
        "Logs": [*map(str, known.logs(service)), *known.log_sources(service)],
        "Runbooks": [f"{title} ({path})" for title, path in known.runbooks(service)],
        "Quantities": service.quantities,
    }
    for quantity in ("requests", "latency"):
        signal = service.signal(quantity)
        rows[quantity.capitalize()] = signal.measure.metrics if signal else []
    return [f"{title}: {first_few(items, 3 * _NAMED) or 'none known'}" for title, items in rows.items()]


def _one(known: Surroundings, service: Thing) -> Result:
    name, needed = service.name, known.depends_on(service.name)
    return Result(
        "\n".join([sentence(known, service), "", *details(known, service)]),
        subject=name,
        named={"instances": Reading(service.entity, "instances", len(service.instances), statistic="count")},
        entities=[
            *(host.entity for host in known.system.hosts_of(service)),
            *(Entity("service", other) for other in [*needed, *known.used_by(name)]),
            service.entity,
        ],
        next_calls=[
            Call("service_health", {"service": other}, f"{name} depends on it") for other in needed[:4]
        ],
    )
