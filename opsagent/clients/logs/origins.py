"""Where lines come from, and which of them a search is for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from opsagent.core.readings import Entity


@dataclass(frozen=True)
class Origin:
    name: str = ""
    """A file's, or a store's."""
    service: Entity | None = None
    place: Entity | None = None
    """The pod or the host, where the store knows it."""


@dataclass(frozen=True)
class Scope:
    """The service and the host to keep from a store that many share. The patterns suit Go as well as Python."""

    service: Entity | None = None
    host: Entity | None = None

    @property
    def service_pattern(self) -> str:
        """Also as a job in a namespace, and as a unit."""
        return rf"(?i)(.*/)?{_spellings(self.service)}(\.service)?"

    @property
    def pod_pattern(self) -> str:
        """A StatefulSet's, a DaemonSet's or a Deployment's. Generated parts have no vowels, unlike `worker`."""
        return (
            rf"(?i){_spellings(self.service)}-(\d+|([b-df-hj-np-tv-z\d]{{1,10}}-)?[b-df-hj-np-tv-z\d]{{5}})"
        )

    @property
    def host_pattern(self) -> str:
        return rf"(?i){_spellings(self.host)}([.:].*)?"

    def keeps(self, services: list[str], pod: str, hosts: list[str]) -> bool:
        """A server matches words, so `cart` may bring `cart-worker`. This is exact."""
        own = any(re.fullmatch(self.service_pattern, one) for one in services) if self.service else True
        if not own and not re.fullmatch(self.pod_pattern, pod):
            return False
        return not self.host or any(re.fullmatch(self.host_pattern, one) for one in hosts)


class HostMarks:
    """Finds the host that a line of a file is marked with: in a field, in brackets, or right after the time."""

    def __init__(self, hosts: Iterable[Entity]) -> None:
        self._hosts = {name.lower().encode(): host for host in hosts for name in names_of(host)}
        names = b"|".join(map(re.escape, sorted(self._hosts, key=len, reverse=True))) or b"(?!)"
        before = rb'(?:\b(?:host|hostname|node|instance)"?[=:] ?"?|\[|^|:\d\d(?:[.,]\d+)?(?:Z|[+-][\d:]{4,5})?\]? )'
        self._mark = re.compile(rb"(?i)%b(%b)(?![\w-])" % (before, names))

    def __bool__(self) -> bool:
        return bool(self._hosts)

    def host_of(self, entry: bytes) -> Entity | None:
        match = self._mark.search(entry, 0, 2000)
        return self._hosts[match[1].lower()] if match else None

    def may_be_in(self, block: bytes) -> bool:
        lower = block.lower()
        return any(name in lower for name in self._hosts)


def names_of(entity: Entity | None) -> list[str]:
    return [entity.name, *entity.aliases] if entity else []


def _spellings(entity: Entity | None) -> str:
    escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name) for name in names_of(entity))
    return f"({'|'.join(re.sub('[-_ ]', '[-_ ]', name) for name in escaped)})"
