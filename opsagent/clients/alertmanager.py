"""One request to Alertmanager's v2 API."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from opsagent.config.endpoint import Endpoint
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError

T = TypeVar("T")
_HINTS = {
    401: "Check alertmanager.token, or however else it signs in.",
    403: "Check alertmanager.token, or however else it signs in.",
    404: "Check alertmanager.url, with any path prefix.",
}


class RefusedError(ToolError):
    """The request was turned down, and so changed nothing. After any other failure, it may have."""


def request(
    endpoint: Endpoint,
    deadline: Deadline,
    method: str,
    path: str,
    read: Callable[[Any], T],
    body: object = None,
) -> T:
    """What `read` makes of the reply's JSON. Where it fails, the server is not an Alertmanager."""
    from opsagent.clients import web

    if not endpoint.url:
        raise RefusedError("No Alertmanager is configured. Set alertmanager.url in config.yaml.")
    with web.Session(deadline, endpoint) as session:
        response = session.request(method, f"{endpoint.url.rstrip('/')}/api/v2/{path}", json=body)
    if not response.ok:
        hint = _HINTS.get(response.status_code, "")
        kind = RefusedError if response.status_code < 500 else ToolError
        raise kind(f"Alertmanager: {web.failure(response).rstrip('.')}. {hint}".strip())
    try:
        return read(json.loads(response.content or "null"))
    except (ValueError, KeyError, TypeError):
        raise ToolError(
            f"{web.origin(endpoint.url)} does not answer as Alertmanager does. {_HINTS[404]}"
        ) from None


def each(read: Callable[[Any], T]) -> Callable[[Any], list[T]]:
    """A reader for a reply that must be a list."""

    def read_all(items: Any) -> list[T]:
        if not isinstance(items, list):
            raise ValueError("not a list")
        return [read(item) for item in items]

    return read_all
