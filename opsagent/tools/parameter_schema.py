"""A parameter as JSON Schema, for a model's native calls and for MCP clients."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from opsagent.tools.parameters import Param

_FORMATS = {
    "date": "(a date such as 2024-10-01 or yesterday)",
    "time": "(an ISO time, or one such as now-1h)",
    "duration": "(a duration such as 30s, 5m or 2h)",
}


def schema_of(param: Param) -> dict[str, Any]:
    """A date, a time and a duration are text."""
    is_text = param.type in _FORMATS
    shape: dict[str, Any] = {"type": "string" if is_text else param.type}
    if param.type == "list":
        shape = {"type": "array", "items": schema_of(param.items or Param())}
    elif param.fields is not None:
        shape = _object(param.fields)
    elif param.type == "any":
        shape = {}
    if description := " ".join(filter(None, (param.description, _FORMATS.get(param.type)))):
        shape["description"] = description
    now = datetime.now(UTC)
    if param.enum:
        shape["enum"] = [one if is_text else param.convert(one, now) for one in param.enum]
    if param.default:
        shape["default"] = param.default if is_text else param.read(param.default, now)
    if (
        param.pattern
        and param.type == "string"
        and not re.search(r"\(\?[^:=!]|[*+?}]\+|\\[AZ]", param.pattern)
    ):
        shape["pattern"] = f"^(?:{param.pattern})$"  # only where JavaScript's dialect can read it
    keys = ("minItems", "maxItems") if param.type == "list" else ("minimum", "maximum")
    for key, bound in zip(keys, (param.minimum, param.maximum), strict=True):
        if bound is not None and not is_text:
            shape[key] = int(bound) if float(bound).is_integer() else bound
    return shape


def _object(params: Mapping[str, Param]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: schema_of(param) for name, param in params.items()},
        "required": [name for name, param in params.items() if param.is_required],
        "additionalProperties": False,
    }
