"""Reads the limits that a question states, and cuts it into the parts that each ask one thing."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, cast

from opsagent.language import times, vocabulary
from opsagent.language.cues import edged
from opsagent.language.figures import Figure, figures_in
from opsagent.language.spellings import spellings
from opsagent.language.units import UNITS, seconds_in

Comparison = Literal["below", "at_most", "above", "at_least", "equal"]
OPPOSITE: dict[Comparison, Comparison] = {
    "below": "at_least",
    "at_most": "above",
    "above": "at_most",
    "at_least": "below",
    "equal": "equal",
}
MAX_PARTS = 20
_REACH = 60
"""Characters on either side of a figure that can say how it is compared."""
_PER_SECOND = r" ?(?:[rqt]ps|req/s)\b"


@dataclass(frozen=True)
class Stated:
    """A figure of the question, and how the question compares with it."""

    figure: Figure
    comparison: Comparison | None
    """None for a bare one, as in "Is the disk 90% full?"."""
    per: float = 0.0
    """For a rate, the seconds that it is counted over."""
    window: Literal["past", "future", "either"] | None = None
    """A length of time that may only say when, as in "errors in the last hour"."""
    frame: Literal["good", "bad", "range"] | None = None
    """Whether the question says that this is the healthy state, or the trouble, or an end of a range."""


@dataclass(frozen=True)
class Part:
    asked: str
    text: str
    """Without its figures."""
    limits: tuple[Stated, ...] = ()
    dangling: bool = False
    """It compares with something that is no figure, or asks too much at once to be read."""


@cache
def _pattern(name: str) -> re.Pattern[str]:
    if name in ("before", "after"):
        choices = (
            f"(?P<{key}>{edged(f'limits.{name}.{key}')})" for key in vocabulary.table(f"limits.{name}")
        )
        either = "|".join(choices)
        text = rf"(?:{either})(?:\s*{edged('limits.gap')}){{0,3}}[\s$€£¥~]*$" if name == "before" else either
    elif name == "per":
        text = rf"(?: [a-z]+)?? ?{edged('limits.per')} ?(?P<unit>{vocabulary.any_of(UNITS)})(?![a-z])"
    elif name == "next_unit":
        text = rf"{edged('limits.future_windows')} (?P<unit>[a-z]{{3,}})"
    elif name == "joins":
        text = rf"(?<![\w/.-]){vocabulary.pattern('limits.joins', 'en')}(?![\w/.-])|[,;，；&]|[?？](?=\s*\S)"
        text = "|".join([text, *(word for word in vocabulary.words("limits.joins") if not word.isascii())])
    else:
        text = edged(f"limits.{name}") + r"\s*$" * name.endswith(("windows", "between"))
    return re.compile(text, re.IGNORECASE)


def parts_of(question: str) -> list[Part]:
    """At least one."""
    found = _limits(question)
    rest = list(question)
    for _, start, end in found:
        rest[start:end] = " " * (end - start)
    for match in times.find_dates(question):
        rest[slice(*match.span())] = " " * len(match[0])
    text = "".join(rest)
    cuts = [match.span() for match in _pattern("joins").finditer(text)]
    if len(cuts) >= MAX_PARTS or len(found) > MAX_PARTS:
        return [Part(question, text, dangling=True)]
    parts: list[Part] = []
    for start, end in zip(
        [0, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), len(text)], strict=True
    ):
        limits = [(one, at) for one, at, _ in found if start <= at < end]
        framed = tuple(_framed(one, text[start:at], text) for one, at in limits)
        # "Older than" names the quantity too.
        words = " ".join([text[start:end], *(_comparative(question, one, at) for one, at in limits)])
        words = _pattern("bad_frames").sub(" ", words)
        part = Part(
            question[start:end].strip(), words, framed, bool(_pattern("dangling").search(text[start:end]))
        )
        if parts and not re.search(r"\w", text[start:end]):
            last = parts.pop()
            part = replace(last, asked=f"{last.asked} {part.asked}".strip(), limits=last.limits + framed)
        parts.append(part)
    return parts


def names_a_time(question: str) -> bool:
    """Whether it may be about the past: it has a day, a time of day, or a time ago."""
    has_clock = any(one.unit in ("date", "time") for one in figures_in(question))
    return has_clock or bool(times.find_dates(question) or _pattern("past_tense").search(question))


def _comparative(question: str, limit: Stated, start: int) -> str:
    found = _pattern("dangling").search(question, start, limit.figure.span[0])
    return question[start : found.start()] if found else ""


def _framed(limit: Stated, before: str, question: str) -> Stated:
    if limit.comparison and len(_pattern("negations").findall(before[-_REACH:])) % 2:
        limit = replace(limit, comparison=OPPOSITE[limit.comparison])
    if limit.frame:
        return limit
    if _pattern("bad_frames").search(question):
        return replace(limit, frame="bad")
    return replace(limit, frame="good" if _pattern("good_frames").search(question) else None)


def _figures(question: str) -> list[Figure]:
    """With those that only words give, such as "an hour" and "half"."""
    found = figures_in(spellings(question)[0], every_word=True)
    taken = {place for one in found for place in range(*one.span)}
    for match in times.find_durations(question):
        with suppress(ValueError):
            if taken.isdisjoint(range(*match.span())):
                found.append(Figure(match[0], match.span(), times.parse_duration(match[0]), "s"))
                taken.update(range(*match.span()))
    for match in _pattern("next_unit").finditer(question):
        if seconds_in(unit := match["unit"].lower()):
            found.append(Figure(match["unit"], match.span("unit"), 1, unit))
    halves = _pattern("halves").finditer(question)
    found += [Figure(match[0], match.span(), 50, "%") for match in halves if match.start() not in taken]
    return sorted((one for one in found if not one.readings), key=lambda one: one.span)


def _limits(question: str) -> list[tuple[Stated, int, int]]:
    """Each with the place of all the words that state it."""
    found: list[tuple[Stated, int, int]] = []
    opened = False
    for figure in _figures(question):
        (start, end), floor = figure.span, found[-1][2] if found else 0
        if start < floor:
            continue
        floor = max(floor, start - _REACH)
        per, end = _rate(question, end)
        limit = Stated(figure, None, per)
        if opened:
            # "Between 10 and 20%": the unit is written once.
            low, start, _ = found.pop()
            low = replace(low, figure=replace(low.figure, unit=low.figure.unit or figure.unit), per=per)
            found += [(low, start, start), (replace(limit, comparison="at_most", frame="range"), start, end)]
            opened = False
            continue
        if between := _pattern("between").search(question, floor, start):
            opened = True
            found.append((replace(limit, comparison="at_least", frame="range"), between.start(), end))
            continue
        earlier = any(
            not one.window
            for one, _, stop in found[-1:]
            if not _pattern("joins").search(question, stop, start)
        )
        limit, start, end = _compared(limit, question, floor, end, earlier)
        if limit.comparison or limit.window or any(map(str.isdigit, figure.text)) or figure.unit == "%":
            found.append((limit, start, end))
    return found


def _compared(limit: Stated, question: str, floor: int, end: int, earlier: bool) -> tuple[Stated, int, int]:
    """`earlier` is whether the same part has a limit already, as in "under 5% over 10 minutes"."""
    start, is_time = limit.figure.span[0], bool(seconds_in(limit.figure.unit)) and not limit.per
    if is_time:
        # A span such as "last hour" has that word inside it.
        inside = start + len(limit.figure.text.rpartition(" ")[0])
        for window in ("past", "future"):
            pattern = _pattern(f"{window}_windows")
            if match := pattern.search(question, floor, start) or pattern.search(question, floor, inside):
                return replace(limit, window=window), match.start(), end
    plain = _pattern("windows").search(question, floor, start) if is_time else None
    before = _pattern("before").search(question, floor, start)
    if plain and (earlier or not before):
        return replace(limit, window="either"), plain.start(), end
    if before:
        if _pattern("bad_frames").search(question, floor, start):
            limit = replace(limit, frame="bad")
        return replace(limit, comparison=cast(Comparison, before.lastgroup)), before.start(), end
    if after := _pattern("after").match(question, end + question.startswith(" ", end)):
        return replace(limit, comparison=cast(Comparison, after.lastgroup)), start, after.end()
    return limit, start, end


def _rate(question: str, end: int) -> tuple[float, int]:
    if match := re.compile(_PER_SECOND, re.IGNORECASE).match(question, end):
        return 1.0, end
    if (match := _pattern("per").match(question, end)) and (seconds := seconds_in(match["unit"].lower())):
        # The noun in "100 requests per second" still says what is measured.
        return seconds, match.end() if question[end] == "/" else end
    return 0.0, end
