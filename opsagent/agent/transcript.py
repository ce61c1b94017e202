"""A run as the messages of a chat, with its calls as JSON text or as a server's native tool calls."""

from itertools import groupby

from opsagent.agent.state import State
from opsagent.core.readings import Json
from opsagent.core.records import Run, Step, by_name, call_label, to_json
from opsagent.core.text import shorten
from opsagent.models.base import Message

_MOST_SUGGESTIONS = 5

Seen = tuple[Step, str]
"""A step, and as much of its observation as there is room for."""


def exchange(run: Run) -> list[Message]:
    """An earlier run, in short."""
    seen = [_observation(step, shorten(step.observation, 600), step.label) for step in run.steps]
    question = Message(role="user", content="\n\n".join([run.question, *seen]))
    return [question, Message(role="assistant", content=run.answer or "(no answer)")]


def turns(state: State, shown: list[Seen], native: bool) -> list[Message]:
    """The clean form of each call, never the model's own text: a model copies what it sees."""
    run = state.run
    messages = [Message(role="user", content=run.question)]
    if left_out := len(run.steps) - len(shown):
        messages.append(Message(role="user", content=f"({left_out} earlier calls no longer fit here.)"))
    for turn, group in groupby(shown, lambda seen: seen[0].turn):
        seen = [(step, text + _suggestions(step, run)) for step, text in group]
        if native and all(step.native and step.native["model"] == run.model for step, _ in seen):
            messages += _native_turn(seen)
        elif turn and not native:
            calls = [{"reason": step.reason, "tool": step.tool, "params": step.params} for step, _ in seen]
            messages.append(Message(role="assistant", content=to_json(calls if calls[1:] else calls[0])))
            messages += [Message(role="user", content=_observation(*one, one[0].tool)) for one in seen]
        else:
            # Told, not replayed: some servers refuse a native call that their model did not sign.
            messages += [Message(role="user", content=_observation(*one, one[0].label)) for one in seen]
    if state.correction:
        messages.append(Message(role="assistant", content=shorten(state.correction.reply, 2000)))
        messages.append(Message(role="user", content=state.correction.hint))
    if state.repeating:
        messages.append(
            Message(role="user", content="You are repeating calls. Conclude: answer from what you have.")
        )
    elif state.turn == state.last_turn and run.steps:
        messages.append(Message(role="user", content="This is your last turn. Answer from what you have."))
    return messages


def alternating(messages: list[Message]) -> list[Message]:
    """Some chat templates refuse two messages in a row from one role."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"] != "tool":
            message = {**message, "content": f"{joined.pop()['content']}\n\n{message['content']}"}
        joined.append(message)
    return joined


def _native_turn(seen: list[Seen]) -> list[Message]:
    calls, results = [], []
    fields: Json = {}
    for step, text in seen:
        assert step.native
        function = {"name": step.tool, "arguments": to_json(by_name(step.params))}
        calls.append({**step.native["call"], "type": "function", "function": function})
        fields |= step.native["message"]
        content = _observation(step, text, step.tool)
        results.append(Message(role="tool", content=content, native={"tool_call_id": calls[-1]["id"]}))
    return [
        Message(role="assistant", content=seen[0][0].reason, native={**fields, "tool_calls": calls}),
        *results,
    ]


def _observation(step: Step, text: str, source: str) -> str:
    warnings = "".join(f"\nWarning: {warning}" for warning in step.warnings if warning not in text)
    return f"Observation from {source} ({step.status}):\n{text}{warnings}"


def _suggestions(step: Step, run: Run) -> str:
    # Only calls from before it are left out, so that a message stays as it was first sent.
    made = {one.label for one in run.steps if one.turn <= step.turn}
    lines = [
        f"\n- {call.tool} {to_json(call.params)}{f': {call.reason}' if call.reason else ''}"
        for call in step.next_calls
        if call_label(call.tool, call.params) not in made
    ]
    return f"\nCalls that could say more, if needed:{''.join(lines[:_MOST_SUGGESTIONS])}" if lines else ""
