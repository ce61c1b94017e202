"""A bound on a value, as checks and tools declare it, and how bad each verdict is."""

from dataclasses import dataclass

from opsagent.core.errors import FieldError
from opsagent.core.records import Verdict

SEVERITY: dict[Verdict, int] = {"ok": 0, "unknown": 1, "warning": 2, "critical": 3}


@dataclass(frozen=True)
class Limit:
    """A value that equals a bound is inside it."""

    above: float | None = None
    below: float | None = None

    def __post_init__(self) -> None:
        if self.above is None and self.below is None:
            raise FieldError("", "needs a bound, such as {above: 80} or {below: 20}")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise FieldError("below", "is more than `above`, so every value would fail")

    def excess(self, value: float) -> float:
        """How far outside the bounds the value is. Inside them it is 0 or less."""
        over = [] if self.above is None else [value - self.above]
        under = [] if self.below is None else [self.below - value]
        return max(over + under)
