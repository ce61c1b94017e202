"""A tool's parameters: their declaration, and the check that each call passes before dispatch."""

import csv
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from opsagent.config.fields import ParamText, Regex, parse_boolean, parse_integer, parse_number
from opsagent.core.errors import FieldError, InvalidCallError, suggest
from opsagent.core.records import as_text
from opsagent.language import times

MAX_VALUE_CHARS = 20_000
MAX_ITEMS = 1000

Scalar = str | int | float | bool
Value = Scalar | list[Any] | dict[str, Any]
"""A date, a time and a duration are text: `2024-10-01`, `2024-10-01T12:00:00+00:00` and `1h30m`."""


@dataclass(frozen=True)
class Param:
    type: Literal[
        "string", "integer", "number", "boolean", "date", "time", "duration", "list", "object", "any"
    ] = "string"
    description: str = ""
    enum: list[str] | None = None
    pattern: Regex | None = None
    minimum: float | None = None
    maximum: float | None = None
    default: ParamText | None = None
    required: bool | None = None
    allow_empty: bool | None = None
    """A change takes an empty value for it. Elsewhere that is refused, since it could mean "all"."""
    entity: str | None = None
    """The kinds of thing that it names, such as `service, host`, where its own name does not say so."""
    items: "Param | None" = None
    """Of a list. They are text by default."""
    fields: "dict[str, Param] | None" = None
    """Of an object. Without them it may hold anything."""

    def __post_init__(self) -> None:
        for key in ("minimum", "maximum"):
            if getattr(self, key) is not None and self.type not in ("integer", "number", "duration", "list"):
                raise FieldError(key, f"does not apply to the type {self.type}; set type: integer or number")
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise FieldError("minimum", "is above the maximum")
        for key, wanted in (("items", "list"), ("fields", "object")):
            if getattr(self, key) is not None and self.type != wanted:
                raise FieldError(key, f"does not apply to the type {self.type}; set type: {wanted}")
        for key in ("enum", "pattern"):
            if getattr(self, key) and not self.is_scalar:
                raise FieldError(
                    key, "applies to a single value; put it under `items` or in one of the `fields`"
                )
        if self.enum == []:
            raise FieldError("enum", "is empty; list the values, or remove it")
        if self.required and self.default is not None:
            raise FieldError("required", "contradicts the default; keep one of them")

    def verify(self) -> None:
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

    @property
    def is_scalar(self) -> bool:
        return self.type not in ("list", "object", "any")

    def summary(self) -> dict[str, Any]:
        shown = {key: value for key, value in vars(self).items() if value not in (None, "")}
        if self.items:
            shown["items"] = self.items.summary()
        if self.fields:
            shown["fields"] = {name: one.summary() for name, one in self.fields.items()}
        return shown | {"required": self.is_required}

    def json_schema(self) -> dict[str, Any]:
        from opsagent.tools.parameter_schema import schema_of

        return schema_of(self)

    @property
    def signature(self) -> str:
        """The type in short, for a prompt."""
        if self.type == "list":
            return f"list of {(self.items or Param()).signature}"
        if self.fields:
            fields = (
                f"{name}{'' if one.is_required else '?'}: {one.signature}"
                for name, one in self.fields.items()
            )
            return f"{{{', '.join(fields)}}}"
        return self.type

    def read(self, given: object, now: datetime) -> Value:
        """The value, in its type. Raises ValueError."""
        if not self.is_scalar:
            return self._read_nested(given, now)
        if not isinstance(given, Scalar):
            raise ValueError(f"must be a single {self.type}, not a list or an object")
        if isinstance(given, bool) and self.type != "boolean":
            raise ValueError(f"must be of type {self.type}, not {as_text(given)}")
        whole = isinstance(given, float) and given.is_integer() and self.type == "integer"
        text = str(int(given)) if whole else given if isinstance(given, str) else json.dumps(given)
        if len(text) > MAX_VALUE_CHARS:
            raise ValueError(f"is over the limit of {MAX_VALUE_CHARS:,} characters")
        if "\0" in text:
            raise ValueError("must not hold a NUL character")
        value = self.convert(text, now)
        if self.enum and value not in [self.convert(option, now) for option in self.enum]:
            raise ValueError(f"must be one of {', '.join(self.enum)}, not {text!r}")
        if self.pattern and not re.fullmatch(self.pattern, text):
            raise ValueError(f"must match {self.pattern}, and {text!r} does not")
        self._check_range(times.parse_duration(text) if self.type == "duration" else value)
        return value

    def _read_nested(self, given: Any, now: datetime) -> Value:
        """Also from JSON as text, which the command line and small models give."""
        try:
            text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, default=str)
            if len(text) > MAX_VALUE_CHARS:
                raise ValueError(f"is over the limit of {MAX_VALUE_CHARS:,} characters")
            value = json.loads(text) if text.lstrip()[:1] in ("[", "{") else given
            json.dumps(value, allow_nan=False)
        except json.JSONDecodeError as error:
            if self.type != "any":
                raise ValueError(f"is not valid JSON ({error}); put double quotes round each text") from None
            value = given
        except RecursionError:
            raise ValueError("is nested too deeply") from None
        if self.type == "list":
            return self._read_list(value, now)
        if self.type == "object" and not isinstance(value, dict):
            raise ValueError(f"must be a JSON object{f': {self.signature}' if self.fields else ''}")
        try:
            return value if self.fields is None else validate(self.fields, value, now, "field")
        except InvalidCallError as error:
            raise ValueError(str(error).removesuffix(".")) from None

    def _read_list(self, given: object, now: datetime) -> list[Value]:
        """`a, b` is a list too, and so is one item alone."""
        if isinstance(given, str):
            given = [item.strip() for item in given.split(",") if item.strip()]
        items = given if isinstance(given, list) else [given]
        fewest, most = self.minimum or 0, MAX_ITEMS if self.maximum is None else self.maximum
        if not fewest <= len(items) <= most:
            raise ValueError(f"must have from {fewest:g} to {most:g} items, not {len(items)}")
        read = []
        for n, item in enumerate(items, 1):
            try:
                if item is None:
                    raise ValueError("is null")
                read.append((self.items or Param()).read(item, now))
            except ValueError as error:
                raise ValueError(f"item {n}: {error}") from None
        return read

    def convert(self, text: str, now: datetime) -> Scalar:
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

    def _check_range(self, value: Scalar) -> None:
        if self.minimum is not None and float(value) < self.minimum:
            raise ValueError(f"must be at least {self.minimum:.15g}, not {value}")
        if self.maximum is not None and float(value) > self.maximum:
            raise ValueError(f"must be at most {self.maximum:.15g}, not {value}")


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


def validate(
    params: Mapping[str, Param], given: dict[str, Any], now: datetime, noun: str = "parameter"
) -> dict[str, Value]:
    """The arguments for a runner, defaults included. Every fault is named at once."""
    faults = [f"Unknown {noun} {name!r}. {suggest(name, params)}" for name in given if name not in params]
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
                faults.append(f"{noun.title()} {name!r} is missing.")
        except ValueError as error:
            faults.append(f"{noun.title()} {name!r}: {error}.")
    if faults:
        raise InvalidCallError(" ".join(faults))
    return arguments


def refuse_blanks(
    params: Mapping[str, Param], given: Mapping[str, Any], arguments: Mapping[str, Value]
) -> None:
    """For a change, where a value that an unset variable left empty could widen it from one thing to all."""
    for name, value in given.items():
        # Both forms: validation drops an empty optional value, and reads "," as an empty list.
        forms = [] if value is None else [value, arguments.get(name, value)]
        if any(_has_blank(params[name], form) for form in forms):
            advice = "Give a value" if params[name].is_required else "Give a value, or leave it out"
            raise InvalidCallError(f"Parameter {name!r} is empty, or has an empty part. {advice}.")


def _has_blank(param: Param, value: object) -> bool:
    if param.allow_empty:
        return False
    if isinstance(value, list):
        return not value or any(_has_blank(param.items or Param(), item) for item in value)
    if isinstance(value, dict):
        fields = param.fields or {}
        return not value or any(_has_blank(fields.get(key, Param()), item) for key, item in value.items())
    return isinstance(value, str) and not value.strip()
