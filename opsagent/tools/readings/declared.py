"""Reads what a tool's `readings` declare, from JSON or by a pattern."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from opsagent.core.errors import ToolError
from opsagent.core.readings import Entity
from opsagent.core.records import as_text
from opsagent.core.text import one_line
from opsagent.language.times import parse_time
from opsagent.tools.jsonpath import MissingKeyError, keys_of, select
from opsagent.tools.readings import keys
from opsagent.tools.readings.facts import Facts
from opsagent.tools.readings.spec import FindingSpec, ReadingSpec, render
from opsagent.tools.readings.units import figure, in_base

_PLAIN_WORD = re.compile(r"(?!.*--)[\w/][\w@:./-]{0,252}")


def read(facts: Facts, specs: list[ReadingSpec], text: str, data: object) -> None:
    """`data` is the text as JSON, or the text itself where it is none."""
    for n, spec in enumerate(specs):
        try:
            rows = list(_matches(spec.pattern, text) if spec.pattern else _rows(facts, spec, data))
            path = spec.value or ("value" if spec.pattern else "")
            lacking: list[MissingKeyError] = []
            for key, row in rows:
                try:
                    raw = _get(row, path)
                except MissingKeyError as error:
                    lacking.append(error)
                    raw = None
                if raw is not None or not spec.optional:
                    _add(facts, spec, key, row, raw)
            if lacking and len(lacking) == len(rows) and not spec.optional:
                del facts.readings[-len(rows) :]
                raise lacking[0]
            if spec.pattern and not rows and not spec.optional:
                facts.missing.append(
                    f"No line of the output gives {spec.quantity or spec.value or 'a value'}."
                )
        except MissingKeyError as error:
            if not spec.optional:
                facts.missing.append(f"readings[{n}]: {str(error).strip()}")
        except ToolError as error:
            raise ToolError(f"{facts.tool.path}: readings[{n}]: {error}") from None


def _matches(pattern: str, text: str) -> Iterator[tuple[None, Any]]:
    for match in re.finditer(pattern, text.replace("\r\n", "\n"), re.MULTILINE):
        yield None, match.groupdict()


def _rows(facts: Facts, spec: ReadingSpec, data: object) -> Iterator[tuple[str | None, Any]]:
    """Each with its key, where `each` leads to an object of rows."""
    if isinstance(data, str) and (spec.each or spec.value):
        raise ToolError(f"the output is not JSON; for text, use `pattern`. It begins: {one_line(data, 200)}")
    steps = keys_of(spec.each or "")
    found = select(data, [render(key, lambda name: _text(facts, None, {}, name)) or key for key in steps])
    if isinstance(found, dict) and spec.each:
        yield from ((str(key), row) for key, row in found.items())
    else:
        yield from ((None, row) for row in ([] if found is None and spec.each else _flat(found)))


def _flat(found: object) -> list[Any]:
    return [row for item in found for row in _flat(item)] if isinstance(found, list) else [found]


def _get(row: Any, path: str) -> Any:
    """A key may itself hold a dot, as `docs.count` does in Elasticsearch's tables."""
    return row[path] if isinstance(row, dict) and path in row else select(row, keys_of(path))


def _text(facts: Facts, key: str | None, row: Any, name: str) -> str | None:
    try:
        value = _get(row, name)
    except MissingKeyError:
        value = key if name == "key" else facts.arguments.get(name)
        if value is None and name not in facts.tool.params:
            raise
    return None if value is None else as_text(value)


def _add(facts: Facts, spec: ReadingSpec, key: str | None, row: Any, raw: object) -> None:
    def filled(template: str | None) -> str | None:
        try:
            return render(template, lambda name: _text(facts, key, row, name)) if template else None
        except MissingKeyError as error:
            raise ToolError(f"{template}: {str(error).strip()}") from None

    groups = row if spec.pattern else {}
    name = filled(spec.subject) or groups.get("subject") or key
    if not name and not spec.subject and isinstance(row, dict):
        name = next((row[field] for field in (spec.kind, "name") if isinstance(row.get(field), str)), None)
    holder = spec.within and filled(spec.within.name)
    within = Entity(spec.within.kind, holder) if spec.within and holder else None
    kind = spec.kind or keys.kind_of(spec.subject or "") or keys.kind_of_many(spec.each or "")
    subject = facts.entity(name, kind, within) if name else within
    in_name = keys.quantity_and_unit(spec.value or "")
    quantity = "_".join(keys.words_of(filled(spec.quantity) or groups.get("quantity") or in_name[0]))
    unit = filled(spec.unit) or groups.get("unit") or in_name[1]
    at = _moment(facts, spec.time, row)
    if isinstance(raw, dict):
        raise ToolError(
            f"the value is an object; set `value` to one of its keys: {one_line(', '.join(raw), 200)}"
        )
    if isinstance(raw, list):
        facts.add(subject, quantity, len(raw), None, spec.statistic, at)
    elif (
        unit != "text"
        and (found := figure(raw))
        and not (isinstance(raw, str) and keys.is_identifier(quantity))
    ):
        typed = "min" if found[1] == "m" and in_base(1, unit)[1] == "seconds" else found[1]
        facts.add(subject, quantity, found[0], typed or unit, spec.statistic, at)
    elif raw is None or raw == "" or unit not in (None, "text"):
        facts.add(subject, quantity, math.nan, None if unit == "text" else unit, spec.statistic, at)
    else:
        facts.add(subject, quantity, as_text(raw), None, spec.statistic, at)
    if spec.finding:
        facts.details[facts.readings[-1]] = _details(facts, spec.finding, key, row)


def _details(facts: Facts, spec: FindingSpec, key: str | None, row: Any) -> dict[str, Any]:
    """Without those whose template has a field with no value."""

    def text(name: str) -> str | None:
        with suppress(MissingKeyError):
            return _text(facts, key, row, name)
        return None

    def word(name: str) -> str | None:
        # People paste a remedy into a shell or an SQL client, and no one way of quoting is right for both.
        found = text(name)
        return found if found and _PLAIN_WORD.fullmatch(found) else None

    details = {
        "cause": render(spec.cause or "", word),
        "role": spec.role,
        "summary": one_line(render(spec.summary or "", text) or "", 400),
        "at": _moment(facts, spec.at, row),
        "remedy": render(spec.remedy or "", word),
    }
    return {name: value for name, value in details.items() if value}


def _moment(facts: Facts, path: str | None, row: Any) -> datetime | None:
    try:
        raw = _get(row, path) if path else None
        return None if raw in (None, "") else parse_time(as_text(raw), facts.now)
    except (ValueError, MissingKeyError) as error:
        raise ToolError(f"time: {error}") from None
