"""Who is connected to a server that will not say, as far as this machine's sockets show."""

import re
import socket
from collections import Counter
from contextlib import suppress

# PostgreSQL names each session's process: `postgres: 15/main: app shop 10.0.0.7(41234) idle`.
_SESSION_TITLE = re.compile(r"postgres: (?:\S+: )?(\S+) \S+ \S+\(\d+\)")


def connected_to(host: str, port: int) -> Counter[str]:
    """Empty where neither the server nor a client runs here. Other accounts' programs have names only for root."""
    import psutil

    try:
        addresses = {found[4][0] for found in socket.getaddrinfo(host, port)}
        sockets = [
            found for found in psutil.net_connections("tcp") if found.status == psutil.CONN_ESTABLISHED
        ]
    except (OSError, psutil.Error):
        return Counter()
    # Each connection is known by its client's end, so that one seen from both ends counts once.
    clients: dict[tuple[str, int], str] = {}
    roles: dict[tuple[str, int], str] = {}
    for found in sockets:
        if not found.laddr or not found.raddr:
            continue
        own, peer = ((end.ip.removeprefix("::ffff:"), end.port) for end in (found.laddr, found.raddr))
        if peer[1] == port and peer[0] in addresses:
            clients[own] = "this machine"
            with suppress(psutil.Error):
                if found.pid:
                    clients[own] = f"{psutil.Process(found.pid).name()} on this machine"
        elif own[1] == port and own[0] in addresses:
            clients.setdefault(peer, peer[0])
            with suppress(psutil.Error):
                if found.pid and (
                    title := _SESSION_TITLE.match(" ".join(psutil.Process(found.pid).cmdline()))
                ):
                    roles[peer] = title[1]
    return Counter(f"{roles[end]} from {name}" if end in roles else name for end, name in clients.items())
