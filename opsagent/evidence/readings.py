"""Each reading of a run, with all that is known of what it is about: from itself, its call and its tool."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from opsagent.core.readings import Reading
from opsagent.core.records import Step, as_text
from opsagent.evidence.names import shape_of, short_forms, spellings_of, tokens_in
from opsagent.language.concepts import concepts, role
from opsagent.language.units import UNITS

if TYPE_CHECKING:
    from opsagent.tools.declaration import Tool

NOT_MEASURED = ("before", "usual", "limit")
"""The statistics that say nothing of the present."""
_LINKED_STEPS = 20
_OF_THE_REST = {"now": "now", "mean": "mean", "max": "min", "min": "max"}


@dataclass(frozen=True)
class Origin:
    """A step, with what its call was about."""

    step: Step
    tool: Tool | None
    scope: frozenset[str]
    """The names in its parameters, and in those of the calls that led to them."""
    context: frozenset[str]
    """The concepts of its tool's name and description, and of its parameters."""

    @cached_property
    def words(self) -> frozenset[str]:
        """The concepts of all its readings and their subjects."""
        known = [Described(one, self) for one in self.step.readings]
        return frozenset().union(*(one.words | one.subject_words for one in known))

    @cached_property
    def described(self) -> frozenset[str]:
        """The names that its tool's description may hold."""
        return frozenset(token for token, _, _ in tokens_in(self.tool.description if self.tool else ""))

    @cached_property
    def example_words(self) -> frozenset[str]:
        """How people ask for its tool. An example may name a symptom that the tool does not measure."""
        examples = self.tool.examples if self.tool else []
        asked = concepts(" ".join(one.ask for one in examples))
        names = concepts(" ".join(str(value) for one in examples for value in one.params.values()))
        return asked - names - role("resources", "delays")


@dataclass(frozen=True)
class Described:
    reading: Reading
    origin: Origin

    @cached_property
    def is_unnamed(self) -> bool:
        """As a bare number or `p99` is. Only its tool can say what it measures."""
        quantity = self.reading.quantity
        return quantity == self.origin.step.tool or not concepts(quantity) - role("vague", "statistics")

    @cached_property
    def words(self) -> frozenset[str]:
        """The concepts of its quantity."""
        reading = self.reading
        found = concepts(reading.quantity) | (concepts(reading.statistic) & role("statistics"))
        if self.is_unnamed and not isinstance(reading.value, str):
            found |= concepts(self.origin.step.tool)
        # In "last backup: 5 hours", the hours are its age.
        if "latest" in found and reading.unit == "seconds" and not found & role("delays"):
            found |= {"age"}
        return frozenset(word for word in found if word not in UNITS or word in role("statistics"))

    @cached_property
    def names(self) -> frozenset[str]:
        subject = self.reading.subject
        return frozenset(name for one in (subject.lineage if subject else []) for name in spellings_of(one))

    @cached_property
    def subject_words(self) -> frozenset[str]:
        found: set[str] = set()
        for one in self.reading.subject.lineage if self.reading.subject else []:
            is_path = one.name.startswith("/")
            found |= concepts(f"{one.name} {one.kind}{' disk' * is_path}{' root' * (one.name == '/')}")
        return frozenset(found)

    @cached_property
    def scope(self) -> frozenset[str]:
        """The names that it answers to through its call. A tool may ignore one, and list that name's peers."""
        origin = self.origin
        if not self.reading.subject:
            inside = (token for text in _texts(origin.step) for token, _, _ in tokens_in(text))
            labels = (token for token, _, _ in tokens_in(f"{self.reading.quantity} {origin.step.subject}"))
            return origin.scope.union(inside, labels)
        if origin.tool and origin.tool.is_built_in and not self.reading.inferred:
            return origin.scope
        shapes = set(map(shape_of, self.names))
        return frozenset(name for name in origin.scope if shape_of(name) not in shapes)


def _texts(step: Step) -> list[str]:
    return [as_text(value) for value in step.params.values()]


def origins(steps: Sequence[Step], tools: Mapping[str, Tool]) -> list[Origin]:
    found: list[Origin] = []
    for step in steps:
        tool = tools.get(step.tool)
        scope = frozenset(form for text in _texts(step) for form in short_forms(text))
        context = concepts(" ".join([step.tool, tool.description if tool else "", *_texts(step)]))
        # "The host that runs checkout": a call on the host that an earlier call gave is about checkout too.
        leads = [one for one in found[-_LINKED_STEPS:] if _gave(one, scope)]
        scope = scope.union(*(one.scope for one in leads))
        found.append(Origin(step, tool, scope, context.union(*(one.context for one in leads))))
    return found


def _gave(earlier: Origin, names: frozenset[str]) -> bool:
    given = {one.value.lower() for one in earlier.step.readings if isinstance(one.value, str)}
    return bool(names & given - earlier.scope)


def described(found: Sequence[Origin]) -> list[Described]:
    return [Described(reading, origin) for origin in found for reading in _readings(origin.step)]


def _readings(step: Step) -> list[Reading]:
    """A Python tool may give only `values`, whose names then say what they are."""
    return step.readings or [Reading(None, key, value, inferred=True) for key, value in step.values.items()]


def with_complements(found: Sequence[Described]) -> Iterator[Described]:
    """A share that is used tells the share that is free, and the other way round."""
    stated = {(id(one.origin), one.reading.subject, one.words, one.reading.unit) for one in found}
    for one in found:
        yield one
        reading, sides = one.reading, one.words & {"used", "free", "idle"}
        if reading.unit != "percent" or isinstance(reading.value, str) or not 0 <= reading.value <= 100:
            continue
        if len(sides) == 1 and reading.statistic in _OF_THE_REST:
            rest = [word for word in reading.quantity.split("_") if not concepts(word) & sides]
            quantity = "_".join([*rest, "free" if "used" in sides else "used"])
            statistic = _OF_THE_REST[reading.statistic]
            other = Described(
                replace(reading, quantity=quantity, value=100 - reading.value, statistic=statistic),
                one.origin,
            )
            if (id(one.origin), reading.subject, other.words, "percent") not in stated:
                yield other
