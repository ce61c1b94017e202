"""The harness for an investigation that no model takes part in: find_cause's own text is the answer."""

from opsagent.agent.state import Decision, State
from opsagent.models.base import Reply
from opsagent.models.protocol.parse import Answer, Unable


class ReportHarness:
    def system(self, state: State) -> str:
        return ""

    def prompt(self, state: State) -> Decision:
        step = state.run.steps[-1]
        return (
            Answer(step.observation, composed=True)
            if step.report
            else Unable(f"No cause was found. {step.lead}")
        )

    def read(self, reply: Reply, state: State) -> Decision:
        return self.prompt(state)
