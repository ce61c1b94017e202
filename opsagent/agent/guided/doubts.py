"""Why an answer that a guided model pointed at may not be to what was asked."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from opsagent.agent.guided.answers import Voice, is_prose
from opsagent.agent.guided.lines import Line
from opsagent.agent.state import State
from opsagent.core.records import Step
from opsagent.evidence.grounding import Names, names_in
from opsagent.tools.declaration import Tool

# docs/benchmarks.md says how these were fitted.
SURE_FROM = 0.55
"""An answer of less `confidence` is marked."""
WORTH_A_CALL = 0.12
"""A further call with a less likely token is not made, and the model ends with what it has."""


def confidence(before: float | None, chances: Sequence[float], is_a_call: bool) -> float:
    """After a reply with these tokens. A doubt about a call counts half, since several are often right."""
    so_far = 1.0 if before is None else before
    return round(min(so_far, min(chances) ** 0.5) if is_a_call else so_far * math.prod(chances), 3)


def doubts(
    text: str,
    sources: Sequence[Step],
    shown: Sequence[Line],
    state: State,
    names: Names,
    tools: Mapping[str, Tool],
) -> list[str]:
    """In sentences. `text` is the answer, from `sources`, and `shown` has all that the model could point at."""
    run, say = state.run, Voice(state.run.question, tools)
    failed = [step for step in run.steps if not step.succeeded and not step.mutates]
    rows = [line for line in shown if line.step in sources and not is_prose(tools.get(line.step.tool))]
    # A name that was asked about, or that a call failed on, must not give way to another in silence.
    wanted = [*names.within(run.question), *_keys(run.question, rows)]
    wanted += [name for step in failed if step.tool in tools for _, name in names_in(step, tools[step.tool])]
    sound = "\n".join([text, *(step.label for step in state.evidence if step.succeeded)])
    missing = [name for name in dict.fromkeys(wanted) if not names.is_told(sound, name)]
    on_the_way = [step.observation for step in run.steps if step.succeeded and step not in sources]
    if missing := missing or names.absent(run.question, [sound, *on_the_way]):
        return [say("left_out", name) for name in missing]
    if any(step.turn == run.steps[-1].turn or step in sources for step in failed):
        return [say("partly")]
    # A person has seen and approved a change.
    is_a_guess = run.confidence is not None and run.confidence < SURE_FROM
    return [say("unsure")] if is_a_guess and not any(step.mutates for step in sources) else []


def _keys(question: str, rows: Sequence[Line]) -> Iterator[str]:
    """The question's words that open a row of a table. The first row may be its heading."""
    asked = set(re.findall(r"[\w.-]{3,}", question.lower(), re.ASCII))
    for row in rows[1:]:
        if (key := re.match(r"\s*([\w.-]+)", row.text.lower())) and key[1] in asked:
            yield key[1]
