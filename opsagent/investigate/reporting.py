"""The report on an investigation. The program writes all of it, but for the part marked as inferred."""

from collections.abc import Iterable
from textwrap import indent

from opsagent.clients.runbooks.quoting import quotes_in, render
from opsagent.core.readings import Json
from opsagent.core.records import Run
from opsagent.core.text import one_line

_RUNBOOK_CHARS = 1800
"""So that the report fits a screen."""


def report(run: Run, verbose: bool = False) -> str:
    """Made from the run alone, so a stored run gives the same report."""
    parts = [what_was_found(run, verbose), next_steps(run, None if verbose else _RUNBOOK_CHARS)]
    return "\n\n".join(filter(None, parts))


def next_steps(run: Run, chars: int | None = None) -> str:
    """The report's last part. `chars` is the room for the runbooks."""
    if not run.report:
        return ""
    lacking = [
        step.observation.replace("\n\n", "\n")
        for step in run.steps
        if step.tool == "runbook" and not step.turn and step.status != "ok"
    ]
    text = "\n\n".join(filter(None, [*lacking, render(quotes_in(run.steps), chars)]))
    return f"== Next steps (quoted from the runbook, not run) ==\n{text}" if text else ""


def what_was_found(run: Run, verbose: bool = False) -> str:
    """The cause comes first."""
    searched = next((step for step in run.steps if step.report and not step.turn), None)
    if not searched or not run.report:
        return run.answer or ""
    told = {finding["summary"] for key in ("chain", "candidates") for finding in run.report.get(key, [])}
    earlier = run.report.get("earlier", [])
    parts = {
        "Inferred (by the model; not measured)": indent(_inferred(run), "  ") if run.model else "",
        "Earlier (history; not today's evidence)": _listed(
            map(_earlier, earlier if verbose else earlier[:1])
        ),
    }
    if run.environment:
        # They tell of the environments that were left aside, and of any that could not be read.
        parts["Warnings"] = _listed(run.steps[0].warnings)
    if verbose:
        others = (finding["summary"] for key in ("evidence", "besides") for finding in run.report[key])
        parts |= {
            "Firing": run.steps[0].observation.replace("\n\n", "\n"),
            "Also observed": _listed(summary for summary in others if summary not in told),
            "Ruled out": _listed(run.report["ruled_out"]),
            "Not checked": _listed(run.report["unchecked"]),
        }
    return "\n\n".join(
        [searched.observation, *(f"== {heading} ==\n{text}" for heading, text in parts.items() if text)]
    )


def _listed(lines: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(f"- {one_line(line, 600)}" for line in lines))


def _earlier(run: Json) -> str:
    approved = f" Approved then: {', '.join(run['actions'])}." if run["actions"] else ""
    return f"{run['started'][:16].replace('T', ' ')} UTC, run {run['id']}: {run['cause']}{approved}"


def _inferred(run: Run) -> str:
    if run.status != "answered":
        return f"The model added nothing. {run.error or run.answer or ''}".strip()
    doubt = f"\nNo tool showed these figures: {', '.join(run.unverified)}" if run.unverified else ""
    return f"{run.answer}{doubt}"
