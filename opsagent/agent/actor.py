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
from opsagent.core.records import Call, Event, Result, Step, by_name, timestamp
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
    resumed: bool = False
    settled: int = 0
    """Steps from before a resume, and those that it made up for. None of those that finished is run again."""

    def act(self, calls: Sequence[Call], state: State) -> Iterator[Event]:
        calls = [self.toolbox.bound(call) for call in calls]
        steps = state.run.steps
        state.repeating = bool(calls) and all(self._same(call, steps) for call in calls)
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
            return self._change(call, self.deadline, steps)
        # A person takes the time they need, and what they approve is not cut short by the run's end.
        with self.deadline.paused():
            return self._change(call, Deadline.after(math.inf), steps)

    def _change(self, call: Call, deadline: Deadline, steps: list[Step]) -> Step:
        approval: Json = {}
        refusal = None

        def decide(exact: Call) -> bool:
            nonlocal refusal
            shown = {"params": exact.params, "preview": exact.preview, "effect": exact.effect}
            shown = self.toolbox.masked(shown)
            # Only the preview can tell that two spellings are one change.
            alike = [step for step in steps if exact.effect and _effect(step) == (call.tool, shown["effect"])]
            if refusal := self._repeats_a_change(alike, steps):
                return False
            approved = False
            try:
                approved = (
                    not self.deadline.expired and self.grants.allows(exact) and not self.deadline.expired
                )
            finally:  # also where nobody answered
                source = "--allow" if call.tool in self.grants.allowed else self.grants.source()
                decision = "approved" if approved else "denied"
                approval.update(decision=decision, time=timestamp(), source=source, **shown)
            try:
                if approved:
                    self.starting(approval)
            except OpsagentError as error:
                why = f"{call.tool} did not run, since a change must be recorded first: {error}"
                raise DeniedError(why) from None
            return approved

        step = self.toolbox.run(call, deadline, replace(self.grants, decide=decide))
        if refusal:
            return self.toolbox.record(call, refusal)
        if approval and step.status == "timeout":
            step = replace(step, observation=f"{_CUT_SHORT} {step.observation}", partial=True)
        return replace(step, approval=approval or None)

    def _refusal(self, call: Call, steps: list[Step]) -> Result | None:
        """A reading may be taken twice, and after each change."""
        if self.toolbox.mutates(call):
            return self._repeats_a_change(self._same(call, steps), steps)
        changes = [n for n, step in enumerate(steps) if step.succeeded and step.mutates]
        since = changes[-1] if changes else 0
        finished = any(step.succeeded for step in self._same(call, steps[since : self.settled]))
        repeated = finished or len(self._same(call, steps[since:])) >= 2
        return Result(REPEATED, status="invalid") if repeated else None

    def _repeats_a_change(self, alike: list[Step], steps: list[Step]) -> Result | None:
        """A change is made once, and a no stands until the run is resumed."""
        if any(step.may_have_run for step in alike):
            return Result(REPEATED, status="invalid")
        for step in alike:
            if (step.approval or {}).get("decision") == "denied" and step in steps[self.settled :]:
                return Result(step.observation, status="denied")
        return None

    def _same(self, call: Call, steps: list[Step]) -> list[Step]:
        """Compared after validation, so that a default, "5" for 5 or 60s for 1m makes no new call."""
        wanted = self._forms(call)
        return [step for step in steps if step.tool == call.tool and self._forms(step) & wanted]

    def _forms(self, call: Call | Step) -> set[str]:
        """As written too, since a stored value may be masked, and `now` is another time at each reading."""
        forms = [self.toolbox.masked(by_name(call.params)), self.toolbox.arguments(call)]
        if isinstance(call, Step) and call.approval:
            forms.append(call.approval.get("params"))
        return {repr(_plain(form)) for form in forms if form is not None}


def _effect(step: Step) -> tuple[str, str | None]:
    return step.tool, (step.approval or {}).get("effect")


def _plain(value: object) -> object:
    """Without what cannot make a call another: the order of keys, and space around text."""
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.strip() if isinstance(value, str) else value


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
