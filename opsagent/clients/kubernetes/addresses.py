"""The addresses in a workload's environment, which tell what it calls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from opsagent.clients.kubernetes.resources import Resource, dig
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.masking import names_a_secret

_ADDRESS = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+:]*://+)?(?(scheme)(?:[^/?\s]*@)?)"
    r"(?P<host>[a-z0-9][a-z0-9.-]*)(?::(?P<port>\d{2,5}))?(?(scheme)(?:[/?][^@\s]*)?)"
)
_NAMES_A_HOST = re.compile(r"(HOST|HOSTNAME|ADDRS?|ADDRESS|ENDPOINT|SERVER|UR[LI])S?$", re.IGNORECASE)
_LISTENS = re.compile(r"LISTEN|BIND|ADVERTISE|NO_PROXY|ALLOWED", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    variable: str
    host: str
    port: int | None
    container: str = ""

    def __str__(self) -> str:
        """Without the user, password, path or query that the value may hold."""
        return f"{self.host}:{self.port}" if self.port else self.host

    def service_name(self, snapshot: Snapshot, home: str) -> tuple[str, str] | None:
        """The namespace and name that it would have as a service. None for a host outside the cluster."""
        inside, suffix, _ = f"{self.host}.".partition(".svc.")
        parts = inside.rstrip(".").split(".")
        if len(parts) == 1:
            return None if self.host == "localhost" or self.host.isdigit() else (home, parts[0])
        if suffix or (len(parts) == 2 and snapshot.find("Namespace", "", parts[1])):
            return parts[-1], parts[-2]
        return None


def parse(variable: str, value: str, container: str = "") -> Address | None:
    match = _ADDRESS.fullmatch(value.strip()) if len(value) < 1000 else None
    if not match or names_a_secret(variable) or _LISTENS.search(variable):
        return None
    # `redis:7` is as likely an image, and `info` a log level.
    if not match["scheme"] and not _NAMES_A_HOST.search(variable):
        return None
    if match["scheme"] in ("s3://", "gs://", "file://", "unix://"):
        return None
    return Address(variable, match["host"], int(match["port"]) if match["port"] else None, container)


def addresses(snapshot: Snapshot, workload: Resource) -> Iterator[Address]:
    def settings(reference: object) -> dict[str, str]:
        found = snapshot.find("ConfigMap", workload.namespace, dig(reference, "name") or "")
        return found.data["data"] if found else {}

    for container in workload.containers:
        values: dict[str, str] = {}
        for source in container.get("envFrom") or []:
            values |= settings(source.get("configMapRef"))
        for one in container.get("env") or []:
            reference = dig(one, "valueFrom", "configMapKeyRef")
            values[one["name"]] = one.get("value") or settings(reference).get(dig(reference, "key"), "")
        for variable, value in values.items():
            if address := parse(variable, value.partition(",")[0], container["name"]):
                yield address


def calls(snapshot: Snapshot) -> dict[Resource, list[tuple[Address, Resource]]]:
    """For each workload, the services that it has an address for."""
    found: dict[Resource, list[tuple[Address, Resource]]] = {}
    for workload in snapshot.workloads:
        for address in addresses(snapshot, workload):
            name = address.service_name(snapshot, workload.namespace)
            if name and (service := snapshot.find("Service", *name)):
                found.setdefault(workload, []).append((address, service))
    return found
