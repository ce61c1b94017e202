"""Judges a condition that has no limit: by the tools' `health`, their findings and the states that they read."""

import math
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cache

from opsagent.core.limits import SEVERITY, Limit
from opsagent.core.readings import Reading
from opsagent.core.records import Verdict
from opsagent.evidence.conditions import Condition
from opsagent.evidence.names import named_entities
from opsagent.evidence.naming import Wording, is_about, unconfirmed
from opsagent.evidence.readings import NOT_MEASURED, Described, Origin
from opsagent.evidence.ruling import Ruling, Speaker, spell
from opsagent.evidence.stated import Stated
from opsagent.evidence.values import reading_behind
from opsagent.language import vocabulary
from opsagent.language.concepts import concepts, is_known, role
from opsagent.language.cues import whole
from opsagent.tools.declaration import Health
from opsagent.tools.readings.findings import health_of
from opsagent.tools.readings.keys import is_bad_state

Signal = tuple[Described, Ruling]


def signals(origin: Origin, wording: Wording, speaker: Speaker, stated: Stated) -> list[Signal]:
    """What the step shows of the health of what is asked about. Nothing, where it is about something else."""
    known = [Described(one, origin) for one in origin.step.readings]
    limited = list(_limited(origin, speaker, bool(stated.period)))
    counted = _counted_faults(known, wording, limited, speaker, stated.allows_none)
    found = [*limited, *_states(known, wording, speaker), *counted]
    found = [signal for one, ruling in found for signal in _narrowed(one, ruling, wording, speaker)]
    found = [(one, ruling) for one, ruling in found if _concerns(one, wording)]
    found += _failed_states(known, wording, speaker)
    failing = [(one, ruling.verdict) for one, ruling in found if ruling.verdict in ("warning", "critical")]
    # A count of problems does not say which they are, and a finding may be of what no limit covers.
    if all(_is_count_of_problems(one) for one, _ in failing):
        levels: list[Verdict] = [verdict for _, verdict in failing] or ["warning" if limited else "critical"]
        findings = _findings(origin, min(levels, key=SEVERITY.__getitem__))
        found += [(one, ruling) for one, ruling in findings if _concerns(one, wording)]
    return found


def _is_count_of_problems(one: Described) -> bool:
    return not one.reading.inferred and (not one.reading.subject or "trouble" in one.words)


def _narrowed(one: Described, ruling: Ruling, wording: Wording, speaker: Speaker) -> list[Signal]:
    """Where a tool counts the problems of many subjects and one is asked about, only that one's count."""
    step, tool, total = one.origin.step, one.origin.tool, one.reading.value
    if one.reading.subject or isinstance(total, str) or not (tool and tool.is_built_in):
        return [(one, ruling)]
    measured = (
        reading.subject for reading in step.readings if reading.subject and not reading.subject.within
    )
    named = named_entities(" ".join(unconfirmed(one, wording)), measured)
    is_all_told = total <= len({finding.subject for finding in step.findings})
    if not named or not _speaks_for_all(one) or not is_all_told:
        return [(one, ruling)]
    troubles = [finding for finding in step.findings if finding.role != "change"]
    counts = (sum(entity in finding.subject.lineage for finding in troubles) for entity in named)
    readings = (
        replace(one.reading, subject=entity, value=count) for entity, count in zip(named, counts, strict=True)
    )
    level = ruling.verdict if ruling.verdict in ("warning", "critical") else "warning"
    return [
        (Described(own, one.origin), speaker.judged(Condition(own, "at_most", 0), level)) for own in readings
    ]


def _concerns(one: Described, wording: Wording) -> bool:
    origin = one.origin
    if not is_about(one, wording):
        return False
    asked = wording.words - role("vague", "moods")
    missing = asked - one.words - one.subject_words - concepts(" ".join([origin.step.tool, *origin.scope]))
    # A word that picks out other readings of the step, as "swap" does, sets this one aside.
    if missing & origin.words and not _speaks_for_all(one):
        return False
    strange = missing - origin.context - origin.words - origin.example_words
    is_tied = bool(asked - strange) and (bool(wording.names) or not (one.names or origin.scope))
    return not strange or (is_tied and not any(map(is_known, strange - role("counted"))))


def _speaks_for_all(one: Described) -> bool:
    """As an overall status or a count of problems does."""
    return not one.words - role("vague") - {"ok", "trouble"} and (
        not one.reading.subject or len({other.subject for other in one.origin.step.readings}) == 1
    )


def _limited(origin: Origin, speaker: Speaker, over_period: bool) -> Iterator[Signal]:
    step, tool = origin.step, origin.tool
    if not tool:
        return
    measured = [one for one in step.readings if one.statistic not in NOT_MEASURED]
    for key, health in tool.health.items():
        alone = copy(tool)
        alone.health = {key: health}
        pairs = [(one, limits) for one in measured if (limits := health_of(alone, one))]
        if not pairs and key in step.values:
            behind = reading_behind(key, step)
            # A built-in tool's value is that of its worst disk or host, and the limit holds for each.
            peers = [one for one in measured if tool.is_built_in and _are_peers(one, behind, over_period)]
            pairs = [(one, health) for one in peers or [behind]]
        # Declared readings that are lacking make the step partial, so here a limit with no row has no trouble.
        if not pairs and not tool.is_built_in and not isinstance(tool.readings, list):
            pairs = [(Reading(None, key, math.nan), health)]
        for reading, limits in pairs:
            yield Described(reading, origin), _against(reading, limits, speaker)


def _are_peers(one: Reading, other: Reading, over_period: bool) -> bool:
    kinds = {reading.subject and reading.subject.kind for reading in (one, other)}
    is_alike = one.statistic == other.statistic or (over_period and one.statistic in ("max", "min"))
    return is_alike and (one.quantity, one.unit) == (other.quantity, other.unit) and len(kinds) == 1


def _against(reading: Reading, health: Health, speaker: Speaker) -> Ruling:
    assert not isinstance(reading.value, str)
    if not math.isfinite(reading.value):
        return speaker.unknown("no_number", what=speaker.what(reading), value=spell(reading.value, None))
    rulings = []
    for level, limit in (("critical", health.critical), ("warning", health.warning)):
        breach: Verdict = "critical" if level == "critical" else "warning"
        if limit and limit.above is not None:
            rulings.append(speaker.judged(Condition(reading, "at_most", limit.above), breach))
        if limit and limit.below is not None:
            rulings.append(speaker.judged(Condition(reading, "at_least", limit.below), breach))
    # Where all hold, the warning's is the one to show.
    return max(reversed(rulings), key=lambda one: SEVERITY[one.verdict], default=Ruling("unknown", ""))


def _states(known: list[Described], wording: Wording, speaker: Speaker) -> Iterator[Signal]:
    for one in known:
        reading = one.reading
        if not isinstance(reading.value, str) or reading.statistic in NOT_MEASURED:
            continue
        is_state = bool(concepts(reading.quantity) & {"state", "ok"})
        is_named = (
            bool(one.words & wording.words - role("vague")) or reading.quantity.lower() in wording.names
        )
        verdict = _of_flag(reading.value, one.words)
        if not verdict and (is_state or is_named or reading.quantity == one.origin.step.tool):
            verdict = of_state(reading.value) or ("unknown" if is_state else None)
        if verdict:
            yield one, _state_ruling(reading, verdict, speaker)


def _failed_states(known: list[Described], wording: Wording, speaker: Speaker) -> Iterator[Signal]:
    """A bad state that is the one asked about, or whose finding is, as `certificate_invalid` is of a certificate."""
    asked = wording.words - role("vague", "moods")
    for one in known:
        reading = one.reading
        if not (isinstance(reading.value, str) and is_bad_state(reading.quantity, reading.value)):
            continue
        own = (finding for finding in one.origin.step.findings if finding.subject == reading.subject)
        is_that_kind = any(finding.role == "cause" and concepts(finding.cause) & asked for finding in own)
        if (is_that_kind or concepts(reading.value) & asked) and is_about(one, wording):
            yield one, _state_ruling(reading, "critical", speaker)


def _state_ruling(reading: Reading, verdict: Verdict, speaker: Speaker) -> Ruling:
    text = speaker.say("state", what=speaker.what(reading), value=spell(reading.value, None).rstrip("."))
    condition = Condition(reading, "equal", reading.value if verdict == "ok" else "ok")
    return Ruling(verdict, text, None if verdict == "unknown" else condition.to_json())


def _of_flag(value: str, words: frozenset[str]) -> Verdict | None:
    """For such as `healthy: false` and `timed_out: false`."""
    is_good, is_bad = bool(words & {"ok", "up", "success"}), bool(words & role("faults"))
    if value.lower() not in ("true", "false", "yes", "no") or is_good == is_bad:
        return None
    return "ok" if (value.lower() in ("true", "yes")) == is_good else "critical"


@cache
def _state_scanner() -> re.Pattern[str]:
    words = vocabulary.any_of(vocabulary.meanings("state_words"))
    return re.compile(rf"(?<![\d.]){whole(words)}(?!\d)")


def of_state(text: str) -> Verdict | None:
    """The worst that its words say. "No errors" says nothing, and "not running" is trouble."""
    found: list[Verdict] = []
    for clause in re.split(r"[,;()，；]|\. ", text.lower()):
        negated = 0
        for match in _state_scanner().finditer(clause):
            meaning = vocabulary.meanings("state_words")[match[0]]
            if meaning == "negation":
                negated = match.end()
            elif negated and meaning == "ok":
                found.append("critical")
            elif negated and clause[negated : match.start()].strip():
                found.append("unknown")
            elif not negated:
                found += [verdict for verdict in SEVERITY if verdict == meaning]
    return max(found, key=SEVERITY.__getitem__, default=None)


def _counted_faults(
    known: list[Described], wording: Wording, limited: list[Signal], speaker: Speaker, allows_none: bool
) -> Iterator[Signal]:
    """The limit in "Any failed jobs?" is zero, and a reading `up` is 0 or 1."""
    declared = {one.reading.quantity for one, _ in limited}
    built_in = any(one.origin.tool and one.origin.tool.is_built_in for one, _ in limited)
    # A tool whose limits are on its rows, and that has no row, has found none of what it looks for.
    tool = known[0].origin.tool if known else None
    lists_troubles = tool and tool.health and isinstance(tool.readings, list) and not limited
    for one in known:
        reading = one.reading
        if (
            isinstance(reading.value, str)
            or reading.quantity in declared
            or reading.statistic in NOT_MEASURED
        ):
            continue
        is_fault = one.words & wording.words & role("faults") and not one.words & role(
            "delays", "merits", "labels"
        )
        is_counted = is_fault and reading.unit != "seconds" and not (limited and built_in)
        is_nought = lists_troubles and reading.value == 0 and not reading.unit
        if allows_none and (is_counted or is_nought):
            yield one, _against(reading, Health(critical=Limit(above=0)), speaker)
        elif reading.quantity == "up" and not reading.value > 1:
            yield one, _against(reading, Health(critical=Limit(below=1)), speaker)


def _findings(origin: Origin, level: Verdict) -> Iterator[Signal]:
    for finding in origin.step.findings:
        if finding.role != "change":
            reading = Reading(
                None if finding.subject.kind == "tool" else finding.subject, finding.cause, "found"
            )
            condition = Condition(reading, "equal", "none")
            yield Described(reading, origin), Ruling(level, finding.summary, condition.to_json())
