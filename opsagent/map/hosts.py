"""What to call each host, and which one a scrape target runs on."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from opsagent.clients.prometheus.addresses import Address
from opsagent.map.names import HOST_LABELS


@dataclass(frozen=True)
class Directory:
    nodenames: dict[str, str]
    """By instance. Empty text for a host without node_uname_info."""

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
