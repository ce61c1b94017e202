"""The server's own token, and whether a loopback connection comes from the server's own account."""

import errno
import fcntl
import os
import secrets
import socket
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from opsagent.core.errors import UsageError

Address = tuple[str, int]

# From linux/sock_diag.h and linux/inet_diag.h.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _TCP_LISTEN = 4, 20, 10
_HEADER = struct.Struct("=IHHII")
_REQUEST = struct.Struct("=BBxxI2s2s16s16sIq")
_SOCKET = struct.Struct("=xB62xII")


def kept_token(path: Path) -> str:
    """The token in the file, made where there is none. Raises OSError where it cannot be kept."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="utf-8-sig") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # two servers may share the state folder
        status = os.fstat(file.fileno())
        if status.st_uid != os.geteuid() or status.st_mode & stat.S_IRWXO:
            raise UsageError(
                f"Another account owns {path} or can open it. Delete it, and a new token is made."
            )
        try:
            token = file.read().strip()
        except UnicodeDecodeError:
            raise UsageError(f"{path}: not UTF-8 text. Delete it, and a new token is made.") from None
        if not token:
            os.pwrite(file.fileno(), (token := new_token()).encode(), 0)
            os.ftruncate(file.fileno(), len(token))
    return token


def new_token() -> str:
    return secrets.token_hex(24)


def is_own_account(client: Address, server: Address) -> bool:
    """Whether a process of this account holds the client's end. False where that cannot be told."""
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may have no netlink
            return _owner(client, server) == os.geteuid()
    return _held_by_own_process(client, server)


def _owner(client: Address, server: Address) -> int | None:
    """One look-up in the kernel, where /proc/net/tcp would list every socket of the machine."""
    family = socket.AF_INET6 if ":" in client[0] else socket.AF_INET
    ports = [port.to_bytes(2, "big") for _, port in (client, server)]
    hosts = [socket.inet_pton(family, host) for host, _ in (client, server)]
    any_state, any_interface, no_cookie = 0xFFFFFFFF, 0, -1
    request = _REQUEST.pack(family, socket.IPPROTO_TCP, any_state, *ports, *hosts, any_interface, no_cookie)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.settimeout(1)
        kernel.send(_HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, 1, 0, 0) + request)
        reply = kernel.recv(4096)
    if _HEADER.unpack_from(reply)[1] != _SOCK_DIAG_BY_FAMILY:
        raise OSError(errno.ENOENT, "The socket has gone, or the kernel lacks tcp_diag")
    state, uid, inode = _SOCKET.unpack_from(reply, _HEADER.size)
    # A socket that its process has closed reads as root's. In place of one that has gone, a listener may be found.
    return int(uid) if inode and state != _TCP_LISTEN else None


def _held_by_own_process(client: Address, server: Address) -> bool:
    import psutil

    def is_the_client(held: Any) -> bool:
        return (tuple(held.laddr), tuple(held.raddr)) == (client, server)

    if sys.platform == "linux":  # where asking one process reads the table of all
        pids = [held.pid for held in psutil.net_connections("tcp") if held.pid and is_the_client(held)]
    else:  # where only root may ask for all
        pids = psutil.pids()
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.uids().effective == os.geteuid() and any(
                map(is_the_client, process.net_connections("tcp"))
            ):
                return True
    return False
