"""The settings that every HTTP service shares."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar, Literal
from urllib.parse import urlsplit

from opsagent.config.fields import Seconds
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


_SERVICE_HOST = r"([a-z0-9-]+)\.([a-z0-9-]+)(?:\.svc(?:\.[a-z0-9.-]+)?)?"


def cluster_service(url: str) -> tuple[str, str] | None:
    """The name and the namespace in a Service's address, as a pod would write it."""
    match = re.fullmatch(_SERVICE_HOST, urlsplit(url).hostname or "")
    return (match[1], match[2]) if match else None


@dataclass(frozen=True)
class SigV4:
    region: str
    service: str | None = None
    profile: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", self.region):
            raise FieldError("region", f"must be an AWS region, such as eu-west-1, not {self.region!r}")


@dataclass(frozen=True)
class Surroundings:
    """What signing in takes from the rest of the config. Its repr tells one cluster from another."""

    env: dict[str, str] = field(repr=False)
    kubectl: tuple[str, ...] = ()
    """The program, with the flags that choose the cluster."""
    kubeconfigs: tuple[tuple[str, int], ...] = ()
    """Each file that kubectl reads, and when it was last changed."""


@dataclass(frozen=True, kw_only=True)
class Expiring:
    """The credentials that expire. `clients/credentials.py` gets and renews them."""

    AWS_SERVICE: ClassVar[str] = "aps"
    """What `sigv4` signs for, unless it says."""

    token_file: Path | None = None
    token_command: list[str] | None = None
    token_max_age: Seconds = 600
    sigv4: SigV4 | None = None
    surroundings: Surroundings | None = field(default=None, metadata={"key": False})

    @property
    def expiring_key(self) -> str | None:
        """Which of the three is set."""
        return next((key for key in ("token_file", "token_command", "sigv4") if getattr(self, key)), None)

    def check_sign_in(self, *fixed: str) -> None:
        """`fixed` are the keys of the credentials that do not expire."""
        given = [key for key in (*fixed, "token_file", "token_command", "sigv4") if getattr(self, key)]
        if len(given) > 1:
            raise FieldError(given[1], f"give either {given[0]} or {given[1]}, not both")
        if self.token_command == []:
            raise FieldError("token_command", "is empty; name a program, or remove the key")
        if self.token_command and re.match(r"[\w.-]+ ", self.token_command[0]):
            items = ", ".join(self.token_command[0].split())
            raise FieldError("token_command", f"give each argument its own item, such as [{items}]")


@dataclass(frozen=True)
class Endpoint(Expiring):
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
    via: Literal["kubernetes"] | None = None

    def __post_init__(self) -> None:
        if self.token and self.username:
            raise FieldError("token", "give either a token or a username and password, not both")
        self.check_sign_in("token", "username")
        if self.password and not self.username:
            raise FieldError("password", "needs a username beside it")
        if self.key_file and not self.cert_file:
            raise FieldError("key_file", "needs a cert_file beside it")
        if self.via and self.url and not cluster_service(self.url):
            raise FieldError(
                "url", "with `via: kubernetes` it must name a Service, as http://NAME.NAMESPACE.svc:9090 does"
            )
        signs_in = self.token or self.username or self.cert_file or self.expiring_key
        if self.via and (signs_in or "authorization" in map(str.lower, self.headers)):
            raise FieldError(
                "via", "the API server passes no credentials on; remove them, since the kubeconfig signs in"
            )
