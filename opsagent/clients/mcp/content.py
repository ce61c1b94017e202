"""Sorts what a tool returned into its data, the text that says more, and what can't be shown."""

import json
from dataclasses import dataclass
from typing import Any

from mcp_types import CallToolResult

from opsagent.core.text import one_line

_NOTHING: tuple[Any, ...] = (None, "", [], {})


@dataclass(frozen=True)
class Content:
    data: Any
    """The structured content, or else the text. None where there is neither."""
    remarks: list[str]
    """Text beside the data, such as a note that a list was cut."""
    unread: list[str]
    """A name for each image, sound, file and link."""


def read_content(reply: CallToolResult) -> Content:
    texts, unread = [], []
    for part in reply.content:
        source = getattr(part, "resource", part)
        if isinstance(text := getattr(source, "text", None), str):
            texts += [text.strip()] * bool(text.strip())
        else:
            about = (getattr(source, key, None) for key in ("mime_type", "uri"))
            unread.append(one_line(" ".join(filter(None, (part.type.replace("_", " "), *about))), 300))
    values = [_value(text) for text in texts]
    whole = data = reply.structured_content
    if isinstance(data, dict) and list(data) == ["result"]:  # how servers wrap what is no object
        data = data["result"]
    # Some SDKs send {} for a tool that has only text.
    if whole in (None, {}) or (data is None and texts):
        return _of_text(texts, values, unread)
    # Servers repeat the data as text: whole, or a part for each item of a list.
    if values == data or texts == data:
        texts = values = []
    remarks = [
        text for text, value in zip(texts, values, strict=True) if value not in (whole, data) and text != data
    ]
    return Content(None if data in _NOTHING else data, remarks, unread)


def _of_text(texts: list[str], values: list[Any], unread: list[str]) -> Content:
    if all(value in _NOTHING for value in values):
        return Content(None, texts, unread)
    records = [value for value in values if isinstance(value, dict | list)]
    if len(texts) == 1 or not records:
        return Content("\n".join(texts), [], unread)
    remarks = [text for text, value in zip(texts, values, strict=True) if not isinstance(value, dict | list)]
    return Content((records if records[1:] else records[0]) or None, remarks, unread)


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
