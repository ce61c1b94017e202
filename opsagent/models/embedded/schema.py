"""Loosens a JSON Schema that a grammar engine can't compile."""

from typing import Any

PATTERNS_DROPPED = "A pattern could not be compiled, so the reply was not held to the schema's patterns."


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
