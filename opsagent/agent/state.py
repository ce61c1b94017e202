"""What a run is asked to do, and where it stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from opsagent.core.deadline import Deadline
from opsagent.core.records import Call, Kind, Run, Step
from opsagent.models.base import Prompt, Reply
from opsagent.models.protocol.parse import Answer, Calls, Malformed, Unable
from opsagent.tools.declaration import Tool
from opsagent.tools.toolbox import Grants

if TYPE_CHECKING:
    from opsagent.analysis.alerts.firing import Alert
    from opsagent.evidence.stated import Stated

Decision = Calls | Answer | Unable | Malformed


@dataclass(frozen=True)
class Task:
    question: str
    kind: Kind = "ask"
    """`check` asks for a verdict with the answer, and `investigate` for a cause."""
    max_steps: int | None = None
    deadline: Deadline | None = None
    """Both as configured, where they are None."""
    grants: Grants = field(default_factory=Grants)
    calls: Sequence[Call] = ()
    """Made before the model's first turn."""
    evidence: Sequence[Step] = ()
    """Steps that the caller already has, such as piped input."""
    follows: str | None = None
    """The id of the run that this question is a follow-up to."""
    earlier: Sequence[Run] = ()
    """Or the runs themselves, oldest first, from a caller that can do without the history."""
    max_age: float | None = None
    """For a check: seconds after which a reading is stale. As configured, where it is None."""
    alerts: Sequence["Alert"] = ()
    """For an investigation: those that it is about, as a webhook delivered them."""
    streams: bool = True
    """Someone watches, so the answer's words are wanted as they come."""
    environment: str | None = None
    """The one to do it in, where the service has several."""


@dataclass(frozen=True)
class Correction:
    """A reply that was not accepted, and why. It is set for one turn."""

    reply: str
    hint: str


@dataclass
class State:
    """Everything that a prompt is built from."""

    run: Run
    now: datetime
    earlier: Sequence[Run] = ()
    """The runs that this one follows, oldest first."""
    room: int | None = None
    """Bytes that the prompt may take."""
    turn: int = 0
    last_turn: int = 0
    correction: Correction | None = None
    repeating: bool = False
    """The model's newest calls had all been made before."""
    tools: Mapping[str, Tool] = field(default_factory=dict)
    max_age: float = 180.0
    """Seconds after which a reading is too stale to judge by."""
    conditions: Sequence["Stated"] = ()
    """For a check: what must hold, once the model has said."""

    @property
    def evidence(self) -> list[Step]:
        return [step for run in (*self.earlier, self.run) for step in run.steps]


class Harness(Protocol):
    """How much the model is led: what it is shown on each turn, and how its reply is read."""

    def system(self, state: State) -> str:
        """The system prompt that a run opens with."""
        ...

    def prompt(self, state: State) -> Prompt | Decision:
        """The next turn's prompt, or the decision itself where code can make it."""
        ...

    def read(self, reply: Reply, state: State) -> Decision: ...
