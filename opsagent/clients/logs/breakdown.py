"""Counts entries by their status, path, level, host or any field."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opsagent.clients.logs import access, envelopes, fields
from opsagent.clients.logs.formats import FIELDS, Level
from opsagent.core.records import as_text

_MOST_BYTES = 16 << 20
_FEW_PATHS = 200
"""Past so many, paths that differ only in an id are one."""
_ID = re.compile(r"(?<=/)(?:\d+|(?=[a-f-]*\d)[\da-f-]{8,})(?=/|$)", re.IGNORECASE)
_QUIET_LEVEL = re.compile(r"\b(?:trace|debug|info|notice)\b", re.IGNORECASE)


@dataclass
class Group:
    sample: bytes
    count: int = 0
    errors: int = 0


class Breakdown:
    def __init__(self, by: str) -> None:
        self.by = by
        self.groups: dict[str, Group] = {}
        """Under "" are the entries that have no such value."""
        self.crowded_out = 0
        """Entries for whose value there was no room."""
        self.stored = ""
        """The value that a store keeps beside the entries in hand."""
        self._kind = by.lower()
        self._size = 0
        self._folds_ids = False
        names = "|".join(map(re.escape, FIELDS["host"] if self._kind == "host" else [by]))
        self._pair = re.compile(
            rf"""(?<![\w-])(?:{names})["']?(?:=|: ?)(?:"((?:[^"\\]|\\.)*+)"|'([^']*)'|([^\s,;}}]+))""",
            re.IGNORECASE,
        )

    def add(self, raws: list[bytes], level: Level) -> None:
        errors = int(level >= Level.ERROR)
        for raw in raws:
            self._count(self.stored or self._value(raw.decode(errors="replace"), level), raw, 1, errors)

    def absorb(self, other: "Breakdown") -> None:
        if other._folds_ids:
            self._fold_ids()
        self.crowded_out += other.crowded_out
        for value, group in other.groups.items():
            self._count(value, group.sample, group.count, group.errors)

    def of_record(self, record: dict[str, Any]) -> str:
        """The value in a store's document or labels."""
        if self._kind == "level":
            return ""
        return self._value(json.dumps(record, default=str, ensure_ascii=False), Level.OTHER)

    def masked(self, value: str, mask: Callable[[str], str]) -> str:
        """A value alone looks like no secret: that shows only beside its key, or in its line."""
        if self._kind == "level":
            return value
        line = self.groups[value].sample.decode(errors="replace")
        bare, hidden = (self._value(text, Level.OTHER) for text in (line, mask(line)))
        shown = value if bare == hidden else hidden or "(masked)"
        return mask(f"{self.by}={shown}").removeprefix(f"{self.by}=")

    def _count(self, value: str, sample: bytes, count: int, errors: int) -> None:
        value = _ID.sub("{id}", value) if self._folds_ids else value
        if value not in self.groups:
            if self._size > _MOST_BYTES:
                self.crowded_out += count
                return
            self.groups[value] = Group(sample)
            self._size += len(sample) + len(value) + 250
        self.groups[value].count += count
        self.groups[value].errors += errors
        if self._kind == "path" and len(self.groups) > _FEW_PATHS:
            self._fold_ids()

    def _fold_ids(self) -> None:
        if not self._folds_ids:
            exact, self.groups, self._folds_ids = self.groups, {}, True
            for value, group in exact.items():
                self._count(value, group.sample, group.count, group.errors)

    def _value(self, entry: str, level: Level) -> str:
        line = entry.partition("\n")[0]
        match self._kind:
            case "status":
                return access.status(line) or self._field(line)
            case "path":
                return access.path(line) or self._field(line)
            case "level" if level:
                return level.name.lower()
            case "level":
                name = _QUIET_LEVEL.search(self._field(line)) or _QUIET_LEVEL.search(line, 0, 200)
                return name[0].lower() if name else "other"
            case "host":
                # Syslog's sender is the host and then the program.
                host, _, program = envelopes.opened(line).sender.partition(" ")
                return host if program else self._field(line)
        return self._field(line)

    def _field(self, line: str) -> str:
        """Of JSON, by its dotted path. Else, and at any depth, from `name=value` or `name: value`."""
        if "." in self.by and (start := line.find('{"')) >= 0:
            try:
                found = fields.value(json.loads(line[start:]), self.by)
            except (ValueError, RecursionError):
                found = None
            if found is not None:
                return as_text(found)
        match = self._pair.search(line)
        return (match[1] or match[2] or match[3] or "") if match else ""
