"""The `prometheus` section of config.yaml."""

from dataclasses import dataclass, field
from pathlib import Path

from opsagent.config.endpoint import Endpoint
from opsagent.config.fields import Seconds


@dataclass(frozen=True)
class ServiceSettings:
    requests: str | None = None
    errors: str | None = None
    latency: str | None = None
    logs: list[Path] = field(default_factory=list)
    depends_on: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CatalogSettings:
    max_age: Seconds
    service_label: str | None
    services: dict[str, ServiceSettings]


@dataclass(frozen=True)
class PrometheusSettings(Endpoint):
    catalog: CatalogSettings = field(kw_only=True)
