"""Reads a request's JSON body, within a limit, and checks what it and the address hold."""

import json
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from opsagent.config.loading import Config
from opsagent.core.errors import UsageError

MAX_BODY_BYTES = 128 << 10
"""Room for the longest question, even with every character escaped."""
MAX_WEBHOOK_BYTES = 4 << 20

T = TypeVar("T")
_KINDS: dict[type, str] = {str: "text", bool: "true or false", list: "an array"}


async def read_object(
    request: Request, limit: int = MAX_BODY_BYTES, may_be_empty: bool = False
) -> dict[str, Any]:
    too_large = HTTPException(413, f"The body is over the limit of {limit >> 10:,} KiB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        data = {} if may_be_empty and not body else json.loads(body)
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off.") from None
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}") from None
    if not isinstance(data, dict):
        raise HTTPException(400, "The body must be a JSON object.")
    return data


def whole_number(name: str, text: str, least: int, most: int) -> int:
    if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
        raise HTTPException(400, f"{name} must be a whole number from {least} to {most}.")
    return int(text)


def environment_in(body: dict[str, Any], config: Config) -> str | None:
    """The one that the request names, or that the server is limited to."""
    try:
        return config.within(optional(body, "environment", str)).environment
    except UsageError as error:
        raise HTTPException(400, str(error)) from None


def optional(body: dict[str, Any], key: str, kind: type[T]) -> T | None:
    return None if body.get(key) is None else required(body, key, kind)


def required(body: dict[str, Any], key: str, kind: type[T]) -> T:
    value = body.get(key)
    if not isinstance(value, kind):
        raise HTTPException(400, f'The body needs "{key}" as {_KINDS[kind]}.')
    return value
