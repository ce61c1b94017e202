"""The JSON Schemas that hold a reply to what it may say."""

import re
from collections.abc import Sequence
from typing import Any

from opsagent.agent.guided.entities import entities_in
from opsagent.agent.guided.slots import Slot, Slots
from opsagent.tools.declaration import Tool

Schema = dict[str, Any]
_LONGEST_FORMULA = 160


def object_of(properties: dict[str, Schema], optional: Sequence[str] = ()) -> Schema:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def calls_of(tool: Tool, calls: Sequence[Slots]) -> Schema:
    """One call, or an array of them."""
    schemas = [object_of({"tool": {"const": tool.name}, "params": _params(tool, slots)}) for slots in calls]
    if len(schemas) == 1:
        return schemas[0]
    return {"type": "array", "prefixItems": schemas, "minItems": len(calls), "maxItems": len(calls)}


def _params(tool: Tool, slots: Slots) -> Schema:
    properties = {name: schema for name, slot in slots.items() if (schema := _values(slot, tool, name))}
    return object_of(properties, [name for name in properties if None in slots[name].values])


def _values(slot: Slot, tool: Tool, name: str) -> Schema | None:
    if slot.figures is None:
        values = [value for value in slot.values if value is not None]
        return {"enum": values} if values else None
    # A figure that an example uses without being told it, such as the 60 of minutes, is a constant.
    constants = [
        figure
        for example in tool.examples
        for figure in re.findall(r"\d+(?:\.\d+)?", example.params.get(name, ""))
        if not entities_in(example.ask) or re.search(r"\d", example.ask + (example.given or ""))
        if not re.search(
            rf"(?<![\d.]){re.escape(figure)}(?!\d)", f"{example.ask} {example.given}".replace(",", "")
        )
    ]
    figure = "|".join(text.replace(".", r"\.") for text in dict.fromkeys([*slot.figures, *constants]))
    # Printable ASCII, less digits, the point and the backslash. A comma is followed by a space.
    other = r"([ -+\-/:-\[\]-~]|, )"
    pattern = f"^({figure})?({other}+({figure}))*{other}*$"
    return {"type": "string", "pattern": pattern, "maxLength": _LONGEST_FORMULA}
