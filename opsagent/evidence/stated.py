"""A health question's conditions, as a model stated them. Their figures and names are held to the question's own."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Literal, get_args

from opsagent.core.readings import Json
from opsagent.core.records import as_text
from opsagent.evidence.names import looks_like_name, tokens_in
from opsagent.evidence.periods import PRESENT, Period
from opsagent.language import times, vocabulary
from opsagent.language.cues import edged
from opsagent.language.figures import Figure, figures_in, implied_by
from opsagent.language.spellings import spellings
from opsagent.language.units import COUNT, UNITS, meanings, seconds_in
from opsagent.language.words import one_of

Comparison = Literal["below", "at_most", "above", "at_least", "equal"]
CEILINGS, FLOORS = {"below", "at_most"}, {"above", "at_least"}
_OPPOSITE = {"below": "at_least", "at_least": "below", "above": "at_most", "at_most": "above"}
_HOSTS = ("host", "node", "server", "machine")
KEYS = ("subject", "every", "quantity", "healthy", *get_args(Comparison), "since", "steady", "at")
_UNSTATED_PERIOD = "24h"
"""For what must have held throughout, as in "Did it ever go over 90%?"."""
_PER_SECOND = re.compile(r" ?(?:[rqt]ps|req/s)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Bound:
    figure: Figure
    healthy: Comparison
    per: float = 0.0
    """For a rate, the seconds that it is counted over."""


@dataclass(frozen=True)
class Stated:
    given: dict[str, str]
    """The parameters of the model's call, with each limit on its healthy side."""
    bounds: tuple[Bound, ...] = ()
    period: Period | None = None
    moment: datetime | None = None
    """An earlier one that is asked about."""

    @property
    def words(self) -> str:
        """What it is about."""
        return " ".join(self.given[key] for key in ("subject", "every", "quantity") if key in self.given)

    @property
    def every(self) -> str:
        """The kind of thing of which all are meant."""
        kind = self.given.get("every", "").lower().removesuffix("s")
        return "host" if kind in _HOSTS else kind

    @property
    def is_steady(self) -> bool:
        """It must have held throughout, which no average can show."""
        return "steady" in self.given

    @property
    def allows_none(self) -> bool:
        return any(not one.figure.value and one.healthy in ("at_most", "equal") for one in self.bounds)


def read_condition(params: Json, question: str, now: datetime) -> Stated:
    """Raises ValueError, with what is wrong."""
    if strange := params.keys() - KEYS:
        raise ValueError(f"there is no parameter {min(strange)!r}")
    texts = {key: as_text(params[key]).strip() for key in KEYS if params.get(key) is not None}
    given = _on_healthy_side({key: text for key, text in texts.items() if text.lower() not in ("", "false")})
    for token, _, _ in tokens_in(given.get("subject", "")):
        if token != "on" and not re.search(rf"(?<![a-z\d]){re.escape(token)}(?!\d)", question.lower()):
            raise ValueError(f"{token!r} is not in the question")
    bounds = tuple(_bound(given[side], side, question) for side in get_args(Comparison) if side in given)
    ends = {one.healthy in FLOORS: one.figure for one in bounds if one.healthy != "equal"}
    if len(ends) == 2 and ends[True].unit == ends[False].unit and ends[True].value > ends[False].value:
        raise ValueError("a range is healthy inside, so give at_least its lower end and at_most its upper")
    if "steady" in given and "at" not in given:
        given.setdefault("since", _UNSTATED_PERIOD)
    if "since" in given:
        start = _earlier(given["since"], now)
        return Stated(given, bounds, Period(start, now) if now - start > PRESENT else None)
    if "at" not in given:
        return Stated(given, bounds)
    moment = _earlier(given["at"], now)
    with suppress(ValueError):
        # Today is asked about as it now is.
        is_over = times.parse_date(given["at"], now.date()) < now.date()
        return Stated(given, bounds, Period(moment, moment + timedelta(days=1)) if is_over else None)
    return Stated(given, bounds, moment=moment if now - moment > PRESENT else None)


def left_out(question: str, conditions: Sequence[Stated], now: datetime) -> list[str]:
    """The question's names, figures and days that no condition has. What was not stated was not judged."""
    said = " ; ".join(text for one in conditions for text in one.given.values())
    tokens = {token for token, _, _ in tokens_in(said)}
    lacking = [token for token, _, _ in _names(question) if token not in tokens]
    stated, days = list(_figures(said)), times.find_dates(question)
    is_timed = any(one.given.keys() & {"since", "at"} for one in conditions)
    for figure in _figures(question, every_word=False):
        if figure.unit in ("date", "time"):
            lacking += [figure.text] * (not is_timed)
        elif figure.value and not any(_stands_for(one, figure) for one in stated):
            lacking.append(figure.text)
    lacking += re.findall(f"(?i){one_of('times.stretches')}", question) * (not is_timed)
    for day in days if not is_timed else ():
        with suppress(ValueError):
            lacking += [day[0]] * (times.parse_date(day[0], now.date()) < now.date())
    return list(dict.fromkeys(lacking))


def _on_healthy_side(given: dict[str, str]) -> dict[str, str]:
    """Where low is healthy, "above 5" is the trouble, and all is well at most at 5."""
    wanted = {"low": CEILINGS, "high": FLOORS}.get(given.pop("healthy", "").lower())
    sides = given.keys() & _OPPOSITE
    if len(sides) > 1 and not (sides & CEILINGS and sides & FLOORS):
        raise ValueError("a range has a limit on each side")
    if len(sides) != 1:
        return given
    if not wanted:
        raise ValueError('a limit needs "healthy", which is "low" or "high"')
    return {_OPPOSITE[key] if key in sides - wanted else key: text for key, text in given.items()}


def _earlier(text: str, now: datetime) -> datetime:
    if (moment := times.parse_time(text, now)) > now:
        raise ValueError(f"{text!r} is still to come")
    return moment


def _bound(text: str, healthy: Comparison, question: str) -> Bound:
    """With the figure as the question has it, so that no model changes its unit or guesses one."""
    limit = next((one for one in _figures(text) if not one.readings), None)
    if limit is None:
        raise ValueError(f"{healthy} takes a figure, and {text!r} is none")
    per, lowered = _per(text, limit), question.lower()
    typed = [one for one in _figures(question) if not one.readings]
    alike = [one for one in typed if _is_as_much(one, limit)] or [
        one for one in typed if one.value == limit.value
    ]
    # The unit may stand apart, as in "14 more days", or for one of itself, as in "the next week".
    has_unit = len(limit.unit) > 1 or limit.unit == "%"
    has_unit = has_unit and limit.unit.removesuffix("s" * (len(limit.unit) > 3)) in lowered
    if alike:
        is_bare = alike[0].unit in ("", COUNT)
        return Bound(limit if is_bare and has_unit else alike[0], healthy, _per(question, alike[0]) or per)
    is_implied = any(_is_as_much(one, limit) for one in figures_in(" ".join(implied_by(question))))
    if limit.value == 0 or is_implied or (limit.value == 1 and (has_unit or not limit.unit)):
        return Bound(limit, healthy, per)
    raise ValueError(f"the limit {text} is not in the question")


def _names(text: str) -> list[tuple[str, int, int]]:
    """With their places. 1h30m has a name's shape, and is none."""
    spans = {match[0].lower() for match in times.find_durations(text)}
    return [found for found in tokens_in(text) if looks_like_name(found[0]) and found[0] not in spans]


def _figures(text: str, every_word: bool = True) -> Iterator[Figure]:
    """With the lengths of time that only words give, such as "an hour". A number inside a name is none."""
    names = {place for _, start, end in _names(text) for place in range(start, end)}
    plain = spellings(text)[0]
    yield from (one for one in figures_in(plain, every_word=every_word) if one.span[0] not in names)
    ends = ((one, _rate().match(text, one.span[1])) for one in figures_in(plain, every_word=True))
    taken = names | {n for one, per in ends for n in range(one.span[0], per.end() if per else one.span[1])}
    for match in times.find_durations(text):
        with suppress(ValueError):
            if taken.isdisjoint(range(*match.span())):
                yield Figure(match[0], match.span(), times.parse_duration(match[0]), "s")


def _stands_for(stated: Figure, typed: Figure) -> bool:
    is_bare = any(one.unit in ("", COUNT) for one in (stated, typed))
    return _is_as_much(stated, typed) or (is_bare and stated.value == typed.value)


def _is_as_much(one: Figure, other: Figure) -> bool:
    one, other = (replace(each, unit="") if each.unit == COUNT else each for each in (one, other))
    return any(
        first.dimension == second.dimension
        and math.isclose(one.value * first.scale, other.value * second.scale)
        for first in meanings(one.unit)
        for second in meanings(other.unit)
    )


@cache
def _rate() -> re.Pattern[str]:
    units = vocabulary.any_of(UNITS)
    return re.compile(rf"(?: [a-z]+)?? ?{edged('figures.per')} ?(?P<unit>{units})(?![a-z])", re.IGNORECASE)


def _per(text: str, figure: Figure) -> float:
    if _PER_SECOND.match(text, figure.span[1]):
        return 1.0
    match = _rate().match(text, figure.span[1])
    return seconds_in(match["unit"].lower()) if match else 0.0
