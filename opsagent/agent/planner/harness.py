"""Joins the planner to the loop."""

from collections.abc import Callable, Mapping

from opsagent.agent.planner import menus
from opsagent.agent.planner.choosing import Moves
from opsagent.agent.planner.question import Reader
from opsagent.agent.planner.route import Route
from opsagent.agent.planner.shortlist import Embed, Shortlist
from opsagent.agent.planner.workbench import Workbench
from opsagent.agent.replies.parse import Answer, Calls, Unable
from opsagent.agent.state import Decision, State
from opsagent.core.readings import Entity
from opsagent.models.base import Prompt, Reply
from opsagent.tools.declaration import Tool


class GuidedHarness:
    """One for each run."""

    def __init__(
        self,
        tools: Mapping[str, Tool],
        outside: Callable[[], tuple[Embed | None, list[Entity]]],
    ) -> None:
        """`outside` gives the embedder and the known names. It is slow and may fail, so it is called in the loop."""
        self._tools = tools
        self._outside = outside
        self._moves: Moves[Answer | Unable] | None = None
        self._asked: Prompt | None = None
        self._ending: Answer | Unable | None = None

    def system(self, state: State) -> str:
        return menus.SYSTEM

    def prompt(self, state: State) -> Prompt | Decision:
        if not self._moves:
            embed, names = self._outside()
            shortlist = Shortlist(self._tools, embed, state.now, names)
            self._moves = Route(
                Workbench(state, self._tools, shortlist, Reader(names, shortlist.known))
            ).moves()
        return self._asked or self._ending or self._advance(None)

    def read(self, reply: Reply, state: State) -> Decision:
        move = self._advance(reply)
        # One pick may lead straight to another, which takes a turn of its own.
        return Calls([]) if isinstance(move, Prompt) else move

    def _advance(self, reply: Reply | None) -> Prompt | Decision:
        assert self._moves
        try:
            move = self._moves.send(reply)
        except StopIteration as end:
            ending: Answer | Unable = end.value
            self._asked, self._ending = None, ending
            return ending
        self._asked = move if isinstance(move, Prompt) else None
        return move
