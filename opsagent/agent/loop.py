"""The loop: reason, call, observe, until there is an answer or no turn is left."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from opsagent.agent import outcome
from opsagent.agent.actor import Actor
from opsagent.agent.state import Correction, Decision, Harness, State
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ContextOverflowError, DeadlineError, ModelError, OpsagentError
from opsagent.core.records import Call, Event
from opsagent.models.base import Model, NoNativeCallsError, Prompt, UnreadableCallError
from opsagent.models.protocol.parse import Answer, Calls, Malformed, Unable

if TYPE_CHECKING:
    from opsagent.models.protocol.draft import Draft

MAX_MALFORMED = 3
"""Unreadable replies in a row."""
_MAX_SHORTENINGS = 4
_LONG_CHARS = 4000
_CUT_OFF = Malformed("Your reply was cut off at the length limit. Reply again, more briefly.")
_UNPARSED = Malformed(
    "Your tool call could not be parsed, so nothing was run. Reply again, with a call in valid JSON or an answer."
)
_SHORTENED = "The prompt did not fit the model's context, so its oldest parts were shortened or left out."


@dataclass
class Loop:
    state: State
    harness: Harness
    model: Model | None
    """None for a harness that decides by itself."""
    actor: Actor
    deadline: Deadline
    system: str
    """The system prompt that the stream last carried."""
    mask: Callable[[str], str]
    draft: "Draft | None" = None
    """Where answers are streamed."""
    _traced: dict[str, int] = field(default_factory=dict)
    """Long texts that a trace has held, with its turn."""

    def events(self, first_calls: Sequence[Call] = ()) -> Iterator[Event]:
        """Everything between a run's `start` and its `final`. The run is updated as they pass."""
        run = self.state.run
        try:
            yield from self.actor.act(first_calls, self.state)
            if self.actor.resumed:
                self.actor.settled = len(run.steps)
            yield from self._turns()
        except DeadlineError as error:
            outcome.stop(run, "incomplete", f"The run {error}.")
        except OpsagentError as error:
            outcome.stop(run, "error", str(error))
            run.advice = error.advice if isinstance(error, ModelError) else None
        yield from self._withdraw("The draft was withdrawn, since the run ended without it.")
        outcome.add_warnings(self.state)
        if run.status == "error":
            yield Event("error", {"message": run.error})

    def _turns(self) -> Iterator[Event]:
        state, run = self.state, self.state.run
        malformed, reflected = 0, False
        while state.turn < state.last_turn:
            state.turn += 1
            decision = yield from self._decide()
            state.correction = None
            malformed = malformed + 1 if isinstance(decision, Malformed) else 0
            if not isinstance(decision, Answer):
                yield from self._withdraw()
            if isinstance(decision, Calls | Answer) and decision.thought:
                yield Event("thought", {"turn": state.turn, "text": decision.thought})
            # Masked here, since the model's words are quoted back to it and searched for figures.
            match decision:
                case Calls(calls):
                    yield from self.actor.act(calls, state)
                case Answer():
                    text = self.mask(decision.text)
                    outcome.answer(state, replace(decision, text=text))
                    if self.draft and not run.unverified:
                        yield from self.draft.finish(run.answer or "")
                    if reflected or not run.unverified:
                        # What is in doubt is shown anew, with its marks.
                        yield from self._withdraw()
                        return
                    yield from self._withdraw(
                        f"A draft was withdrawn: no tool showed {', '.join(run.unverified)}."
                    )
                    reflected, run.status, run.verdict = True, "running", None
                    why = f"A draft was sent back: no tool showed {', '.join(run.unverified)}."
                    yield Event("thought", {"turn": state.turn, "text": why, "draft": text})
                    state.correction = Correction(text, outcome.reflection(run.unverified))
                case Unable(why):
                    outcome.unable(state, self.mask(why))
                    return
                case Malformed(hint):
                    if malformed == MAX_MALFORMED:
                        raise ModelError(
                            f"The model gave {malformed} unreadable replies in a row; -v shows them."
                        )
                    state.correction = Correction("(an unreadable reply)", self.mask(hint))
        outcome.stop(run, "incomplete", "The model reached no answer within max_steps.")

    def _decide(self, shortenings: int = 0) -> Generator[Event, None, Decision]:
        state = self.state
        self.deadline.check()
        prompt = self.harness.prompt(state)
        if not isinstance(prompt, Prompt):
            return prompt
        assert self.model
        try:
            if self.draft:
                reply = yield from self.draft.follow(state.turn, self.model, prompt, self.deadline)
            else:
                reply = self.model.complete(prompt, self.deadline)
        except ModelError as error:
            yield from self._withdraw("The draft was withdrawn, since the model's reply broke off.")
            yield self._trace(prompt, "", error.wire)
            if isinstance(error, UnreadableCallError):
                return _UNPARSED
            if isinstance(error, NoNativeCallsError):
                return (yield from self._decide(shortenings))
            if not isinstance(error, ContextOverflowError) or shortenings == _MAX_SHORTENINGS:
                raise
            state.room = prompt.size * 2 // 3
            return (yield from self._decide(shortenings + 1))
        if shortenings:
            state.run.warnings.append(_SHORTENED)
        usage = state.run.usage
        usage.prompt_tokens += reply.prompt_tokens
        usage.cached_tokens += reply.cached_tokens
        usage.completion_tokens += reply.completion_tokens
        state.run.warnings += reply.warnings
        yield self._trace(prompt, reply.text, reply.wire)
        decision = self.harness.read(reply, state)
        # Half an answer can end in half a figure. Where we set the limit, the harness has dealt with it.
        return (
            _CUT_OFF if reply.cut_off and isinstance(decision, Answer) and not prompt.max_tokens else decision
        )

    def _withdraw(self, why: str = "") -> Iterator[Event]:
        if self.draft:
            yield from self.draft.withdraw(why)

    def _trace(self, prompt: Prompt, reply: str, wire: object) -> Event:
        system, *messages = prompt.messages
        changed = {"system": system["content"]} if system["content"] != self.system else {}
        self.system = system["content"]
        text = "\n\n".join(
            f"[{message['role']}]\n{self._abridged(message['content'])}" for message in messages
        )
        exchange = {"prompt": text, "reply": reply, "wire": self._abridged(wire)}
        usage = self.state.run.usage.to_json()
        return Event("trace", {"turn": self.state.turn, **changed, **exchange, "usage": usage})

    def _abridged(self, value: object) -> object:
        """Each prompt repeats the one before, so a long run would store its long results dozens of times."""
        if isinstance(value, dict):
            return {key: self._abridged(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._abridged(item) for item in value]
        if isinstance(value, str) and len(value) > _LONG_CHARS:
            first = self._traced.setdefault(value, self.state.turn)
            return value if first == self.state.turn else f"[{len(value):,} characters, as in turn {first}]"
        return value
