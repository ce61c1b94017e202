"""A run as the messages of a chat, with its calls as JSON text or as a server's native tool calls.

It only grows, so that a server's cache serves all that was sent before. Only `fit` changes what is in it.

When the prompt would not fit, at an estimated 2.8 bytes a token, old results are folded to a sentence, and
then earlier runs and old turns go. The question is never cut.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from opsagent.core.readings import Json
from opsagent.core.records import Run, Step, by_name, to_json
from opsagent.core.text import one_line, shorten
from opsagent.models.base import Message, Prompt

RELAY_NAME = "call_tool"
"""Of the function that stands in for those that were not declared."""
_FOLDED_CHARS = 200
_SHORTEST_CHARS = 160
# Folding voids the cache, so it frees enough for several more turns.
_SHARE_AFTER_FOLDING = 0.7


@dataclass
class Seen:
    step: Step
    text: str
    """As much of its observation as is shown."""
    way_back: str = ""
    """How to have it shown again, once it is folded."""
    notes: str = ""
    """What to call next, with those tools' descriptions. It outlasts folding."""


@dataclass
class Turn:
    before: list[Message] = field(default_factory=list)
    """What the model was told before it took the turn, such as a correction."""
    seen: list[Seen] = field(default_factory=list)
    is_ours: bool = True
    """Taken in this process, and not before the run was resumed."""


class Transcript:
    def __init__(self, earlier: Sequence[Run], earlier_chars: int, model: str) -> None:
        self.turns: dict[int, Turn] = {}
        self._earlier = [_exchange(run, earlier_chars) for run in earlier]
        self._model = model
        self._left_out = 0

    def prompt(self, system: str, request: str, functions: list[Json]) -> Prompt:
        """With `functions`, calls are native."""
        messages = [Message(role="system", content=system)]
        messages += [message for exchange in self._earlier for message in exchange]
        messages.append(Message(role="user", content=request))
        if self._left_out:
            messages.append(
                Message(role="user", content=f"({self._left_out} earlier calls no longer fit here.)")
            )
        declared = {function["function"]["name"] for function in functions}
        for number, turn in sorted(self.turns.items()):
            messages += turn.before + (self._calls(number, turn, declared) if turn.seen else [])
        return Prompt(_alternating(messages), tools=functions)

    def fit(self, system: str, request: str, functions: list[Json], room: int | None) -> Prompt:
        """Past `room`, old results are folded. Then earlier runs go, the newest results shrink, and old turns go."""
        prompt = self.prompt(system, request, functions)
        if not room or prompt.size <= room:
            return prompt

        def excess() -> int:
            return self.prompt(system, request, functions).size - room

        called = [number for number, turn in sorted(self.turns.items()) if turn.seen]
        newest = self.turns[called.pop()].seen if called else []
        wanted = prompt.size - int(room * _SHARE_AFTER_FOLDING)
        for seen in (seen for number in called for seen in self.turns[number].seen):
            folded = f"{one_line(seen.step.lead, _FOLDED_CHARS)}\n[Folded to save room.{seen.way_back}]"
            if wanted > 0 and len(folded) < len(seen.text):
                wanted -= len(seen.text.encode()) - len(folded.encode())
                seen.text = folded
        while self._earlier and excess() > 0:
            del self._earlier[0]
        if (over := excess()) > 0:
            share = 1 - over / max(1, sum(len(seen.text.encode()) for seen in newest))
            for seen in newest:
                seen.text = shorten(seen.text, max(_SHORTEST_CHARS, int(len(seen.text) * share) - 20))
        while called and excess() > 0:
            self._left_out += len(self.turns.pop(called.pop(0)).seen)
        return self.prompt(system, request, functions)

    def _calls(self, number: int, turn: Turn, declared: Collection[str]) -> list[Message]:
        """The clean form of each call, never the model's own text: a model copies what it sees."""
        steps = [seen.step for seen in turn.seen]
        if declared and all(step.native and step.native["model"] == self._model for step in steps):
            return _native_turn(turn.seen, declared)
        if not number or (declared and not turn.is_ours):
            # Told, not replayed: some servers refuse a native call that their model did not sign.
            return [Message(role="user", content=_observation(seen, seen.step.label)) for seen in turn.seen]
        calls = [{"reason": step.reason, "tool": step.tool, "params": step.params} for step in steps]
        return [
            Message(role="assistant", content=to_json(calls if calls[1:] else calls[0])),
            *(Message(role="user", content=_observation(seen, seen.step.tool)) for seen in turn.seen),
        ]


def pages(text: str, chars: int) -> list[str]:
    """Cut at the end of a line or else of a word, since half a figure would read as another figure."""
    found, start = [], 0
    while len(text) - start > chars:
        ends = (text.rfind(gap, start + chars // 2, start + chars) + 1 for gap in "\n ,")
        end = next(filter(None, ends), start + chars)
        found.append(text[start:end])
        start = end
    return [*found, text[start:]]


def _exchange(run: Run, chars: int) -> list[Message]:
    """An earlier run, in short."""
    seen = [_observation(Seen(step, shorten(step.observation, chars)), step.label) for step in run.steps]
    question = Message(role="user", content="\n\n".join([run.question, *seen]))
    return [question, Message(role="assistant", content=run.answer or "(no answer)")]


def _alternating(messages: list[Message]) -> list[Message]:
    """Some chat templates refuse two messages in a row from one role."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"] != "tool":
            message = {**message, "content": f"{joined.pop()['content']}\n\n{message['content']}"}
        joined.append(message)
    return joined


def _native_turn(turn: list[Seen], declared: Collection[str]) -> list[Message]:
    calls, results = [], []
    fields: Json = {}
    for seen in turn:
        step = seen.step
        assert step.native
        function = {"name": step.tool, "arguments": to_json(by_name(step.params))}
        if step.tool not in declared and RELAY_NAME in declared:
            function = {"name": RELAY_NAME, "arguments": to_json(function)}
        calls.append({**step.native["call"], "type": "function", "function": function})
        fields |= step.native["message"]
        content = _observation(seen, step.tool)
        results.append(Message(role="tool", content=content, native={"tool_call_id": calls[-1]["id"]}))
    return [
        Message(role="assistant", content=turn[0].step.reason, native={**fields, "tool_calls": calls}),
        *results,
    ]


def _observation(seen: Seen, source: str) -> str:
    warnings = "".join(f"\nWarning: {warning}" for warning in seen.step.warnings if warning not in seen.text)
    return f"Observation from {source} ({seen.step.status}):\n{seen.text}{seen.notes}{warnings}"
