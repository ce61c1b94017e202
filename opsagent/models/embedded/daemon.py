"""The process that keeps the model loaded. Its standard input is the listening socket that `warm` made.

A connection carries one request as a line of JSON. It gets an empty line at once, and the answer in its turn.
"""

import json
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from opsagent.models.embedded.worker import Jobs

_POLL_SECONDS = 0.25
# Loading and llama.cpp can't be interrupted. After this long, exiting is the way to free the cores.
_SECONDS_TO_GIVE_UP = 10


class Daemon:
    def __init__(self, listener: socket.socket, address: str) -> None:
        self._listener = listener
        self._address = address
        self._inode = os.stat(address).st_ino
        self._jobs = Jobs()
        self._turn = threading.Lock()
        self._changing = threading.Lock()
        self._working_for: socket.socket | None = None

    def serve(self) -> None:
        self._listener.settimeout(_POLL_SECONDS)
        clients: list[threading.Thread] = []
        while True:
            try:
                connection, _ = self._listener.accept()
            except TimeoutError:
                clients = [client for client in clients if client.is_alive()]
                if not clients and self._is_over():
                    return
            else:
                clients.append(threading.Thread(target=self._attend, args=[connection], daemon=True))
                clients[-1].start()

    def _is_over(self) -> bool:
        with suppress(OSError):
            status = os.stat(self._address)
            if status.st_ino == self._inode:
                if time.time() < status.st_mtime:
                    return False
                os.unlink(self._address)
        return True

    def _attend(self, connection: socket.socket) -> None:
        with connection:
            try:
                connection.settimeout(_SECONDS_TO_GIVE_UP)
                with connection.makefile("rb") as lines:
                    request = json.loads(lines.readline())
                connection.settimeout(None)
                if request["job"] != "warm":
                    connection.sendall(b"\n")
            except (OSError, ValueError, LookupError, TypeError):
                return
            answer = self._answer(connection, request)
            with suppress(OSError):
                connection.sendall(json.dumps(answer).encode() + b"\n")
                connection.shutdown(socket.SHUT_RDWR)

    def _answer(self, connection: socket.socket, request: dict[str, Any]) -> dict[str, Any] | None:
        left = threading.Event()
        if request["job"] != "warm":
            threading.Thread(target=self._watch, args=[connection, left], daemon=True).start()
        with self._turn:
            self._working_for = connection
            answer = None if left.is_set() else self._jobs.answer(request)
            with self._changing:
                self._working_for = None
            return answer

    def _watch(self, connection: socket.socket, left: threading.Event) -> None:
        """Drops the work of a client that hangs up, as one does at its deadline."""
        with suppress(OSError):
            connection.recv(1)
        left.set()
        give_up = time.monotonic() + _SECONDS_TO_GIVE_UP
        while time.monotonic() < give_up:
            with self._changing:
                if self._working_for is not connection:
                    return
                self._jobs.interrupt()
            time.sleep(0.05)
        os._exit(1)


def main() -> None:
    # After an unforeseen error the model's state is unknown. The client meets it again, and can show it.
    threading.excepthook = lambda _: os._exit(1)
    Daemon(socket.socket(fileno=sys.stdin.fileno()), sys.argv[1]).serve()
    os._exit(0)


if __name__ == "__main__":
    main()
