"""The `kubernetes` section of config.yaml."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from opsagent.core.errors import FieldError

NAMESPACE = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token"


@dataclass(frozen=True)
class KubernetesSettings:
    kubeconfig: Path | None
    context: str | None
    namespaces: list[str]
    kubectl: str

    def __post_init__(self) -> None:
        for name in self.namespaces:
            if not re.fullmatch(NAMESPACE, name):
                raise FieldError(
                    "namespaces", f"{name!r} is no namespace; use lower-case letters, digits and -"
                )
        if not self.kubectl.strip():
            raise FieldError("kubectl", "is empty; name the program, or remove the key")

    def credential_files(self, env: Mapping[str, str]) -> list[str]:
        """Where kubectl will look. A file that is named but missing never gives way to another cluster's."""
        if self.kubeconfig:
            return [str(self.kubeconfig)]
        if named := env.get("KUBECONFIG"):
            return named.split(os.pathsep)
        usual = os.path.join(env.get("HOME") or os.path.expanduser("~"), ".kube", "config")
        return [usual, SERVICE_ACCOUNT_TOKEN] if env.get("KUBERNETES_SERVICE_HOST") else [usual]

    def is_configured(self, env: Mapping[str, str]) -> bool:
        return any(map(os.path.isfile, self.credential_files(env)))
