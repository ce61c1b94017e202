"""Reads a YAML file into a dataclass, strictly.

The field's type decides what a scalar means, so `on`, `no`, `0755` and `12:30` stay as typed where text is
expected. Every error names the file, the line and the key.
"""

import dataclasses
import json
import os
import re
import types
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, TypeVar, Union, get_args, get_origin, get_type_hints

import yaml

from opsagent.config.fields import ParamText, parse_boolean, parse_integer, parse_number
from opsagent.config.yamlnodes import MAX_DEPTH, MAX_NODES, documents, is_null, refuse
from opsagent.core.errors import FieldError, UsageError, suggest

T = TypeVar("T")
_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")
_SET_ASIDE = re.compile(r"(~|\.(bak|old|orig|swp|save|off|disabled|example|sample|dist|md|dpkg-\w+|rpm\w+))$")
"""The endings of backups, of files that were turned off on purpose, and of notes."""
_NAMED_YAML = re.compile(r"(?i)\.ya?ml\b")
_SCALARS: dict[type, Callable[[str], object]] = {
    str: str,
    bool: parse_boolean,
    int: parse_integer,
    float: parse_number,
}


def files_in(folder: Path) -> list[Path]:
    """The folder's YAML files, without hidden ones. Editors' backups have other endings or are hidden."""
    try:
        entries = sorted(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UsageError(f"{folder}: {error.strerror}") from None
    return [
        path for path in entries if path.suffix.lower() in (".yaml", ".yml") and path.name[0] not in ".#~"
    ]


def skipped_in(folder: Path, cls: type) -> list[str]:
    """A warning for each file that seems meant to declare a `cls`, and that `files_in` leaves out."""
    keys = "|".join(field.name for field in dataclasses.fields(cls))
    declares = re.compile(rf"(?m)^(?:{keys}):\s")
    read, warnings = set(files_in(folder)), []
    for path in sorted(folder.glob("[!.#~]*")):
        if path in read or _SET_ASIDE.search(path.name.lower()):
            continue
        if not os.path.exists(path):
            warnings.append(f"{path} was skipped: the link leads nowhere.")
        elif os.path.isfile(path) and (_NAMED_YAML.search(path.name) or declares.search(_opening(path))):
            warnings.append(f"{path} was skipped: only files that end in .yaml or .yml are read. Rename it.")
    return warnings


def _opening(path: Path) -> str:
    """Nothing of a script, which may lie beside the file that runs it."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(4096)
        return "" if text.startswith("#!") or path.suffix in (".py", ".sh", ".awk") else text
    return ""


def load(path: Path, cls: type[T], env: Mapping[str, str], base: T | None = None) -> T:
    """The file's one document. Keys that it leaves out keep their value in `base`."""
    reader = Reader(path, env)
    first, *others = documents(path) or [yaml.MappingNode("", [])]
    if others:
        reader.fail(others[0], "", "a second document starts here; this file takes one")
    return reader.read(first, cls, "", base)  # type: ignore[no-any-return]


def load_all(path: Path, cls: type[T], env: Mapping[str, str], trusted: bool = False) -> list[T]:
    """Each of the file's documents. There must be at least one.

    A record may keep its slow checks in a method `verify`. They are skipped for a `trusted` file.
    """
    reader = Reader(path, env, trusted)
    return [reader.read(node, cls, "") for node in documents(path, trusted) or [yaml.MappingNode("", [])]]


@cache
def _hints(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    keys = (field for field in dataclasses.fields(cls) if field.init and field.metadata.get("key", True))
    return {field.name: hints[field.name] for field in keys}


@cache
def _required(cls: type) -> list[str]:
    fields = [field for field in dataclasses.fields(cls) if field.init]
    return [field.name for field in fields if field.default is field.default_factory is dataclasses.MISSING]


def _join(key: str, name: str) -> str:
    return f"{key}.{name}" if key and name else key or name


def _fitting(node: yaml.Node, kinds: tuple[Any, ...]) -> Any:
    """The member of a union that is written as this node is: a list, a mapping or a single value."""

    if kinds[1:] == (type(None),):
        return kinds[0]

    def written_as(kind: Any) -> type:
        if get_origin(kind) is list:
            return yaml.SequenceNode
        is_mapping = get_origin(kind) is dict or dataclasses.is_dataclass(kind)
        return yaml.MappingNode if is_mapping else yaml.ScalarNode

    fitting = (kind for kind in kinds if kind is not type(None) and isinstance(node, written_as(kind)))
    return next(fitting, kinds[0])


class Reader:
    def __init__(self, path: Path, env: Mapping[str, str], trusted: bool = False) -> None:
        self.trusted = trusted
        self.path = path
        self.env = env
        self.nodes = 0
        self.depth = 0

    def fail(self, node: yaml.Node, key: str, message: str) -> NoReturn:
        refuse(self.path, node, f"{key}: {message}" if key else message)

    def _enter(self, node: yaml.Node) -> None:
        # Long text counts for more, or a few aliases of it would cost as much as gigabytes of file.
        self.nodes += 1 + (len(node.value) // 100 if isinstance(node, yaml.ScalarNode) else 0)
        self.depth += 1
        if self.nodes > MAX_NODES or self.depth > 2 * MAX_DEPTH:
            self.fail(
                node,
                "",
                f"over the limit of {MAX_NODES:,} values or {MAX_DEPTH} levels, with aliases expanded",
            )

    def read(self, node: yaml.Node, kind: Any, key: str, base: Any = None) -> Any:
        self._enter(node)
        if not node.tag.startswith("tag:yaml.org,2002:") and node.tag:
            self.fail(node, key, f"{node.tag} is read as a YAML tag; put quotes round the value")
        value = self._read(node, kind, key, base)
        self.depth -= 1
        return value

    def _read(self, node: yaml.Node, kind: Any, key: str, base: Any) -> Any:
        if kind is str:
            return self._text(node, key)
        origin, args = get_origin(kind), get_args(kind)
        if origin in (Union, types.UnionType):
            return None if is_null(node) else self._read(node, _fitting(node, args), key, base)
        if kind == ParamText and not isinstance(node, yaml.ScalarNode):
            return json.dumps(self._untyped(node, key), ensure_ascii=False)
        if kind is yaml.Node:  # to be read later
            return node
        if kind is Any:
            return self._untyped(node, key)
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            return self._record(node, kind, key, base)
        if origin is dict:
            pairs = self.pairs(node, key).items()
            return {name: self.read(item, args[1], _join(key, name)) for name, (_, item) in pairs}
        if origin is list:
            if not isinstance(node, yaml.SequenceNode):
                self.fail(node, key, "must be a list, such as [one, two]")
            return [self.read(item, args[0], f"{key}[{n}]") for n, item in enumerate(node.value)]
        try:
            return self._scalar(self._text(node, key), kind)
        except ValueError as error:
            self.fail(node, key, str(error))

    def _scalar(self, text: str, kind: Any) -> Any:
        if get_origin(kind) is Annotated:
            return get_args(kind)[1](text)
        if get_origin(kind) is Literal:
            if text not in get_args(kind):
                raise ValueError(f"must be one of {', '.join(get_args(kind))}, not {text!r}")
            return text
        if kind is Path:
            return self.path.absolute().parent / os.path.expanduser(text)
        return _SCALARS[kind](text)

    def _text(self, node: yaml.Node, key: str) -> str:
        if not isinstance(node, yaml.ScalarNode):
            self.fail(node, key, "must be a single value; put quotes round text that starts with { or [")
        text: str = node.value
        if "${" not in text:
            return text

        def expand(match: re.Match[str]) -> str:
            if match[1]:
                return match[0][1:]
            if match[2] not in self.env:
                self.fail(
                    node,
                    key,
                    f"{match[0]} is not set. Export it, put it in .env, or write ${match[0]} for the text.",
                )
            return self.env[match[2]]

        return _VARIABLE.sub(expand, text)

    def _untyped(self, node: yaml.Node, key: str) -> Any:
        """Free-form data such as a request body, where a scalar means what it would in JSON."""
        if isinstance(node, yaml.MappingNode):
            return self._read(node, dict[str, Any], key, None)
        if isinstance(node, yaml.SequenceNode):
            return self._read(node, list[Any], key, None)
        if is_null(node):
            return None
        plain = isinstance(node, yaml.ScalarNode) and not node.style
        if plain and re.fullmatch(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?", node.value.lower()):
            return json.loads(node.value.lower())
        return self._text(node, key)

    def pairs(self, node: yaml.Node, key: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if is_null(node):
            return {}
        if not isinstance(node, yaml.MappingNode):
            self.fail(node, key, "must be a mapping of `key: value` lines")
        self._enter(node)
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for name, value in node.value:
            self.nodes += 1
            if not isinstance(name, yaml.ScalarNode):
                self.fail(name, key, "put quotes round a value that starts with {{")
            if name.tag == "tag:yaml.org,2002:merge":
                for other in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self.pairs(other, key) | merged
            elif name.value in own:
                first = own[name.value][0].start_mark.line + 1
                self.fail(name, _join(key, name.value), f"repeats the key on line {first}; keep one")
            else:
                own[name.value] = (name, value)
        self.depth -= 1
        return merged | own

    def _record(self, node: yaml.Node, cls: type, key: str, base: Any) -> Any:
        hints, pairs = _hints(cls), self.pairs(node, key)
        values = {name: getattr(base, name) for name in hints} if base is not None else {}
        for name, (name_node, item) in pairs.items():
            if name not in hints:
                self.fail(name_node, _join(key, name), f"unknown key. {suggest(name, hints)}")
            # A key with nothing after it, as when its lines are commented out, is as if it were absent.
            if not is_null(item) or type(None) in get_args(hints[name]):
                values[name] = self.read(item, hints[name], _join(key, name), values.get(name))
        for name in _required(cls):
            if name not in values:
                self.fail(node, _join(key, name), "is missing; add it")
        try:
            record = cls(**values)
            if not self.trusted and callable(verify := getattr(cls, "verify", None)):
                verify(record)
            return record
        except FieldError as error:
            name, _, rest = error.key.replace("[", ".").partition(".")
            place, inner = pairs.get(name, (node, node))
            if (index := re.match(r"(\d+)\]", rest)) and isinstance(inner, yaml.SequenceNode):
                place = inner.value[int(index[1])]
            self.fail(place, _join(key, error.key), str(error))
