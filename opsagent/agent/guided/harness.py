"""Lets a small model run the loop. Code reads no question here: it holds the model to what is general."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from opsagent.agent.guided import wording
from opsagent.agent.guided.answers import is_prose
from opsagent.agent.guided.conversation import Conversation
from opsagent.agent.guided.doubts import WORTH_A_CALL, confidence
from opsagent.agent.guided.endings import Endings
from opsagent.agent.guided.lines import Line
from opsagent.agent.guided.menu import Menu
from opsagent.agent.state import Decision, State
from opsagent.core.readings import Entity, Json
from opsagent.core.records import Call, Run, Step, by_name
from opsagent.evidence.grounding import Names
from opsagent.models.base import Message, Prompt, Reply
from opsagent.models.protocol.parse import Calls, Malformed, Unable, first_value, parse
from opsagent.tools.declaration import Tool

_MOST_TURNS, _MOST_SEARCHES = 6, 3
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
        self._first_choice: Unable | None = None
        """How the model would have ended, where it was made to try its second choice."""
        self._searched: list[int] = []
        """The turns in which it was made to look for a thing."""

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
        first_new, new = len(talk.lines) + 1, run.steps[self._steps_shown :]
        mended = [call for step in latest if (call := self._names.mended(step, self._tools.get(step.tool)))]
        if mended and len(mended) == len(new):
            self._steps_shown = len(run.steps)
            return Calls(mended)
        if search := self._search(state):
            self._searched.append(state.turn)
        else:
            # A small model copies from whatever it sees, so a search that found nothing is not shown.
            found = [step for step in new if not self._names.absent(run.question, [step])]
            talk.show([one for one in new if one in found or one.turn not in self._searched], run.question)
            self._steps_shown = len(run.steps)
        messages = [Message(role="system", content=self.system(state)), *talk.messages]
        if state.correction:
            messages.append(Message(role="assistant", content=state.correction.reply))
            messages.append(Message(role="user", content=state.correction.hint))
        may_call = not self._must_end and (self._has_turns(state, 1) or not run.steps)
        guesses = (
            [wording.ending("answer", [first_new])]
            if latest and not search
            else menu.likely_calls(list(self._names.within(run.question)))
        )
        schema = search or self._must_call or menu.schema(len(talk.lines), may_call)
        return Prompt(messages, schema, max_tokens=_REPLY_TOKENS, job="answers", guesses=guesses)

    def read(self, reply: Reply, state: State) -> Decision:
        run, value = state.run, first_value(reply.text)
        # The odds of a model with no adapter were never measured, and those of a call against its will say little.
        is_free = state.turn not in self._searched
        chances = [chance for _, chance in reply.chances] if self._is_tuned and is_free else []
        self._turns, self._must_call = self._turns + is_free, None
        if isinstance(value, list) and run.steps and min(chances, default=1) < WORTH_A_CALL:
            self._must_end = True
            return self._first_choice or Calls([])
        if chances:
            run.confidence = confidence(run.confidence, chances, isinstance(value, list))
        match value:
            case {"answer": [*numbers]} if lines := self._pointed_at(numbers):
                return self._endings(state).answer(lines)
            case {"unable": [*numbers]}:
                return self._give_up(self._endings(state).unable(self._pointed_at(numbers)), chances, state)
            case {"unable": _} | {"answer": [*_]}:
                return self._endings(state).unable([])
        decision = parse(reply.text, self._tools)
        return self._vetted(decision.calls, state) if isinstance(decision, Calls) else _UNREADABLE

    def _give_up(self, ending: Unable, chances: list[float], state: State) -> Decision:
        """Where one more reading was a close second, that is tried first, once. After a failure it would be a guess."""
        # A reply's first token decides between a call and an ending.
        is_open = not self._must_end and all(step.succeeded for step in state.run.steps[-1:])
        second = 1 - chances[0] if chances and is_open else 0
        if self._first_choice or second < WORTH_A_CALL or not self._may_read_more(state):
            return self._first_choice or ending
        self._first_choice, self._must_call = ending, self._menu(state).reading(lambda _: True)
        state.run.confidence = confidence(state.run.confidence, [second], is_a_call=False)
        return Calls([])

    def _search(self, state: State) -> Json | None:
        """Where nothing has shown the thing that is asked about, the shape of a call that may list it."""
        run = state.run
        if len(self._searched) == _MOST_SEARCHES or self._turns != 1 or not self._may_read_more(state):
            return None
        if self._names.within(run.question) or not self._names.absent(run.question, run.steps):
            return None
        used = {step.tool for step in run.steps}
        return self._menu(state).reading(lambda tool: tool.name not in used and _is_a_listing(tool))

    def _may_read_more(self, state: State) -> bool:
        steps = state.run.steps
        has_only_read = any(step.turn for step in steps) and not any(step.mutates for step in steps)
        return has_only_read and self._has_turns(state, 2)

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

    def _endings(self, state: State) -> Endings:
        shown = [line for line in self._talk.lines if line] if self._talk else []
        return Endings(state, self._tools, self._names, shown, self._guess[0] if self._guess else None)


def _is_a_listing(tool: Tool) -> bool:
    """Of the user's own, as ours may ask the outside world."""
    return not (is_prose(tool) or any(param.is_required for param in tool.params.values()))
