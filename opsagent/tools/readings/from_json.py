"""Infers readings from objects, and from lists of rows."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from opsagent.core.readings import Entity
from opsagent.core.records import as_text
from opsagent.language.times import parse_time
from opsagent.tools.readings import keys
from opsagent.tools.readings.facts import HOLDERS, MAX_TEXT_CHARS, Facts
from opsagent.tools.readings.units import figure

_MAX_DEPTH = 8
_WRAPPERS = ("data", "result", "results", "items", "rows", "value", "values", "metrics", "stats")
_SAMPLE_TIMES = (
    "time",
    "timestamp",
    "ts",
    "measured_at",
    "sampled_at",
    "collected_at",
    "checked_at",
    "as_of",
)


def infer(
    facts: Facts,
    data: object,
    subject: Entity | None = None,
    path: tuple[str, ...] = (),
    at: datetime | None = None,
    depth: int = 0,
) -> None:
    """`path` holds the keys that lead here from the subject."""
    kind = keys.kind_of_many(path[-1]) if path else None
    if depth > _MAX_DEPTH:
        return
    if isinstance(data, list):
        _rows(facts, data, kind, subject, path, at, depth)
    elif not isinstance(data, dict):
        add_field(facts, subject, "_".join(key for key in path if key not in _WRAPPERS), data, at)
    elif _is_keyed_by_name(data, kind):
        for name, item in data.items():
            inner = () if isinstance(item, dict) or kind else path
            infer(facts, item, facts.entity(str(name), kind, subject), inner, at, depth + 1)
    else:
        # Below the top, a name may be that of a part, such as an owner, and not of what is measured.
        _row(
            facts,
            data,
            [] if set(path) - set(_WRAPPERS) else _naming([data], facts),
            None,
            subject,
            path,
            at,
            depth,
        )


def add_field(
    facts: Facts, subject: Entity | None, key: str, raw: object, at: datetime | None = None
) -> None:
    quantity, unit = keys.quantity_and_unit(key)
    found = figure(raw)
    if (
        found
        and not keys.is_identifier(key)
        and not (isinstance(raw, str) and keys.kind_of(key) and not found[1])
    ):
        facts.add(subject, quantity, found[0], found[1] or unit, at=at)
    elif isinstance(raw, str | bool) and (not found or keys.words_of(key)[-1:] == ["version"]):
        text = as_text(raw).strip()
        if 0 < len(text) <= MAX_TEXT_CHARS:
            facts.add(subject, "_".join(keys.words_of(key)) or "state", text, at=at)


def _rows(
    facts: Facts,
    items: list[Any],
    kind: str | None,
    subject: Entity | None,
    path: tuple[str, ...],
    at: datetime | None,
    depth: int,
) -> None:
    if kind:
        facts.entities += [Entity(kind, one) for one in items if isinstance(one, str) and _is_name(one)]
    rows = [_flat(one) for one in items if isinstance(one, dict)]
    naming = _naming(rows, facts)
    for row in rows:
        _row(facts, row, naming, kind, subject, () if naming else path, at, depth)


def _row(
    facts: Facts,
    row: dict[str, Any],
    naming: list[str],
    kind: str | None,
    subject: Entity | None,
    path: tuple[str, ...],
    at: datetime | None,
    depth: int,
) -> None:
    for key in naming:
        subject = facts.entity(str(row[key]), keys.kind_of(key) or kind, subject)
        facts.entities.append(subject)
    fields = {str(key): item for key, item in row.items() if key not in naming}
    for key in _SAMPLE_TIMES:
        # Only a moment in full: a `time` of 12 or of 00:03 is a duration.
        if len(text := str(fields.get(key, ""))) >= 10 and text[:4].isdecimal():
            with suppress(ValueError):
                at = parse_time(text, facts.now)
                del fields[key]
    if {"value", "unit"} <= fields.keys() and figure(f"{fields['value']} {fields['unit']}"):
        fields["value"] = f"{fields['value']} {fields.pop('unit')}"
    for key, item in fields.items():
        infer(facts, item, subject, (*path, key), at, depth + 1)


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """With the names that APIs such as Kubernetes' keep one level down."""
    sample = row.get("value")
    if isinstance(labels := row.get("metric"), dict) and isinstance(sample, list) and len(sample) == 2:
        # A series as Prometheus' API gives it.
        named = {key: text for key, text in labels.items() if key != "__name__"}
        return named | {str(labels.get("__name__", "value")): sample[1], "timestamp": sample[0]}
    inner: dict[str, Any] = next(
        (row[key] for key in ("metadata", "labels") if isinstance(row.get(key), dict)), {}
    )
    return {key: item for key, item in inner.items() if key == "name" or keys.kind_of(str(key))} | row


def _naming(rows: list[dict[str, Any]], facts: Facts) -> list[str]:
    """The keys whose values name each row, outermost first."""
    first = rows[0] if rows else {}
    texts = [key for key in first if isinstance(key, str) and all(_is_name(row.get(key)) for row in rows)]
    texts = [key for key in texts if not (key == "unit" and figure(f"1 {first[key]}"))]
    kinds = [key for key in texts if keys.kind_of(key)]
    given = [key for key in texts if len(rows) == 1 and facts.was_given(first[key])]
    named = [key for key in texts if key.lower() in keys.NAMING]
    # A disk goes by its mount. An owner or a team is mostly said of something else.
    ranks = {"mount": -1, "owner": 2, "team": 2, "user": 2} | dict.fromkeys(HOLDERS, 1)
    kinds.sort(key=lambda key: ranks.get(keys.kind_of(key) or "", 0))
    if len(rows) > 1:
        others = [key for key in texts if not figure(first[key]) and not keys.is_state(first[key])]
        kinds += [key for key in others if len({row[key] for row in rows}) == len(rows)]
        kinds += ["id"] * all(isinstance(row.get("id"), int | str) for row in rows)
    elif facts.subject and not given:
        return [*named, *(key for key in kinds if keys.kind_of(key) == "mount")][:1]
    main = next(iter([*given[-1:], *named, *kinds]), None)
    if main is None:
        return []
    alike = len({row[main] for row in rows}) < len(rows)
    outer = [key for key in kinds if key != main and keys.kind_of(key) in HOLDERS]
    is_part = keys.kind_of(main) in ("mount", "device", "path", "interface", "process")
    return [*outer[: alike or is_part], main]


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= 100 and value.count(" ") <= 3


def _is_keyed_by_name(data: dict[Any, Any], kind: str | None) -> bool:
    """As in {"orders": {"depth": 3}, "emails": {"depth": 9}}, and {"/": 40, "/data": 95}."""
    shapes = {frozenset(item) if isinstance(item, dict) else None for item in data.values()}
    if shapes and None not in shapes:
        return bool(kind) or (len(data) > 1 and len(shapes) == 1)
    return bool(data) and all(str(key).startswith("/") for key in data)
