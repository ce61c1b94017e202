"""Holds a true figure to the subject, the quantity and the time that the tool gave it for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from opsagent.core.records import Step
from opsagent.evidence.clauses import About, Reader
from opsagent.evidence.directory import Directory
from opsagent.evidence.mentions import Mention, mentions_in, supports
from opsagent.evidence.names import short_forms
from opsagent.evidence.observed import as_mention
from opsagent.evidence.readings import Described, Origin, origins
from opsagent.language.concepts import concepts, role
from opsagent.language.figures import Figure
from opsagent.language.units import COUNT, meanings

_RIVALS = {"percent": "shares", "bytes": "stores", "seconds": "spans", "count": "counts", "plain": "counts"}
"""For a figure of each dimension, the role that lists the quantities that it could be taken for."""
_MOST_ROWS = 200


@dataclass
class Witness:
    """One step, asked what its figures are about."""

    step: Step
    directory: Directory

    @cached_property
    def _origin(self) -> Origin:
        return origins([self.step], {})[0]

    @cached_property
    def _readings(self) -> list[tuple[Mention, Described]]:
        known = (Described(one, self._origin) for one in self.step.readings)
        return [(mention, one) for one in known if (mention := as_mention(one.reading))]

    @cached_property
    def _stated(self) -> list[tuple[Mention, About]]:
        text, scope = self.step.observation, frozenset(self._origin.scope)
        found = mentions_in(text)
        abouts = Reader(text, [one.figure for one in found], self.directory).abouts
        is_typed = any(not one.inferred for one in self.step.readings)
        stated = []
        for one in found:
            about = abouts.get(one.figure.span, About())
            names = about.names.union(*map(short_forms, about.names))
            names |= {
                name for name in scope if not self.directory.classes([name]) & self.directory.classes(names)
            }
            is_limit = "limit" in about.words or (one.limit and one.figure.unit == "%")
            # A tool that gives its readings has given the unit of any figure that has one.
            if is_typed and not one.figure.unit and float(one.figure.value).is_integer():
                one = replace(one, figure=replace(one.figure, unit=COUNT))
            stated.append((one, replace(about, names=names, limit=is_limit, earlier=False)))
        return stated

    def bears_out(self, claim: Mention, about: About) -> bool | None:
        """None, where the step does not have the figure at all."""
        verdicts = [not self._clashes(fact, known, claim, about) for fact, known in self._facts(claim)]
        return any(verdicts) if verdicts else None

    def source_of(self, claim: Mention, about: About) -> int | None:
        """The index of the first reading that is the claim's."""
        for fact, one in self._readings:
            if supports(fact, claim) and not self._clashes(fact, _about(one), claim, about):
                return self.step.readings.index(one.reading)
        return None

    def _facts(self, claim: Mention) -> Iterator[tuple[Mention, About]]:
        read = [(fact, _about(one)) for fact, one in self._readings if supports(fact, claim)]
        yield from read
        for fact, about in self._stated:
            # A reading says better than its text what a figure is.
            if supports(fact, claim) and all(
                self.directory.are_rivals(about.names, one.names) for _, one in read
            ):
                yield fact, about

    def _clashes(self, fact: Mention, known: About, claim: Mention, about: About) -> bool:
        figure = claim.figure
        if figure.unit == "date" or figure.text in self.directory.kinds:
            return False
        if self.directory.are_rivals(about.names - {figure.text.lower()}, known.names):
            return True
        if figure.readings:
            return figure.unit == "time" and self._is_of_another_row(fact.figure, known, about)
        if (known.limit and not about.limit) or (known.earlier and not about.earlier):
            return True
        rivals = role(_RIVALS.get(meanings(figure.unit)[0].dimension, "counts"))
        words = known.words if known.words & rivals else known.words | concepts(self.step.tool)
        groups = (rivals, role("statistics"))
        if any(words & group and about.words & group and not words & about.words & group for group in groups):
            return True
        return _is_other_side(fact, known, claim, about)

    def _is_of_another_row(self, time: Figure, known: About, about: About) -> bool:
        """Whether the claim tells of another row's event, and of nothing that sets this row apart from it."""
        said = about.row - role("vague") - self._origin.scope
        rows = [
            one.row
            for fact, one in self._stated
            if fact.figure.unit == "time" and fact.figure.text != time.text
        ]
        for row in rows[:_MOST_ROWS]:
            theirs = said & row - known.row
            if (
                theirs
                and not said & known.row - row
                and (theirs & about.names or 2 * len(theirs) > len(said - known.row))
            ):
                return True
        return False


def _about(one: Described) -> About:
    reading = one.reading
    words = one.words | ({"cpu"} if one.words & {"iowait", "steal"} else set())
    is_earlier = reading.statistic in ("before", "usual")
    return About(one.names | one.scope, words, limit=reading.statistic == "limit", earlier=is_earlier)


def _is_other_side(fact: Mention, known: About, claim: Mention, about: About) -> bool:
    """What is used, told as what is free, or the other way round."""
    sides = [
        {"free" if word == "idle" else word for word in one.words & {"used", "free", "idle"}}
        for one in (known, about)
    ]
    is_same_number = supports(replace(fact, spare=claim.spare), claim)
    is_half = claim.figure.unit == "%" and round(claim.figure.value) == 50
    return all(len(side) == 1 for side in sides) and sides[0] != sides[1] and is_same_number and not is_half
