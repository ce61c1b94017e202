"""Paths into JSON, as `select`, `each` and `value` write them."""

import re
from typing import Any

from opsagent.core.errors import ToolError, suggest


def keys_of(path: str) -> list[str]:
    """`items[0].name`, `items.0.name` and `$.items[*].name` as a list of keys."""
    return re.findall(r"[^.\[\]]+", path.removeprefix("$").replace("[]", "[*]"))


def select(data: Any, keys: list[str]) -> Any:
    if not keys:
        return data
    key, *rest = keys
    if isinstance(data, dict) and key in data:
        return select(data[key], rest)
    if isinstance(data, list):
        if not re.fullmatch(r"-?[0-9]+", key):
            return [select(item, rest if key == "*" else keys) for item in data]
        if not data or -len(data) <= int(key) < len(data):
            return select(data[int(key)], rest) if data else data
    raise MissingKeyError(key, data)


class MissingKeyError(ToolError):
    def __init__(self, key: str, data: object) -> None:
        self.key, self.data = key, data

    def __str__(self) -> str:
        # Worded only when it is shown: looking for near names is slow, and any row may lack a key.
        near = suggest(self.key, map(str, self.data)) if isinstance(self.data, dict) else ""
        return f"The reply has no {self.key!r} to select. {near}"
