"""Where to look next, from an alert's labels."""

import re
from collections.abc import Iterable
from itertools import chain, zip_longest

from opsagent.analysis.alerts.firing import Alert
from opsagent.analysis.alerts.subjects import WORKLOADS
from opsagent.core.readings import Entity
from opsagent.core.records import Call
from opsagent.core.text import one_line

_SPACE = re.compile(r"(?i)(?=.*(?:disk|filesystem|partition|volume|storage)).*(?:full|fill|space|usage)")


def next_calls(alert: Alert, service_label: str | None = None) -> list[Call]:
    """The most telling first, and the runbook last. A heartbeat has none."""
    if alert.heartbeat:
        return []
    name, subjects = one_line(alert.name, 100), alert.subjects(service_label)
    calls = [call for subject in subjects for call in _about(subject, subjects, name)]
    if changed := next((one for one in subjects if one.kind in ("service", "host")), None):
        around = {"around": alert.started.isoformat(timespec="seconds")} if alert.started else {}
        calls.append(Call("what_changed", {"subject": changed.name, **around}, f"what changed before {name}"))
    return distinct([*calls, Call("runbook", {"query": name}, f"the runbook of {name}")])


def next_calls_of_all(alerts: Iterable[Alert], service_label: str | None = None) -> list[Call]:
    """The best of each alert, before a second of any."""
    rounds = zip_longest(*(next_calls(alert, service_label) for alert in alerts))
    return distinct(filter(None, chain.from_iterable(rounds)))


def distinct(calls: Iterable[Call]) -> list[Call]:
    first: dict[str, Call] = {}
    for call in calls:
        first.setdefault(f"{call.tool}{call.params}", call)
    return list(first.values())


def is_about_space(alert: Alert) -> bool:
    """Large files do not explain a lack of inodes, or a slow disk."""
    if re.search(r"(?i)inode|files(?!ystem)", alert.name):
        return False
    return "mountpoint" in alert.labels or bool(_SPACE.match(alert.name))


def _about(subject: Entity, subjects: list[Entity], alert: str) -> list[Call]:
    reason = f"{alert} is about {subject.name}"
    if subject.kind in ("pod", "node", *WORKLOADS.values()):
        within = {"namespace": subject.within.name} if subject.within else {}
        return [Call("k8s_problems", {**within, "name": subject.name}, reason)]
    if subject.kind == "namespace" and not any(one.within == subject for one in subjects):
        return [Call("k8s_problems", {"namespace": subject.name}, reason)]
    if subject.kind == "service":
        return [Call("service_health", {"service": subject.name}, reason)]
    if subject.kind == "mount" and subject.within:
        return [Call("query_disk_usage", {"host": subject.within.name, "path": subject.name}, reason)]
    if subject.kind == "host":
        has_mount = any(one.kind == "mount" for one in subjects)
        tools = ["query_cpu_usage", "query_mem_usage", *([] if has_mount else ["query_disk_usage"])]
        return [Call(tool, {"host": subject.name}, f"the vital signs of {subject.name}") for tool in tools]
    return []
