"""An API object, and the small languages inside one: times, quantities and label selectors."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from opsagent.core.readings import Entity, Json
from opsagent.language.units import multiple

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job")
_FRACTIONS = {"n": 1e-9, "u": 1e-6, "m": 1e-3}


class Resource:
    """Compared by identity: a snapshot holds each object once."""

    def __init__(self, kind: str, data: Json) -> None:
        self.kind = kind
        self.data = data
        self.metadata: Json = data.get("metadata") or {}
        self.spec: Json = data.get("spec") or {}
        self.status: Json = data.get("status") or {}
        self.name: str = self.metadata.get("name", "")
        self.namespace: str = self.metadata.get("namespace", "")
        self.labels: dict[str, str] = self.metadata.get("labels") or {}

    @classmethod
    def named(cls, kind: str, name: str, namespace: str = "") -> "Resource":
        """Stands for something that was not read, or that has no object."""
        return cls(kind, {"metadata": {"name": name, "namespace": namespace}})

    @property
    def ref(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}" + (f" in {self.namespace}" if self.namespace else "")

    @property
    def entity(self) -> Entity:
        within = Entity("namespace", self.namespace) if self.namespace else None
        return Entity(self.kind.lower(), self.name, within)

    @property
    def created(self) -> datetime | None:
        return moment(self.metadata.get("creationTimestamp"))

    @property
    def is_leaving(self) -> bool:
        return "deletionTimestamp" in self.metadata

    @property
    def controller(self) -> tuple[str, str] | None:
        """The kind and name of what made it."""
        owners = self.metadata.get("ownerReferences") or []
        owner = next((one for one in owners if one.get("controller")), owners[0] if owners else None)
        return (owner["kind"], owner["name"]) if owner else None

    @property
    def template(self) -> Json:
        """A workload's pod template. A pod is its own."""
        if self.kind == "Pod":
            return self.data
        return dig(self.spec, "jobTemplate", "spec", "template") or self.spec.get("template") or {}

    @property
    def containers(self) -> list[Json]:
        spec = self.template.get("spec") or {}
        return [*(spec.get("containers") or []), *(spec.get("initContainers") or [])]

    def container(self, name: str) -> Json:
        return next((one for one in self.containers if one["name"] == name), {"name": name})

    def role(self, container: str) -> str:
        """`init`, `sidecar` for an init container that stays up, or nothing."""
        inits = {one["name"]: one for one in self.spec.get("initContainers") or []}
        if container not in inits:
            return ""
        return "sidecar" if inits[container].get("restartPolicy") == "Always" else "init"

    def is_done(self, status: Json) -> bool:
        """Whether a container has ended as it was meant to."""
        if not (ended := dig(status, "state", "terminated")):
            return False
        role, policy = self.role(status["name"]), self.spec.get("restartPolicy", "Always")
        if role == "sidecar":
            # The kubelet stops it when the work is over, and its exit code then counts for nothing.
            mains = self.status.get("containerStatuses") or []
            return self.is_finished or (bool(mains) and all(map(self.is_done, mains)))
        policy = self.container(status["name"]).get("restartPolicy", policy)
        return not ended.get("exitCode") and (role == "init" or policy != "Always")

    def request(self, resource: str) -> float:
        """What the scheduler must find room for: the most that the pod needs at one time."""

        def of(holder: Json) -> float:
            return quantity(dig(holder, "resources", "requests", resource))

        sidecars = starting = 0.0
        for one in self.spec.get("initContainers") or []:
            starting = max(starting, sidecars + of(one))
            sidecars += of(one) * (self.role(one["name"]) == "sidecar")
        running = sidecars + sum(map(of, self.spec.get("containers") or []))
        return (of(self.spec) or max(starting, running)) + quantity(dig(self.spec, "overhead", resource))

    @property
    def container_statuses(self) -> list[Json]:
        """Init containers first, since the others wait for them."""
        return [
            *(self.status.get("initContainerStatuses") or []),
            *(self.status.get("containerStatuses") or []),
        ]

    @property
    def restarts(self) -> int:
        return sum(one.get("restartCount", 0) for one in self.container_statuses)

    @property
    def is_ready(self) -> bool:
        return self.holds("Ready")

    @property
    def is_finished(self) -> bool:
        return self.status.get("phase") in ("Succeeded", "Failed")

    @property
    def replicas(self) -> tuple[int, int]:
        """How many pods of a workload are ready, and how many it wants."""
        if self.kind == "DaemonSet":
            return self.status.get("numberReady", 0), self.status.get("desiredNumberScheduled", 0)
        return self.status.get("readyReplicas", 0), self.spec.get("replicas", 1)

    def condition(self, name: str) -> Json:
        # A ComponentStatus has them at its top.
        found = self.status.get("conditions") or self.data.get("conditions") or []
        return next((one for one in found if isinstance(one, dict) and one.get("type") == name), {})

    def holds(self, condition: str) -> bool:
        return self.condition(condition).get("status") == "True"

    def command(self, words: str) -> str:
        """A kubectl command in its namespace."""
        return f"kubectl -n {self.namespace} {words}" if self.namespace else f"kubectl {words}"

    @property
    def describe_command(self) -> str:
        return self.command(f"describe {self.kind.lower()} {self.name}")


def dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def moment(text: str | None) -> datetime | None:
    found = datetime.fromisoformat(text) if text else None
    # A runtime writes the start of 1970 for a container that never ran.
    return found if found and found.year > 1970 else None


def quantity(text: object) -> float:
    """`500m` or `2Gi` as a number. 0 for what is absent or no quantity."""
    match = re.fullmatch(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)([numk]?|[MGTPE]|[KMGTPE]i)", str(text))
    return float(match[1]) * (_FRACTIONS.get(match[2]) or multiple(match[2])) if match else 0.0


def has_labels(wanted: Mapping[str, str], labels: Mapping[str, str]) -> bool:
    return wanted.items() <= labels.items()


def selects(selector: Json, labels: Mapping[str, str]) -> bool:
    """An empty selector selects everything."""
    return has_labels(selector.get("matchLabels") or {}, labels) and all(
        _meets(rule, labels.get(rule["key"])) for rule in selector.get("matchExpressions") or []
    )


def _meets(rule: Json, value: str | None) -> bool:
    values = rule.get("values") or []
    operator: str = rule["operator"]
    match operator:
        case "In" | "NotIn":
            return (value in values) == (operator == "In")
        case "Gt":
            return value is not None and quantity(value) > quantity(values[0])
        case "Lt":
            return value is not None and quantity(value) < quantity(values[0])
    return (value is not None) == (operator == "Exists")


def spell_labels(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())


def spell_selector(selector: Json) -> str:
    rules = [
        f"{rule['key']} {rule['operator']} {','.join(rule.get('values') or [])}".strip()
        for rule in [*(selector.get("matchExpressions") or []), *(selector.get("matchFields") or [])]
    ]
    return ", ".join(filter(None, [spell_labels(selector.get("matchLabels") or {}), *rules]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
