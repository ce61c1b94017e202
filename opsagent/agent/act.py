"""Carries out a turn's calls, and turns them into steps."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from opsagent.agent.state import State
from opsagent.deadline import Deadline, in_background
from opsagent.records import Call, Event, Observation, Step
from opsagent.tools.toolbox import Grants, Toolbox

MAX_SIDE_BY_SIDE = 16
REPEATED = "This call was already made, and its result stands. It was not run again."


@dataclass
class Actor:
    toolbox: Toolbox
    grants: Grants
    deadline: Deadline
    settled: int = 0
    """Steps from before a resume. None of those that finished is run again."""

    def act(self, calls: Sequence[Call], state: State) -> Iterator[Event]:
        calls = [self.toolbox.bound(call) for call in calls]
        steps = state.run.steps
        state.repeating = bool(calls) and all(self._same(call, steps) for call in calls)
        width = 1 if any(map(self.toolbox.mutates, calls)) else MAX_SIDE_BY_SIDE
        for start in range(0, len(calls), width):
            batch = calls[start : start + width]
            for index, call in enumerate(batch, len(steps)):
                mutates = self.toolbox.mutates(call)
                yield Event(
                    "action", {"turn": state.turn, "index": index, **asdict(call), "mutates": mutates}
                )
            work = [partial(self._step, call, list(steps)) for call in batch]
            # A lone call stays on this thread, where a question at the terminal can be interrupted.
            for result in work if len(work) == 1 else [in_background(one).result for one in work]:
                steps.append(replace(result(), turn=state.turn))
                yield Event("observation", {"index": len(steps) - 1, **asdict(steps[-1])})

    def _step(self, call: Call, steps: list[Step]) -> Step:
        if self._is_pointless(call, steps):
            return self.toolbox.record(call, Observation(REPEATED, status="invalid"))
        return self.toolbox.run(call, self.deadline, self.grants)

    def _is_pointless(self, call: Call, steps: list[Step]) -> bool:
        """A change is made once. A reading may be taken twice, and again after each change."""
        if self.toolbox.mutates(call):
            return any(step.status not in ("invalid", "denied") for step in self._same(call, steps))
        changes = [
            n for n, step in enumerate(steps) if step.succeeded and self.toolbox.mutates(Call(step.tool))
        ]
        since = changes[-1] if changes else 0
        finished = any(step.succeeded for step in self._same(call, steps[since : self.settled]))
        return finished or len(self._same(call, steps[since:])) >= 2

    def _same(self, call: Call, steps: list[Step]) -> list[Step]:
        return [step for step in steps if (step.tool, step.params) == (call.tool, call.params)]
