"""What judging a check gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opsagent.core.limits import SEVERITY
from opsagent.core.readings import Json
from opsagent.core.records import Step, Verdict

EXIT_CODES: dict[Verdict, int] = {"ok": 0, "warning": 1, "critical": 2, "unknown": 3}


@dataclass(frozen=True)
class Judgement:
    name: str
    status: Verdict
    summary: str
    value: float | None = None
    """What was compared with the thresholds. Of several series, the worst."""
    unit: str = ""
    """As monitoring plugins write it: %, B, s or nothing."""
    seconds: float = 0.0
    run: str | None = None
    """The id of the agent's run behind the verdict or the explanation."""
    explanation: str | None = None
    steps: Sequence[Step] = ()
    host: str | None = None
    """Where to look for a cause: "" is this machine, and None is nowhere in particular."""
    mount: str = ""
    """The mountpoint label of the worst series."""
    condition: Json | None = None
    """What a question was judged by."""
    subjects: dict[str, dict[str, int]] | None = None
    """What to remember of the things that it saw. None leaves the memory as it is."""
    absent: bool = False
    """The source answered in full, and does not have what is checked."""
    environment: str | None = None
    """Where it is worst."""


def worst(statuses: Iterable[Verdict]) -> Verdict:
    return max(statuses, key=SEVERITY.__getitem__, default="unknown")


def worst_first(results: Iterable[Judgement]) -> list[Judgement]:
    return sorted(results, key=lambda result: -SEVERITY[result.status])
