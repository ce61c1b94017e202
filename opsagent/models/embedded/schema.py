"""Loosens a JSON Schema for a grammar engine."""

import re
from typing import Any

PATTERNS_DROPPED = "A pattern could not be compiled, so the reply was not held to the schema's patterns."


def in_any_order(schema: Any) -> Any:
    """Lets optional keys follow the required ones in any order.

    An engine holds `properties` to their order. A model that wants an earlier key would be given a later one.
    """
    if not isinstance(schema, dict):
        return schema
    loose = schema | {"items": in_any_order(schema["items"])} if "items" in schema else dict(schema)
    if "anyOf" in schema:
        loose["anyOf"] = list(map(in_any_order, schema["anyOf"]))
    if properties := schema.get("properties"):
        loose["properties"] = kept = {key: in_any_order(one) for key, one in properties.items()}
        optional = [key for key in kept if key not in schema.get("required", ())]
        if optional[1:] and schema.get("additionalProperties") is False:
            patterns = {f"^{re.escape(key)}$": kept.pop(key) for key in optional}
            loose = {"patternProperties": patterns, "maxProperties": len(properties)} | loose
    return loose


def without_patterns(schema: Any) -> Any:
    if isinstance(schema, list):
        return [without_patterns(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # A property that is merely named "pattern" holds a schema, not a string.
    return {
        key: without_patterns(value)
        for key, value in schema.items()
        if not (key == "pattern" and isinstance(value, str))
    }
