"""What a tool found, as data: the things that it saw, what it measured of them, and what is wrong with them."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Entity:
    """Something that a later call can name."""

    kind: str
    """Such as host, service, instance, mount, process, pod, namespace, queue, team, alert or metric."""
    name: str
    within: "Entity | None" = None
    aliases: tuple[str, ...] = ()
    """Other names that it goes by, such as a host's address."""

    @property
    def lineage(self) -> list["Entity"]:
        """What holds it, outermost first, and then itself."""
        return [*(self.within.lineage if self.within else []), self]

    @property
    def label(self) -> str:
        """Each name in it: `db-1:/data`."""
        return ":".join(one.name for one in self.lineage)

    def to_json(self) -> Json:
        within = {"within": self.within.to_json()} if self.within else {}
        aliases = {"aliases": list(self.aliases)} if self.aliases else {}
        return {"kind": self.kind, "name": self.name, **within, **aliases}

    @classmethod
    def from_json(cls, data: Json) -> "Entity":
        within = cls.from_json(data["within"]) if data.get("within") else None
        return cls(data["kind"], data["name"], within, tuple(data.get("aliases", ())))


@dataclass(frozen=True)
class Reading:
    """One measured fact."""

    subject: Entity | None
    """None where it is about nothing that has a name, as a calculation is."""
    quantity: str
    """Plain words, joined by `_`, that say what was measured: memory_used, error_ratio, replication_lag."""
    value: float | str
    """At full precision. Text for a version or a state, and NaN where the source had no number."""
    unit: str | None = None
    """percent (0 to 100), seconds, bytes, per_second, bytes_per_second or a tool's own. None for a count."""
    statistic: str = "now"
    """now, mean, max, min, count, or a quantile such as p95. Four are not the present: before, usual, forecast,
    and limit, which is a threshold and no measurement."""
    at: datetime | None = None
    """When it was measured or happened, not when it was fetched."""
    inferred: bool = False
    """Worked out from the shape of a tool's output, which may say more than its readings do."""

    def to_json(self) -> Json:
        return {
            "subject": self.subject.label if self.subject else "",
            "quantity": self.quantity,
            "value": self.value if isinstance(self.value, str | int) or math.isfinite(self.value) else None,
            "unit": self.unit,
            "statistic": self.statistic,
            "time": _spell(self.at),
            "entity": self.subject.to_json() if self.subject else None,
            "inferred": self.inferred,
        }

    @classmethod
    def from_json(cls, data: Json) -> "Reading":
        subject = Entity.from_json(data["entity"]) if data["entity"] else None
        value = math.nan if data["value"] is None else data["value"]
        at = _read(data["time"])
        return cls(subject, data["quantity"], value, data["unit"], data["statistic"], at, data["inferred"])


@dataclass(frozen=True)
class Finding:
    """Something that is wrong or has changed. An investigation weighs these, whichever tool made them."""

    subject: Entity
    cause: str
    """A stable word for its kind, such as errors_up, disk_full, version_changed or missing_secret."""
    summary: str
    """One sentence that names the subject and stands alone."""
    role: Literal["symptom", "change", "cause"] = "symptom"
    """A symptom is what people notice, a change may have brought it on, and a cause would explain it."""
    at: datetime | None = None
    """When it began."""
    evidence: tuple[str, ...] = ()
    affected: tuple[str, ...] = ()
    confirm: str = ""
    """A command or a query that shows it."""
    remedy: str = ""
    """A command that would put it right. It is shown, and never run."""

    def to_json(self) -> Json:
        namespace = next((one.name for one in self.subject.lineage[:-1] if one.kind == "namespace"), None)
        return {
            "kind": self.subject.kind,
            "namespace": namespace,
            "name": self.subject.name,
            "cause": self.cause,
            "summary": self.summary,
            "role": self.role,
            "time": _spell(self.at),
            "evidence": list(self.evidence),
            "affected": list(self.affected),
            "confirm": self.confirm,
            "remedy": self.remedy,
            "entity": self.subject.to_json(),
        }

    @classmethod
    def from_json(cls, data: Json) -> "Finding":
        return cls(
            Entity.from_json(data["entity"]),
            data["cause"],
            data["summary"],
            data["role"],
            _read(data["time"]),
            tuple(data["evidence"]),
            tuple(data["affected"]),
            data["confirm"],
            data.get("remedy", ""),
        )


@dataclass(frozen=True)
class Gap:
    """Something that should have been read and was not. Nothing that it touches can be called healthy."""

    subject: Entity
    """Its kind is `source` where a whole source, such as Prometheus, is blind."""
    why: str
    """A clause that follows the name: `no known convention has its disks`."""

    def to_json(self) -> Json:
        return {"name": self.subject.label, "why": self.why, "entity": self.subject.to_json()}

    @classmethod
    def from_json(cls, data: Json) -> "Gap":
        return cls(Entity.from_json(data["entity"]), data["why"])


def _spell(at: datetime | None) -> str | None:
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if at else None


def _read(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
