"""Whether an answer gives the expected figures.

Stricter than the evidence check, which asks only whether a figure could have come from a tool.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from opsagent.evaluation.questions import Expected
from opsagent.language.amounts import number
from opsagent.language.figures import Figure, figures_in
from opsagent.language.units import COUNT, meanings
from opsagent.language.vocabulary import pattern

# "0.1 TB" is no fair rounding of 58 GB.
_MAX_ROUNDING = 0.1
_SENSE = re.compile(f"(?i)(?P<free>{pattern('grading.free')})|(?P<used>{pattern('grading.used')})")
_OF_TOTAL = re.compile(r"^ (?:out )?of (?:its |the )?[\d.,]+")
_CLAUSE_END = re.compile(r"[,;:()\n，。；：（）]|\.\s|\d| (?:and|so|with|but|at) ")


@dataclass(frozen=True)
class Target:
    """An expected figure, and what it was before the run and after it."""

    expected: Expected
    low: float
    high: float

    def __str__(self) -> str:
        span = " to ".join(dict.fromkeys((number(self.low), number(self.high))))
        return " ".join(filter(None, (span, self.expected.unit, self.expected.means)))


def figure_faults(answer: str, wanted: list[list[Target]]) -> Iterator[str]:
    """Each item of `wanted` is one figure with its alternatives."""
    figures = [figure for figure in figures_in(answer, every_word=True) if not figure.readings]
    placed: list[tuple[str, list[int]]] = []
    for targets in wanted:
        places = [f.span[0] for f in figures if any(_gives(f, target, answer) for target in targets)]
        if not places:
            yield f"lacks the figure {' or '.join(map(str, targets))}"
        elif subject := targets[0].expected.of:
            placed.append((subject, places))
    for (one, its), (other, others) in combinations(placed, 2):
        if one != other and _swapped(_places(one, answer), _places(other, answer), its, others):
            yield f"swaps the figures of {one} and {other}"


def _places(pattern: str, answer: str) -> list[int]:
    return [match.start() for match in re.finditer(pattern, answer, re.IGNORECASE)]


def _swapped(one: list[int], other: list[int], its: list[int], others: list[int]) -> bool:
    """Figures come in their subjects' order, both in "a is 1, b is 2" and in "a and b are 1 and 2"."""
    if not one or not other or set(its) & set(others):
        return False
    return all((one[end] < other[end]) != (its[end] < others[end]) for end in (0, -1))


def _gives(figure: Figure, target: Target, answer: str) -> bool:
    expected, value = target.expected, figure.value
    is_percent = meanings(expected.unit)[0].dimension == "percent"
    if expected.means and _sense(figure, answer) not in (None, expected.means):
        if not is_percent:
            return False
        value = 100 - value
    for scale in _scales(figure.unit, expected.unit):
        limit = 0.5 if is_percent else _MAX_ROUNDING * abs(target.high)
        slack = expected.within + min(figure.precision * scale / 2, limit) + abs(target.high) * 1e-12
        if target.low - slack <= value * scale <= target.high + slack:
            return True
    return False


def _scales(written: str, expected: str) -> list[float]:
    """What takes a figure from the unit that it is written in to the expected one."""
    if written in ("", expected) or (written == COUNT and not expected):
        return [1]
    return [
        mine.scale / theirs.scale
        for mine in meanings(written)
        for theirs in meanings(expected)
        if mine.dimension == theirs.dimension
    ]


def _sense(figure: Figure, answer: str) -> str | None:
    """Whether the words next to a figure call it used or free."""
    start, end = figure.span
    after = _SENSE.search(_CLAUSE_END.split(_OF_TOTAL.sub("", answer[end : end + 50]))[0])
    before = list(_SENSE.finditer(_CLAUSE_END.split(answer[max(0, start - 25) : start])[-1]))
    word = after or (before[-1] if before else None)
    return word.lastgroup if word else None
