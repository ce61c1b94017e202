"""The `kubernetes` section of config.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class KubernetesSettings:
    kubeconfig: Path | None
    context: str | None
    namespaces: list[str]
    kubectl: str

    def is_configured(self, env: Mapping[str, str]) -> bool:
        return bool(self.kubeconfig or env.get("KUBECONFIG"))
