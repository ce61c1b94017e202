"""Reads a question: its parts that each ask one thing, their limits, and its period and reach."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Literal, cast

from opsagent.evidence.periods import PRESENT, Period
from opsagent.language import times, vocabulary
from opsagent.language.cues import cue, edged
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
_LONGEST_SECONDS = 100 * 365 * 86400
_REACH = 60
"""Characters on either side of a figure that can say how it is compared."""
_URL = re.compile(r"https?://[!-~]+|(?<![\w.-])\w++[.-][\w.-]*+:\d+")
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


@dataclass(frozen=True)
class Scope:
    """When a question asks about, and about how many things."""

    period: Period | None
    names_a_time: bool
    looks_back: bool
    """It is in the past tense."""
    is_steady: bool
    """It asks whether something stayed so, which no average can show."""
    every: bool
    every_host: bool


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
    for start, end in _moments(question):
        rest[start:end] = " " * (end - start)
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


def _moments(question: str) -> list[tuple[int, int]]:
    """The places of the words that say when. "Since Monday" asks about no age."""
    named = re.finditer(vocabulary.any_of(vocabulary.meanings("questions.periods")), question, re.IGNORECASE)
    spans = [match.span() for match in (*times.find_dates(question), *named)]
    spans += [figure.span for figure in figures_in(question) if figure.unit == "time"]
    since = cue("questions.cues.since", r"\s*$")
    return spans + [
        match.span() for start, _ in spans if (match := since.search(question, max(0, start - _REACH), start))
    ]


def scope_of(question: str, now: datetime) -> Scope:
    limits = [limit for limit, _, _ in _limits(question)]
    dates = [match[0] for match in times.find_dates(question)]
    clocks = [figure for figure in figures_in(question) if figure.unit in ("date", "time")]
    is_past = bool(_pattern("past_tense").search(question))
    is_steady = bool(_pattern("good_frames").search(question))
    looks_back = is_past and not cue("questions.cues.now").search(question)
    period = _window(limits, now, looks_back)
    with suppress(ValueError, OverflowError):
        period = period or _days(question, dates, [one.text for one in clocks if one.unit == "time"], now)
    # "Is the disk OK today?" asks about the present.
    if period and dates and period.start.date() == now.date() and not (looks_back or is_steady):
        period = period if cue("questions.cues.since").search(question) else None
    every_host = bool(cue("questions.cues.every").search(question))
    every = every_host or bool(_pattern("every").search(question))
    return Scope(period, bool(period or dates or clocks or is_past), looks_back, is_steady, every, every_host)


def _window(limits: list[Stated], now: datetime, looks_back: bool) -> Period | None:
    compares = any(limit.comparison for limit in limits)
    for limit in limits:
        seconds = limit.figure.value * (seconds_in(limit.figure.unit) or 0)
        if limit.window and PRESENT.total_seconds() < seconds < _LONGEST_SECONDS:
            length = timedelta(seconds=seconds)
            if limit.window == "past" or (limit.window == "either" and (compares or looks_back)):
                return Period(now - length, now)
            if limit.window == "future" and compares:
                return Period(now, now + length)
    return None


def _days(question: str, dates: list[str], clocks: list[str], now: datetime) -> Period | None:
    """A time of day is a moment, unless something has gone on since then."""
    for words, start in vocabulary.meanings("questions.periods").items():
        if words in question.lower():
            return Period(times.parse_time(start, now), now)
    if (dates or clocks) and cue("questions.cues.since").search(question):
        return Period(times.parse_time(" ".join([*dates[:1], *clocks[:1]]), now), now)
    if dates and not clocks:
        days = sorted(times.parse_time(date, now).replace(hour=0, minute=0, second=0) for date in dates)
        return Period(days[0], min(now, days[-1] + timedelta(days=1))) if days[0] < now else None
    return None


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
    # A port or a path's number is a part of the address.
    in_urls = {place for match in _URL.finditer(question) for place in range(*match.span())}
    plain = (one for one in found if not one.readings and one.span[0] not in in_urls)
    return sorted(plain, key=lambda one: one.span)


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
