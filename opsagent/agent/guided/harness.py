"""Lets a small model run the loop. Code reads no question here: it holds the model to what is general."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from opsagent.agent.guided import wording
from opsagent.agent.guided.answers import is_prose
from opsagent.agent.guided.conversation import Conversation
from opsagent.agent.guided.doubts import WORTH_A_CALL, absent
from opsagent.agent.guided.endings import Endings
from opsagent.agent.guided.lines import Line
from opsagent.agent.guided.menu import Menu
from opsagent.agent.state import Decision, State
from opsagent.core.readings import Entity, Json
from opsagent.core.records import Call, Run, Step, by_name
from opsagent.evidence.grounding import Names
from opsagent.models.base import Message, Prompt, Reply
from opsagent.models.protocol.parse import Answer, Calls, Malformed, Unable, first_value, parse
from opsagent.tools.declaration import Tool

_MOST_TURNS = 6
_EARLIER_RUNS = 3
_REPLY_TOKENS = 400
_UNREADABLE = Malformed('Reply with calls, {"answer": [NUMBERS]} or {"unable": [NUMBERS]}, and nothing else.')


class GuidedHarness:
    """One for each run."""

    def __init__(self, tools: Mapping[str, Tool], known: Callable[[], list[Entity]], is_tuned: bool) -> None:
        """`known` is slow and may fail, so it is called in the loop. A model that is not tuned gets examples."""
        self._tools = tools
        self._known = known
        self._is_tuned = is_tuned
        self._room: int | None = None
        self._menus: dict[int | None, Menu] = {}
        self._talk: Conversation | None = None
        self._steps_shown = self._turns = 0
        self._guess: tuple[str, str] | None = None
        """The parameter and the name for which a call was last refused."""
        self._must_end = False
        self._must_call: Json | None = None
        """The shape of the next reply, where that is a second choice."""
        self._first_choice: Answer | Unable | None = None
        """How the model would have ended, where it was made to try its second choice."""

    @cached_property
    def _names(self) -> Names:
        return Names(self._known())

    def system(self, state: State) -> str:
        return wording.system(self._menu(state).listed.values(), state.now.year, not self._is_tuned)

    def prompt(self, state: State) -> Prompt | Decision:
        run = state.run
        latest = [step for step in run.steps if step.turn and step.turn == run.steps[-1].turn]
        if latest and all(map(self._is_final, latest)):
            return self._endings(state).report(latest)
        if any(step.status == "denied" and step.mutates for step in latest):
            return self._endings(state).denial()
        talk, menu = self._conversation(state), self._menu(state)
        first_new = len(talk.lines) + 1
        talk.show(run.steps[self._steps_shown :], run.question)
        self._steps_shown = len(run.steps)
        messages = [Message(role="system", content=self.system(state)), *talk.messages]
        if state.correction:
            messages.append(Message(role="assistant", content=state.correction.reply))
            messages.append(Message(role="user", content=state.correction.hint))
        may_call = not self._must_end and (self._has_turns(state, 1) or not run.steps)
        guesses = (
            [wording.ending("answer", [first_new])]
            if latest
            else menu.likely_calls(list(self._names.within(run.question)))
        )
        schema = self._must_call or menu.schema(len(talk.lines), may_call)
        return Prompt(messages, schema, max_tokens=_REPLY_TOKENS, job="answers", guesses=guesses)

    def read(self, reply: Reply, state: State) -> Decision:
        run, value = state.run, first_value(reply.text)
        # The odds of a model with no adapter were never measured, and those of a call against its will say little.
        is_measured = self._is_tuned and not (self._must_call and isinstance(self._first_choice, Answer))
        chances = [chance for _, chance in reply.chances] if is_measured else []
        self._turns, self._must_call = self._turns + 1, None
        if isinstance(value, list) and run.steps and min(chances, default=1) < WORTH_A_CALL:
            self._must_end = True
            return self._first_choice or Calls([])
        _lower_confidence(run, chances)
        match value:
            case {"answer": [*numbers]} if lines := self._pointed_at(numbers):
                return self._end(lines, state)
            case {"unable": [*numbers]}:
                return self._give_up(self._endings(state).unable(self._pointed_at(numbers)), chances, state)
            case {"unable": _} | {"answer": [*_]}:
                return self._endings(state).unable([])
        decision = parse(reply.text, self._tools)
        return self._vetted(decision.calls, state) if isinstance(decision, Calls) else _UNREADABLE

    def _give_up(self, ending: Unable, chances: list[float], state: State) -> Decision:
        """Where one more reading was a close second, that is tried first, once."""
        if self._first_choice:
            return self._first_choice
        # A reply's first token decides between a call and an ending.
        second = 1 - chances[0] if chances and not self._must_end else 0
        if second < WORTH_A_CALL or not self._puts_off(ending, state):
            return ending
        _lower_confidence(state.run, [second])
        return Calls([])

    def _puts_off(self, ending: Answer | Unable, state: State, unfit: Collection[str] = ()) -> bool:
        """Whether the model is made to read once more, with a tool that is not among `unfit`."""
        steps = state.run.steps
        has_only_read = any(step.turn for step in steps) and not any(step.mutates for step in steps)
        if has_only_read and not self._first_choice and self._has_turns(state, 2):
            self._must_call = self._menu(state).reading(unfit)
            self._first_choice = ending if self._must_call else None
        return bool(self._must_call)

    def _has_turns(self, state: State, more: int) -> bool:
        return self._turns + more <= _MOST_TURNS and state.turn + more <= state.last_turn

    def _menu(self, state: State) -> Menu:
        if state.room not in self._menus:
            asked = " ".join(run.question for run in (*state.earlier[-1:], state.run))
            self._menus[state.room] = Menu(self._tools, asked, state.room)
        return self._menus[state.room]

    def _conversation(self, state: State) -> Conversation:
        """Begun anew, without the earlier runs, where the last did not fit."""
        if self._talk and self._room == state.room:
            return self._talk
        talk = Conversation(self._tools)
        for run in state.earlier[-_EARLIER_RUNS:] if not self._talk else ():
            talk.ask(self._question(run))
            talk.recall(run)
        talk.ask(self._question(state.run, list(self._menu(state).added.values())))
        self._talk, self._room, self._steps_shown = talk, state.room, 0
        return talk

    def _question(self, run: Run, tools: Sequence[str] = ()) -> str:
        known = [(name, entity.kind) for name, entity in self._names.within(run.question).items()]
        return wording.question(run.question, known, tools)

    def _is_final(self, step: Step) -> bool:
        return step.status == "ok" and step.tool in self._tools and self._tools[step.tool].final

    def _vetted(self, calls: list[Call], state: State) -> Calls:
        """No calls, where the model is to think again."""
        assert self._talk
        made = [(step.tool, step.params) for step in state.run.steps]
        new = [call for call in calls if (call.tool, by_name(call.params)) not in made]
        self._must_end = not new
        questions = "\n".join(run.question for run in (*state.earlier, state.run))
        for call in new:
            tool = self._tools.get(call.tool)
            if tool and (guess := self._names.unfounded(call, tool, questions, state.evidence)):
                self._must_end, self._guess = guess == self._guess, guess
                self._talk.refuse(call, wording.unfounded(guess[1]))
                return Calls([], f"{call.tool} was not called: nothing shows that {guess[1]} is meant.")
        return Calls(new)

    def _pointed_at(self, numbers: Sequence[object]) -> list[Line]:
        assert self._talk
        return [line for number, line in enumerate(self._talk.lines, 1) if line and number in numbers]

    def _end(self, lines: list[Line], state: State) -> Decision:
        ending, made = self._endings(state).answer(lines), state.run.steps
        seen = [
            said
            for step in (*made, *(line.step for line in lines))
            for said in (step.label, step.observation)
        ]
        if isinstance(ending, Unable) or not absent(state.run.question, seen, self._names):
            return ending
        # No result mentions the thing. Only the user's own tools are tried, as ours may ask the outside world.
        unfit = {step.tool for step in made} | {name for name, tool in self._tools.items() if is_prose(tool)}
        return Calls([]) if self._puts_off(ending, state, unfit) else self._first_choice or ending

    def _endings(self, state: State) -> Endings:
        shown = [line for line in self._talk.lines if line] if self._talk else []
        return Endings(state, self._tools, self._names, shown, self._guess[0] if self._guess else None)


def _lower_confidence(run: Run, chances: Sequence[float]) -> None:
    if chances:
        run.confidence = round(min(1.0 if run.confidence is None else run.confidence, *chances), 3)
