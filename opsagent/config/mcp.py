"""The `mcp` section of config.yaml."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from opsagent.config.endpoint import Expiring, Url
from opsagent.config.fields import Seconds
from opsagent.core.errors import FieldError


@dataclass(frozen=True)
class McpServer(Expiring):
    AWS_SERVICE: ClassVar[str] = "bedrock-agentcore"

    command: list[str] | None = None
    env: dict[str, str] = field(default_factory=dict)
    url: Url | None = None
    headers: dict[str, str] = field(default_factory=dict)
    ca_file: Path | None = None
    tools: list[str] | None = None
    read_only: list[str] | bool = False
    """Whatever the server says of its own tools, the others need approval."""
    timeout: Seconds | None = None

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise FieldError("", "give either a `command` or a `url`")
        if self.command and re.match(r"[\w.-]+ ", self.command[0]):
            items = ", ".join(self.command[0].split())
            raise FieldError("command", f"give each argument its own item, such as [{items}]")
        self.check_sign_in()
        of_a_url = ("headers", "ca_file", "token_file", "token_command", "sigv4")
        for key, beside in ({"env": "command"} | dict.fromkeys(of_a_url, "url")).items():
            if getattr(self, key) and not getattr(self, beside):
                raise FieldError(key, f"applies only to a server with a `{beside}`; remove it")

    def mutates(self, tool: str) -> bool:
        return not (tool in self.read_only if isinstance(self.read_only, list) else self.read_only)


@dataclass(frozen=True)
class McpSettings:
    servers: dict[str, McpServer]

    def __post_init__(self) -> None:
        for name in self.servers:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,31}", name):
                raise FieldError(
                    f"servers.{name}", "use up to 32 letters, digits, _ and -, starting with a letter"
                )
