"""The turn that asks for an alert's cause, from the collected evidence that bears on it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from opsagent.agent.guided import drafts
from opsagent.agent.guided.notes import note
from opsagent.agent.guided.routing import Router
from opsagent.agent.parse import Answer, Unable
from opsagent.agent.words import terms
from opsagent.amounts import one_line
from opsagent.models.base import Prompt, few_shot
from opsagent.records import Run, Step, as_text
from opsagent.tools.spec import Tool

_SYSTEM = "Name the likely cause of the alert in one sentence, using only the facts. Copy names and figures exactly."
_OPENING = "The likely cause is"
_EXAMPLES = [
    (
        "Alert: SwapInUse on app-3\napp-3 is using 81% of its swap.\n"
        "The most swap goes to archiver (pid 41) with 3 GiB, then sshd (pid 7) with 2 MiB.",
        f"{_OPENING} archiver (pid 41), which holds 3 GiB of swap.",
    ),
    (
        "Alert: JobsFailing on mx-1\njobs.log has 90 lines, 44 of them errors; "
        'the main error is "vault sealed, cannot fetch key" (41 times).',
        f'{_OPENING} the error "vault sealed, cannot fetch key", logged 41 times.',
    ),
    (
        "Alert: LinkFlapping on sw-2\n1 of 8 links is down: eth3 (uplink rack-b).",
        f"{_OPENING} the link eth3 (uplink rack-b), which is down.",
    ),
]
_MOST_NOTES = 3
_NO_CAUSE = "Nothing that was collected points to a cause."


@dataclass
class Diagnosis:
    run: Run
    tools: Mapping[str, Tool]
    router: Router

    @cached_property
    def _alert(self) -> str:
        """The worst alert, or the check: its name, its place, and what it says of itself."""
        question = self.run.question.partition(", and do the other")[0]
        name = next(iter(self.router.phrase(question).named("name")), "\0")
        lines = [
            line
            for step in self.run.steps
            if step.tool == "alerts"
            for line in step.observation.splitlines()[2:]
        ]
        own = next((n for n, line in enumerate(lines) if name in line), len(lines))
        summary = next((line for line in lines[own : own + 4] if "summary" in line), "")
        return one_line(
            f"{question.removeprefix('Why is ').replace(' firing', '').rstrip('?')} {summary}", 300
        )

    @cached_property
    def _evidence(self) -> list[Step]:
        """The steps that are about what the alert is about. A second symptom's would mislead a small model."""
        about = set(terms(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", self._alert)))
        readings = [
            step for step in self.run.steps if step.status == "ok" and step.tool not in ("alerts", "runbook")
        ]
        bearing = [step for step in readings if about & self._subjects(step)]
        # What names a culprit comes last, where it weighs most.
        return (bearing or [step for step in readings if self._stands_out(step)])[-_MOST_NOTES:]

    def _subjects(self, step: Step) -> set[str]:
        chosen = [as_text(value) for name, value in step.params.items() if name == "sort_by"]
        return set(
            terms(
                " ".join(chosen or [step.reason if step.params.get("query") else step.tool.replace("_", " ")])
            )
        )

    def _stands_out(self, step: Step) -> bool:
        return True

    def prompt(self, reflecting: bool) -> Prompt | Unable:
        question = self.router.phrase("")
        notes = [note(step, self.tools.get(step.tool), question) for step in self._evidence]
        if not notes:
            return Unable(_NO_CAUSE)
        request = "\n".join([f"Alert: {self._alert}", *notes])
        return Prompt(few_shot(_SYSTEM, _EXAMPLES, request), opening=_OPENING, max_tokens=90)

    def read(self, reply: str) -> Answer:
        return Answer(drafts.tidied(reply))
