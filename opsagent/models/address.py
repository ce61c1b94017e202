"""Where a model server's routes are, and how it takes its key."""

from urllib.parse import urlsplit

from opsagent.config.model import ModelSettings
from opsagent.config.providers import provider_at

_ROUTES = ("/chat/completions", "/responses", "/messages")


def root_path(base_url: str) -> str:
    """People also paste the address of one route."""
    path = urlsplit(base_url).path.rstrip("/")
    return next((path.removesuffix(route) for route in _ROUTES if path.endswith(route)), path)


def route_url(settings: ModelSettings, route: str) -> str:
    parts, root = urlsplit(settings.base_url or ""), root_path(settings.base_url or "")
    if settings.provider == "anthropic":
        root = f"{root.removesuffix('/v1')}/v1"
    elif is_azure(settings) and root in ("", "/openai"):
        root = "/openai" if "api-version=" in parts.query else "/openai/v1"
    return parts._replace(path=f"{root}/{route}", fragment="").geturl()


def is_azure(settings: ModelSettings) -> bool:
    parts = urlsplit(settings.base_url or "")
    classic = "/openai/deployments/" in parts.path or "api-version=" in parts.query
    return classic or "azure" in (settings.provider, provider_at(settings.base_url or ""))


def headers(settings: ModelSettings) -> dict[str, str]:
    sent = {"anthropic-version": "2023-06-01"} if settings.provider == "anthropic" else {}
    if settings.api_key and settings.provider == "anthropic":
        # Anthropic also takes it as a bearer token, but not every gateway to it does.
        sent["x-api-key"] = settings.api_key
    elif settings.api_key and is_azure(settings):
        sent["api-key"] = settings.api_key
    elif settings.api_key:
        sent["Authorization"] = f"Bearer {settings.api_key}"
    return sent | settings.headers
