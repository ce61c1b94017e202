"""Words for declared readings: the sentence that opens the tool's text."""

import math
from datetime import UTC, tzinfo

from opsagent.core.readings import Entity, Finding, Reading
from opsagent.language.amounts import in_unit

_SUBJECTS = 4
_PHRASES = 8
_FINDINGS = 3


def phrase(reading: Reading) -> str:
    statistic = "" if reading.statistic == "now" else f" ({reading.statistic})"
    return f"{reading.quantity.replace('_', ' ')}{statistic} is {in_unit(reading.value, reading.unit)}"


def lead(
    readings: list[Reading], troubles: list[tuple[Reading, Finding]], zone: tzinfo = UTC
) -> tuple[str, list[Reading]]:
    """The lead, and the readings with the one that it is about first."""
    by_subject: dict[Entity | None, list[Reading]] = {}
    for one in readings:
        by_subject.setdefault(one.subject, []).append(one)
    notable = [reading for reading, _ in troubles if reading in readings]
    sentences = [finding.summary for _, finding in troubles[:_FINDINGS]]
    if more := len(troubles[_FINDINGS:]):
        sentences.append(f"{more:,} more {'is' if more == 1 else 'are'} in trouble.")
    if len(by_subject) > _SUBJECTS and None in by_subject:
        sentences += _of_subject(by_subject.pop(None), notable, zone)
    if len(by_subject) <= _SUBJECTS:
        sentences += [text for own in by_subject.values() for text in _of_subject(own, notable, zone)]
    else:
        first = next(iter(by_subject.values()))[0]
        alike = [one for one in readings if (one.quantity, one.unit) == (first.quantity, first.unit)]
        numbers = [one for one in alike if not isinstance(one.value, str) and not math.isnan(one.value)]
        sentences.append(f"{len(by_subject):,} in all.")
        if numbers:
            ends = max(numbers, key=lambda one: one.value), min(numbers, key=lambda one: one.value)
            notable.append(ends[0])
            for word, end in zip(("Highest", "Lowest"), ends, strict=True):
                sentences.append(f"{word} is {_of_subject([end], [], zone)[0]}")
        elif not troubles:
            sentences += [
                text for own in [*by_subject.values()][:_FINDINGS] for text in _of_subject(own, [], zone)
            ]
    ahead = {id(one): one for one in notable}
    return " ".join(sentences), [*ahead.values(), *(one for one in readings if id(one) not in ahead)]


def _of_subject(readings: list[Reading], told: list[Reading], zone: tzinfo) -> list[str]:
    rest = [one for one in readings if one not in told[:_FINDINGS]][:_PHRASES]
    if not rest:
        return []
    text = ", ".join(map(phrase, rest))
    when = f", at {rest[0].at.astimezone(zone):%Y-%m-%d %H:%M %Z}" if rest[0].at else ""
    subject = rest[0].subject
    return [f"{subject.label}: {text}{when}." if subject else f"{text[0].upper()}{text[1:]}{when}."]
