"""The shape of config.yaml. Its defaults, and what each key means, are in that file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from opsagent.config.fields import Count, Regex, Seconds
from opsagent.core.errors import FieldError


def parse_url(text: str) -> str:
    parts = urlsplit(text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a URL that starts with http:// or https://")
    return text.strip()


def parse_host(text: str) -> str:
    """The name alone, also where a port or a whole URL was given."""
    name = urlsplit(text.strip() if "://" in text else f"//{text.strip()}").hostname
    if not name or set(name) & set("*, "):
        raise ValueError(f"must be one host name, such as ops.example.com, not {text!r}")
    return name.rstrip(".")


def parse_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; write one like UTC or Asia/Shanghai") from None
    return name


Url = Annotated[str, parse_url]
Zone = Annotated[str, parse_zone]


@dataclass(frozen=True)
class Endpoint:
    """An HTTP service, and how to be let in."""

    url: Url | None = None
    username: str | None = None
    password: str | None = None
    token: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    verify: bool = True
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if self.token and self.username:
            raise FieldError("token", "give either a token or a username and password, not both")
        if self.password and not self.username:
            raise FieldError("password", "needs a username beside it")
        if self.key_file and not self.cert_file:
            raise FieldError("key_file", "needs a cert_file beside it")


@dataclass(frozen=True)
class ModelDefaults:
    base_url: Url
    openai: str
    embedded: str
    embedder: str | None


@dataclass(frozen=True)
class ModelSettings:
    provider: Literal["auto", "embedded", "openai"]
    base_url: Url | None
    name: str | None
    api_key: str | None
    temperature: float | None
    context_tokens: Count | None
    max_tokens: Count | None
    timeout: Seconds
    headers: dict[str, str]
    extra: dict[str, Any]
    harness: Literal["auto", "guided", "free"]
    threads: Count | None
    defaults: ModelDefaults


@dataclass(frozen=True)
class ToolSettings:
    dirs: list[Path]
    disabled: list[str]
    timeout: Seconds
    observation_chars: Count


@dataclass(frozen=True)
class WikipediaSettings:
    url: Url
    contact: str | None


@dataclass(frozen=True)
class LogSource(Endpoint):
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


@dataclass(frozen=True)
class CheckSettings:
    timeout: Seconds
    max_age: Seconds
    notify_after: Count
    remind_every: Seconds | None


@dataclass(frozen=True)
class HistorySettings:
    keep_runs: Count
    keep_days: Count


@dataclass(frozen=True)
class ServerSettings:
    token: str | None
    hosts: list[Annotated[str, parse_host]]
    max_runs: Count
    investigations_per_hour: Count


@dataclass(frozen=True)
class RedactSettings:
    patterns: list[Regex]


@dataclass(frozen=True)
class Settings:
    model: ModelSettings
    max_steps: Count
    timeout: Seconds
    timezone: Zone | None
    tools: ToolSettings
    prometheus: Endpoint
    alertmanager: Endpoint
    wikipedia: WikipediaSettings
    runbooks_dirs: list[Path]
    logs: LogSettings
    notify: list[str]
    checks: CheckSettings
    history: HistorySettings
    server: ServerSettings
    redact: RedactSettings
    state_dir: Path | None
