"""Sums up an investigation as data, with what was found when the same thing was investigated before."""

from contextlib import suppress

from opsagent.clients.runbooks.quoting import entries, quotes_in
from opsagent.core.database import StorageError
from opsagent.core.readings import Entity, Json
from opsagent.core.records import Run
from opsagent.core.text import one_line
from opsagent.history.store import History

_EARLIER = 3
_SEARCHED = 30
"""Among environments, most of an alert's investigations may be another's."""
_LISTS = ("chain", "candidates", "evidence", "besides", "timeline", "ruled_out", "unchecked")
_UNSEARCHED: Json = {"symptom": None, "cause": None, "confidence": "low", "action": None} | {
    key: [] for key in _LISTS
}


def add_report(run: Run, history: History) -> None:
    """From the run's last search for a cause, or the last that found one."""
    reports = [step.report for step in reversed(run.steps) if step.report]
    found = next((report for report in reports if report["cause"]), reports[0] if reports else _UNSEARCHED)
    alerts = [entity for step in run.steps[:1] for entity in step.entities if entity.kind == "alert"][:1]
    about = [*alerts, *([Entity.from_json(found["symptom"]["entity"])] if found["symptom"] else [])]
    run.report = found | {
        "about": [entity.to_json() for entity in about],
        "next_steps": [*filter(None, [found["action"]]), *entries(quotes_in(run.steps))],
        "earlier": _earlier(run, about, run.environment or found.get("environment"), history),
    }


def _earlier(run: Run, about: list[Entity], place: str | None, history: History) -> list[Json]:
    """These are history. They join no step, so no figure of theirs can pass for today's evidence."""
    with suppress(StorageError):
        found = [
            one
            for one in history.investigations(about, _SEARCHED if place else _EARLIER + 1)
            if one.id != run.id and one.status == "answered" and _place(one) == place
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


def _place(run: Run) -> str | None:
    return run.environment or (run.report or {}).get("environment")
