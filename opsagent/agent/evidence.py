"""Traces each figure of an answer to the question or to a step."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache

from opsagent import times
from opsagent.agent.facts import Mention, mentions_in, supports
from opsagent.agent.figures import Figure, figures_in
from opsagent.agent.spellings import spellings
from opsagent.agent.units import COUNT, meanings, unit_in_name
from opsagent.records import Step, as_text

_CONSTANTS = {0, 1, 2, 7, 8, 10, 12, 24, 30, 52, 60, 100, 365, 365.25, 1440, 3600, 86400} | {
    base**power for base in (1000, 1024) for power in range(1, 5)
}
_IMPLIED = {"half|半": "0.5 50%", "quarter": "4 0.25", "third|triple|thrice|cube": "3", "dozen": "12"}
_LOAD_WINDOWS = "1 minute; 5 minutes; 15 minutes"
_LIST_ITEM = re.compile(r"(?m)^\s{0,8}(?:[-*•]|\d{1,2}[.)、])\s?\S")


@dataclass
class _Source:
    """What the question, or one step, gives."""

    facts: list[Mention] = field(default_factory=list)
    settings: list[Mention] = field(default_factory=list)
    """What a call that worked was asked for: a window, a day, a limit. Never a measurement."""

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
    sources = [_given(question, today)]
    for step in steps:
        sources.append(_from_step(step, sources))
    sources.append(_Source(_counts([len(items)] if (items := _LIST_ITEM.findall(answer)) else [])))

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


def _unplaced(mention: Mention) -> Mention:
    """Equal to the same words anywhere else in the text."""
    return replace(mention, figure=replace(mention.figure, span=(0, 0)))


def supporting(answer: str, steps: Sequence[Step]) -> list[int]:
    """The indexes of the steps that the answer's figures rest on, directly or through a calculation."""
    claims, found = mentions_in(spellings(answer)[0]), []
    for index, step in reversed(list(enumerate(steps))):
        source = _Source(_results(step, _asked(step)))
        if any(source.measures(claim) for claim in claims):
            found.append(index)
            claims += _asked(step) if _calculates(step) else []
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
    asked = _asked(step)
    invented = [mention for mention in asked if not any(source.measures(mention) for source in earlier)]
    results = _results(step, invented)
    if not step.succeeded:
        return _Source(results)
    if _calculates(step):
        grounded = results and all(_is_constant(mention.figure, step) for mention in invented)
        return _Source(results, invented) if grounded else _Source()
    lines = [line for line in step.observation.splitlines() if line.strip()]
    detail = step.observation.partition("\n\n")[2].splitlines()
    # A table has a heading, and a lead may list its items between commas.
    sizes = [
        len(lines),
        len(lines) - 1,
        len(detail),
        len(detail) - 1,
        len(_LIST_ITEM.findall(step.observation)),
    ]
    sizes += Counter(line.split()[-1] for line in lines).values()
    sizes += Counter(mention.figure.unit for mention in results if mention.figure.unit).values()
    windows = (
        _LOAD_WINDOWS if "load" in f"{step.label} {step.observation} {list(step.values)}".lower() else ""
    )
    counts = _counts([0] if step.status == "empty" else [size for size in sizes if size > 0])
    return _Source(results + counts, asked + mentions_in(windows))


def _params(step: Step) -> list[str]:
    return [as_text(value) for value in step.params.values()]


def _asked(step: Step) -> list[Mention]:
    """The figures that the model itself put into the call."""
    return mentions_in("; ".join(_params(step)))


def _results(step: Step, echoes: list[Mention]) -> list[Mention]:
    """The figures that came back, but for those that only repeat one of `echoes`."""
    text = "\n".join([step.observation, step.subject, *step.warnings])
    strict = not step.succeeded or _calculates(step)

    def key(figure: Figure) -> object:
        return figure.readings or (figure.value, strict or figure.unit)

    repeated = {key(mention.figure) for mention in echoes}
    stated = [mention for mention in mentions_in(text) if key(mention.figure) not in repeated]
    values = [mention for mention in _values(step) if not strict or key(mention.figure) not in repeated]
    return stated + values


def _values(step: Step) -> Iterator[Mention]:
    stated = figures_in(step.observation)
    for name, value in step.values.items():
        if abs(value) > 1e300:
            continue
        mention = mentions_in(f"{name.replace('_', ' ')[-30:]}: 0")[-1]
        # Where the name has no unit, the text may have given one to the same number.
        same = (
            figure.unit
            for figure in stated
            if figure.unit and figure.value and abs(figure.value - value) <= figure.precision / 2
        )
        unit = unit_in_name(name) or next(same, "")
        yield replace(mention, figure=Figure(name, (0, 0), value, unit))
        total = step.values.get("total_bytes")
        if total and name.endswith("_bytes") and value < total:
            yield Mention(Figure(name, (0, 0), total - value, "bytes"))


def _calculates(step: Step) -> bool:
    """Whether the result comes from the call's own figures, and from nothing in the world."""
    params = _params(step)
    if step.tool == "calculator" or step.observation.strip() in params:
        return True
    names = re.search(r"[^\W\d]\w*+(?!\()", re.sub(r"\w+\(", "(", " ".join(params)))
    numbers = [mention for mention in _asked(step) if not mention.figure.readings]
    formula = len(numbers) > 1 or any("(" in text for text in params)
    return not names and formula and len(step.values.keys() - {"series"}) == 1


def _is_constant(figure: Figure, step: Step) -> bool:
    if figure.readings or figure.unit == "%":
        return figure.value == 100
    # A small exponent, or the places to round to.
    minor = re.search(
        rf"(?:\^|\*\*) ?{re.escape(figure.text)}|round\(.*, ?{re.escape(figure.text)}\)", step.label
    )
    return figure.value in _CONSTANTS or (bool(minor) and figure.value <= 6)


def _counts(sizes: list[int]) -> list[Mention]:
    return [Mention(Figure("", (0, 0), size, COUNT)) for size in set(sizes)]
