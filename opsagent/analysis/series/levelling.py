"""How much further a climb that is slowing will go.

A cache fills at a rate that is in proportion to the room left in it, so its rate decays by a fixed share each hour.
A leak slows too, as the day's load falls, but in another shape. So that curve must fit far better than a line, and
about as well as a polynomial that can take any gentle shape.
"""

import math
from collections.abc import Sequence
from operator import mul

from opsagent.analysis.series.points import Point, columns

_FEWEST_POINTS = 12
_DECAYS = [0.05 * 1.07**n for n in range(85)]
"""Those that are tried, in time constants over the whole climb."""
_DEGREE = 4
_BETTER_THAN_A_LINE, _WORSE_THAN_ANY_SHAPE = 36, 7
"""In variances of the noise."""
_LEAST_NOISE = 0.01
"""Of the rise. A smooth gauge is not held to the curve more closely than this."""


def rise_to_come(points: Sequence[Point]) -> float:
    """Infinite, unless the points surely bend as a filling cache does. They start at the climb's onset."""
    times, values = columns(points)
    # The onset is known only roughly, so the first tenth may be from before it.
    first = sum(time < times[0] + (times[-1] - times[0]) / 10 for time in times)
    if len(times) - first < _FEWEST_POINTS or values[-1] <= values[first]:
        return math.inf
    ages = [(time - times[first]) / (times[-1] - times[first]) for time in times[first:]]
    rise, values = values[-1] - values[first], _centred(values[first:])
    miss, to_come = min(_decaying(ages, values, decay) for decay in _DECAYS)
    line, *_, any_shape = _polynomial_misses(ages, values)
    noise = max(any_shape / (len(ages) - _DEGREE - 1), (_LEAST_NOISE * rise) ** 2)
    if line - miss <= _BETTER_THAN_A_LINE * noise or miss - any_shape > _WORSE_THAN_ANY_SHAPE * noise:
        return math.inf
    return to_come


def from_onset(points: Sequence[Point]) -> Sequence[Point]:
    """From where a climb that lasts to the end began: the point furthest below the line from first to last."""
    if len(points) < 2:
        return points
    rate = (points[-1][1] - points[0][1]) / (points[-1][0] - points[0][0])
    return points[min(range(len(points)), key=lambda n: points[n][1] - rate * points[n][0]) :]


def _decaying(ages: list[float], values: list[float], decay: float) -> tuple[float, float]:
    """The squared error of the best such curve, and what it has still to rise."""
    size, rest = _without(_centred([-math.exp(-decay * age) for age in ages]), values)
    return _dot(rest, rest), size * math.exp(-decay)


def _polynomial_misses(ages: list[float], values: list[float]) -> list[float]:
    """The squared error of the best line, the best parabola, and so on."""
    shapes, misses = [_centred([age**power for age in ages]) for power in range(1, _DEGREE + 1)], []
    while shapes:
        values, *shapes = (_without(shapes[0], one)[1] for one in [values, *shapes[1:]])
        misses.append(_dot(values, values))
    return misses


def _without(shape: list[float], values: list[float]) -> tuple[float, list[float]]:
    """The multiple of `shape` that is in the values, and what is left of them."""
    size = _dot(shape, values) / (_dot(shape, shape) or 1)
    return size, [value - size * part for part, value in zip(shape, values, strict=True)]


def _centred(values: list[float]) -> list[float]:
    mean = sum(values) / len(values)
    return [value - mean for value in values]


def _dot(one: list[float], other: list[float]) -> float:
    return sum(map(mul, one, other), 0.0)
