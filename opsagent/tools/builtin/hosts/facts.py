"""What a host tool found, gathered as data beside the sentences that tell it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from opsagent.clients.disk import Disk
from opsagent.clients.machine import machine_name
from opsagent.clients.machine.load import process_name
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Call, Chart, Result
from opsagent.language.amounts import percent
from opsagent.language.vocabulary import words
from opsagent.tools.declaration import Health

HOST_VALUES = {"uptime_seconds": "uptime", "load1": "load", "load5": "load_5m", "load15": "load_15m"}
HOST_VALUES |= {"cores": "cores", "load_per_core": "load_per_core"}
_MAX_NEXT_CALLS = 5
_STATISTICS = {"peak": "max", "mean": "mean"}


def this_host() -> Entity:
    return Entity("host", machine_name(), aliases=("localhost", *words("hosts.this_machine")))


def this_container() -> Entity:
    """The one that opsagent runs in, where that has less than the machine."""
    return Entity("container", "container", this_host())


def process_entity(pid: int) -> Entity:
    return Entity("process", process_name(pid), this_host(), (f"pid {pid}",))


def _without_noise(value: float | str) -> float | str:
    """Binary fractions would put a disk that is exactly 80% full a hair over a limit of 80."""
    return round(value, 9) if isinstance(value, float) else value


@dataclass
class Facts:
    health: Mapping[str, Health] = field(default_factory=dict)
    """The limits in the tool's YAML, by the name of the value."""
    statistic: str = "now"
    """Of the readings that state no other."""
    at: datetime | None = None
    """The end of the day that the readings are of."""
    sampled: dict[Entity, datetime] = field(default_factory=dict)
    """When each host's figures were measured, if that was not just now."""
    readings: list[Reading] = field(default_factory=list)
    named: dict[str, Reading] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    next_calls: list[Call] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Warnings that leave the figures whole."""

    def add(
        self,
        subject: Entity | None,
        unit: str | None,
        statistic: str = "",
        at: datetime | None = None,
        **quantities: float | str | None,
    ) -> None:
        """A reading for each quantity that is known."""
        at = at or self.at or (self.sampled.get(subject.lineage[0]) if subject else None)
        self.readings += [
            Reading(subject, quantity, _without_noise(value), unit, statistic or self.statistic, at)
            for quantity, value in quantities.items()
            if value is not None
        ]

    def show(self, subject: Entity | None, **quantities: str) -> None:
        """Puts the subject's first reading of each quantity into `values`. A key's words tell unit and statistic."""
        own = [reading for reading in self.readings if reading.subject == subject]
        for key, quantity in quantities.items():
            unit, statistic = key.rpartition("_")[2], _STATISTICS.get(key.partition("_")[0])
            for reading in own:
                fits = unit not in ("percent", "bytes") or reading.unit == unit
                if reading.quantity == quantity and fits and statistic in (None, reading.statistic):
                    self.named.setdefault(key, reading)

    def add_cpu(self, subject: Entity, share: float) -> None:
        self.add(subject, "percent", cpu_used=share, cpu_idle=100 - share)

    def add_space(
        self,
        subject: Entity,
        what: str,
        share: float,
        used: float | None,
        free: float | None,
        total: float | None,
    ) -> None:
        """Of `memory`, `swap` or `disk`: used and free both as a share and as a size, since people ask either way."""
        self.add(subject, "percent", "", None, **{f"{what}_used": share})
        self.add(
            subject, "bytes", "", None, **{f"{what}_free": free, f"{what}_total": total, f"{what}_used": used}
        )
        self.add(subject, "percent", "", None, **{f"{what}_free": 100 - share})

    def add_disk(self, host: Entity, disk: Disk, when: str = "") -> bool:
        """Whether it is past a limit."""
        mount, place = Entity("mount", disk.mount, host), f"Disk {disk.mount} on {host.name}"
        self.add_space(mount, "disk", disk.used_percent, disk.used_bytes, disk.free_bytes, disk.total_bytes)
        full = self.judge(mount, "disk", disk.used_percent, place, when)
        if (inodes := disk.inodes_used_percent) is None:
            return full
        self.add(mount, "percent", inodes_used=inodes, inodes_free=100 - inodes)
        return self.judge(mount, "inodes", inodes, place, when, "max_inodes_used_percent") or full

    def show_disks(self, host: Entity, disks: Sequence[Disk]) -> None:
        """Of the fullest, and of the one with the fewest inodes left."""
        fullest = Entity("mount", max(disks, key=lambda disk: disk.used_percent).mount, host)
        self.show(fullest, used_percent="disk_used", free_bytes="disk_free", total_bytes="disk_total")
        self.show(fullest, inodes_used_percent="inodes_used")
        scarce = max(disks, key=lambda disk: disk.inodes_used_percent or 0)
        self.show(Entity("mount", scarce.mount, host), max_inodes_used_percent="inodes_used")

    def show_memory(self, host: Entity) -> None:
        self.show(host, used_percent="memory_used", used_bytes="memory_used")
        self.show(host, available_bytes="memory_free", total_bytes="memory_total")

    def judge(
        self, subject: Entity, what: str, share: float, name: str, when: str = "", value: str = "used_percent"
    ) -> bool:
        """Whether the share of `what` in use is past the limit declared for `value`. If so, that is a symptom."""
        health = self.health.get(value, Health())
        bounds = [one.above for one in (health.warning, health.critical) if one and one.above is not None]
        if not bounds or round(share, 9) <= (limit := min(bounds)):
            return False
        kind, resource = _SYMPTOMS[what]
        verb = f"used, on average {when}," if when else "is using"
        summary = f"{name} {verb} {percent(share)} of its {resource}, over the limit of {percent(limit)}."
        self.findings.append(Finding(subject, kind, summary))
        self.add(subject, "percent", "limit", None, **{f"{what}_used": limit})
        return True

    def suggest(self, tool: str, reason: str, **params: str) -> None:
        call = Call(tool, {name: value for name, value in params.items() if value}, reason)
        if not any((one.tool, one.params) == (call.tool, call.params) for one in self.next_calls):
            self.next_calls.append(call)

    def result(self, lead: str, details: Sequence[str], subject: str, gaps: Sequence[str] = ()) -> Result:
        """`gaps` say what is missing that is no one thing. They join the lead, which may be all that a model reads."""
        return Result(
            "\n\n".join(filter(None, [" ".join([lead, *gaps]), "\n".join(details)])),
            named=self.named,
            subject=subject,
            warnings=[*gaps, *self.notes],
            partial=bool(gaps),
            charts=self.charts,
            readings=self.readings,
            # The dispatcher would put the subjects of findings first, and a tool's lead may be about another.
            entities=[first] if self.readings and (first := self.readings[0].subject) else [],
            findings=self.findings,
            next_calls=self.next_calls[:_MAX_NEXT_CALLS],
        )


_SYMPTOMS = {
    "cpu": ("cpu_high", "CPU"),
    "memory": ("memory_high", "memory"),
    "disk": ("disk_full", "space"),
    "inodes": ("inodes_full", "inodes"),
}
