"""Which workloads call which, from the addresses in their environment and the selectors of Services."""

from collections import Counter
from contextlib import suppress

from opsagent.clients.kubernetes.addresses import Address, addresses
from opsagent.clients.kubernetes.kubectl import Kubectl, KubectlError, resource_name, scope_flag
from opsagent.clients.kubernetes.resources import Resource
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.map.records import Link, Thing
from opsagent.map.system import SystemMap

_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Service")
_LONGEST_ADDRESS = 1000


def calls_in_the_cluster(config: Config, deadline: Deadline, system: SystemMap) -> list[Link]:
    """An end has the map's name for it, or else its workload's."""
    snapshot = _read(Kubectl(config, deadline))
    namesakes = Counter(workload.name for workload in snapshot.workloads)

    def name_of(workload: Resource) -> str:
        if thing := _thing_of(system, snapshot, workload):
            return thing.name
        return f"{workload.namespace}/{workload.name}" if namesakes[workload.name] > 1 else workload.name

    def callees(address: Address, home: str) -> list[str]:
        inside = address.service_name(snapshot, home)
        if inside and (service := snapshot.find("Service", *inside)):
            things = _in_namespace(system, service.name, service.namespace)
            return [*map(name_of, snapshot.behind(service))] or [thing.name for thing in things]
        is_outside = not inside and address.host not in ("localhost", "127.0.0.1", "0.0.0.0")
        things = system.called(str(address)) if is_outside else []
        return [things[0].name] if len(things) == 1 else []

    pairs = {
        (name_of(workload), callee)
        for workload in snapshot.workloads
        for address in addresses(snapshot, workload)
        for callee in callees(address, workload.namespace)
    }
    return [
        Link(caller, callee, "calls", "kubernetes") for caller, callee in sorted(pairs) if caller != callee
    ]


def _read(kubectl: Kubectl) -> Snapshot:
    resources: list[Resource] = []

    def read(scope: str) -> None:
        resources.extend(kubectl.get(",".join(map(resource_name, _KINDS)), scope_flag(scope)))
        with suppress(KubectlError):  # an account may see workloads and not their settings
            for data in kubectl.each("ConfigMap", scope):
                short = {
                    key: text for key, text in data.get("data", {}).items() if len(text) < _LONGEST_ADDRESS
                }
                resources.append(Resource("ConfigMap", {"metadata": data["metadata"], "data": short}))

    scopes = list(kubectl.across("", read)[0])
    resources += [
        Resource.named("Namespace", name) for name in {resource.namespace for resource in resources}
    ]
    return Snapshot(scopes, resources, [], {})


def _thing_of(system: SystemMap, snapshot: Snapshot, workload: Resource) -> Thing | None:
    """By its pods, by its own name, or by that of a Service in front of it."""
    by_pods = system.service_of({"namespace": workload.namespace, "pod": f"{workload.name}-0"})
    names = [workload.name, *(service.name for service in snapshot.services_of.get(workload, []))]
    named = (_in_namespace(system, name, workload.namespace) for name in names)
    return by_pods or next((things[0] for things in named if len(things) == 1), None)


def _in_namespace(system: SystemMap, name: str, namespace: str) -> list[Thing]:
    return system.named(name, "service", scope={"namespace": namespace})
