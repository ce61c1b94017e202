"""Sums up an investigation as data, with what was found when the same thing was investigated before."""

from contextlib import suppress

from opsagent.clients.runbooks.quoting import entries, quotes_in
from opsagent.core.database import StorageError
from opsagent.core.readings import Entity, Json
from opsagent.core.records import Run
from opsagent.core.text import one_line
from opsagent.evidence.causes import conclude
from opsagent.history.store import History

_EARLIER = 3


def add_report(run: Run, history: History) -> None:
    """For an investigation, and for a question that was followed to a cause."""
    conclusion = conclude(run.question, run.steps)
    alerts = [one for step in run.steps[:1] for one in step.entities if one.kind == "alert"][:1]
    about = [*alerts, *([conclusion.symptom.subject] if conclusion.symptom else [])]
    confirming = [one.confirm for one in (conclusion.cause, *conclusion.evidence) if one and one.confirm]
    run.report = (run.report or conclusion.to_json()) | {
        "about": [one.to_json() for one in about],
        "next_steps": [
            *({"text": "Confirm the finding", "command": text} for text in dict.fromkeys(confirming[:1])),
            *entries(quotes_in(run.steps)),
        ],
        "earlier": _earlier(run, about, history),
    }


def _earlier(run: Run, about: list[Entity], history: History) -> list[Json]:
    """These are history. They join no step, so no figure of theirs can pass for today's evidence."""
    with suppress(StorageError):
        found = [
            one
            for one in history.investigations(about, _EARLIER + 1)
            if one.id != run.id and one.status == "answered"
        ]
        return [
            {
                "id": one.id,
                "started": one.started,
                "cause": ((one.report or {}).get("cause") or {}).get("summary")
                or one_line(one.answer or "", 300),
                "actions": [
                    step.label for step in one.steps if (step.approval or {}).get("decision") == "approved"
                ],
            }
            for one in found[:_EARLIER]
        ]
    return []
