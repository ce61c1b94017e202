"""The turn that asks for an alert's cause, from the collected evidence that bears on it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from opsagent.agent.guided import drafts
from opsagent.agent.guided.notes import notes_on
from opsagent.agent.guided.routing import Router
from opsagent.agent.guided.verdict import by_health
from opsagent.agent.replies.parse import Answer, Unable
from opsagent.core.records import Run, Step
from opsagent.core.text import one_line
from opsagent.language.words import terms
from opsagent.models.base import Prompt, few_shot
from opsagent.tools.declaration import Tool

_SYSTEM = "Name the likely cause of the alert in one sentence, using only the facts. Copy names and figures exactly."
_OPENING = "The likely cause is"
_EXAMPLES = [
    (
        "Alert: SwapInUse on app-3\n"
        "The most swap goes to archiver (pid 41) with 3 GiB, then sshd (pid 7) with 2 MiB.",
        f"{_OPENING} archiver (pid 41), which holds 3 GiB of swap.",
    ),
    (
        "Alert: JobsFailing on mx-1\njobs.log has 90 lines, 44 of them errors; "
        'the main error is "vault sealed, cannot fetch key" (41 times).',
        f'{_OPENING} the error "vault sealed, cannot fetch key", logged 41 times.',
    ),
    (
        "Alert: QuotaExceeded on fs-1\nOn fs-1, the largest file under /home is /home/t/out.bin "
        "(9 GiB, written 4 s ago), held open by packer (pid 52).",
        f"{_OPENING} packer (pid 52), which is writing /home/t/out.bin (9 GiB).",
    ),
    (
        "Alert: LinkFlapping on sw-2\n1 of 8 links is down: eth3 (uplink rack-b).",
        f"{_OPENING} the link eth3 (uplink rack-b), which is down.",
    ),
]
_MOST_NOTES = 3
_BUSY_PERCENT = 10
_SUBJECTS = {
    "query_cpu_usage": "cpu load",
    "query_mem_usage": "memory oom swap",
    "query_disk_usage": "disk space inode",
    "largest_files": "disk space",
    "search_logs": "log error exception crash",
}
"""What each of the readings that a search for a cause starts with is about."""
_ONLY_SYMPTOMS = "The evidence shows the symptom, but names no process, file, error or target behind it."
_NO_EVIDENCE = "No evidence could be collected."


@dataclass
class Diagnosis:
    run: Run
    tools: Mapping[str, Tool]
    router: Router

    @cached_property
    def _alert(self) -> str:
        """The worst alert, or the check: its name, its place, and what it says of itself."""
        question = self.run.question.partition(", and do the other")[0]
        name = question.removeprefix("Why is ").partition(" ")[0]
        listed = "\n".join(step.observation for step in self.run.steps if step.tool == "alerts")
        summary = "".join(re.findall(rf"(?m)^- {re.escape(name)} .*?\)(: .*)", listed)[:1])
        return one_line(
            f"{question.removeprefix('Why is ').replace(' firing', '').rstrip('?')}{summary}", 300
        )

    @cached_property
    def _readings(self) -> list[Step]:
        return [
            step for step in self.run.steps if step.status == "ok" and step.tool not in ("alerts", "runbook")
        ]

    @cached_property
    def _bearing(self) -> list[Step]:
        """The readings that are about what the alert is about. A second symptom's would mislead a small model.

        An alert about something else, such as latency, is put down to whatever is past its limit.
        """
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", self._alert)
        about = set(terms(words)) & set().union(*map(_subjects, self._readings))
        about = about or {term for step in self._readings if self._is_amiss(step) for term in _subjects(step)}
        return [step for step in self._readings if about & _subjects(step)]

    def _is_amiss(self, step: Step) -> bool:
        return by_health(step, self.tools.get(step.tool)) in ("warning", "critical") or bool(
            step.values.get("down")
        )

    def prompt(self, reflecting: bool) -> Prompt | Answer | Unable:
        if not (suspects := list(filter(_names_a_suspect, self._bearing))):
            symptoms = [step.lead for step in self._bearing or self._readings[:1]]
            return Answer(" ".join([_ONLY_SYMPTOMS, *symptoms])) if symptoms else Unable(_NO_EVIDENCE)
        notes = notes_on(suspects[:_MOST_NOTES], self.tools, self.router.phrase(""))
        request = "\n".join([f"Alert: {self._alert}", *notes]) + "\nCopy the figures exactly." * reflecting
        return Prompt(few_shot(_SYSTEM, _EXAMPLES, request), opening=_OPENING, max_tokens=120)

    def read(self, reply: str) -> Answer:
        # A ranking goes on to the runners-up, which are not to blame.
        return Answer(re.sub(r", then .*", ".", drafts.tidied(reply), flags=re.DOTALL))


def _names_a_suspect(step: Step) -> bool:
    """A process, a file, an error or a target."""
    if step.tool == "top_processes":
        return (
            step.params.get("sort_by") == "memory" or step.values.get("top_cpu_percent", 0) >= _BUSY_PERCENT
        )
    return any(step.values.get(name) for name in ("largest_bytes", "errors", "down"))


def _subjects(step: Step) -> set[str]:
    if "down" in step.values:
        return set(terms("target scrape down exporter"))
    by_process = {"cpu": "query_cpu_usage", "memory": "query_mem_usage"}
    tool = (
        by_process.get(step.params.get("sort_by", "cpu"), "") if step.tool == "top_processes" else step.tool
    )
    return set(terms(_SUBJECTS.get(tool, "")))
