"""Reaches a Service through the API server, by a `kubectl proxy` that lasts as long as this process.

kubectl brings the user's contexts and credential plugins. It listens on a socket that only this account can open,
and passes on nothing but requests to that Service.
"""

import atexit
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

from opsagent.clients.web import WebError
from opsagent.config.endpoint import Surroundings, cluster_service
from opsagent.core import process
from opsagent.core.deadline import Deadline
from opsagent.core.text import one_line

# Its input ends when this process does, however that dies. Then the proxy is ended and its folder removed.
_TIED = 'folder=$1; shift; exec 3<&0; (read -r _ <&3; rm -rf "$folder"; kill 0) >/dev/null 2>&1 & exec "$@"'


class _Kubectl:
    def __init__(self, cluster: Surroundings, path: str) -> None:
        if not cluster.kubeconfigs:
            raise WebError("`via: kubernetes` found no kubeconfig. Set kubernetes.kubeconfig, or KUBECONFIG")
        if not shutil.which(cluster.kubectl[0], path=cluster.env.get("PATH")):
            raise WebError(f"`via: kubernetes` needs the program {cluster.kubectl[0]}, which was not found")
        self._folder = tempfile.mkdtemp(prefix="opsagent-")
        self.socket = os.path.join(self._folder, "proxy")
        self._log = os.path.join(self._folder, "log")
        flags = [
            f"--unix-socket={self.socket}",
            f"--accept-paths=^{re.escape(path)}/",
            "--append-server-path",
        ]
        with open(self._log, "wb") as log:
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", _TIED, "sh", self._folder, *cluster.kubectl, "proxy", *flags],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=cluster.env,
                start_new_session=True,
            )
        process.adopt_group(self._child.pid)
        atexit.register(self.end)

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def connect(self, deadline: Deadline) -> socket.socket:
        while self.is_alive:
            connection = socket.socket(socket.AF_UNIX)
            if not connection.connect_ex(self.socket):
                return connection
            connection.close()
            deadline.sleep(0.01)
        raise WebError(f"kubectl proxy ended: {self.last_words()}")

    def last_words(self) -> str:
        with suppress(OSError), open(self._log, "rb") as log:
            log.seek(max(0, os.path.getsize(self._log) - 2000))
            return one_line(log.read().decode(errors="replace").strip().rpartition("\n")[2], 300)
        return ""

    def end(self) -> None:
        atexit.unregister(self.end)
        process.kill_group(self._child.pid)
        self._child.communicate()
        shutil.rmtree(self._folder, ignore_errors=True)


_running: dict[tuple[str, str], _Kubectl] = {}
_lock = threading.Lock()


def _kubectl(cluster: Surroundings, path: str, refused: _Kubectl | None = None) -> _Kubectl:
    with _lock:
        key = (repr(cluster), path)
        if key in _running and (_running[key] is refused or not _running[key].is_alive):
            _running.pop(key).end()
        if key not in _running:
            _running[key] = _Kubectl(cluster, path)
        return _running[key]


class _Pool(HTTPConnectionPool):
    def __init__(self, kubectl: _Kubectl, deadline: Deadline) -> None:
        class Connection(HTTPConnection):
            def _new_conn(self) -> socket.socket:
                return kubectl.connect(deadline)

        super().__init__("localhost")
        self.ConnectionCls = Connection
        self.kubectl = kubectl


class ServiceProxy(HTTPAdapter):
    """Takes the address that a pod would use."""

    def __init__(self, cluster: Surroundings | None, deadline: Deadline) -> None:
        assert cluster, "loading the config gives every `via` its cluster"
        super().__init__()
        self._cluster, self._deadline = cluster, deadline
        self._pool: _Pool | None = None

    def send(self, request: PreparedRequest, *_: Any, **options: Any) -> Response:
        path = _path(request.url or "")
        refused = None
        while True:
            kubectl = _kubectl(self._cluster, path, refused)
            if not self._pool or self._pool.kubectl is not kubectl:
                self._pool = _Pool(kubectl, self._deadline)
            response = super().send(request, timeout=options.get("timeout"))
            # The kubeconfig may hold newer credentials than it did when kubectl started.
            if response.status_code != 401 or refused:
                break
            response.close()
            refused = kubectl
        if not response.ok and (reason := _refusal(response, kubectl)):
            service = urlsplit(request.url or "").hostname
            raise WebError(f"cannot reach {service} through Kubernetes: {reason}")
        return response

    def get_connection_with_tls_context(self, *_: Any, **__: Any) -> Any:
        return self._pool

    def cert_verify(self, *_: Any) -> None:
        """TLS is kubectl's business."""

    def request_url(self, request: PreparedRequest, proxies: Any) -> str:
        return _path(request.url or "") + request.path_url

    def close(self) -> None:
        super().close()
        if self._pool:
            self._pool.close()


def _path(url: str) -> str:
    service, parts = cluster_service(url), urlsplit(url)
    assert service
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"/api/v1/namespaces/{service[1]}/services/{parts.scheme}:{service[0]}:{port}/proxy"


def _refusal(response: Response, kubectl: _Kubectl) -> str:
    """Why the request did not get to the Service. Empty where the failure is the Service's own."""
    length = response.headers.get("Content-Length", "")
    if response.status_code == 500 and length == "0":  # kubectl's own, which it explains in its log
        return kubectl.last_words()
    if length.isdecimal() and int(length) < 1 << 14 and "Content-Encoding" not in response.headers:
        with suppress(ValueError, LookupError, TypeError):
            if (status := response.json())["kind"] == "Status":
                return one_line(status["message"], 400)
    return ""
