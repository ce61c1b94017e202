"""A run that this server has taken on: what it has told so far, and who is watching."""

from collections.abc import Callable
from dataclasses import dataclass, field

from opsagent.core.deadline import Deadline
from opsagent.core.readings import Json
from opsagent.core.records import Event, Run
from opsagent.history.recorder import Recorder
from opsagent.service import Events


@dataclass(eq=False)
class Job:
    """Only the job's own thread writes to it. Watchers are woken, and read what is new."""

    begin: Callable[["Job"], Events]
    """Called when the job's turn comes."""
    outline: Run
    """What is known of the run beforehand, its id included."""
    deadline: Deadline
    """Paused while the job waits for its turn. Stopping it stops the job."""
    events: list[Event] = field(default_factory=list)
    """As the history holds them, so an event has the same number live and stored."""
    linked: bool = True
    """Its id has been given out, so it is stored even if it cannot begin."""
    recorder: Recorder | None = None
    """For a job that is stored before its turn comes."""
    deltas: list[tuple[int, Event]] = field(default_factory=list)
    """Those of its drafts, which are not stored, each with the count of the events before it."""
    approval: Json | None = None
    """The call that is waiting for a yes."""
    ended: bool = False
    watchers: set[Callable[[], object]] = field(default_factory=set)

    @property
    def id(self) -> str:
        return self.outline.id

    @property
    def draft(self) -> str:
        """The answer as far as it has been written."""
        return draft_of(self.deltas[:])

    def tell(self, event: Event) -> None:
        if event.name == "delta":
            self.deltas.append((len(self.events), event))
        else:
            self.events.append(event)
        self.wake()

    def wake(self) -> None:
        for watcher in list(self.watchers):
            watcher()


def draft_of(deltas: list[tuple[int, Event]]) -> str:
    pieces: list[str] = []
    for _, delta in deltas:
        if "withdrawn" in delta.data:
            pieces.clear()
        pieces.append(delta.data["text"])
    return "".join(pieces)
