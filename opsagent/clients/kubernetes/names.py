"""The workloads and namespaces of a cluster, for whoever must recognise one in a question."""

from contextlib import suppress

from opsagent.clients.kubernetes.kubectl import Kubectl
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError
from opsagent.core.readings import Entity

_SECONDS = 2


def known_workloads(config: Config, deadline: Deadline) -> list[Entity]:
    """As many as can be listed quickly. A cluster that is slow or closed says so when a tool asks it."""
    kubectl, found = Kubectl(config, deadline.within(_SECONDS)), set()
    for kind in ("Deployment", "StatefulSet"):
        with suppress(OpsagentError):
            for about in (
                one["metadata"] for scope in kubectl.scopes("") for one in kubectl.each(kind, scope)
            ):
                found |= {Entity(kind.lower(), about["name"]), Entity("namespace", about["namespace"])}
    return sorted(found, key=lambda one: (one.kind, one.name))
