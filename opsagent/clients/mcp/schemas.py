"""Holds a value to a server's JSON Schema."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import ValidationError, best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from opsagent.core.errors import ToolError
from opsagent.core.text import one_line

Rule = Callable[..., Iterator[ValidationError]]


def misfit(value: Any, schema: dict[str, Any]) -> tuple[str, str] | None:
    """The place in `value` that does not fit, and why."""
    dialect = validator_for(schema, default=Draft202012Validator)
    rules = {key: _lenient(dialect.VALIDATORS[key]) for key in ("pattern", "patternProperties")}
    # With an empty registry, a reference to a URL is never fetched.
    validator = extend(dialect, rules)(schema, registry=Registry())
    try:
        fault = best_match(validator.iter_errors(value))
    except Unresolvable as error:
        raise ToolError(
            f"The tool's schema refers to {one_line(error.ref, 200)}, which is not in it."
        ) from None
    return None if fault is None else (".".join(map(str, fault.absolute_path)), one_line(fault.message, 300))


def _lenient(rule: Rule) -> Rule:
    """Patterns are in JavaScript's dialect. One that Python can't read, such as \\p{L}, is left to the server."""

    def check(*arguments: Any) -> Iterator[ValidationError]:
        with suppress(re.error):
            yield from rule(*arguments)

    return check
