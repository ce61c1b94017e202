"""The verdict on a health question, from the readings of a run's steps. No model and no text has a say."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from opsagent.core.readings import Reading
from opsagent.core.records import Run, Step, to_json
from opsagent.core.text import first_few, one_line
from opsagent.evidence import health
from opsagent.evidence.clearance import Basis, Claim, clear
from opsagent.evidence.conditions import Condition, bounds, direction, healthy_side, in_base_unit
from opsagent.evidence.coverage import Cover, reads_all, with_extremes
from opsagent.evidence.health import Signal
from opsagent.evidence.limits import Part, Scope, Stated, scope_of
from opsagent.evidence.naming import Wording, best, unconfirmed, wordings
from opsagent.evidence.observed import calculates
from opsagent.evidence.periods import moment_read, stale_age
from opsagent.evidence.readings import Described, Origin, described, origins, with_complements
from opsagent.evidence.ruling import Ruling, Speaker, spell
from opsagent.language import amounts, vocabulary
from opsagent.language.concepts import modifiers, role
from opsagent.language.units import meanings
from opsagent.tools.declaration import Tool


def rule(run: Run, tools: Mapping[str, Tool], now: datetime, max_age: float) -> None:
    """Replaces the model's verdict with code's. Where no limit was asked, a model's alarm is kept as its opinion."""
    ruling = judge(run.question, run.steps, tools, now, max_age)
    is_alarm = run.verdict in ("warning", "critical") and ruling.verdict in ("ok", "unknown")
    if is_alarm and ruling.open_to_alarm and not run.unverified:
        speaker = Speaker(vocabulary.language_of(run.question))
        ruling = Ruling("warning", speaker.objects("opinion", said=run.answer, ruling=ruling.text))
    run.verdict, run.condition = ruling.verdict, ruling.condition
    if run.kind == "check":
        run.answer, run.unverified = ruling.text, []


def judge(
    question: str, steps: Sequence[Step], tools: Mapping[str, Tool], now: datetime, max_age: float = 180.0
) -> Ruling:
    """OK only where a whole, fresh reading shows it for every part of the question."""
    speaker = Speaker(vocabulary.language_of(question))
    # An estimate or a calculation holds only what a model put in.
    real = [step for step in steps if not step.estimate and not calculates(step)]
    found = origins([step for step in real if step.status == "ok"], tools)
    court = _Court(
        found, list(with_complements(described(found))), speaker, now, max_age, scope_of(question, now)
    )
    asked = wordings(question, court.known)
    ruling = Ruling("unknown", "")
    if found:
        ruling = speaker.worst(one for part, wording in asked for one in court.rulings(part, wording))
    is_named = all(wording.names for _, wording in asked)
    subjects = [basis.reading.subject for basis in court.bases]
    named = [subject for subject in subjects if subject] if is_named and all(subjects) else []
    ruled = clear(ruling.verdict, Claim(real, tools, court.bases, named), speaker.language)
    # A call that failed is the likelier reason that no reading answers.
    if (
        ruled.objections
        and ruled.verdict == "unknown"
        and (ruling.verdict == "ok" or len(found) < len(real) or not real)
    ):
        ruling = Ruling("unknown", speaker.objects("withheld", why=ruled.objections[0]))
    warnings = (note for origin in found for note in origin.step.warnings)
    notes = dict.fromkeys(note for note in warnings if note not in ruling.text)
    has_limit = any(limit.comparison for part, _ in asked for limit in part.limits)
    text = " ".join([ruling.text, one_line(" ".join(notes), 300)]).strip()
    return replace(ruling, text=text, open_to_alarm=bool(found) and not has_limit)


@dataclass
class _Court:
    origins: list[Origin]
    known: list[Described]
    speaker: Speaker
    now: datetime
    max_age: float
    scope: Scope
    bases: list[Basis] = field(default_factory=list)
    """Each reading that was judged."""

    def rulings(self, part: Part, wording: Wording) -> list[Ruling]:
        """At least one."""
        if part.dangling:
            return [self.speaker.unknown("no_limit", asked=one_line(part.asked, 200))]
        judged: list[Signal] = []
        compares = any(limit.comparison for limit in part.limits)
        aged = [signal for limit in part.limits if limit.window for signal in self._by_window(wording, limit)]
        # "Did the backup succeed in the last day?" sets a limit on its age, and asks for its state as well.
        scope = replace(self.scope, period=None, looks_back=False) if aged and not compares else self.scope
        rulings = []
        for limit in part.limits:
            chosen = [] if limit.window else self._by_limit(part, wording, limit)
            if isinstance(chosen, Ruling):
                rulings.append(chosen)
                continue
            if scope.period or scope.looks_back:
                chosen = with_extremes(chosen, self.known, wording)
            judged += [(one, self._compare(one, wording, limit)) for one in chosen]
        if not compares:
            over_period = bool(scope.period or scope.looks_back)
            judged += [
                one
                for origin in self.origins
                for one in health.signals(origin, wording, self.speaker, over_period)
            ]
        is_whole = not scope.every or reads_all([one for one, _ in [*aged, *judged]], wording, scope)
        cover = Cover(scope, [one for one, _ in judged], wording, self.now)
        for one, ruling in aged:
            self.bases.append(Basis(one.reading, one.origin.step, covers_subjects=is_whole))
            rulings.append(self._if_sound(one, wording, ruling))
        for one, ruling in judged:
            side = (ruling.condition or {}).get("healthy", "")
            self.bases.append(Basis(one.reading, one.origin.step, cover.holds(one, side), is_whole))
            if ruling.verdict in ("warning", "critical") and not cover.includes(one):
                why = self.speaker.objects("period", call=one_line(one.origin.step.label, 200))
                ruling = Ruling("unknown", self.speaker.objects("withheld", why=why))
            rulings.append(self._if_sound(one, wording, ruling))
        return rulings or [self._no_measure(part, wording)]

    def _by_limit(self, part: Part, wording: Wording, limit: Stated) -> list[Described] | Ruling:
        """The readings to compare, or why there are none. Neither, where the figure is a part of a name."""
        if not limit.comparison and any(limit.figure.text in one.context for one in self.origins):
            return []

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
            return self.speaker.unknown("no_reading", asked=one_line(part.asked, 200), seen=seen, yaml=line)
        chosen = [one for one, _ in found]
        # "Is it under 90%?" asks how full it is, and not how empty.
        has_share = any("used" in one.words and one.reading.unit == "percent" for one in chosen)
        if has_share and limit.figure.value >= 50 and not wording.words & {"free", "idle"}:
            chosen = [one for one in chosen if not one.words & {"free", "idle"}]
        kinds = {(one.words - role("statistics"), direction(one, wording.words)) for one in chosen}
        if len({more_is for _, more_is in kinds}) > 1 or (len(kinds) > 1 and not found[0][1].shared):
            names = first_few(list(dict.fromkeys(self.speaker.what(one.reading) for one in chosen)), 4)
            return self.speaker.unknown("ambiguous", asked=one_line(part.asked, 200), names=names)
        return chosen

    def _by_window(self, wording: Wording, limit: Stated) -> list[Signal]:
        """A limit after all, where a reading is an age, or a time that is left."""
        rulings = []
        for word, window in (("age", "past"), ("free", "future")):
            if limit.window in (window, "either") and not (word == "age" and "none" in wording.words):
                timed = replace(wording, words=wording.words - role("moods") | {word})
                found = best(self.known, timed, lambda one: in_base_unit(one).unit == "seconds")
                stated = replace(limit, comparison="at_most", frame=None)
                rulings += [(one, self._compare(one, timed, stated)) for one, _ in found]
        return rulings

    def _no_unit(self, one: Described, limit: Stated) -> Ruling | None:
        reading, written = in_base_unit(one), meanings(limit.figure.unit)[0].dimension
        parts = {"what": self.speaker.what(reading), "value": spell(reading.value, reading.unit)}
        if written in ("plain", "count"):
            return self.speaker.unknown("no_limit_unit", limit=limit.figure.text, **parts)
        if reading.unit:
            return None
        line = f"readings: [{{value: KEY, quantity: {reading.quantity}, unit: {written}}}]"
        return self.speaker.unknown("no_unit", limit=limit.figure.text, yaml=line, **parts)

    def _compare(self, one: Described, wording: Wording, limit: Stated) -> Ruling:
        reading, speaker = in_base_unit(one), self.speaker
        parts = {"what": speaker.what(reading), "value": spell(reading.value, reading.unit)}
        if isinstance(reading.value, str) or not math.isfinite(reading.value):
            return speaker.unknown("no_number", **parts)
        meant = bounds(limit, reading, one.words | wording.words)
        side = healthy_side(limit, direction(one, wording.words), "ok" in wording.words - one.words)
        if not side:
            return speaker.unknown("no_direction", yaml=_as_check(one, reading, meant[0]), **parts)
        conditions = [Condition(reading, side, bound) for bound in meant]
        if len({condition.holds for condition in conditions}) > 1:
            return speaker.unknown("no_limit_unit", limit=limit.figure.text, **parts)
        return speaker.judged(conditions[0])

    def _if_sound(self, one: Described, wording: Wording, ruling: Ruling) -> Ruling:
        """A stale reading shows nothing, and one that may be another's cannot show that all is well."""
        what, origin = self.speaker.what(one.reading), one.origin
        if age := stale_age(one.reading, origin.step, origin.tool, self.now, self.max_age):
            ages = {"age": amounts.span(age), "max_age": amounts.span(self.max_age)}
            return self.speaker.unknown("stale", what=what, **ages)
        looks_back = (
            self.now - moment_read(origin.step, origin.tool, self.now)
        ).total_seconds() > self.max_age
        if looks_back and not self.scope.names_a_time:
            return self.speaker.unknown("past", call=one_line(origin.step.label, 200))
        if ruling.verdict == "ok" and (names := unconfirmed(one, wording)):
            return self.speaker.unknown("no_subject", what=what, names=", ".join(names))
        return ruling

    def _no_measure(self, part: Part, wording: Wording) -> Ruling:
        found = best(self.known, wording, lambda one: not isinstance(one.reading.value, str))
        numbers = [one for one, _ in found] or [
            one for one in self.known if not isinstance(one.reading.value, str)
        ]
        quantity = numbers[0].reading.quantity if numbers else "QUANTITY"
        line = f"health: {{{quantity}: {{critical: {{above: LIMIT}}}}}}"
        seen = self.speaker.seen(self.origins)
        return self.speaker.unknown("no_measure", asked=one_line(part.asked, 200), seen=seen, yaml=line)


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
