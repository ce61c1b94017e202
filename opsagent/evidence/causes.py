"""Weighs the findings of an investigation, whichever tools made them, and names the likeliest cause."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from opsagent.core.readings import Entity, Finding, Json
from opsagent.core.records import Step, as_text
from opsagent.core.text import one_line
from opsagent.language.spans import WORD
from opsagent.language.words import terms, vague_terms

# A change explains what began this soon after it. Scrapes and windows blur the order by a few minutes.
_LEAD, _LAG = timedelta(minutes=30), timedelta(minutes=8)
_STAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:Z|[-+]\d\d:\d\d)?"
_SUPPORTING = 3
_LONGEST_TRAIL = 4


@dataclass(frozen=True)
class _Clue:
    finding: Finding
    names: frozenset[str]
    """Of its subject, of what it affects, and of what its call was aimed at."""


@dataclass(frozen=True)
class Conclusion:
    symptom: Finding | None
    cause: Finding | None
    evidence: list[Finding]
    """The way from the symptom to the cause, and what bears the cause out."""
    besides: list[Finding]
    """What else is wrong, with no known bearing on the symptom."""
    ruled_out: list[str]
    unchecked: list[str]
    suspects: list[Entity]
    """Where the trail ends."""

    def to_json(self) -> Json:
        told = [one for one in (self.cause, *self.evidence) if one]
        return {
            "cause": self.cause.to_json() if self.cause else None,
            "evidence": [one.to_json() for one in self.evidence],
            "besides": [one.to_json() for one in self.besides],
            "timeline": [one.to_json() for one in sorted((one for one in told if one.at), key=_time)],
            "ruled_out": self.ruled_out,
            "unchecked": self.unchecked,
        }


def conclude(question: str, steps: Sequence[Step]) -> Conclusion:
    clues = list({one.finding.summary: one for step in steps for one in _clues(step)}.values())
    words = {word.lower() for word in re.findall(WORD, question, re.ASCII)}
    things = [one for step in steps for one in _aimed_at(step) if words & _names(one, own=True)]
    asked = frozenset(name for one in things for name in _names(one, own=True))
    symptom = _symptom(question, words, asked, clues)
    trail = _trail(asked | (symptom.names if symptom else frozenset()), clues)
    on_trail = [one for one in clues if any(one.names & place for place in trail)]
    onset = next(
        (
            one.finding.at
            for one in (*reversed(on_trail), symptom)
            if one
            and one.finding.role == "symptom"
            and one.finding.at
            and symptom
            and one.finding.cause == symptom.finding.cause
        ),
        None,
    )
    onset = onset or (symptom.finding.at if symptom else None)
    clues += [one for step in steps for one in _dated_lines(step, onset)]
    topic = set(terms(f"{question} {symptom.finding.cause if symptom else ''}")) - vague_terms()
    scores = {one: _score(one, trail, onset, topic, symptom) for one in clues if one is not symptom}
    ranked = sorted((one for one in scores if scores[one] > 2), key=lambda one: -scores[one])
    cause = ranked[0] if ranked else None
    links = [one for one in clues if one.finding.role == "cause" and _names(one.finding.subject) in trail[1:]]
    there = [one for one in clues if one.finding.role == "symptom" and trail[1:] and one.names & trail[-1]][
        :1
    ]
    bearing = [
        one
        for one in (*ranked[1:], *(one for one in on_trail if one.finding.role == "symptom"))
        if cause and _bears_out(one.finding, cause.finding)
    ]
    evidence = [
        one.finding
        for one in dict.fromkeys([symptom, *links, *there, *list(dict.fromkeys(bearing))[:_SUPPORTING]])
        if one and one is not cause
    ]
    ends = [one.finding.subject for one in (cause, *there, symptom) if one and one.names & trail[-1]]
    return Conclusion(
        symptom.finding if symptom else None,
        cause.finding if cause else None,
        evidence,
        [one.finding for one in clues if one is not cause and one.finding not in evidence],
        [step.lead for step in steps if step.status == "ok" and _shows_health(step)],
        [f"{step.tool}: {one_line(step.lead, 200)}" for step in steps if not step.succeeded or step.partial],
        list(dict.fromkeys([*(part for one in ends for part in one.lineage), *things])),
    )


def _clues(step: Step) -> list[_Clue]:
    aimed_at = {name for one in _aimed_at(step) for name in _names(one, own=True)}
    return [
        _Clue(
            one,
            _names(one.subject)
            | aimed_at
            | {name.lower().rpartition("/")[2] or name for name in one.affected},
        )
        for one in step.findings
    ]


def _aimed_at(step: Step) -> list[Entity]:
    aims = {as_text(value).lower() for value in step.params.values()}
    return [one for one in step.entities if aims & _names(one, own=True) and one.kind != "alert"]


def _names(entity: Entity, own: bool = False) -> frozenset[str]:
    parts = (
        [entity]
        if own
        else [one for one in entity.lineage if one.kind not in ("namespace", "job") or one is entity]
    )
    return frozenset(name.lower() for one in parts for name in (one.name, *one.aliases))


def _symptom(question: str, words: set[str], asked: frozenset[str], clues: list[_Clue]) -> _Clue | None:
    """The one that the question is about. The worst, where it does not say."""
    topic = set(terms(question)) - vague_terms()

    def likeness(clue: _Clue) -> tuple[int, int]:
        said = {word.lower() for word in re.findall(WORD, clue.finding.summary, re.ASCII)}
        is_named = any(word in said and word not in question for word in words if len(word) > 5)
        return is_named, len(topic.intersection(terms(clue.finding.cause))) + bool(
            topic.intersection(terms(clue.finding.summary))
        )

    symptoms = [one for one in clues if one.finding.role == "symptom" and (one.names & asked or not asked)]
    return max(symptoms, key=likeness, default=None)


def _trail(start: frozenset[str], clues: list[_Clue]) -> list[frozenset[str]]:
    """The places that the evidence leads through: where one thing fails because another does, that other."""
    trail = [start]
    ailing = {name for one in clues for name in _names(one.finding.subject) if one.finding.role == "symptom"}
    for _ in range(_LONGEST_TRAIL):
        seen = frozenset().union(*trail)
        onward = [
            _names(one.finding.subject)
            for one in clues
            if one.finding.role == "cause" and one.names & trail[-1]
        ]
        if not (places := [place for place in onward if place & ailing and not place & seen]):
            break
        trail.append(places[0])
    return trail


def _score(
    clue: _Clue, trail: list[frozenset[str]], onset: datetime | None, topic: set[str], symptom: _Clue | None
) -> float:
    """Above 2 for what can be called a cause. Deeper on the trail, timely and on the same topic each count."""
    finding = clue.finding
    depth = max((n + 1 for n, place in enumerate(trail) if clue.names & place), default=0)
    is_timely = bool(onset and finding.at and -_LAG <= onset - finding.at <= _LEAD)
    is_untimely = bool(onset and finding.at) and not is_timely
    on_topic = not topic.isdisjoint(terms(finding.cause))
    if finding.role == "symptom":
        # Trouble of another kind in the same place, such as a busy CPU under a slow service.
        is_other = (
            not on_topic
            and not (symptom and finding.cause == symptom.finding.cause)
            and not finding.cause.startswith("alert_")
        )
        return (2 + depth / 2 + is_timely / 2) * bool(depth and is_other and not is_untimely)
    if finding.role == "change":
        return (1 + 2 * depth + 4.5 * is_timely) * (not is_untimely and bool(depth or is_timely))
    # What is said of the symptom's own subject may only restate it, as a forecast does.
    is_elsewhere = symptom is not None and finding.subject != symptom.finding.subject
    on_topic = on_topic or not topic.isdisjoint(terms(finding.summary))
    return 2.5 + 2 * depth + is_timely - 2 * is_untimely + on_topic + is_elsewhere / 4


def _bears_out(finding: Finding, cause: Finding) -> bool:
    """Another tool's sight of the same thing, or a further cause or change in the same subject."""
    is_same_place = finding.subject.lineage[0].name == cause.subject.lineage[0].name
    return finding is not cause and (
        finding.cause == cause.cause or (is_same_place and finding.role != "symptom")
    )


def _dated_lines(step: Step, onset: datetime | None) -> list[_Clue]:
    """A tool that only prints, such as a list of deploys, may still date something just before the onset."""
    if (
        not onset
        or step.status != "ok"
        or step.findings
        or any(not one.inferred for one in step.readings)
        or step.verbatim
    ):
        return []
    aims = [as_text(value) for value in step.params.values()]
    clues = []
    for line in step.observation.splitlines()[:50]:
        with suppress(ValueError):
            at = datetime.fromisoformat(next(iter(re.findall(_STAMP, line)), ""))
            at = at if at.tzinfo else at.replace(tzinfo=onset.tzinfo)
            if aims and -_LAG <= onset - at <= _LEAD:
                finding = Finding(
                    Entity("service", aims[0]),
                    "reported",
                    f"{step.tool}: {one_line(line, 200)}",
                    "change",
                    at,
                )
                clues.append(_Clue(finding, frozenset(map(str.lower, aims))))
    return clues[:2]


def _shows_health(step: Step) -> bool:
    return not (step.findings or step.partial or step.verbatim or step.charts) and any(
        not one.inferred for one in step.readings
    )


def _time(finding: Finding) -> datetime:
    return finding.at or datetime.now(UTC)
