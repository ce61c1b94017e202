"""Opens a check with a turn in which the model states the conditions that code will judge by.

It sees only the question, so no tool's output can steer them. It copies the comparison, and says apart from that which
side is healthy: a small model that is to give the healthy comparison turns one in ten round.
An adapter is trained on this wording.
"""

from opsagent.agent.guided.menu import Menu
from opsagent.agent.state import Decision, Harness, State
from opsagent.core.records import by_name
from opsagent.evidence.stated import KEYS, read_condition
from opsagent.evidence.verdicts import judge
from opsagent.language import vocabulary
from opsagent.models.base import Message, Prompt, Reply
from opsagent.models.protocol.parse import Answer, Calls, Malformed, Unable, first_value, parse
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param

SYSTEM = """\
Restate a health question as conditions. Do not answer it. \
Reply with JSON and nothing else, with one call for each thing that is asked about:
[{"tool": "condition", "params": {...}}, ...]

Omit each parameter that does not apply:
- subject: the name of one thing, as typed
- every: the kind of thing, where all or any of that kind are meant. It is "host" for servers, nodes or the fleet
- quantity: what is measured, in a few English words. Omit it for health in general
- healthy: "low" or "high", whichever is the healthy side of the limit. A limit needs it, unless it is a range or equal
- below, at_most, above, at_least, equal: the limit with its unit, compared as the question does it, \
whether that is the healthy state or the trouble. Never make one up
- since: the length or the start of a time up to now that is asked about
- steady: true, where it must have held all through that time
- at: an earlier day or moment that is asked about

Reply {"unable": []} if it compares with something that is no figure, if either side could be the healthy one, \
or if it is no question about health.

Examples:
has the door of freezer-2 been open over 10 min
[{"tool": "condition", "params": \
{"subject": "freezer-2", "quantity": "door open time", "healthy": "low", "above": "10 min"}}]
any van with less than 15% fuel?
[{"tool": "condition", "params": {"every": "van", "quantity": "fuel", "healthy": "high", "below": "15%"}}]
is the sorter running, and no jams?
[{"tool": "condition", "params": {"subject": "sorter"}}, \
{"tool": "condition", "params": {"subject": "sorter", "quantity": "jams", "healthy": "low", "at_most": "0"}}]
did humidity stay under 60% for the last 6 hours
[{"tool": "condition", "params": \
{"quantity": "humidity", "healthy": "low", "below": "60%", "since": "6h", "steady": true}}]
was there a stock count in the past week
[{"tool": "condition", "params": {"quantity": "stock count age", "healthy": "low", "at_most": "1 week"}}]
is the belt slower than yesterday
{"unable": []}"""

CONDITION = Tool(
    "condition",
    "Never run: the harness reads it.",
    {key: Param("boolean" if key == "steady" else "string", required=False) for key in KEYS},
    python=f"{__name__}:StatingHarness",
)
_REPLY_TOKENS = 300
_SURE_OF_A_SIDE = 0.9


class StatingHarness:
    """One for each run. Once the conditions stand, `then` leads the model."""

    def __init__(self, then: Harness, is_guided: bool) -> None:
        self._then = then
        self._is_guided = is_guided
        self._was_corrected = False

    def system(self, state: State) -> str:
        return SYSTEM

    def prompt(self, state: State) -> Prompt | Decision:
        if state.conditions:
            # A guided model has no opinion to add, so it is asked only until the readings give a verdict.
            if self._is_guided and state.run.steps and _has_verdict(state):
                return Answer("", composed=True)
            return self._then.prompt(state)
        messages = [Message(role="system", content=SYSTEM), Message(role="user", content=state.run.question)]
        if state.correction:
            messages.append(Message(role="assistant", content=state.correction.reply))
            messages.append(Message(role="user", content=state.correction.hint))
        if not self._is_guided:
            return Prompt(messages)
        schema = Menu({CONDITION.name: CONDITION}, "", None).schema(0, may_call=True)
        return Prompt(messages, schema, _REPLY_TOKENS, job="conditions")

    def read(self, reply: Reply, state: State) -> Decision:
        if state.conditions:
            decision = self._then.read(reply, state)
            # A guided model gives no reason for giving up, and the ruling says what the readings lack.
            has_read = self._is_guided and any(step.status == "ok" for step in state.run.steps)
            return Answer("", composed=True) if has_read and isinstance(decision, Unable) else decision
        state.last_turn += 1  # max_steps is for finding out
        question, decision = state.run.question, parse(reply.text, [CONDITION.name])
        language = vocabulary.language_of(question)
        value = first_value(reply.text)
        if (isinstance(value, dict) and "unable" in value) or _guessed_a_side(reply):
            return Unable(vocabulary.phrase("objections.unclear", language))
        calls = decision.calls if isinstance(decision, Calls) else []
        try:
            if {call.tool for call in calls} != {CONDITION.name}:
                raise ValueError(f"the reply must be calls of {CONDITION.name}")
            state.conditions = [read_condition(by_name(call.params), question, state.now) for call in calls]
        except ValueError as error:
            if self._was_corrected:
                return Unable(vocabulary.phrase("objections.unstated", language).format(why=error))
            self._was_corrected = True
            return Malformed(f"That was refused: {error}. State the conditions again.")
        state.run.healthy_if = [one.given for one in state.conditions]
        return Calls([], "\n".join(state.run.stated))


def _has_verdict(state: State) -> bool:
    run = state.run
    return (
        judge(run.question, state.conditions, run.steps, state.tools, state.now, state.max_age).verdict
        != "unknown"
    )


def _guessed_a_side(reply: Reply) -> bool:
    """Where code does not know the quantity, nothing else would catch a wrong one."""
    chosen = ((token.strip('", '), chance) for token, chance in reply.chances)
    return any(word in ("low", "high") and chance < _SURE_OF_A_SIDE for word, chance in chosen)
