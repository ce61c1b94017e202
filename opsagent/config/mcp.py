"""The `mcp` section of config.yaml."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class McpSettings:
    servers: dict[str, Any]
