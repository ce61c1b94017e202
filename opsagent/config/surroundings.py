"""Gives each section that signs in what it needs from the rest of the config."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from opsagent.config.endpoint import Endpoint, Expiring, Surroundings
from opsagent.config.kubernetes import KubernetesSettings
from opsagent.config.settings import Settings
from opsagent.config.tokens import read_token
from opsagent.core.errors import OpsagentError

T = TypeVar("T")


def surrounded(settings: Settings, env: dict[str, str], folder: Path) -> Settings:
    """`env` is what a program that we start inherits, and `folder` is where relative paths start."""

    def bound(section: T) -> T:
        if isinstance(section, Endpoint) and section.via:
            return replace(section, surroundings=in_cluster(settings.kubernetes, env))
        if not (isinstance(section, Expiring) and section.expiring_key):
            return section
        # Read now, so that the token is masked in a log even where its server is never asked.
        if section.token_file and os.path.isfile(section.token_file):
            with suppress(OpsagentError):
                read_token(section.token_file)
        command = section.token_command
        if command and "/" in command[0]:
            command = [str(folder / os.path.expanduser(command[0])), *command[1:]]
        return replace(section, token_command=command, surroundings=Surroundings(env))

    sources = {name: bound(source) for name, source in settings.logs.sources.items()}
    servers = {name: bound(server) for name, server in settings.mcp.servers.items()}
    return replace(
        settings,
        model=bound(settings.model),
        prometheus=bound(settings.prometheus),
        alertmanager=bound(settings.alertmanager),
        logs=replace(settings.logs, sources=sources),
        mcp=replace(settings.mcp, servers=servers),
    )


def in_cluster(kubernetes: KubernetesSettings, env: dict[str, str]) -> Surroundings:
    chosen = {"kubeconfig": kubernetes.kubeconfig, "context": kubernetes.context}
    kubectl = (kubernetes.kubectl, *(f"--{flag}={value}" for flag, value in chosen.items() if value))
    files = filter(os.path.isfile, kubernetes.credential_files(env))
    return Surroundings(env, kubectl, tuple((file, os.stat(file).st_mtime_ns) for file in files))
