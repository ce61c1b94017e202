"""Carries out a turn's calls, and turns them into steps."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import partial

from opsagent.agent.state import State
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.records import Call, Event, Result, Step, by_name, call_label
from opsagent.tools.toolbox import Grants, Toolbox

MAX_SIDE_BY_SIDE = 16
REPEATED = "This call was already made, and its result stands. It was not run again."
# Quick calls are told in the order asked. A slow one holds up the others' being stored only this long.
_PATIENCE_SECONDS = 0.25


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
        state.repeating = bool(calls) and all(_same(call, steps) for call in calls)
        width = 1 if any(map(self.toolbox.mutates, calls)) else MAX_SIDE_BY_SIDE
        for start in range(0, len(calls), width):
            batch = dict(enumerate(calls[start : start + width], len(steps)))
            for index, call in batch.items():
                mutates = self.toolbox.mutates(call)
                yield Event(
                    "action", {"turn": state.turn, "index": index, **call.to_json(), "mutates": mutates}
                )
            done: dict[int, Step] = {}
            for index, step in _as_done({n: partial(self._step, call, steps) for n, call in batch.items()}):
                done[index] = replace(step, turn=state.turn)
                yield Event("observation", {"index": index, **done[index].to_json()})
            steps += [done[index] for index in batch]

    def _step(self, call: Call, steps: list[Step]) -> Step:
        if refusal := self._refusal(call, steps):
            return self.toolbox.record(call, refusal)
        return self.toolbox.run(call, self.deadline, self.grants)

    def _refusal(self, call: Call, steps: list[Step]) -> Result | None:
        """A change is made once, and asked about once. A reading may be taken twice, and after each change."""
        if self.toolbox.mutates(call):
            repeated = any(step.status not in ("invalid", "denied") for step in _same(call, steps))
            for step in _same(call, steps[self.settled :]):
                if step.status == "denied":
                    return Result(step.observation, status="denied")
        else:
            changes = [
                n for n, step in enumerate(steps) if step.succeeded and self.toolbox.mutates(Call(step.tool))
            ]
            since = changes[-1] if changes else 0
            finished = any(step.succeeded for step in _same(call, steps[since : self.settled]))
            repeated = finished or len(_same(call, steps[since:])) >= 2
        return Result(REPEATED, status="invalid") if repeated else None


def _same(call: Call, steps: list[Step]) -> list[Step]:
    """Compared as text, since 5 and "5" make the same call."""

    def key(one: Call | Step) -> str:
        return call_label(one.tool, dict(sorted(by_name(one.params).items())))

    wanted = key(call)
    return [step for step in steps if step.tool == call.tool and key(step) == wanted]


def _as_done(work: dict[int, Callable[[], Step]]) -> Iterator[tuple[int, Step]]:
    if len(work) == 1:
        # A lone call stays on this thread, where a question at the terminal can be interrupted.
        yield from ((index, one()) for index, one in work.items())
        return
    running = {index: in_background(one) for index, one in work.items()}
    while running:
        wait(running.values(), _PATIENCE_SECONDS)
        for index in [index for index, future in running.items() if future.done()]:
            yield index, running.pop(index).result()
