"""Joins the guided parts to the loop."""

from collections.abc import Callable, Mapping
from functools import cached_property

from opsagent.agent.guided import calling
from opsagent.agent.guided.choosing import NONE, read_choice
from opsagent.agent.guided.diagnosis import Diagnosis
from opsagent.agent.guided.ending import Ending
from opsagent.agent.guided.routing import Router
from opsagent.agent.guided.walk import Move, Walk
from opsagent.agent.replies.parse import Answer, Calls, Malformed, Unable, parse
from opsagent.agent.state import Decision, State
from opsagent.models.base import Prompt, Reply
from opsagent.tools.declaration import Tool


class GuidedHarness:
    """One for each run."""

    def __init__(self, tools: Mapping[str, Tool], router: Callable[[], Router]) -> None:
        """`router` is slow and may fail, so it is called inside the loop."""
        self._tools = tools
        self._make_router = router
        self._walk: Walk | None = None

    @cached_property
    def _router(self) -> Router:
        return self._make_router()

    def system(self, state: State) -> str:
        return calling.SYSTEM

    def prompt(self, state: State) -> Prompt | Answer | Unable:
        place = self._place(state)
        return place.prompt if isinstance(place, Move) else place.prompt(reflecting=bool(state.correction))

    def read(self, whole: Reply, state: State) -> Decision:
        reply = whole.text
        place = self._place(state)
        if not isinstance(place, Move):
            return place.read(reply)
        if place.choosing is None:
            decision = parse(reply, self._tools)
            return decision if isinstance(decision, Calls | Malformed) else Malformed("Reply with a call.")
        if not self._walk or not (name := read_choice(reply)):
            return Malformed("Reply with a tool's name.")
        self._walk.chosen[place.choosing] = name
        return Calls([], "No tool fits." if name == NONE else f"The tool for this is {name}.")

    def _place(self, state: State) -> Move | Ending | Diagnosis:
        router, run = self._router, state.run
        if run.kind == "investigate":
            return Diagnosis(run, self._tools, router)
        self._walk = self._walk or Walk(self._tools, router, state)
        place = self._walk.place()
        if isinstance(place, Move):
            return place
        ending = Ending(router.phrase(run.question), place, self._tools, router.hosts, run.kind == "check")
        run.warnings += ending.warnings()
        return ending
