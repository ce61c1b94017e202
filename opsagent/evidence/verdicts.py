"""The verdict on a health question, from its stated conditions and the readings of a run's steps."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from opsagent.core.readings import Reading
from opsagent.core.records import Run, Step, to_json
from opsagent.core.text import first_few, one_line
from opsagent.evidence import health
from opsagent.evidence.clearance import Basis, Claim, clear
from opsagent.evidence.conditions import Condition, bounds, direction, in_base_unit
from opsagent.evidence.coverage import Cover, reads_all, with_extremes
from opsagent.evidence.health import Signal
from opsagent.evidence.naming import Wording, as_worded, best, is_unheard_of, read_wording, unconfirmed
from opsagent.evidence.observed import calculates
from opsagent.evidence.periods import moment_read, stale_age
from opsagent.evidence.readings import Described, Origin, described, origins, with_complements
from opsagent.evidence.ruling import Ruling, Speaker, spell
from opsagent.evidence.stated import CEILINGS, FLOORS, Bound, Stated, left_out
from opsagent.language import amounts, vocabulary
from opsagent.language.concepts import modifiers, role
from opsagent.language.units import meanings
from opsagent.tools.declaration import Tool


def rule(
    run: Run, conditions: Sequence[Stated], tools: Mapping[str, Tool], now: datetime, max_age: float
) -> None:
    """Replaces the model's verdict with code's. Where no limit was asked, a model's alarm is kept as its opinion."""
    ruling = judge(run.question, conditions, run.steps, tools, now, max_age)
    is_alarm = run.verdict in ("warning", "critical") and ruling.verdict in ("ok", "unknown")
    if is_alarm and ruling.open_to_alarm and not run.unverified:
        speaker = Speaker(vocabulary.language_of(run.question))
        ruling = Ruling("warning", speaker.objects("opinion", said=run.answer, ruling=ruling.text))
    run.verdict, run.condition, run.answer, run.unverified = ruling.verdict, ruling.condition, ruling.text, []


def judge(
    question: str,
    conditions: Sequence[Stated],
    steps: Sequence[Step],
    tools: Mapping[str, Tool],
    now: datetime,
    max_age: float = 180.0,
) -> Ruling:
    """OK only where a whole, fresh reading shows it for each condition, of which there is at least one."""
    speaker = Speaker(vocabulary.language_of(question))
    # An estimate or a calculation holds only what a model put in.
    real = [step for step in steps if not step.estimate and not calculates(step)]
    found = origins([step for step in real if step.status == "ok"], tools)
    known, bases = list(with_complements(described(found))), list[Basis]()
    courts = [
        _Court(
            one,
            read_wording(one.words, known),
            found,
            known,
            speaker,
            now,
            max_age,
            bases,
            one_line(one.words or question, 200),
        )
        for one in conditions
    ]
    ruling = Ruling("unknown", "")
    if found:
        ruling = speaker.worst(one for court in courts for one in court.rulings())
    if ruling.verdict == "ok" and (lacking := left_out(question, conditions, now)):
        ruling = speaker.unknown("left_out", names=one_line(first_few(lacking, 3), 200), judged=ruling.text)
    is_named = all(court.wording.names for court in courts)
    subjects = [basis.reading.subject for basis in bases]
    named = [subject for subject in subjects if subject] if is_named and all(subjects) else []
    ruled = clear(ruling.verdict, Claim(real, tools, bases, named), speaker.language)
    # A call that failed is the likelier reason that no reading answers.
    if (
        ruled.objections
        and ruled.verdict == "unknown"
        and (ruling.verdict == "ok" or len(found) < len(real) or not real)
    ):
        ruling = Ruling("unknown", speaker.objects("withheld", why=ruled.objections[0]))
    warnings = (note for origin in found for note in origin.step.warnings)
    notes = dict.fromkeys(note for note in warnings if note not in ruling.text)
    has_limit = any(one.bounds and not one.allows_none for one in conditions)
    text = " ".join([ruling.text, one_line(" ".join(notes), 300)]).strip()
    return replace(ruling, text=text, open_to_alarm=bool(found) and not has_limit)


@dataclass
class _Court:
    """Judges one condition."""

    stated: Stated
    wording: Wording
    origins: list[Origin]
    known: list[Described]
    speaker: Speaker
    now: datetime
    max_age: float
    bases: list[Basis]
    """Gains each reading that is judged."""
    asked: str

    def rulings(self) -> list[Ruling]:
        """At least one."""
        stated, wording = self.stated, self.wording
        rulings, judged = [], list[Signal]()
        for limit in stated.bounds:
            chosen = self._by_limit(limit)
            if isinstance(chosen, Ruling):
                rulings.append(chosen)
                continue
            if stated.period:
                chosen = with_extremes(chosen, self.known, wording)
            judged += [(one, self._compare(one, limit)) for one in chosen]
        # That there are no failures is also shown by states, and by a list of troubles that is empty.
        if stated.allows_none or not stated.bounds:
            signals = [
                one
                for origin in self.origins
                for one in health.signals(origin, wording, self.speaker, stated)
            ]
            rulings, judged = [] if signals else rulings, judged + signals
        readings = [one for one, _ in judged]
        is_whole = not stated.every or reads_all(readings, wording, stated.every == "host")
        cover = Cover(stated, readings, wording, self.now)
        for one, ruling in judged:
            side = (ruling.condition or {}).get("healthy", "")
            self.bases.append(Basis(one.reading, one.origin.step, cover.holds(one, side), is_whole))
            if ruling.verdict in ("warning", "critical") and not cover.includes(one):
                why = self.speaker.objects("period", call=one_line(one.origin.step.label, 200))
                ruling = Ruling("unknown", self.speaker.objects("withheld", why=why))
            rulings.append(self._if_sound(one, ruling))
        return rulings or [self._no_measure()]

    def _by_limit(self, limit: Bound) -> list[Described] | Ruling:
        """The readings to compare, or why there are none."""
        wording = self.wording

        def comparable(one: Described) -> bool:
            value = one.reading.value
            if isinstance(value, str):
                # Such as `latency: timeout`.
                return bool(one.words & wording.words & modifiers()) and not one.words & {"state"}
            return not math.isfinite(value) or bool(
                bounds(limit, in_base_unit(one), one.words | wording.words)
            )

        # An expiry date would outrank the time that is left until it, which is what can be compared.
        known = [one for one in self.known if not _is_date_beside_duration(one)]
        found = best(known, wording, comparable)
        loose = [pair for pair in best(self.known, wording) if not isinstance(pair[0].reading.value, str)]
        outranked = loose and found and loose[0][1] > found[0][1] and loose[0][0].words & role("delays")
        if loose and (outranked or not found) and (ruling := self._no_unit(loose[0][0], limit)):
            return ruling
        if not found:
            line = f"readings: [{{pattern: 'LABEL (?P<value>[\\d.]+)', quantity: {_as_quantity(wording)}}}]"
            seen = self.speaker.seen(self.origins)
            return self.speaker.unknown("no_reading", asked=self.asked, seen=seen, yaml=line)
        chosen = as_worded([one for one, _ in found], self.stated.words)
        # "Is it under 90%?" asks how full it is, and not how empty.
        has_share = any("used" in one.words and one.reading.unit == "percent" for one in chosen)
        if has_share and limit.figure.value >= 50 and not wording.words & {"free", "idle"}:
            chosen = [one for one in chosen if not one.words & {"free", "idle"}]
        kinds = {(one.words - role("statistics"), direction(one, wording.words)) for one in chosen}
        if len({more_is for _, more_is in kinds}) > 1 or (len(kinds) > 1 and not found[0][1].shared):
            names = first_few(list(dict.fromkeys(self.speaker.what(one.reading) for one in chosen)), 4)
            return self.speaker.unknown("ambiguous", asked=self.asked, names=names)
        return chosen

    def _no_unit(self, one: Described, limit: Bound) -> Ruling | None:
        reading, written = in_base_unit(one), meanings(limit.figure.unit)[0].dimension
        parts = {"what": self.speaker.what(reading), "value": spell(reading.value, reading.unit)}
        if written in ("plain", "count"):
            return self.speaker.unknown("no_limit_unit", limit=limit.figure.text, **parts)
        if reading.unit:
            return None
        line = f"readings: [{{value: KEY, quantity: {reading.quantity}, unit: {written}}}]"
        return self.speaker.unknown("no_unit", limit=limit.figure.text, yaml=line, **parts)

    def _compare(self, one: Described, limit: Bound) -> Ruling:
        reading, speaker, wording = in_base_unit(one), self.speaker, self.wording
        parts = {"what": speaker.what(reading), "value": spell(reading.value, reading.unit)}
        if isinstance(reading.value, str) or not math.isfinite(reading.value):
            return speaker.unknown("no_number", **parts)
        meant = bounds(limit, reading, one.words | wording.words)
        # A model that took the trouble for the healthy state would turn the verdict round. A range has both sides.
        wrong = {"worse": FLOORS, "better": CEILINGS, None: set()}[direction(one, wording.words)]
        if {bound.healthy for bound in self.stated.bounds} <= wrong:
            parts |= {"healthy": speaker.say(limit.healthy), "limit": limit.figure.text}
            return speaker.unknown("no_direction", yaml=_as_check(one, reading, meant[0]), **parts)
        conditions = [Condition(reading, limit.healthy, bound) for bound in meant]
        if len({condition.holds for condition in conditions}) > 1:
            return speaker.unknown("no_limit_unit", limit=limit.figure.text, **parts)
        return speaker.judged(conditions[0])

    def _if_sound(self, one: Described, ruling: Ruling) -> Ruling:
        """A stale reading shows nothing, and one that may be another's cannot show that all is well."""
        what, origin = self.speaker.what(one.reading), one.origin
        if age := stale_age(one.reading, origin.step, origin.tool, self.now, self.max_age):
            ages = {"age": amounts.span(age), "max_age": amounts.span(self.max_age)}
            return self.speaker.unknown("stale", what=what, **ages)
        looks_back = (
            self.now - moment_read(origin.step, origin.tool, self.now)
        ).total_seconds() > self.max_age
        if looks_back and not (self.stated.period or self.stated.moment):
            return self.speaker.unknown("past", call=one_line(origin.step.label, 200))
        if ruling.verdict != "ok":
            return ruling
        subject = self.stated.given.get("subject", "")
        is_plain = not self.wording.names and is_unheard_of(subject, one)
        if names := [subject] if is_plain else unconfirmed(one, self.wording):
            return self.speaker.unknown("no_subject", what=what, names=", ".join(names))
        return ruling

    def _no_measure(self) -> Ruling:
        found = best(self.known, self.wording, lambda one: not isinstance(one.reading.value, str))
        numbers = [one for one, _ in found] or [
            one for one in self.known if not isinstance(one.reading.value, str)
        ]
        quantity = numbers[0].reading.quantity if numbers else "QUANTITY"
        line = f"health: {{{quantity}: {{critical: {{above: LIMIT}}}}}}"
        seen = self.speaker.seen(self.origins)
        return self.speaker.unknown("no_measure", asked=self.asked, seen=seen, yaml=line)


def _is_date_beside_duration(one: Described) -> bool:
    reading = one.reading
    if not (isinstance(reading.value, str) and re.match(r"\d{4}-\d\d-\d\d", reading.value)):
        return False
    own = (other for other in one.origin.step.readings if other.subject == reading.subject)
    return any(other.unit == "seconds" for other in own)


def _as_quantity(wording: Wording) -> str:
    return "_".join(sorted(wording.words - role("vague") - {"ok"})[:4]) or "NAME"


def _as_check(one: Described, reading: Reading, bound: float) -> str:
    """The declared check that would settle it, as one line of YAML."""
    step = one.origin.step
    keys = [f"tool: {step.tool}", *([f"params: {to_json(step.params)}"] if step.params else [])]
    keys += [
        f"quantity: {reading.quantity}",
        *([f"subject: {to_json(reading.subject.label)}"] if reading.subject else []),
    ]
    keys += [f"unit: {reading.unit}"] if reading.unit else []
    return f"{{{', '.join(keys)}, critical: {{above: {bound:.15g}}}}} (or `below`)"
