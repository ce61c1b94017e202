"""Whether a series left its earlier level during a window, and when."""

import math
from dataclasses import dataclass
from statistics import median

Points = list[tuple[float, float]]
_FEWEST_BEFORE = 5


@dataclass(frozen=True)
class Move:
    began: float
    before: float
    after: float
    """The present level if it has stayed away, or else the furthest that it went."""
    came_back: bool

    @property
    def factor(self) -> float:
        """At least 1, for a rise or a fall."""
        low, high = sorted((abs(self.before), abs(self.after)))
        return high / low if low and self.before * self.after > 0 else math.inf


def find_move(all_points: Points, start: float) -> Move | None:
    """The points before `start` show what is usual. With too few of them, the first in the window do."""
    points = [point for point in all_points if math.isfinite(point[1])]
    count = max(_FEWEST_BEFORE, sum(time <= start for time, _ in points))
    if len(points) <= count:
        return None
    earlier = sorted(value for _, value in points[:count])
    # Without the extremes, so that an earlier incident does not hide this one.
    level, usual_range = median(earlier), earlier[-1 - count // 10] - earlier[count // 10]
    peak = max(range(count, len(points)), key=lambda n: abs(points[n][1] - level))
    furthest, last = points[peak][1], points[-1][1]
    if abs(furthest - level) <= max(2.5 * usual_range, 0.2 * max(abs(level), abs(furthest))):
        return None
    began = onset(points[: peak + 1], level)
    if began is None or began < start - (points[1][0] - points[0][0]):
        return None
    came_back = (last - level) / (furthest - level) < 0.5
    return Move(began, level, furthest if came_back else last, came_back)


def onset(points: Points, level: float) -> float | None:
    """When it last left `level` on its way to its last value. None if it was away from the first point on."""
    finite = [point for point in points if math.isfinite(point[1])]
    if not finite or finite[-1][1] == level:
        return None
    shares = [(value - level) / (finite[-1][1] - level) for _, value in finite]
    n = next((n for n in reversed(range(len(shares))) if shares[n] < 0.3), None)
    if n is None:
        return None
    # A rate climbs for the length of its window, so go down that ramp to its foot.
    while n > 0 and shares[n] > 0.03 and shares[n - 1] < shares[n]:
        n -= 1
    return (finite[n][0] + finite[n + 1][0]) / 2
