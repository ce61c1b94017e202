"""Rebuilds a run from its events, wherever they stop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from opsagent.core.records import Call, Event, Run, Step, Usage, by_name, call_label

FAILED = ("error", "timeout")
UNKNOWN_OUTCOME = (
    "The run was interrupted during this call, so its outcome is unknown. Check before trying it again."
)


def fold(events: Sequence[Event], stopped: bool) -> Run:
    """`stopped` says that no more events will come."""
    if events[-1].name == "final":
        return Run.from_json(events[-1].data)
    actions: dict[int, dict[str, Any]] = {}
    steps: dict[int, Step] = {}
    for event in events:
        data = dict(event.data)
        if event.name == "start":
            # A resumed run starts again, with its steps so far.
            del data["system"]
            run, actions, steps = Run.from_json(data), {}, {}
        elif event.name == "trace":
            run.usage = Usage.from_json(data["usage"])
        elif event.name == "action":
            actions[data["index"]] = data
        elif event.name == "observation":
            index = data.pop("index")
            steps[index] = Step.from_json(data)
    if stopped:
        run.status = "incomplete"
        run.error = f"The run was interrupted. Go on with: opsagent ask --resume {run.id}"
        for index, action in actions.items():
            # A change gets its approval just before it starts. An earlier release recorded none.
            if action["mutates"] and action.get("approval", True) and index not in steps:
                steps[index] = _unknown(action)
                run.warnings.append(f"{steps[index].label}: {UNKNOWN_OUTCOME}")
    run.steps += [steps[index] for index in sorted(steps)]
    return run


def _unknown(action: dict[str, Any]) -> Step:
    params = by_name(action["params"])
    turn, approval = action["turn"], action.get("approval")
    step = Step(action["reason"], action["tool"], params, "error", UNKNOWN_OUTCOME, partial=True)
    return replace(step, turn=turn, mutates=True, approval=approval)


def unfinished_calls(events: Sequence[Event]) -> list[Call]:
    """The calls that were due or begun, and have no result but a failure."""
    calls: dict[str, Call] = {}
    for event in events:
        for data in [event.data] if event.name in ("action", "observation") else event.data.get("calls", []):
            call = Call.from_json(data)
            label = call_label(call.tool, call.params)
            calls[label] = call
            if event.name == "observation" and data["status"] not in FAILED:
                del calls[label]
    return list(calls.values())
