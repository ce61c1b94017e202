"""Traces each figure of an answer to the question or to a step."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache

from opsagent.core.records import Step
from opsagent.evidence.mentions import Mention, mentions_in, supports
from opsagent.evidence.observed import (
    LIST_ITEM,
    asked_in,
    calculates,
    counts,
    is_constant,
    results_of,
    sizes_in,
)
from opsagent.language import times
from opsagent.language.spellings import spellings
from opsagent.language.units import meanings

_IMPLIED = {"half|半": "0.5 50%", "quarter": "4 0.25", "third|triple|thrice|cube": "3", "dozen": "12"}
_LOAD_WINDOWS = "1 minute; 5 minutes; 15 minutes"
# How many steps back a call's figures are looked for, so that time grows only as the steps do.
_RECENT_STEPS = 100


@dataclass
class _Source:
    """What the question, or one step, gives."""

    facts: list[Mention] = field(default_factory=list)
    settings: list[Mention] = field(default_factory=list)
    """What a call that worked was asked for: a window, a day, a limit. Never a measurement."""
    calculated: bool = False
    assumed: list[str] = field(default_factory=list)
    """A calculation's inputs that came from the model alone."""

    def measures(self, claim: Mention) -> bool:
        return any(supports(fact, claim) for fact in self.facts)

    def backs(self, claim: Mention) -> bool:
        if self.measures(claim):
            return True
        dimensions = {meaning.dimension for meaning in meanings(claim.figure.unit)}
        may_be_setting = claim.limit or not dimensions <= {"percent", "bytes"}
        return may_be_setting and any(supports(setting, claim) for setting in self.settings)


def unverified(answer: str, question: str, steps: Sequence[Step], today: date) -> list[str]:
    """The answer's figures that nothing supports, as written and once each."""
    sources = _sources(question, steps, today)
    sources.append(_Source(counts([len(items)] if (items := LIST_ITEM.findall(answer)) else [])))

    @cache
    def backed(claim: Mention) -> bool:
        return any(source.backs(claim) for source in sources)

    def unsupported(text: str) -> list[range]:
        claims = mentions_in(text)
        return [range(*claim.figure.span) for claim in claims if not backed(_unplaced(claim))]

    spans, *others = map(unsupported, spellings(answer))
    for other in others:
        places = {place for span in other for place in span}
        spans = [span for span in spans if places.intersection(span)]
    return list(dict.fromkeys(answer[span.start : span.stop] for span in spans))


def assumptions(question: str, steps: Sequence[Step], today: date) -> list[str]:
    """A warning for each calculation on figures that the model made up."""
    if not any(map(calculates, steps)):
        return []
    return [
        f"{step.label} uses {', '.join(source.assumed)}, which no tool gave and the question does not hold."
        for step, source in zip(steps, _sources(question, steps, today)[1:], strict=True)
        if source.assumed
    ]


def _sources(question: str, steps: Sequence[Step], today: date) -> list[_Source]:
    sources = [_given(question, today)]
    for step in steps:
        sources.append(_from_step(step, [sources[0], *sources[-_RECENT_STEPS:]]))
    return sources


def _unplaced(mention: Mention) -> Mention:
    """Equal to the same words anywhere else in the text."""
    return replace(mention, figure=replace(mention.figure, span=(0, 0)))


def supporting(answer: str, steps: Sequence[Step]) -> list[int]:
    """The indexes of the steps that the answer's figures rest on, directly or through a calculation."""
    claims, found = mentions_in(spellings(answer)[0]), []
    for index, step in reversed(list(enumerate(steps))):
        source = _Source(results_of(step, asked_in(step)))
        if any(source.measures(claim) for claim in claims):
            found.append(index)
            claims += asked_in(step) if calculates(step) else []
    return sorted(found)


def _given(question: str, today: date) -> _Source:
    implied = [figures for words, figures in _IMPLIED.items() if re.search(words, question, re.IGNORECASE)]
    days = [today]
    for match in times.find_dates(question):
        with suppress(ValueError):
            days.append(times.parse_date(match[0], today))
    spans = []
    for match in times.find_durations(question):
        with suppress(ValueError):
            spans.append(f"{times.parse_duration(match[0])} seconds")
    text = "; ".join([question, *implied, *spans, *map(str, days)])
    return _Source(mentions_in(text, every_word=True))


def _from_step(step: Step, earlier: list[_Source]) -> _Source:
    asked = asked_in(step)
    invented = [mention for mention in asked if not any(source.measures(mention) for source in earlier)]
    results = results_of(step, invented)
    if not step.succeeded:
        return _Source(results)
    if calculates(step):
        assumed = [mention.figure.text for mention in invented if not is_constant(mention.figure, step)]
        real = any(source.measures(one) for source in earlier if not source.calculated for one in asked)
        # Plain arithmetic is true whoever chose the numbers. Mixed with a real figure, it passes for a finding.
        if not results or (assumed and real):
            return _Source(assumed=assumed)
        return _Source(results, invented, calculated=True, assumed=assumed)
    windows = (
        _LOAD_WINDOWS if "load" in f"{step.label} {step.observation} {list(step.values)}".lower() else ""
    )
    return _Source(results + counts(sizes_in(step, results)), asked + mentions_in(windows))
