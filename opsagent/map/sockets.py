"""Which of this machine's services call which, from its open connections."""

from contextlib import suppress

from opsagent.clients.machine import is_own_name
from opsagent.clients.prometheus.addresses import Address
from opsagent.map.records import Link, Thing
from opsagent.map.system import SystemMap

_SCRAPERS = ("prometheus", "vmagent", "victoria", "alloy", "otelcol")
"""They connect to everything, and depend on none of it."""


def calls_on_this_machine(system: SystemMap) -> list[Link]:
    """Without root, only those of the user's own processes."""
    local = [service for service in system.of_kind("service") if any(map(is_own_name, service.hosts))]
    if not local:
        return []
    import psutil

    sockets = []
    with suppress(psutil.Error):
        sockets = psutil.net_connections("tcp")
    listening = {
        socket.laddr[1]: socket.pid for socket in sockets if socket.status == "LISTEN" and socket.laddr
    }
    own_addresses = {socket.laddr[0] for socket in sockets if socket.laddr}
    scraped = {
        Address.parse(member["instance"]).port: service
        for service in local
        for member in service.members
        if "instance" in member and is_own_name(member.get("host", "")) and not service.exported_by
    }
    by_pid = {pid: scraped[str(port)] for port, pid in listening.items() if pid and str(port) in scraped}

    def service_of(pid: int | None) -> Thing | None:
        with suppress(psutil.Error):
            if pid and not (name := psutil.Process(pid).name()).startswith(_SCRAPERS):
                named = (service for service in system.named(name, "service") if service in local)
                return by_pid.get(pid) or next(named, None)
        return None

    links = {}
    calls = {
        (socket.pid, *socket.raddr)
        for socket in sockets
        if socket.pid and socket.raddr and socket.laddr and socket.laddr[1] not in listening
    }
    for pid, address, port in calls:
        if (caller := service_of(pid)) and not caller.name.startswith(_SCRAPERS):
            here = service_of(listening.get(port)) if address in own_addresses else None
            callees = [here] if here else system.called(f"[{address}]:{port}")
            if len(callees) == 1 and callees[0] is not caller:
                links[caller.name, callees[0].name] = Link(caller.name, callees[0].name, "calls", "sockets")
    return [links[key] for key in sorted(links)]
