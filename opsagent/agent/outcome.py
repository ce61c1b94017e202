"""How a run ends, and what the program says beside the answer whatever the model wrote."""

from opsagent.agent.actor import REPEATED
from opsagent.agent.state import State
from opsagent.core.records import Run, RunStatus
from opsagent.core.text import one_line
from opsagent.evidence.claims import assumptions, unverified
from opsagent.models.protocol.parse import Answer


def answer(state: State, reply: Answer) -> None:
    run = state.run
    # Only a check has conditions to hold a model's verdict to.
    run.status, run.answer, run.verdict = "answered", reply.text, reply.verdict if run.kind != "ask" else None
    run.unverified = _unverified(state, reply.text)
    # A check's verdict does not rest on the lines that the model chose.
    run.unsure = reply.unsure and run.kind != "check"
    if run.kind == "check":
        from opsagent.evidence.verdicts import rule

        rule(run, state.conditions, state.tools, state.now, state.max_age)
    # A check's summary is one line about health, and its run is still in doubt.
    if run.unmade and run.kind != "check" and not reply.composed:
        run.answer = "\n".join(
            [*_unmade(run), "", f"The model's answer, which may overlook that: {run.answer}"]
        )


def _unmade(run: Run) -> list[str]:
    """What became of the changes, from their steps: a model may claim one that it only asked for."""
    made = [step.label for step in run.steps if step.mutates and step.succeeded]
    started = [step for step in run.unmade if step.may_have_run]
    if made:
        opening = f"Not every change was made. Made: {', '.join(made)}."
    elif any(step.partial for step in started):
        opening = "It is not known whether anything changed."
    else:
        opening = "Nothing was changed, as far as is known." if started else "Nothing was changed."
    lines = [f"- {step.label} ({step.status}): {one_line(step.observation, 300)}" for step in run.unmade]
    return [opening, *lines]


def unable(state: State, why: str) -> None:
    run = state.run
    run.status, run.answer, run.verdict = "incomplete", why, None
    run.unverified = _unverified(state, why)


def _unverified(state: State, text: str) -> list[str]:
    return unverified(text, _questions(state), state.evidence, state.now.date())


def _questions(state: State) -> str:
    return "\n".join(run.question for run in (*state.earlier, state.run))


def reflection(figures: list[str]) -> str:
    return (
        f"No observation supports {', '.join(figures)} in your answer. Get each figure from a tool, "
        "or answer again with only what the observations show, each figure with its own subject and quantity."
    )


def stop(run: Run, status: RunStatus, why: str) -> None:
    """End a run that has no accepted answer. After an error, a draft that was sent back stays, marked."""
    run.status, run.error = status, why
    if status == "incomplete":
        run.answer, run.unverified = None, []
    leads = dict.fromkeys(
        f"- {step.label}: {one_line(step.lead, 300)}" for step in run.steps if step.succeeded
    )
    if leads and status == "incomplete":
        run.answer = "\n".join(["No conclusion was reached. The tools showed:", *leads])


def add_warnings(state: State) -> None:
    run = state.run
    for step in run.steps:
        run.warnings += [f"{step.label}: {warning}" for warning in step.warnings]
        if not step.succeeded and step.observation != REPEATED:
            run.warnings.append(f"{step.label} failed ({step.status}): {one_line(step.observation, 300)}")
        elif step.estimate:
            run.warnings.append(f"{step.label} is a model's estimate, not a measurement.")
    run.warnings += assumptions(_questions(state), state.evidence, state.now.date())
    if run.status == "answered" and not state.evidence:
        run.warnings.append("No tool was called, so this answer rests on no evidence.")
    run.warnings = list(dict.fromkeys(run.warnings))
