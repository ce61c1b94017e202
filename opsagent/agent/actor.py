"""Carries out a turn's calls, and turns them into steps."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import partial

from opsagent.agent.state import State
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeniedError, OpsagentError
from opsagent.core.readings import Json
from opsagent.core.records import Call, Event, Result, Step, by_name, call_label, timestamp
from opsagent.tools.toolbox import Grants, Toolbox

MAX_SIDE_BY_SIDE = 16
REPEATED = "This call was already made, and its result stands. It was not run again."
_STOPPED = "The run was stopped before this call ended."
_CUT_SHORT = "The change had started, and may be partly made. Check before trying it again."
# Quick calls are told in the order asked. A slow one holds up the others' being stored only this long.
_PATIENCE_SECONDS = 0.25


@dataclass
class Actor:
    toolbox: Toolbox
    grants: Grants
    deadline: Deadline
    starting: Callable[[Json], None]
    """Told of a change's approval just before it starts. If this raises an OpsagentError, it does not start."""
    settled: int = 0
    """Steps from before a resume. None of those that finished is run again."""

    def act(self, calls: Sequence[Call], state: State) -> Iterator[Event]:
        calls = [self.toolbox.bound(call) for call in calls]
        steps = state.run.steps
        state.repeating = bool(calls) and all(_same(call, steps) for call in calls)
        width = 1 if any(map(self.toolbox.mutates, calls)) else MAX_SIDE_BY_SIDE
        for start in range(0, len(calls), width):
            self.deadline.check()
            batch = dict(enumerate(calls[start : start + width], len(steps)))
            for index, call in batch.items():
                gate = {"mutates": self.toolbox.mutates(call), "approval": None}
                yield Event("action", {"turn": state.turn, "index": index, **call.to_json(), **gate})
            done: dict[int, Step] = {}
            for index, step in _as_done({n: partial(self._step, call, steps) for n, call in batch.items()}):
                done[index] = replace(step, turn=state.turn, native=batch[index].native)
                yield Event("observation", {"index": index, **done[index].to_json()})
            steps += [done[index] for index in batch]

    def _step(self, call: Call, steps: list[Step]) -> Step:
        if refusal := self._refusal(call, steps):
            return self.toolbox.record(call, refusal)
        if not self.toolbox.mutates(call):
            step = self.toolbox.run(call, self.deadline, self.grants)
            stopped = step.status == "timeout" and self.deadline.stopped
            return replace(step, status="error", observation=_STOPPED) if stopped else step
        if call.tool in self.grants.allowed:
            # Nobody is watching, and cron counts on the run's deadline.
            return self._change(call, self.deadline, Grants(lambda _: True, source=lambda: "--allow"))
        # A person takes the time they need, and what they approve is not cut short by the run's end.
        with self.deadline.paused():
            return self._change(call, Deadline.after(math.inf), self.grants)

    def _change(self, call: Call, deadline: Deadline, asked: Grants) -> Step:
        approval: Json = {}

        def approve(exact: Call) -> bool:
            approved = not self.deadline.expired and asked.approve(exact) and not self.deadline.expired
            approval.update(
                decision="approved" if approved else "denied", time=timestamp(), source=asked.source()
            )
            try:
                if approved:
                    self.starting(approval)
            except OpsagentError as error:
                why = f"{call.tool} did not run, since a change must be recorded first: {error}"
                raise DeniedError(why) from None
            return approved

        step = self.toolbox.run(call, deadline, replace(self.grants, approve=approve, allowed=frozenset()))
        if approval and step.status == "timeout":
            step = replace(step, observation=f"{_CUT_SHORT} {step.observation}")
        return replace(step, approval=approval or None)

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
