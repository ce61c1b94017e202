"""Finds, starts and stops the daemon that keeps the model loaded between commands.

All that it shares with its clients is a socket in a folder that only their user can enter. The socket's name
says what is loaded and by which code, and its modification time says when to unload. A daemon whose socket is
gone finishes what it was asked and exits, so removing the socket replaces a daemon of any release.
"""

import fcntl
import hashlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opsagent.config import paths
from opsagent.core.deadline import Deadline, in_background
from opsagent.models.embedded.catalog import adapters_of, local_file, model_folder

_DAEMON = "opsagent.models.embedded.daemon"
# It outlives the command, so it gets none of the command's secrets.
_INHERITED = ("HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "XDG_CACHE_HOME")
_SECONDS_TO_ACCEPT = 10


class UnavailableError(Exception):
    """No daemon answered, so the caller has to load the model itself."""


@dataclass(frozen=True)
class Loaded:
    name: str
    pid: int
    memory_bytes: int
    unloads_at: float


def _folder() -> Path:
    # Not XDG_RUNTIME_DIR, which cron lacks. A home folder may be shared between hosts, or kept by sudo.
    return paths.state_home() / f"warm-{os.geteuid()}-{socket.gethostname()}"


@contextmanager
def _private_folder() -> Iterator[tuple[int, Path]]:
    """Its descriptor, and a path to it that is short enough for a socket's address."""
    descriptor = os.open(_folder(), os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(descriptor)
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise PermissionError(f"{_folder()} is open to other users")
        short = Path(f"/proc/self/fd/{descriptor}")
        yield descriptor, short if short.exists() else _folder()
    finally:
        os.close(descriptor)


class WarmModel:
    def __init__(self, settings: dict[str, Any], environment: dict[str, str]) -> None:
        self.keep_seconds = 0.0
        """While this is 0, a daemon is used but neither started nor kept for longer."""
        self._settings = settings
        self._environment = environment
        self._may_replace = True

    def load(self) -> None:
        """Have the daemon start loading, and return at once."""
        with suppress(OSError), self._connect() as connection:
            connection.sendall(self._line({"job": "warm"}))
            return
        raise UnavailableError

    def call(self, request: dict[str, Any], deadline: Deadline) -> dict[str, Any]:
        with suppress(OSError, ValueError), self._connect() as connection:
            try:
                return deadline.run(lambda: self._exchange(connection, request, deadline))
            finally:
                with suppress(OSError):
                    # Hanging up is what makes the daemon drop the work.
                    connection.shutdown(socket.SHUT_RDWR)
                    self._keep(_folder() / self._socket_name())
        raise UnavailableError

    def _exchange(
        self, connection: socket.socket, request: dict[str, Any], deadline: Deadline
    ) -> dict[str, Any]:
        # A daemon accepts a request even while it is busy. One that doesn't is frozen.
        connection.settimeout(min(_SECONDS_TO_ACCEPT, deadline.remaining / 3))
        connection.sendall(self._line(request))
        with connection.makefile("rb") as lines:
            lines.readline()
            connection.settimeout(None)
            return dict(json.loads(lines.readline()))

    def _line(self, request: dict[str, Any]) -> bytes:
        return json.dumps({**request, "settings": self._settings, "client": os.getpid()}).encode() + b"\n"

    def _socket_name(self) -> str:
        name = self._settings["name"]
        files = [local_file(name) or model_folder(name), *sorted(Path(__file__).parents[1].rglob("*.py"))]
        files += adapters_of(name).values()
        identity = [self._settings, sys.prefix, [(file, file.stat().st_mtime_ns) for file in files]]
        return f"{hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]}.sock"

    def _keep(self, address: Path) -> None:
        if self.keep_seconds:
            os.utime(address, (time.time(), time.time() + self.keep_seconds))

    @contextmanager
    def _connect(self) -> Iterator[socket.socket]:
        if self.keep_seconds:
            paths.state_home().mkdir(mode=0o700, parents=True, exist_ok=True)
            _folder().mkdir(mode=0o700, exist_ok=True)
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(1)
            with _private_folder() as (descriptor, folder):
                address = folder / self._socket_name()
                if self.keep_seconds:
                    _lock(descriptor)
                try:
                    connection.connect(str(address))
                except (FileNotFoundError, ConnectionRefusedError):
                    if not self.keep_seconds:
                        raise
                    self._start(address)
                    connection.connect(str(address))
                self._may_replace = False
                self._keep(address)
            yield connection

    def _start(self, address: Path) -> None:
        sockets = set(address.parent.glob("*.sock"))
        if sockets - {address} and not self._may_replace:
            # Two commands with different models would otherwise unload each other's at every step.
            raise FileExistsError
        for old in sockets:
            old.unlink(missing_ok=True)
        # Listening before the daemon starts lets requests wait for it.
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(address))
            address.chmod(0o600)
            self._keep(address)
            listener.listen()
            daemon = subprocess.Popen(
                [sys.executable, "-P", "-m", _DAEMON, _folder() / address.name, self._settings["name"]],
                stdin=listener.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
                env={name: os.environ[name] for name in _INHERITED if name in os.environ} | self._environment,
            )
        in_background(daemon.wait)


def _lock(descriptor: int) -> None:
    """Until the descriptor closes. Whoever holds it needs a moment, unless they were suspended just then."""
    for _ in range(100):
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.01)
    raise TimeoutError


def loaded() -> list[Loaded]:
    """This user's daemons. There are two only while one that was replaced finishes its work."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, ValueError):
            *_, module, address, name = process.cmdline()
            if (module, Path(address).parent, process.uids().effective) == (_DAEMON, _folder(), os.geteuid()):
                until = time.time()
                with suppress(OSError):
                    until = max(until, os.stat(address).st_mtime)
                found.append(Loaded(name, process.pid, process.memory_info().rss, until))
    return found


def stop() -> list[Loaded]:
    """Unload at once, and return what was loaded. A question under way goes on with a model of its own."""
    import psutil

    daemons = loaded()
    for address in _folder().glob("*.sock"):
        address.unlink(missing_ok=True)
    for daemon in daemons:
        with suppress(psutil.NoSuchProcess):
            process, patience = psutil.Process(daemon.pid), Deadline.after(5)
            process.kill()
            while process.status() != psutil.STATUS_ZOMBIE and not patience.expired:
                time.sleep(0.01)
    return daemons
