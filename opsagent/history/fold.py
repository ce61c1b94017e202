"""Rebuilds a run from its events, wherever they stop."""

from collections.abc import Sequence
from typing import Any

from opsagent.records import Event, Run, Step

UNKNOWN_OUTCOME = (
    "The run was interrupted during this call, so its outcome is unknown. Check before trying it again."
)


def fold(events: Sequence[Event], stopped: bool) -> Run:
    """`stopped` says that no more events will come."""
    if events[-1].name == "final":
        return Run.from_json(events[-1].data)
    pending: dict[int, dict[str, Any]] = {}
    for event in events:
        data = dict(event.data)
        if event.name == "start":
            # A resumed run starts again, with its steps so far.
            del data["system"]
            run, pending = Run.from_json(data), {}
        elif event.name == "action":
            pending[data["index"]] = data
        elif event.name == "observation":
            pending.pop(data.pop("index"), None)
            run.steps.append(Step.from_json(data))
    if stopped:
        run.status, run.error = (
            "incomplete",
            f"The run was interrupted. Go on with: opsagent ask --resume {run.id}",
        )
        for call in pending.values():
            if call["mutates"]:
                params = call["params"] if isinstance(call["params"], dict) else {"input": call["params"]}
                run.steps.append(
                    Step(call["reason"], call["tool"], params, "error", UNKNOWN_OUTCOME, turn=call["turn"])
                )
                run.warnings.append(f"{run.steps[-1].label}: {UNKNOWN_OUTCOME}")
    return run
