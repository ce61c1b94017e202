"""Whether the readings that were judged cover the period and the things that a question asks about."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from opsagent.core.records import as_text
from opsagent.evidence.conditions import in_base_unit
from opsagent.evidence.names import answers_to, short_forms
from opsagent.evidence.naming import Wording
from opsagent.evidence.periods import PRESENT, Period, looks_back, moment_read, period_read, statistic_of
from opsagent.evidence.readings import Described
from opsagent.evidence.stated import Stated
from opsagent.language.concepts import role

_WORST = {"below": "max", "at_most": "max", "above": "min", "at_least": "min"}


def _series(one: Described) -> tuple[object, ...]:
    """The same for each statistic of one quantity of one subject, whichever call to the tool gave it."""
    step, reading = one.origin.step, one.reading
    aim = as_text(step.params.get("query", "")) if reading.subject else step.label
    return step.tool, aim, reading.subject, reading.quantity, reading.unit


def with_extremes(chosen: list[Described], known: Sequence[Described], wording: Wording) -> list[Described]:
    """With the highest and the lowest of each, unless the question names its statistic."""
    if wording.words & role("statistics"):
        return chosen
    wanted, taken = set(map(_series, chosen)), set(map(id, chosen))
    extremes = (one for one in known if one.reading.statistic in ("max", "min") and id(one) not in taken)
    return [*chosen, *(one for one in extremes if _series(one) in wanted)]


@dataclass
class Cover:
    stated: Stated
    judged: Sequence[Described]
    wording: Wording
    now: datetime

    def holds(self, one: Described, side: str) -> bool:
        """Whether the period was judged by its worst, in this series or in another call's reading of it."""
        origin = one.origin
        if not self.stated.period:
            return self.includes(one)
        statistics = self._statistics.get(_series(one), set())
        if _WORST.get(side) in statistics:
            return True
        # Failures are counted over a time. A level, such as the memory in use, is only sampled.
        is_total = one.reading.statistic == "count" or bool(
            one.words & role("faults") and not (in_base_unit(one).unit and self.stated.is_steady)
        )
        if statistics:
            return (
                is_total
                or bool(self.wording.words & one.words & role("statistics"))
                or _WORST.get(side) in one.words
            )
        # Only a user's own tool knows over what time it counts.
        return is_total and not looks_back(origin.tool) and not (origin.tool and origin.tool.is_built_in)

    @cached_property
    def _statistics(self) -> dict[tuple[object, ...], set[str]]:
        """Of each quantity of each subject, from the calls that read the whole period."""
        found: dict[tuple[object, ...], set[str]] = {}
        for one in self.judged:
            read = self._periods[id(one.origin)]
            if read and self.stated.period and read.covers(self.stated.period):
                found.setdefault(_series(one), set()).add(statistic_of(one.reading, one.origin.step))
        return found

    @cached_property
    def _periods(self) -> dict[int, Period | None]:
        origins = {id(one.origin): one.origin for one in self.judged}
        return {key: period_read(origin.step, origin.tool, self.now) for key, origin in origins.items()}

    def includes(self, one: Described) -> bool:
        """Whether it is of the period at all. A peak last week says nothing of the last hour."""
        asked, read, origin = self.stated.period, self._periods[id(one.origin)], one.origin
        moment = moment_read(origin.step, origin.tool, self.now)
        if not asked:
            return not self.stated.moment or abs(moment - self.stated.moment) <= PRESENT
        if not read or statistic_of(one.reading, origin.step) == "now":
            return asked.covers(Period(moment, moment)) or not (origin.tool and origin.tool.is_built_in)
        at = one.reading.at
        return asked.covers(read) or bool(at and asked.start <= at <= min(asked.end, read.end - PRESENT))


def reads_all(judged: Sequence[Described], wording: Wording, every_host: bool) -> bool:
    """Whether some call was for all the things, and not for one that the question does not name."""
    by_call: dict[int, list[Described]] = {}
    for one in judged:
        by_call.setdefault(id(one.origin), []).append(one)
    return any(_is_of_all(readings, wording, every_host) for readings in by_call.values())


def _is_of_all(readings: list[Described], wording: Wording, every_host: bool) -> bool:
    origin = readings[0].origin
    given = {as_text(value).lower() for value in origin.step.params.values()}
    names = frozenset().union(*(one.names for one in readings))
    if any(answers_to(name, names) for name in wording.names) and not every_host:
        return not _picked(given, names, wording) or bool(origin.scope & wording.names - given)
    if _picked(given, names, wording):
        return False
    if not every_host or given & {"all", "*"} or any(answers_to(name, names) for name in wording.names):
        return True
    subjects = (part for one in readings if one.reading.subject for part in one.reading.subject.lineage)
    hosts = {part.name for part in subjects if part.kind in ("host", "node", "instance")}
    is_one_machines = not names and any(one.words & role("resources") for one in readings)
    return len(hosts) != 1 and not is_one_machines


def _picked(given: set[str], names: frozenset[str], wording: Wording) -> bool:
    """Whether a parameter chose the subject, by a name that is not the question's."""
    asked = wording.names | wording.words
    return any(answers_to(value, names) and not short_forms(value) & asked for value in given)
