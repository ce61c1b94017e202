"""An incident in words: a status update for a chat channel, or a draft of its postmortem."""

from datetime import datetime, tzinfo
from textwrap import indent

from opsagent.clients.notify import disarm
from opsagent.clients.runbooks.quoting import render
from opsagent.core.readings import Reading
from opsagent.core.text import one_line
from opsagent.history.timeline import code, inline
from opsagent.language.amounts import number, percent, span
from opsagent.shift.incident import Incident

_UPDATE_ITEMS, _IMPACT_ROWS = 2, 12
_LINE_CHARS = 400


def update(incident: Incident, zone: tzinfo) -> str:
    """Plain lines, which read the same in any chat. A mention in a label pings nobody."""
    actions = [f"{_when(one.at, zone)}: {one.text}" for one in incident.timeline if one.phase == "action"]
    parts = {
        "Status": [_status(incident, zone)],
        "What is happening": [one.summary for one in incident.symptoms[:_UPDATE_ITEMS]],
        "Impact": [f"{_figure(one, zone)}." for one in incident.impact[:_UPDATE_ITEMS]] or ["Not measured."],
        "Likely cause": [incident.cause.summary if incident.cause else "Not known."],
        "Done so far": actions or ["No action is recorded."],
        # One step of a runbook, without the conditions around it, could do harm.
        "Next": [
            *(f"{text.rstrip('.')}." for text, _ in incident.next_steps[:1]),
            *(f"{quote.name}." for quote in incident.runbooks),
        ],
    }
    lines = (
        f"{title}: {' '.join(one_line(one, _LINE_CHARS) for one in texts)}"
        for title, texts in parts.items()
        if texts
    )
    return disarm("\n".join(lines))


def postmortem(incident: Incident, zone: tzinfo) -> str:
    """Markdown. What tools and people wrote stays literal text."""
    about = incident.symptoms[0] if incident.symptoms else incident.cause
    title = about.subject.label if about else one_line(incident.runs[0].question, 100)
    timeline = [f"**{_when(one.at, zone)}, {one.phase}:** {inline(one.text)}" for one in incident.timeline]
    sections = {
        "Summary": [
            _status(incident, zone),
            *(inline(one.summary) for one in incident.symptoms[:3]),
            *_spans(incident),
        ],
        "Impact": [inline(_figure(one, zone)) for one in incident.impact[:_IMPACT_ROWS]] or ["Not measured."],
        "Likely cause": _cause(incident),
        "Timeline": timeline or ["No finding has a time."],
        "Ruled out": [*map(inline, incident.ruled_out)],
        "Follow-up": [
            *(f"{inline(text)} {code(command)}" for text, command in incident.next_steps),
            # Indented this far, it is a block of literal text inside the item.
            *(f"Quoted, not run:\n\n{indent(render([quote]), ' ' * 6)}\n" for quote in incident.runbooks),
        ],
        "Open questions": [*map(inline, open_questions(incident))],
        "Sources": [f"Run {code(run.id)}: {inline(one_line(run.question, 200))}" for run in incident.runs],
    }
    body = (
        f"## {name}\n\n" + "\n".join(f"- {one}" for one in items) for name, items in sections.items() if items
    )
    return "\n\n".join([f"# Postmortem draft: {inline(title)}", *body])


def open_questions(incident: Incident) -> list[str]:
    known = {
        "What was wrong? These runs recorded no finding.": incident.symptoms
        or incident.evidence
        or incident.cause,
        "What was the cause?": incident.cause,
        "What changed first?": incident.first("change"),
        "When did it begin?": incident.first("onset"),
        "Did an alert fire, and when?": incident.first("alert"),
        "What was done? No approved action is recorded.": incident.first("action"),
        "Has it recovered, and when? A later run of alert_history would tell.": incident.recovered,
    }
    return [
        *(question for question, answer in known.items() if not answer),
        *(["Has the likely cause been confirmed?"] if incident.cause else []),
        "Who was affected, and how much?",
        *(f"Not checked: {one_line(one, _LINE_CHARS)}" for one in incident.unchecked),
        *(
            f"Run {run.id} did not finish. What did it miss?"
            for run in incident.runs
            if run.status != "answered"
        ),
    ]


def _status(incident: Incident, zone: tzinfo) -> str:
    if incident.recovered:
        return f"Resolved at {_when(incident.recovered, zone)}."
    if incident.still_firing:
        return f"Ongoing when last seen, at {_when(incident.still_firing, zone)}."
    return "No recovery is recorded."


def _spans(incident: Incident) -> list[str]:
    onset, alert = incident.first("onset"), incident.first("alert")
    pairs = {"onset to alert": (onset, alert), "alert to recovery": (alert, incident.recovered)}
    return [
        f"From {name}: {span((end - start).total_seconds())}."
        for name, (start, end) in pairs.items()
        if start and end and end > start
    ]


def _cause(incident: Incident) -> list[str]:
    others = [f"Also found: {inline(one.summary)}" for one in incident.evidence[:5]]
    if not (cause := incident.cause):
        return ["Not known.", *others]
    confirm = [f"To confirm: {code(cause.confirm)}"] if cause.confirm else []
    return [inline(cause.summary), *map(inline, cause.evidence), *confirm, *others]


def _figure(reading: Reading, zone: tzinfo) -> str:
    value = float(reading.value)
    spelt = {
        "percent": percent(value) if value >= 1 else f"{number(value)}%",
        "seconds": span(value) if value >= 1 else f"{number(1000 * value)} ms",
    }.get(reading.unit or "", f"{number(value)} {(reading.unit or '').replace('_', ' ')}".strip())
    quantity = reading.quantity.replace("_", " ") + (
        "" if reading.statistic == "now" else f" ({reading.statistic})"
    )
    subject = reading.subject.label if reading.subject else ""
    return f"{subject} {quantity} was {spelt}" + (f" at {_when(reading.at, zone)}" if reading.at else "")


def _when(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M %Z}"
