"""Says what the map made of Prometheus, and which of the user's corrections name nothing."""

from typing import Literal

from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, suggest
from opsagent.core.text import first_few
from opsagent.map.learning import learn
from opsagent.service import Service


def probe_catalog(service: Service, deadline: Deadline) -> tuple[Literal["ok", "warning", "skipped"], str]:
    settings = service.config.settings.prometheus
    if not settings.url:
        return "skipped", "prometheus.url is not set, so services are known only by their logs and settings"
    try:
        with Prometheus(settings, deadline) as prometheus:
            system = learn(prometheus, service.config, service.config.now())
    except OpsagentError as error:
        # Whether the server works at all is another probe's to say.
        return "warning", f"the tools for services will not work: {error}"
    slips = [
        f"services.{name}.{key}: Prometheus has no {metric}. {suggest(metric, system.metrics)}"
        for name, given in settings.catalog.services.items()
        for key, metric in (("requests", given.requests), ("latency", given.latency_family))
        if metric and metric not in system.metrics
    ]
    slips += system.problems
    serving = [thing for thing in system.things if thing.signal("requests")]
    if blind := [thing.name for thing in serving if not (thing.signal("failures") or thing.exported_by)]:
        slips.append(
            f"Nothing tells which requests of {first_few(blind, 5)} fail; set `errors` under services."
        )
    found = f"metrics: {len(system.metrics):,}; services: {len(system.of_kind('service')):,}; with request metrics: "
    found += first_few([one.name for one in serving], 8) or "none"
    return ("warning", " ".join([f"{found}.", *slips])) if slips else ("ok", found)
