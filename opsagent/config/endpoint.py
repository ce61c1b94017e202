"""The settings that every HTTP service shares."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from opsagent.core.errors import FieldError, UsageError


def parse_url(text: str) -> str:
    parts = urlsplit(text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a URL that starts with http:// or https://")
    return text.strip()


def url_in(env: dict[str, str], name: str) -> str | None:
    try:
        return parse_url(env[name]) if env.get(name) else None
    except ValueError as error:
        raise UsageError(f"${name}: {error}") from None


Url = Annotated[str, parse_url]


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
