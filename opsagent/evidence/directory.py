"""The names that a run's tools returned, and which of them are peers, as two hosts are."""

import re
from collections.abc import Iterable, Sequence

from opsagent.core.records import Step
from opsagent.evidence.names import (
    answers_to,
    is_telling,
    looks_like_name,
    shape_of,
    short_forms,
    spellings_of,
    tokens_in,
)

_ROW_LABEL = re.compile(r"(?m)^[ \t*-]{0,4}([a-z][\w-]{1,40}): ")


class Directory:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.kinds: dict[str, set[str]] = {}
        """For each spelling of a name, the kinds of thing that go by it."""
        self._shapes: dict[str, set[str]] = {}
        for step in steps:
            subjects = (part for one in step.readings if one.subject for part in one.subject.lineage)
            for entity in {*step.entities, *subjects}:
                self._add(spellings_of(entity), entity.kind)
            # Where a tool declares nothing, the labels of its rows are the names that it has.
            if not step.readings:
                self._add(_ROW_LABEL.findall(step.observation), f"row of {step.tool}")

    def _add(self, names: Iterable[str], kind: str) -> None:
        for name in filter(is_telling, names):
            self.kinds.setdefault(name, set()).add(kind)
            if looks_like_name(name):
                self._shapes.setdefault(shape_of(name), set()).add(kind)

    def names_in(self, text: str) -> list[tuple[str, int, int]]:
        return [
            one
            for one in tokens_in(text)
            if one[0] in self.kinds or (one[0] != "/" and looks_like_name(one[0]))
        ]

    def classes(self, names: Iterable[str]) -> set[str]:
        """Two names are peers where these meet."""
        found: set[str] = set()
        for name in names:
            found.update(*(self.kinds.get(form, ()) for form in short_forms(name)))
            if looks_like_name(name):
                found.update(
                    [shape_of(name)], () if name in self.kinds else self._shapes.get(shape_of(name), ())
                )
        return found

    def are_rivals(self, claimed: frozenset[str], known: frozenset[str]) -> bool:
        """Whether a claim names a peer of what a fact is about, and not that thing itself."""
        matched = {name for name in claimed if answers_to(name, known) or self._lies_in(name, known)}
        settled, theirs = self.classes(matched), self.classes(known)
        others = (self.classes([name]) for name in claimed - matched)
        return any(classes & theirs and not classes & settled for classes in others)

    def _lies_in(self, path: str, known: frozenset[str]) -> bool:
        """A file's disk may be told by the file's name."""
        holders = (name for name in known if name.startswith("/"))
        return path not in self.kinds and any(path.startswith(name.rstrip("/") + "/") for name in holders)
