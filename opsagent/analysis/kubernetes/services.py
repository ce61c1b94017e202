"""Why requests don't get from an ingress or a service to its pods."""

from collections.abc import Iterator
from difflib import get_close_matches

from opsagent.analysis.kubernetes.probes import probe_ports
from opsagent.analysis.kubernetes.problem import Problem, Rank
from opsagent.analysis.kubernetes.workloads import scaled_to_zero
from opsagent.clients.kubernetes.inquiry import Inquiry
from opsagent.clients.kubernetes.resources import Resource, dig, spell_labels
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.readings import Json
from opsagent.core.text import one_line


def service_problems(snapshot: Snapshot) -> Iterator[Problem]:
    for service in snapshot.all("Service"):
        failed = snapshot.events(service, "SyncLoadBalancerFailed", "AllocationFailed")
        if failed and not dig(service.status, "loadBalancer", "ingress"):
            why = f"it has no load balancer: {one_line(failed[0].message, 200)}"
            yield Problem(service, "load_balancer_failed", why, [failed[0].evidence])
        if not service.spec.get("selector") or service.spec.get("type") == "ExternalName":
            continue
        pods, behind = snapshot.pods(service), snapshot.behind(service)
        if pods:
            # In a rollout only some pods may have the port, and then the service works.
            found = [_port_problem(service, pod) for pod in one_of_each(pods)]
            if found[0] and all(found):
                found[0].affected += [*behind, *pods]
                yield found[0]
        elif not behind:
            if not {"Deployment", "StatefulSet", "DaemonSet"} & set(snapshot.unread):
                yield _selector_problem(snapshot, service)
        elif all(one.spec.get("replicas") == 0 for one in behind) and not _wakes_itself(snapshot, behind[0]):
            problem = scaled_to_zero(snapshot, behind[0])
            problem.why += f", so service {service.name} has no pod to send requests to"
            problem.affected.append(service)
            yield problem


def one_of_each(pods: list[Resource]) -> list[Resource]:
    """A pod for each controller among them."""
    return list({pod.controller or pod: pod for pod in pods}.values())


def _wakes_itself(snapshot: Snapshot, workload: Resource) -> bool:
    """An event-driven autoscaler rests its target at zero. A plain one is switched off by that."""
    return any(
        dig(one.spec, "scaleTargetRef", "name") == workload.name
        and (one.controller or one.spec.get("minReplicas") == 0)
        for one in snapshot.all("HorizontalPodAutoscaler", workload.namespace)
    )


def _selector_problem(snapshot: Snapshot, service: Resource) -> Problem:
    selector = service.spec["selector"]
    why, evidence = (
        f"its selector {spell_labels(selector)} matches no pod",
        [f"spec.selector: {spell_labels(selector)}"],
    )
    confirm = service.command("get pods --show-labels")

    def labels(workload: Resource) -> dict[str, str]:
        return dig(workload.template, "metadata", "labels") or {}

    def likeness(workload: Resource) -> int:
        values = [workload.name, *labels(workload).values()]
        shared = sum(
            bool(get_close_matches(one, values, 1, 0.8)) for one in (service.name, *selector.values())
        )
        return shared and shared + 2 * (workload.name == service.name) + (
            workload not in snapshot.services_of
        )

    near = [one for one in snapshot.workloads if one.namespace == service.namespace]
    near += [pod for pod in snapshot.all("Pod", service.namespace) if not snapshot.parent(pod)]
    meant = max(near, key=likeness, default=None)
    if not meant or not likeness(meant):
        return Problem(service, "no_endpoints", why, evidence, confirm)
    why += f"; those of {meant.kind} {meant.name} have the labels {spell_labels(labels(meant))}"
    # Where another service reaches that workload, this one may be waiting for a role or a release.
    is_spare = meant in snapshot.services_of and meant.name != service.name
    return Problem(
        service,
        "selector_mismatch",
        why,
        evidence,
        confirm,
        [meant],
        demoted=Rank.SUSPECT if is_spare else None,
    )


def target_port(port: Json, pod: Resource) -> int | None:
    """The number that a service's port leads to on a pod. None for a name that the pod lacks."""
    target = port.get("targetPort") or port["port"]
    if isinstance(target, int):
        return target
    return next((one["containerPort"] for one in _declared(pod) if one.get("name") == target), None)


def _declared(pod: Resource) -> list[Json]:
    return [port for container in pod.containers for port in container.get("ports") or []]


def _port_problem(service: Resource, pod: Resource) -> Problem | None:
    declared, ports = _declared(pod), service.spec.get("ports") or []
    known = {one["containerPort"] for one in declared} | {
        one for each in pod.containers for one in probe_ports(each)
    }
    offered = ", ".join(
        f"{one['containerPort']}" + f" ({one.get('name')})" * ("name" in one) for one in declared
    )
    reached = {target_port(port, pod) for port in ports}
    for port in ports:
        target, protocol = target_port(port, pod), port.get("protocol", "TCP")
        spelt = port.get("targetPort") or port["port"]
        evidence = [
            f"spec.ports: {port['port']}/{protocol} to {spelt}",
            f"{pod.ref} declares {offered or 'no port'}",
        ]
        spoken = {one.get("protocol", "TCP") for one in declared if one["containerPort"] == target}
        sent = {one.get("protocol", "TCP") for one in ports if target_port(one, pod) == target}
        if spoken and not spoken & sent:
            why = f"its port {port['port']} has the protocol {protocol}, but its pods listen on {min(spoken)}"
            return Problem(service, "service_protocol_mismatch", why, evidence)
        # A program may listen on ports that it does not declare, so a number is doubted only where the
        # service reaches none of the declared ones, or passes over the one of the same name.
        passed_over = any(
            one.get("name") == port.get("name", "") and one["containerPort"] not in reached
            for one in declared
        )
        is_doubted = (
            target not in known and pod.containers[0].get("ports") and (passed_over or not known & reached)
        )
        if target is None or is_doubted:
            why = f"it sends port {port['port']} to target port {spelt}, but its pods declare {offered or 'none'}"
            is_main = not known & reached or passed_over
            return Problem(
                service, "service_port_mismatch", why, evidence, demoted=None if is_main else Rank.SUSPECT
            )
    return None


def ingress_problems(snapshot: Snapshot, inquiry: Inquiry) -> Iterator[Problem]:
    for ingress in snapshot.all("Ingress"):
        for backend in backends(ingress):
            name, port = backend["name"], dig(backend, "port", "number") or dig(backend, "port", "name")
            service = snapshot.find("Service", ingress.namespace, name)
            evidence, confirm = [f"backend: {name}:{port}"], ingress.command(f"get service {name}")
            ports = service.spec.get("ports") or [] if service else []
            # Some controllers take this port name to mean that an annotation holds the action.
            if snapshot.lacks("Service", ingress.namespace, name) and port != "use-annotation":
                why = f"it routes to service {name}, which does not exist"
                yield Problem(ingress, "ingress_backend_missing", why, evidence, confirm)
            elif service and ports and not any(port in (one["port"], one.get("name")) for one in ports):
                why = f"it routes to port {port} of service {name}, which has no such port"
                yield Problem(ingress, "ingress_backend_missing", why, evidence, confirm, [service])
        name, is_live = ingress.spec.get("ingressClassName"), dig(ingress.status, "loadBalancer", "ingress")
        if name and not is_live and snapshot.lacks("IngressClass", "", name):
            why, evidence = f"its ingress class {name} does not exist", [f"spec.ingressClassName: {name}"]
            yield Problem(ingress, "ingress_class_missing", why, evidence, "kubectl get ingressclasses")
        for name in filter(None, (one.get("secretName") for one in ingress.spec.get("tls") or [])):
            if inquiry.lacks_secret(ingress.namespace, name):
                why, confirm = f"its TLS secret {name} does not exist", ingress.command(f"get secret {name}")
                yield Problem(
                    ingress, "missing_secret", why, [f"spec.tls names {name}"], confirm, demoted=Rank.ROUTING
                )


def backends(ingress: Resource) -> list[Json]:
    paths = [path for rule in ingress.spec.get("rules") or [] for path in dig(rule, "http", "paths") or []]
    found = [ingress.spec.get("defaultBackend"), *(path.get("backend") for path in paths)]
    return [service for one in found if (service := dig(one, "service"))]
