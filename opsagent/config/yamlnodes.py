"""Parses a YAML file into nodes, within limits, and explains what is wrong with one that does not parse."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

import yaml

from opsagent.core.errors import UsageError

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_NODES = 100_000
"""Counted with aliases expanded."""

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SLIPS = {
    r" *\t": "a tab is used to indent; YAML needs spaces",
    r"[ \w-]*:?[\u00a0\u3000]": "a no-break or full-width space, as from a web page; type a plain space",
    r" *[\w-]+：": "a full-width colon; type : and a space",
    r"```": "a Markdown fence; remove the ``` lines",
}


def refuse(path: Path, place: yaml.Node | yaml.Event, message: str) -> NoReturn:
    line = place.start_mark.line + 1 if place.start_mark else 1
    raise UsageError(f"{path}:{line}: {message}") from None


def documents(path: Path, trusted: bool = False) -> list[yaml.Node]:
    """Those that are not empty."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        if not trusted:
            _refuse_excess(path, yaml.parse(data, _Loader))
        return [node for node in yaml.compose_all(data, _Loader) if not is_null(node)]
    except yaml.MarkedYAMLError as error:
        raise UsageError(_syntax_error(path, error, data)) from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise UsageError(f"{path}:{line}: {error.reason}; save the file as UTF-8 text") from None


def _refuse_excess(path: Path, events: Iterable[yaml.Event]) -> None:
    # Before composing, which recurses in C and would overflow the stack.
    depth = 0
    for count, event in enumerate(events):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if count > 2 * MAX_NODES:  # a list or a mapping is two events
            refuse(path, event, f"over the limit of {MAX_NODES:,} values")
        if depth > MAX_DEPTH:
            refuse(path, event, f"nested deeper than the limit of {MAX_DEPTH}")


def _syntax_error(path: Path, error: yaml.MarkedYAMLError, data: bytes) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    lines = data.decode(errors="replace").split("\n")
    # A slip often shows only on the line after it.
    for n in (line, max(0, line - 1)):
        for pattern, slip in _SLIPS.items():
            if re.match(pattern, "".join(lines[n : n + 1])):
                return f"{path}:{n + 1}: {slip}"
    start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    hint = "Check the indentation, and put single quotes round text with : # { or \\ in it."
    return f"{path}:{line + 1}: not valid YAML: {error.problem}{start}. {hint}"


def is_null(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"
