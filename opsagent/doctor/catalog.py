"""Says what the map made of Prometheus, and which of the user's corrections and conventions name nothing."""

from typing import Literal

from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, suggest
from opsagent.core.text import first_few
from opsagent.map.declaration import Convention, users_conventions
from opsagent.map.learning import learn
from opsagent.map.settling import settled
from opsagent.map.system import SystemMap
from opsagent.service import Service


def probe_catalog(service: Service, deadline: Deadline) -> tuple[Literal["ok", "warning", "skipped"], str]:
    settings = service.config.settings.prometheus
    users, broken = users_conventions(service.config)
    if not settings.url:
        if broken:
            return "warning", " ".join(broken)
        return "skipped", "prometheus.url is not set, so services are known only by their logs and settings"
    try:
        with Prometheus(settings, deadline) as prometheus:
            system = learn(prometheus, service.config, service.config.now())
    except OpsagentError as error:
        # Whether the server works at all is another probe's to say.
        return "warning", f"the tools for services will not work: {' '.join([str(error), *broken])}"
    slips = [
        f"services.{name}.{key}: Prometheus has no {metric}. {suggest(metric, system.metrics)}"
        for name, given in settings.catalog.services.items()
        for key, metric in (("requests", given.requests), ("latency", given.latency_family))
        if metric and metric not in system.metrics
    ]
    slips += broken
    for path, conventions in users.items():
        slips += [f"{path}: {slip}" for convention in conventions for slip in _unmatched(convention, system)]
    serving = [thing for thing in system.things if thing.signal("requests")]
    if blind := [thing.name for thing in serving if not (thing.signal("failures") or thing.exported_by)]:
        slips.append(
            f"Nothing tells which requests of {first_few(blind, 5)} fail; set `errors` under services."
        )
    found = f"metrics: {len(system.metrics):,}; services: {len(system.of_kind('service')):,}; with request metrics: "
    found += first_few([one.name for one in serving], 8) or "none"
    return ("warning", " ".join([f"{found}.", *slips])) if slips else ("ok", found)


def _unmatched(convention: Convention, system: SystemMap) -> list[str]:
    """A misspelt metric is no error in the file, and would leave its quantity out in silence."""
    lacking = {"when": next(iter(convention.anchors))}
    if found := settled(convention, system.metrics):
        lacking = {
            f"quantities.{name}": measure.metrics[0]
            for name, measure in convention.quantities.items()
            if name not in found.quantities
        }
    return [
        f"{key}: Prometheus has no {name}. {suggest(name, system.metrics)}" for key, name in lacking.items()
    ]
