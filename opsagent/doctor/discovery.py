"""Finds monitoring servers among this machine's processes and a cluster's Services. It connects to none of them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from opsagent.clients.kubernetes.kubectl import Kubectl
from opsagent.clients.kubernetes.resources import dig
from opsagent.config import yamlfile
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Json


@dataclass(frozen=True)
class Server:
    name: str
    section: str
    port: int
    service: str
    process: str = ""
    flag: str = ""
    path: str = ""


@dataclass(frozen=True)
class Offer:
    what: str
    section: str
    keys: dict[str, str]


@cache
def _servers() -> list[Server]:
    return yamlfile.load_all(Path(__file__).with_name("servers.yaml"), Server, {})


def command_lines() -> Iterator[list[str]]:
    import psutil

    return (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))


def on_this_machine(commands: Iterable[list[str]]) -> list[Offer]:
    found = {}
    for argv in filter(None, commands):
        for server in _servers():
            if server.process and re.fullmatch(server.process, os.path.basename(argv[0])):
                host, _, port = (_flag(argv, server.flag) or f":{server.port}").rpartition(":")
                host = "127.0.0.1" if host in ("", "0.0.0.0", "[::]") else host
                url = f"http://{host}:{port}{_prefix(argv)}"
                found[url] = Offer(f"{server.name} on this machine", server.section, {"url": url})
    return list(found.values())


def _flag(argv: list[str], name: str) -> str:
    for argument, following in zip(argv, [*argv[1:], ""], strict=True):
        flag, equals, value = argument.partition("=")
        if flag in (f"-{name}", f"--{name}"):
            return value if equals else following
    return ""


def _prefix(argv: list[str]) -> str:
    named = _flag(argv, "web.route-prefix") or _flag(argv, "http.pathPrefix")
    path = (named or urlsplit(_flag(argv, "web.external-url")).path).strip("/")
    return f"/{path}" if path else ""


def in_the_cluster(config: Config, deadline: Deadline) -> list[Offer]:
    """Raises OpsagentError where there is a kubeconfig, and its cluster cannot be read."""
    if not config.settings.kubernetes.is_configured(config.env):
        return []
    kubectl = Kubectl(config, deadline)
    scopes, _ = kubectl.across("", lambda namespace: list(kubectl.each("Service", namespace)))
    # An operator gives each server a headless Service too, so those come last.
    services = sorted(
        (service for listed in scopes.values() for service in listed),
        key=lambda service: dig(service, "spec", "clusterIP") == "None",
    )
    return [
        Offer(
            f"{server.name} in the cluster {kubectl.context}",
            server.section,
            {"url": url, "via": "kubernetes"},
        )
        for service in services
        for server in _servers()
        if (url := _address(service, server))
    ]


def _address(service: Json, server: Server) -> str | None:
    name, namespace = service["metadata"]["name"], service["metadata"]["namespace"]
    names = (name, dig(service, "metadata", "labels", "app.kubernetes.io/name") or "")
    if not any(re.search(f"(^|-)({server.service})$", known) for known in names):
        return None
    for wanted in (server.port, "web", "http", "http-web", "http-metrics", 80):
        for port in dig(service, "spec", "ports") or []:
            if wanted in (port["port"], port.get("targetPort"), port.get("name")):
                return f"http://{name}.{namespace}.svc:{port['port']}{server.path}"
    return None
