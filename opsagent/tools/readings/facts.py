"""Collects the readings and entities of one call."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from opsagent.core.readings import Entity, Reading
from opsagent.core.records import as_text
from opsagent.core.text import one_line
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Value
from opsagent.tools.readings.keys import DURATIONS, NAMING, kind_of, words_of
from opsagent.tools.readings.units import in_base

MAX_TEXT_CHARS = 200
HOLDERS = ("cluster", "namespace", "host", "node")
"""The kinds that other things lie within."""


@dataclass
class Facts:
    tool: Tool
    arguments: Mapping[str, Value]
    now: datetime
    readings: list[Reading] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """A sentence for each declared reading that the output lacks."""
    details: dict[Reading, dict[str, Any]] = field(default_factory=dict)
    """The fields that the tool's file declares for a reading's finding."""

    def __post_init__(self) -> None:
        self._given: list[Entity] = []
        for name, value in self.arguments.items():
            param = self.tool.params[name]
            kind = param.entity.split(",")[0].strip() if param.entity else kind_of(name)
            if (kind or name in NAMING) and param.type == "string" and value not in ("", "all"):
                self._given.append(Entity(kind or "item", as_text(value)))
        self._given.sort(key=lambda one: one.kind not in HOLDERS)
        self.subject: Entity | None = None
        """What the call's own parameters name. It is the subject wherever the output names none."""
        for one in self._given:
            self.subject = Entity(one.kind, one.name, self.subject)

    def was_given(self, name: str) -> bool:
        return any(one.name == name for one in self._given)

    def entity(self, name: str, kind: str | None, within: Entity | None = None) -> Entity:
        """Something that the output names. It lies within the host or namespace that the call named."""
        given = self.subject.lineage if self.subject else []
        if same := [one for one in given if one.name == name and (not kind or one.kind in (kind, "item"))]:
            return Entity(kind or same[0].kind, name, within or same[0].within)
        holders = [one for one in given if one.kind in HOLDERS and one.kind != kind]
        guess = "path" if name.startswith("/") else "item"
        return Entity(kind or guess, one_line(name, MAX_TEXT_CHARS), within or next(reversed(holders), None))

    def add(
        self,
        subject: Entity | None,
        quantity: str,
        value: float | str,
        unit: str | None = None,
        statistic: str = "now",
        at: datetime | None = None,
    ) -> None:
        """A text value whose quantity names a kind, such as a service's `host`, is an entity too."""
        if isinstance(value, str):
            value, unit = one_line(value, MAX_TEXT_CHARS), None
            if kind := kind_of(quantity):
                self.entities.append(Entity(kind, value))
        else:
            is_minutes = unit == "m" and DURATIONS.intersection(quantity.split("_"))
            value, unit = in_base(value, "min" if is_minutes else unit)
        quantity = quantity or "_".join(words_of(self.tool.name))
        inferred = self.tool.readings is None
        self.readings.append(Reading(subject or self.subject, quantity, value, unit, statistic, at, inferred))
