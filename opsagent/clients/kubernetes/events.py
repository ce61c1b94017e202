"""An event, whichever component wrote it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from opsagent.clients.kubernetes.resources import Resource, dig, moment
from opsagent.core.readings import Json
from opsagent.core.text import one_line


@dataclass(frozen=True, slots=True)
class ClusterEvent:
    kind: str
    namespace: str
    name: str
    uid: str
    container: str
    is_warning: bool
    reason: str
    message: str
    count: int
    last: datetime

    @classmethod
    def from_api(cls, data: Json) -> "ClusterEvent":
        about = data.get("involvedObject") or {}
        times = (
            dig(data, "series", "lastObservedTime"),
            *map(data.get, ("lastTimestamp", "eventTime", "firstTimestamp")),
            dig(data, "metadata", "creationTimestamp"),
        )
        return cls(
            kind=about.get("kind", ""),
            namespace=about.get("namespace", ""),
            name=about.get("name", ""),
            uid=about.get("uid", ""),
            container=about.get("fieldPath", "").partition("{")[2].removesuffix("}"),
            is_warning=data.get("type") == "Warning",
            reason=data.get("reason", ""),
            message=data.get("message", "").strip(),
            count=dig(data, "series", "count") or data.get("count") or 1,
            last=next(filter(None, map(moment, times)), datetime.fromtimestamp(0, UTC)),
        )

    @property
    def subject(self) -> Resource:
        return Resource.named(self.kind, self.name, self.namespace)

    def is_of(self, one: Resource) -> bool:
        """As opposed to an earlier object of the same name. The kubelet gives a node's name as its uid."""
        return self.uid in ("", one.metadata.get("uid"), one.name)

    @property
    def evidence(self) -> str:
        times = f" ({self.count:,} times)" if self.count > 1 else ""
        return f"event {self.reason} on {self.kind}/{self.name}{times}: {one_line(self.message, 600)}"
