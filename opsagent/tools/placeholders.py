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


def fill(
    template: str,
    declared: Collection[str],
    arguments: Mapping[str, Value],
    encode: Callable[[str], str] = str,
) -> str:
    """One pass, so a value that looks like a placeholder stays text."""

    def value(match: re.Match[str]) -> str:
        return encode(as_text(arguments.get(match[1], ""))) if match[1] in declared else match[0]

    return PLACEHOLDER.sub(value, template)
