"""A figure that is known, and the rules by which it supports a figure in an answer."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from opsagent.language import vocabulary
from opsagent.language.cues import cue
from opsagent.language.figures import Figure, Parts, as_duration, figures_in
from opsagent.language.units import Meaning, meanings, seconds_in

_CLAUSE_END = re.compile(r"[,;(]\s?|\.\s|[\n，。；（]")
_ADJOINING = r"[ *`]*$"


@dataclass(frozen=True)
class Mention:
    """A figure, with what the words around it say."""

    figure: Figure
    hedged: bool = False
    """As in "about 4 hours"."""
    limit: bool = False
    """As in "no host is above 80%"."""
    spare: bool = False
    """It tells what is free, not what is used."""


def mentions_in(text: str, *, every_word: bool = False) -> list[Mention]:
    mentions = []
    for figure in figures_in(text, every_word=every_word):
        start, end = figure.span
        before, after = text[max(0, start - 40) : start], text[end : end + 40]
        head, tail = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
        joins = cue("claims.clause_ends")
        clause = f"{joins.split(head)[-1]} {joins.split(tail)[0]}"
        hedged = cue("claims.hedges", _ADJOINING).search(before) or cue("claims.hedges_after").match(
            after.lstrip(" ")
        )
        limit = cue("claims.bounds", _ADJOINING).search(before)
        spare = re.search(vocabulary.pattern("claims.spare"), clause, re.IGNORECASE)
        mentions.append(Mention(figure, bool(hedged), bool(limit), bool(spare)))
    return mentions


def supports(fact: Mention, claim: Mention) -> bool:
    known, figure = fact.figure, claim.figure
    if known.readings or figure.readings:
        return _same_whole(known, figure) or (claim.hedged and _minutes_apart(known, figure) <= 10)
    for mine in meanings(figure.unit):
        for theirs in meanings(known.unit):
            for value in _converted(known.value, theirs, mine, figure):
                # Half a gigabyte rounds to "1 GB", but nobody who read it would say so.
                if figure.value == 1 and theirs.scale < mine.scale and abs(value) < 0.75:
                    continue
                if _rounds_to(value, claim, mine):
                    return True
                complement = mine.dimension == "percent" and fact.spare != claim.spare and 0 <= value <= 100
                if (
                    complement
                    and (theirs.dimension == "percent" or fact.spare)
                    and _rounds_to(100 - value, claim, mine)
                ):
                    return True
    return False


def _same_whole(known: Figure, figure: Figure) -> bool:
    if known.unit == "date" and figure.unit in ("", "count"):
        return figure.value == known.readings[0][0]
    if known.unit == "time" and seconds_in(figure.unit):
        # Perhaps a length of time, as `ps` prints one. Rounded, any time in a log would back a duration.
        return as_duration(known).value == figure.value * seconds_in(figure.unit)
    if known.unit == "address" and not figure.unit:
        # 22.04 is the version 22.04.4. Four parts are an IP address, whose start is no figure.
        return known.text.count(".") == 2 and known.text.rpartition(".")[0] == figure.text
    return known.unit == figure.unit and any(
        _agree(theirs, mine, figure.unit) for theirs in known.readings for mine in figure.readings
    )


def _minutes_apart(known: Figure, figure: Figure) -> float:
    if not known.unit == figure.unit == "time":
        return math.inf
    first, second = ((parts[0] or 0) * 60 + (parts[1] or 0) for parts in (*known.readings, *figure.readings))
    return abs(first - second)


def _agree(known: Parts, claimed: Parts, kind: str) -> bool:
    if kind == "address":
        return known == claimed
    # Logs leave out the year, and 14:00 is 14:00:00.
    filled = [claimed[0] if known[0] is None else known[0], *(part or 0 for part in known[1:])]
    return all(mine in (None, theirs) for theirs, mine in zip(filled, claimed, strict=True))


def _converted(value: float, source: Meaning, target: Meaning, figure: Figure) -> Iterator[float]:
    """What a known value may come to in the figure's unit."""
    numbers = ("plain", "count")
    if source.dimension == target.dimension or (source.dimension in numbers and target.dimension in numbers):
        yield value * source.scale / target.scale
    elif not figure.unit:
        yield from (value, value / 100 if source.dimension == "percent" else value * source.scale)
    elif source == ("plain", 1):
        # The tool did not say, so it is the unit written, the base unit or a ratio.
        yield value
        if target.dimension != "percent":
            yield value / target.scale
        elif abs(value) <= 1 or value % 1:
            yield value * 100
        # With two digits to go by, also the units of `df`, `free -m` and a calculation in hours.
        if abs(figure.value) >= 10 * figure.precision:
            usual = {"bytes": (1 << 10, 1 << 20), "seconds": (0.001, 3600)}.get(target.dimension, ())
            yield from (value * scale / target.scale for scale in usual)


def _rounds_to(value: float, claim: Mention, meaning: Meaning) -> bool:
    figure = claim.figure
    if figure.value == 0:
        return value == 0 or (meaning.scale == 1 and abs(value) <= figure.precision / 2)
    # "Down 5%" is a fair reading of -5.
    error = (value if figure.value < 0 else abs(value)) - figure.value
    slack = figure.precision / 2
    if claim.hedged:
        slack = max(slack, min(_last_nonzero_place(figure), abs(figure.value) * 0.05))
    elif (figure.unit and abs(figure.value) >= 10_000) or "," in figure.text:
        slack = max(slack, min(_last_nonzero_place(figure) / 2, abs(figure.value) * 0.05))
    # An age or an uptime counts whole days, and "over 3 hours" whole hours.
    floored = claim.hedged or (meaning.dimension == "seconds" and meaning.scale >= 86400)
    return abs(error) <= slack * (1 + 1e-9) + abs(figure.value) * 1e-15 or (
        floored and 0 <= error < figure.precision
    )


def _last_nonzero_place(figure: Figure) -> float:
    if figure.precision < 1 or not math.isfinite(figure.value):
        return figure.precision
    digits = f"{figure.value:.0f}"
    return 10.0 ** (len(digits) - len(digits.rstrip("0")))
