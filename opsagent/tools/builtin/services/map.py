"""The service_map tool."""

from opsagent.analysis.health.wording import counted
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import first_few
from opsagent.map.service_map import MappedService, ServiceMap
from opsagent.tools.context import Context

_NAMED, _ROWS = 8, 25


def service_map(context: Context, subject: str = "") -> Result:
    services, name = ServiceMap(context.config, context.deadline), subject.strip()
    host = None if not name or services.catalog.service(name) else services.catalog.host(name)
    if name and not host:
        return _one(services, services.find(name))
    named = [one.name for one in services.entities() if one.kind == "service"]
    found = [one for one in map(services.find, named) if not host or host in one.hosts]
    if not found:
        return Result(f"No service is known{f' on {host.name}' if host else ''}.", status="empty")
    lead = f"{host.name} runs" if host else "There is" if len(found) == 1 else "There are"
    lead += f" {counted(len(found), 'service')}: {first_few([one.entity.name for one in found], 2 * _NAMED)}."
    return Result(
        "\n".join([lead, "", *map(_sentence, found[:_ROWS])]),
        {"services": len(found)},
        readings=[Reading(host, "services", len(found), statistic="count")],
        entities=[one.entity for one in found],
    )


def _sentence(one: MappedService) -> str:
    hosts = f" on {first_few([host.name for host in one.hosts], _NAMED)}" if one.hosts else ""
    instances = counted(len(one.instances), "instance") if one.instances else "no known instance"
    text = f"{one.entity.name} has {instances}{hosts}."
    text += f" It depends on {first_few(one.depends_on, _NAMED)}." * bool(one.depends_on)
    return text + f" It is used by {first_few(one.used_by, _NAMED)}." * bool(one.used_by)


def _one(services: ServiceMap, one: MappedService) -> Result:
    name, known = one.entity.name, services.catalog.service(one.entity.name)
    rows = {
        "Instances": one.instances,
        "Logs": [*map(str, one.logs), *one.log_sources],
        "Runbooks": [f"{title} ({path})" for title, path in services.runbooks(name)],
        "Requests": [known.requests.metric] if known and known.requests else [],
        "Errors": list(filter(None, [known.errors, known.errors_metric])) if known else [],
        "Latency": [known.latency.metric] if known and known.latency else [],
    }
    details = [f"{title}: {first_few(items, _NAMED) or 'none known'}" for title, items in rows.items()]
    return Result(
        "\n".join([_sentence(one), "", *details]),
        {"instances": len(one.instances)},
        subject=name,
        readings=[Reading(one.entity, "instances", len(one.instances), statistic="count")],
        entities=[
            *one.hosts,
            *(Entity("service", other) for other in [*one.depends_on, *one.used_by]),
            one.entity,
        ],
        next_calls=[
            Call("service_health", {"service": other}, f"{name} depends on it")
            for other in one.depends_on[:4]
        ],
    )
