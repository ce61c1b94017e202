"""The `logs` section of config.yaml."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

from opsagent.config.endpoint import Endpoint
from opsagent.core.errors import FieldError


@dataclass(frozen=True)
class LogSource(Endpoint):
    AWS_SERVICE: ClassVar[str] = "es"

    type: Literal["journald", "elasticsearch", "opensearch", "loki"] = field(kw_only=True)
    units: list[str] = field(default_factory=list)
    directory: Path | None = None
    index: str | None = None
    time_field: str = "@timestamp"
    message_field: str = "message"
    query: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        own = {"journald": ["units", "directory"], "loki": ["url", "query"]}.get(self.type, ["url", "index"])
        for key in ("url", "index", "query", "units", "directory"):
            if getattr(self, key) and key not in own:
                raise FieldError(key, f"does not apply to a source of type {self.type}")
            if not getattr(self, key) and key in own and self.type != "journald":
                raise FieldError(key, f"is missing; a source of type {self.type} needs it")


@dataclass(frozen=True)
class LogSettings:
    allow: list[Path]
    sources: dict[str, LogSource]
