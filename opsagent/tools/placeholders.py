"""`{{ name }}` in a tool's template. Other brace text, such as `{{.Names}}`, is left alone."""

import re
from collections.abc import Callable, Collection, Mapping

from opsagent.core.records import as_text
from opsagent.tools.parameters import Value

PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d][\w-]*)\s*\}\}")


def names_in(template: str, declared: Collection[str]) -> list[str]:
    return [name for name in PLACEHOLDER.findall(template) if name in declared]


def left_out(template: str, declared: Collection[str], arguments: Mapping[str, Value]) -> bool:
    """Whether the template names an optional parameter that this call does not give."""
    return any(name not in arguments for name in names_in(template, declared))


def text_of(value: Value) -> str:
    """A list of single values has commas between them. Anything else that is nested is JSON."""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ",".join(map(as_text, value))
    return as_text(value)


def whole(template: str, arguments: Mapping[str, Value]) -> Value | None:
    """The value in its own type, where the template is one placeholder and nothing else."""
    match = PLACEHOLDER.fullmatch(template)
    return arguments.get(match[1]) if match else None


def fill(
    template: str,
    declared: Collection[str],
    arguments: Mapping[str, Value],
    encode: Callable[[str], str] = str,
) -> str:
    """One pass, so a value that looks like a placeholder stays text."""

    def value(match: re.Match[str]) -> str:
        return encode(text_of(arguments.get(match[1], ""))) if match[1] in declared else match[0]

    return PLACEHOLDER.sub(value, template)
