"""The formulas that give the unit a question asks for. A small model gets factors such as 3,600 wrong."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from opsagent.evidence.mentions import Mention, mentions_in
from opsagent.language.times import either
from opsagent.language.units import UNITS, meanings, seconds_in

_PERIODS = {
    seconds_in(name): name for name in "ns microsecond ms second minute hour day week month year".split()
}
_TIME = either(name for name in UNITS if seconds_in(name) and name not in ("m", "d", "w", "y"))
_ANY = either(name for name in UNITS if len(name) > 1 and meanings(name)[0].dimension != "plain")
_END = r"(?![A-Za-z])"
_RATE_AFTER = re.compile(rf"(?i)(?: ?[a-z一-鿿]+){{0,2}}? ?(?:/ ?|\b(?:per|an?|each|every) )({_TIME}){_END}")
_RATE_BEFORE = re.compile(rf"每个?({_TIME})[^\d，,。]{{0,6}}$")
_SHORTHANDS = {"rps": ("", "second"), "qps": ("", "second"), "mph": ("miles", "hour"), "kph": ("km", "hour")}
_PERIOD = re.compile(rf"(?i)(?:\b(?:per|an?|each|every) |每个?)({_TIME}){_END}")
_TARGET = re.compile(
    rf"(?i)(?:\b(?:how many(?: more)?|in|to|into|as) |^|多少个? ?|几个?|换算[成为] ?)({_ANY}|[秒天周]){_END}"
)
_HOW_LONG = re.compile(r"(?i)\bhow long\b|多久|多长时间")
_OTHER_STEPS = re.compile(
    r"(?i)\b(?:half|twice|doubled?|tripled?|third|quarter|plus|minus|add|subtract|times|divided?|square|years)\b"
    r"|[%+*×÷]| - |[半倍加减乘除]"
)
_SHARED_OUT = re.compile(r"(?i)\b(?:split|spread|evenly|among|across|shared)\b|平均|分[给到]")
_WANTS_SPARE = re.compile(r"(?i)\b(?:full|fills?|free|left|available|out of|runs? out)\b|[满剩]|可用|空闲")
_MOST_AMOUNTS = 3


@dataclass(frozen=True)
class _Amount:
    text: str
    """As the calculator reads it."""
    of: str
    """The dimension: `count`, `bytes`, `metres` or `seconds`."""
    is_rate: bool = False
    is_period: bool = False
    """As "a day" in "how many a day". It only multiplies."""


def conversions(question: str, seen: str) -> list[str]:
    """Each uses all of the question's amounts and, where something was looked up, one of that."""
    stated = _stated(question)
    if stated is None or len(stated) > _MOST_AMOUNTS or _OTHER_STEPS.search(question):
        return []
    if not seen:
        return list(_formulas(stated, question))
    found = mentions_in(seen)
    spare = [one for one in found if one.spare and not seen[: one.figure.span[0]].endswith(" of ")]
    mentions = spare if spare and _WANTS_SPARE.search(question) else found
    amounts = filter(None, (_amount(one, seen)[0] for one in mentions))
    return list(dict.fromkeys(text for one in amounts for text in _formulas([one, *stated], question)))


def lacks_an_amount(question: str) -> bool:
    """As in "how long at 20 a minute?", which needs something looked up."""
    stated, target = _stated(question) or [], _target(question)
    return len(stated) == 1 and stated[0].is_rate and target is not None and target[0] == "seconds"


def _stated(question: str) -> list[_Amount] | None:
    """None, where a figure is no amount."""
    amounts, rest = [], question
    for mention in reversed(mentions_in(question, every_word=True)):
        amount, (start, end) = _amount(mention, question)
        if not amount:
            return None
        amounts.append(amount)
        rest = f"{question[:start]} {rest[end:]}"
    periods = [_Amount(f"1 {_period(unit)}", "seconds", is_period=True) for unit in _PERIOD.findall(rest)]
    return [*reversed(amounts), *periods]


def _amount(mention: Mention, text: str) -> tuple[_Amount | None, tuple[int, int]]:
    """With the span of all its words."""
    figure, (start, end) = mention.figure, mention.figure.span
    kinds = {one.dimension for one in meanings(figure.unit)}
    if figure.readings or len(kinds) > 1 or "percent" in kinds:
        return None, figure.span
    of = kinds.pop().replace("plain", "count")
    # The case of a size's unit tells bits from bytes.
    unit = (
        ""
        if of == "count"
        else _spelt(of, figure.text[-len(figure.unit) :] if of == "bytes" else figure.unit)
    )
    per = ""
    if short := re.match(rf"(?i) ?({either(_SHORTHANDS)})\b", text[end:]):
        unit, per = _SHORTHANDS[short[1].lower()]
        of = "metres" if unit else of
    elif after := _RATE_AFTER.match(text, end):
        per, end = _period(after[1]), after.end()
    elif before := _RATE_BEFORE.search(text, 0, start):
        per, start = _period(before[1]), before.start()
    written = f"{figure.value:.15g} {unit}".strip() + f"/{per}" * bool(per)
    return _Amount(written, of, bool(per) or unit.endswith("bps")), (start, end)


def _period(unit: str) -> str:
    return _PERIODS[seconds_in(unit.lower())]


def _spelt(dimension: str, unit: str) -> str:
    return re.sub("(?<!s)$", "s", _period(unit)) if dimension == "seconds" else unit


def _target(question: str) -> tuple[str, str] | None:
    """The dimension that is asked for, and its unit if that is named."""
    if named := _TARGET.findall(question):
        dimension = meanings(named[-1].lower())[0].dimension
        return None if named[-1].endswith("bps") else (dimension, _spelt(dimension, named[-1]))
    return ("seconds", "") if _HOW_LONG.search(question) else None


def _formulas(amounts: list[_Amount], question: str) -> Iterator[str]:
    rates = [one for one in amounts if one.is_rate]
    flowing = rates or [one for one in amounts if any(other.is_period for other in amounts)]
    if not (target := _target(question) or (flowing and (flowing[0].of, ""))):
        return
    # Beside a rate of things, a count is of those things. Otherwise it says how many times.
    counts_things = target[0] == "count" or any(one.of == "count" for one in rates)
    for powers in product((1, -1), repeat=len(amounts)):
        left = {target[0]: -1}
        for one, power in zip(amounts, powers, strict=True):
            if one.of == "count" and not counts_things:
                left["times"] = left.get("times", 0) + ((power < 0) != bool(_SHARED_OUT.search(question)))
                continue
            left[one.of] = left.get(one.of, 0) + power
            left["seconds"] = left.get("seconds", 0) - power * one.is_rate
            left["times"] = left.get("times", 0) + (one.is_period and power < 0)
        if not any(left.values()) and (amounts[1:] or target[1]):
            ordered = sorted(zip(amounts, powers, strict=True), key=lambda pair: -pair[1])
            steps = [
                f"* {one.text}" if power > 0 else f"/ ({one.text})" if "/" in one.text else f"/ {one.text}"
                for one, power in ordered
            ]
            yield " ".join(steps).removeprefix("* ") + f" to {target[1]}" * bool(target[1])
