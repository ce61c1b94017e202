"""The prompt that asks for an alert's cause, from the collected evidence that bears on it."""

from collections.abc import Mapping

from opsagent.agent.guided.answering import tidied
from opsagent.agent.guided.notes import note
from opsagent.agent.guided.plan import Planner
from opsagent.agent.parse import Answer, Unable
from opsagent.agent.state import State
from opsagent.models.base import Message, Prompt
from opsagent.tools.spec import Tool


def prompt(state: State, tools: Mapping[str, Tool], planner: Planner) -> Prompt | Unable:
    question = planner.phrase(state.run.question)
    notes = [note(step, tools.get(step.tool), question) for step in state.run.steps if step.status == "ok"]
    if not notes:
        return Unable("No evidence could be collected.")
    return Prompt(
        [Message(role="user", content="\n".join(notes))], opening="The likely cause is", max_tokens=80
    )


def read(reply: str, state: State) -> Answer:
    return Answer(tidied(reply))
