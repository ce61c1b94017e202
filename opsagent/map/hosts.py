"""Which hosts Prometheus knows, and which of them a name means."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from opsagent.clients.prometheus.addresses import Address as Address
from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.errors import InvalidCallError, suggest
from opsagent.map.names import HOST_LABELS

NODE_METRICS = [
    "node_uname_info",
    "node_memory_MemTotal_bytes",
    "node_cpu_seconds_total",
    "node_filesystem_size_bytes",
]


@dataclass(frozen=True)
class Directory:
    nodenames: dict[str, str]
    """By instance. Empty text for a host without node_uname_info."""

    @classmethod
    def read(cls, prometheus: Prometheus, start: datetime, end: datetime, *more_metrics: str) -> "Directory":
        """From the index alone, so it is cheap, and may hold hosts from a little outside the window."""
        window = {"start": f"{start.timestamp():.0f}", "end": f"{end.timestamp():.3f}"}
        instances = prometheus.get(
            "label/instance/values", {"match[]": [*NODE_METRICS, *more_metrics], **window}
        )
        named = prometheus.get("series", {"match[]": "node_uname_info", **window})
        nodenames = {labels.get("instance"): labels.get("nodename", "") for labels in named or []}
        return cls({instance: nodenames.get(instance, "") for instance in instances or []})

    @cached_property
    def names(self) -> dict[str, str]:
        """By instance, the shortest name that means no other host."""
        spellings = {instance: self._spellings(instance) for instance in self.nodenames}
        uses = Counter(name for names in spellings.values() for name in set(names))
        return {
            instance: next((name for name in names if uses[name] == 1), instance)
            for instance, names in spellings.items()
        }

    def _spellings(self, instance: str) -> list[str]:
        address, node = Address.parse(instance), Address.parse(self.nodenames[instance])
        return list(filter(None, [node.short, node.name, address.short, address.name]))

    def askable(self) -> list[str]:
        short = {Address.parse(name).short for pair in self.nodenames.items() for name in pair}
        return sorted({*short, *self.names.values(), *self.nodenames.values()} - {""})

    def matching(self, host: str) -> list[str]:
        """The instances that fit best. Only a port or a domain may be missing: a prefix is another host."""
        typed = Address.parse(host)
        fits = {instance: self._fit(typed, instance) for instance in self.nodenames}
        best = max(fits.values(), default=0)
        return [instance for instance, fit in fits.items() if fit == best > 0]

    def _fit(self, typed: Address, instance: str) -> int:
        address, node = Address.parse(instance), Address.parse(self.nodenames[instance])
        if typed.port and address.port and typed.port != address.port:
            return 0
        if typed == address:
            return 3
        if typed.name == address.name:
            return 2
        # One without a domain fits one with any. Two domains that differ are two hosts.
        if (
            typed.name == address.short
            or typed.short == address.name
            or typed.name in (node.name, node.short)
        ):
            return 1
        return int(typed.short == node.name and address.short != node.name)

    def unknown(self, host: str) -> InvalidCallError:
        if not self.nodenames:
            return InvalidCallError(f"Prometheus knows no host {host!r}: it has no node_exporter metrics.")
        return InvalidCallError(f"Prometheus knows no host {host!r}. {suggest(host.lower(), self.askable())}")


def hosts_by_instance(seen: list[dict[str, str]], directory: Directory, here: str) -> dict[str, str]:
    """From the labels of scrape targets. `here` is the machine that loopback addresses mean, or empty text."""

    def machine(instance: str) -> str:
        name = Address.parse(instance).name
        return "localhost" if name in ("127.0.0.1", "::1") else name

    at_address: dict[str, set[str]] = {}
    for instance, name in directory.names.items():
        at_address.setdefault(machine(instance), set()).add(name)
    machines = {"localhost": here} if here else {}
    machines |= {address: min(names) for address, names in at_address.items() if len(names) == 1}
    machines |= {name.lower(): name for name in directory.names.values()}
    machines |= {name.lower(): directory.names[key] for key, name in directory.nodenames.items() if name}
    domains: dict[str, set[str]] = {}
    for address in {Address.parse(labels["instance"]) for labels in seen if "instance" in labels}:
        domains.setdefault(address.short, set()).update({address.name} - {address.short})
    hosts = {}
    for labels in seen:
        instance = labels.get("instance", "")
        address = Address.parse(instance)
        # web-1.eu and web-1.us are two hosts.
        short = address.short if len(domains.get(address.short, ())) < 2 else address.name
        if named := next(filter(None, map(labels.get, HOST_LABELS)), ""):
            hosts[instance] = machines.get(named.lower(), named)
        elif instance and "://" not in instance and (machine(instance) in machines or "pod" not in labels):
            hosts[instance] = machines.get(machine(instance)) or machines.get(short, short)
    return {instance: host for instance, host in hosts.items() if instance} | directory.names
