"""Writes the JSON Schemas for editors from the dataclasses that the loaders read: python -m schemas.generate"""

import json
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml

from opsagent.checks.declaration import Check
from opsagent.config.fields import ParamText, Seconds, SecondsOrZero
from opsagent.config.settings import Settings
from opsagent.map.declaration import Convention
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param

FOLDER = Path(__file__).parent
_VARIABLE = r"\$\{\w+\}"
_TYPED = {
    bool: {"type": ["boolean", "string"], "pattern": rf"^(yes|no|on|off)$|{_VARIABLE}"},
    int: {"type": ["integer", "string"], "pattern": _VARIABLE},
    float: {"type": ["number", "string"], "pattern": _VARIABLE},
    Seconds: {"type": ["number", "string"]},
    SecondsOrZero: {"type": ["number", "string"]},
    Any: {},
    yaml.Node: {"$ref": "#"},  # an environment, which has the keys of the whole file
    ParamText: {},
}


def schema(kind: Any, partial: bool = False, whole: bool = False) -> dict[str, Any]:
    """With `partial`, every key has a default elsewhere, as the config's do in config.yaml."""
    if kind is Param and not whole:  # it holds others of its kind
        return {"$ref": "#/definitions/param"}
    origin, args = get_origin(kind), get_args(kind)
    if kind in _TYPED:
        return _TYPED[kind]
    if origin in (Union, UnionType) and len(kinds := [one for one in args if one is not type(None)]) > 1:
        return {"anyOf": [_or_null(schema(one, partial)) for one in kinds]}
    if origin in (Union, UnionType, Annotated):
        return schema(args[0], partial)
    if origin is Literal:
        return {"anyOf": [{"enum": [*args, None]}, {"type": "string", "pattern": _VARIABLE}]}
    if origin is list:
        return {"type": ["array"], "items": schema(args[0])}
    if origin is dict:
        return {"type": ["object"], "additionalProperties": _or_null(schema(args[1]))}
    if not is_dataclass(kind):
        return {"type": ["string", "number", "boolean"]}  # an editor takes 0755 for a number, but it is text
    hints = get_type_hints(kind, include_extras=True)
    keys = [key for key in fields(kind) if key.init and key.metadata.get("key", True)]
    return {
        "type": ["object"],
        "properties": {key.name: _or_null(schema(hints[key.name], partial)) for key in keys},
        "required": [
            key.name for key in keys if not partial and key.default is key.default_factory is MISSING
        ],
        "additionalProperties": False,
    }


def _or_null(shape: dict[str, Any]) -> dict[str, Any]:
    return shape | {"type": [*shape["type"], "null"]} if "type" in shape else shape


def documents() -> dict[str, str]:
    shapes = {
        "config": _or_null(schema(Settings, partial=True)),
        "tool": schema(Tool) | {"definitions": {"param": _or_null(schema(Param, whole=True))}},
        "check": schema(Check),
        "convention": schema(Convention),
    }
    head = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return {
        f"{name}.json": json.dumps(head | {"title": f"opsagent {name}"} | shape, indent=1) + "\n"
        for name, shape in shapes.items()
    }


if __name__ == "__main__":
    for name, text in documents().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
