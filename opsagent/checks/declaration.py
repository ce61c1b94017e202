"""The shape of a file in checks.d."""

from dataclasses import dataclass, field
from typing import Any

from opsagent.config.fields import Count, Seconds
from opsagent.core.errors import FieldError
from opsagent.core.limits import Limit
from opsagent.core.records import Verdict

MAX_NAME_CHARS = 200
_SOURCES = ("tool", "promql", "question")
# The keys that mean something for only some kinds of check.
_APPLIES = {
    "params": ("tool",),
    "value": ("tool",),
    "quantity": ("tool",),
    "subject": ("tool",),
    "unit": ("tool",),
    "despite_findings": ("tool",),
    "warning": ("tool", "promql"),
    "critical": ("tool", "promql"),
    "no_data": ("tool", "promql"),
}


@dataclass
class Check:
    name: str = ""
    """The file's name, where the file gives none."""
    description: str = ""
    environment: str | None = None
    """By default it is judged in each, and is as bad as the worst."""
    tool: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    value: str | None = None
    quantity: str | None = None
    """Of the tool's readings. The limits are in its base unit."""
    subject: str | None = None
    unit: str | None = None
    """Which to take, where the quantity is read in several, as disk_free is in percent and in bytes."""
    promql: str | None = None
    question: str | None = None
    warning: Limit | None = None
    critical: Limit | None = None
    no_data: Verdict | None = None
    despite_findings: bool = False
    """The figure decides, even where the same result reports a failure."""
    forget_after: Seconds | None = None
    """How long a subject that has vanished is missed. Without it, until --forget."""
    explain: bool = False
    timeout: Seconds | None = None
    max_age: Seconds | None = None
    every: Seconds | None = None
    """How often it is scheduled, where its past runs should not be trusted to tell."""
    notify_after: Count | None = None
    remind_every: Seconds | None = None

    def __post_init__(self) -> None:
        self.name = " ".join(self.name.split())
        if len(self.name) > MAX_NAME_CHARS or not self.name.isprintable():
            raise FieldError("name", f"use up to {MAX_NAME_CHARS} printable characters")
        given = [key for key in _SOURCES if getattr(self, key) is not None]
        if not given:
            raise FieldError("", f"nothing to check; add one of {', '.join(_SOURCES)}")
        if len(given) > 1:
            raise FieldError(
                given[1], f"a check has one source, and this has {' and '.join(given)}; keep one"
            )
        if not getattr(self, given[0]).strip():
            raise FieldError(given[0], "is empty")
        for key, sources in _APPLIES.items():
            if getattr(self, key) and given[0] not in sources:
                raise FieldError(key, f"applies only to a {' or '.join(sources)} check; remove it")
        if self.value and self.quantity:
            raise FieldError("value", "cannot go with quantity, which chooses a reading; keep one")
        for key in ("subject", "unit"):
            if getattr(self, key) and not self.quantity:
                raise FieldError(key, "needs a quantity beside it, to say what is judged")
        if not self.question:
            self._check_limits(given[0])

    def _check_limits(self, source: str) -> None:
        warning, critical = self.warning, self.critical
        if not warning and not critical:
            raise FieldError(source, "has no threshold; add one, such as critical: {above: 90}")
        if warning and critical:
            for side, sign in (("above", 1), ("below", -1)):
                first, second = getattr(warning, side), getattr(critical, side)
                if first is not None and second is not None and sign * first > sign * second:
                    raise FieldError(
                        f"warning.{side}", f"{first:g} lies past critical's {second:g}; are they swapped?"
                    )


@dataclass(frozen=True)
class Broken:
    """A check whose file is wrong. It is UNKNOWN, so that it is not silently left out."""

    name: str
    problem: str
