"""The report on an investigation. The program writes all of it, but for the part marked as inferred."""

from collections.abc import Iterable
from textwrap import indent

from opsagent.agent.actor import REPEATED
from opsagent.clients.runbooks.quoting import quotes_in, render
from opsagent.core.readings import Json
from opsagent.core.records import Run, Step
from opsagent.core.text import one_line


def report(run: Run) -> str:
    """Made from the run alone, so a stored run gives the same report."""
    return "\n\n".join(filter(None, [what_was_found(run), next_steps(run)]))


def next_steps(run: Run, chars: int | None = None) -> str:
    """The report's last part. `chars` is the room for the runbooks."""
    if not run.model or not any(step.tool == "alerts" for step in run.steps):
        return ""
    lacking = [
        step.observation.replace("\n\n", "\n")
        for step in run.steps
        if step.tool == "runbook" and not step.turn and step.status != "ok"
    ]
    text = "\n\n".join(filter(None, [*lacking, render(quotes_in(run.steps), chars)]))
    return f"== Next steps (quoted from the runbook, not run) ==\n{text}" if text else ""


def what_was_found(run: Run) -> str:
    firing = next((step for step in run.steps if step.tool == "alerts"), None)
    if not firing or not run.model:
        return run.answer or ""
    readings = [
        step for step in run.steps if step is not firing and step.tool != "runbook" and not step.estimate
    ]
    summed_up = run.report or {}
    parts = {
        "Firing": firing.observation.replace("\n\n", "\n"),
        "Observed (by tools)": _observed(readings, summed_up.get("ruled_out", [])),
        "Inferred (by the model; not measured)": indent(_inferred(run), "  "),
        "Ruled out": _listed(summed_up.get("ruled_out", [])),
        "Earlier (history; not today's evidence)": _listed(map(_earlier, summed_up.get("earlier", []))),
    }
    return "\n\n".join(f"== {heading} ==\n{text}" for heading, text in parts.items() if text)


def _listed(lines: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(f"- {one_line(line, 600)}" for line in lines))


def _earlier(run: Json) -> str:
    approved = f" Approved then: {', '.join(run['actions'])}." if run["actions"] else ""
    return f"{run['started'][:16].replace('T', ' ')} UTC, run {run['id']}: {run['cause']}{approved}"


def _observed(steps: list[Step], ruled_out: list[str]) -> str:
    lines = [_lead(step) for step in steps if step.succeeded and step.lead not in ruled_out]
    lines += [one.summary for step in steps for one in step.findings[:3] if one.summary not in step.lead]
    lines += [
        f"Not collected, {step.reason if step.reason and not step.turn else step.tool}: {step.lead}"
        for step in steps
        if not step.succeeded and step.observation != REPEATED
    ]
    return _listed(lines) or "Nothing was collected."


def _lead(step: Step) -> str:
    # The output of a user's tool, which the model chose, need not name its subject.
    return f"{one_line(step.label, 160)}: {step.lead}" if step.turn else step.lead


def _inferred(run: Run) -> str:
    if run.status != "answered":
        return f"No cause was found. {run.error or run.answer or ''}".strip()
    doubt = f"\nNo tool showed these figures: {', '.join(run.unverified)}" if run.unverified else ""
    return f"{run.answer}{doubt}"
