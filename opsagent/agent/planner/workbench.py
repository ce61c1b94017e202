"""What every part of the planner works with during one run, and what it has found so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from opsagent.agent.planner.arguments import Arguments
from opsagent.agent.planner.choosing import Moves
from opsagent.agent.planner.question import Question, Reader
from opsagent.agent.planner.shortlist import Match, Shortlist
from opsagent.agent.replies.parse import Calls
from opsagent.agent.state import State
from opsagent.core.records import Call, Step, by_name, call_label
from opsagent.tools.declaration import Tool


@dataclass
class Served:
    """A request, and the steps that were taken for it."""

    request: Question
    steps: list[Step]
    is_a_means: bool = False
    """It only found a name that another call needed."""


@dataclass
class Workbench:
    state: State
    tools: Mapping[str, Tool]
    shortlist: Shortlist
    reader: Reader
    served: list[Served] = field(default_factory=list)
    context: list[Question] = field(default_factory=list)
    """The other clauses and earlier questions that the request at hand may borrow names and times from."""

    @property
    def steps(self) -> list[Step]:
        return [step for one in self.served for step in one.steps]

    def arguments(self, match: Match, request: Question) -> Arguments:
        return self.shortlist.arguments(match.profile, request, self.context)

    def make(self, calls: Sequence[Call]) -> Moves[list[Step]]:
        """A call that the run already holds is not made again, so a resumed run goes on where it stopped."""
        wanted = {_key(call): call for call in calls}
        if new := [call for key, call in wanted.items() if key not in self._made()]:
            yield Calls(new)
        return [self._made()[key] for key in wanted if key in self._made()]

    def is_made(self, call: Call) -> bool:
        return _key(call) in self._made()

    def _made(self) -> dict[str, Step]:
        return {_key(step): step for step in self.state.run.steps}


def _key(call: Call | Step) -> str:
    return call_label(call.tool, dict(sorted(by_name(call.params).items())))
