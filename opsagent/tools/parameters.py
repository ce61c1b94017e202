"""A tool's parameters: their declaration, and the check that each call passes before dispatch."""

import csv
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from opsagent.config.fields import Regex, parse_boolean, parse_integer, parse_number
from opsagent.core.errors import FieldError, InvalidCallError, suggest
from opsagent.core.records import as_text
from opsagent.language import times

MAX_VALUE_CHARS = 20_000
_FORMATS = {
    "date": "(a date such as 2024-10-01 or yesterday)",
    "time": "(an ISO time, or one such as now-1h)",
    "duration": "(a duration such as 30s, 5m or 2h)",
}

Value = str | int | float | bool
"""A date, a time and a duration are text: `2024-10-01`, `2024-10-01T12:00:00+00:00` and `1h30m`."""


@dataclass(frozen=True)
class Param:
    type: Literal["string", "integer", "number", "boolean", "date", "time", "duration"] = "string"
    description: str = ""
    enum: list[str] | None = None
    pattern: Regex | None = None
    minimum: float | None = None
    maximum: float | None = None
    default: str | None = None
    required: bool | None = None
    entity: str | None = None
    """The kinds of thing that it names, such as `service, host`, where its own name does not say so."""

    def __post_init__(self) -> None:
        for key in ("minimum", "maximum"):
            if getattr(self, key) is not None and self.type not in ("integer", "number", "duration"):
                raise FieldError(key, f"does not apply to the type {self.type}; set type: integer or number")
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise FieldError("minimum", "is above the maximum")
        if self.enum == []:
            raise FieldError("enum", "is empty; list the values, or remove it")
        if self.required and self.default is not None:
            raise FieldError("required", "contradicts the default; keep one of them")
        for key, texts in (("enum", self.enum or []), ("default", [self.default])):
            for text in texts:
                try:
                    if text is not None and (text or self.type != "string"):
                        self.read(text, datetime.now(UTC))
                except ValueError as error:
                    raise FieldError(key, str(error)) from None

    @property
    def is_required(self) -> bool:
        return self.default is None and self.required is not False

    def json_schema(self) -> dict[str, Any]:
        """For a model's native calls and for MCP clients. A date, a time and a duration are text."""
        is_text = self.type in _FORMATS
        shape: dict[str, Any] = {"type": "string" if is_text else self.type}
        if description := " ".join(filter(None, (self.description, _FORMATS.get(self.type)))):
            shape["description"] = description
        now = datetime.now(UTC)
        if self.enum:
            shape["enum"] = [one if is_text else self._convert(one, now) for one in self.enum]
        if self.default:
            shape["default"] = self.default if is_text else self._convert(self.default, now)
        if (
            self.pattern
            and self.type == "string"
            and not re.search(r"\(\?[^:=!]|[*+?}]\+|\\[AZ]", self.pattern)
        ):
            shape["pattern"] = f"^(?:{self.pattern})$"  # only where JavaScript's dialect can read it
        bounds = {} if is_text else {"minimum": self.minimum, "maximum": self.maximum}
        return shape | {key: bound for key, bound in bounds.items() if bound is not None}

    @property
    def signature(self) -> str:
        """The type in short, for a prompt."""
        return self.type

    def read(self, given: object, now: datetime) -> Value:
        """The value, in its type. Raises ValueError."""
        if not isinstance(given, Value):
            raise ValueError(f"must be a single {self.type}, not a list or an object")
        if isinstance(given, bool) and self.type != "boolean":
            raise ValueError(f"must be of type {self.type}, not {as_text(given)}")
        whole = isinstance(given, float) and given.is_integer() and self.type == "integer"
        text = str(int(given)) if whole else given if isinstance(given, str) else json.dumps(given)
        if len(text) > MAX_VALUE_CHARS:
            raise ValueError(f"is over the limit of {MAX_VALUE_CHARS:,} characters")
        if "\0" in text:
            raise ValueError("must not hold a NUL character")
        value = self._convert(text, now)
        if self.enum and value not in [self._convert(option, now) for option in self.enum]:
            raise ValueError(f"must be one of {', '.join(self.enum)}, not {text!r}")
        if self.pattern and not re.fullmatch(self.pattern, text):
            raise ValueError(f"must match {self.pattern}, and {text!r} does not")
        self._check_range(times.parse_duration(text) if self.type == "duration" else value)
        return value

    def _convert(self, text: str, now: datetime) -> Value:
        match self.type:
            case "integer":
                return parse_integer(text)
            case "number":
                number = parse_number(text)
                return int(number) if number.is_integer() and abs(number) < 2**53 else number
            case "boolean":
                return parse_boolean(text)
            case "date":
                return times.parse_date(text, now.date()).isoformat()
            case "time":
                return times.parse_time(text, now).isoformat(timespec="seconds")
            case "duration":
                return times.format_duration(times.parse_duration(text))
        return text

    def _check_range(self, value: Value) -> None:
        if self.minimum is not None and float(value) < self.minimum:
            raise ValueError(f"must be at least {self.minimum:.15g}, not {value}")
        if self.maximum is not None and float(value) > self.maximum:
            raise ValueError(f"must be at most {self.maximum:.15g}, not {value}")


def object_schema(params: Mapping[str, Param]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: param.json_schema() for name, param in params.items()},
        "required": [name for name, param in params.items() if param.is_required],
        "additionalProperties": False,
    }


def bind(params: Mapping[str, Param], given: dict[str, Any] | str) -> dict[str, Any]:
    """Name a bare input: it is the one obvious parameter, or the required ones in order, between commas."""
    if isinstance(given, dict):
        return given
    if given.strip().lower() in ("", "none", "null", "n/a"):
        return {}
    required = [name for name, param in params.items() if param.is_required]
    names = required or list(params)
    if len(names) == 1:
        return {names[0]: given}
    if required and len(given) <= MAX_VALUE_CHARS:
        values = next(csv.reader([" ".join(given.splitlines())], skipinitialspace=True))
        if len(values) == len(required):
            return {name: value.strip() for name, value in zip(required, values, strict=True)}
    takes = f"It takes: {', '.join(params)}." if params else "It takes none."
    raise InvalidCallError(f"Give the parameters as a JSON object, by name. {takes}")


def validate(params: Mapping[str, Param], given: dict[str, Any], now: datetime) -> dict[str, Value]:
    """The arguments for a runner, defaults included. Every fault is named at once."""
    faults = [f"Unknown parameter {name!r}. {suggest(name, params)}" for name in given if name not in params]
    arguments: dict[str, Value] = {}
    for name, param in params.items():
        value = given.get(name)
        # Models write null or "" for a parameter that they mean to leave out.
        if value is None or (value == "" and not param.is_required):
            value = param.default
        try:
            if value == "" == param.default:
                arguments[name] = ""
            elif value is not None:
                arguments[name] = param.read(value, now)
            elif param.is_required:
                faults.append(f"Parameter {name!r} is missing.")
        except ValueError as error:
            faults.append(f"Parameter {name!r}: {error}.")
    if faults:
        raise InvalidCallError(" ".join(faults))
    return arguments
