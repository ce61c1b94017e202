"""How a guided run ends, from the lines that the model pointed at."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from opsagent.agent.guided.answers import Voice, is_prose
from opsagent.agent.guided.doubts import doubts
from opsagent.agent.guided.lines import Line, heading
from opsagent.agent.state import State
from opsagent.core.records import Step
from opsagent.evidence.grounding import Names, names_in
from opsagent.models.protocol.parse import Answer, Unable
from opsagent.tools.declaration import Tool
from opsagent.tools.runners.output import NO_OUTPUT


@dataclass(frozen=True)
class Endings:
    state: State
    tools: Mapping[str, Tool]
    names: Names
    shown: Sequence[Line]
    """All that the model could point at."""
    unfounded: str | None
    """The parameter for whose name a call was last refused."""

    @property
    def _say(self) -> Voice:
        return Voice(self.state.run.question, self.tools)

    def answer(self, lines: list[Line]) -> Answer | Unable:
        steps = [line.step for line in lines]
        if not any(step.succeeded and step.observation != NO_OUTPUT for step in steps):
            return self.unable(lines)
        lines = list(self._with_openings(lines))
        return self._marked(self._say.quote([*lines, *self._changes(lines)]), steps)

    def report(self, steps: list[Step]) -> Answer:
        """For results that are written to be the answer."""
        return self._marked("\n".join(map(self._say.report, steps)), steps)

    def denial(self) -> Unable:
        return Unable(self._say.quote(self._changes()))

    def unable(self, lines: list[Line]) -> Unable:
        run, say = self.state.run, self._say
        # The first failure is about what was asked. What came after it was a guess.
        failures = [Line(step, step.lead, "") for step in run.steps if not step.succeeded]
        lines = failures[:1] + [line for line in lines if not line.step.succeeded] if failures else lines
        if not (lines := lines or self._changes()):
            return Unable(say("which", self.unfounded) if self.unfounded else say("beyond", run.question))
        is_near = all(line.step.succeeded for line in lines)
        return Unable("\n".join([*[say("unfit")] * is_near, say.quote([*lines, *self._changes(lines)])]))

    def _with_openings(self, lines: list[Line]) -> Iterator[Line]:
        """A row needs its table's heading, and "It is used by cart" the sentence that opens its result."""
        for step, group in groupby(lines, lambda line: line.step):
            its, tool = list(group), self.tools.get(step.tool)
            whole, text = (
                [line for line in self.shown if line.step is step],
                "\n".join(one.text for one in its),
            )
            if tool and is_prose(tool):
                is_clear = all(self.names.is_told(text, name) for _, name in names_in(step, tool))
                opening = None if is_clear else whole[0]
            else:
                opening = heading(whole)
            yield from [opening, *its] if opening and opening not in its else its

    def _marked(self, text: str, sources: list[Step]) -> Answer:
        marks = doubts(text, sources, self.shown, self.state, self.names, self.tools)
        # A search for a cause names it in its first line.
        parts = [text, *marks] if sources[0].report else [*marks, text]
        return Answer("\n".join(parts), composed=True, unsure=bool(marks))

    def _changes(self, told: Sequence[Line] = ()) -> list[Line]:
        """What became of each change is said, whether or not the model points at it."""
        untold = (step for step in self.state.run.steps if all(line.step != step for line in told))
        return [Line(step, step.lead, "") for step in untold if step.mutates]
