"""Slack's text in both directions.

All that a tool, a model or a person wrote goes out as `plain_text`, in which Slack makes no mention, link or format.
Only the link to the run is `mrkdwn`.
"""

import re
from collections.abc import Iterator

from opsagent.core.masking import CONTROL
from opsagent.core.readings import Json
from opsagent.core.records import Run, call_label
from opsagent.core.text import one_line

APPROVE, DENY = "approve", "deny"
_SECTION_CHARS = 3000
"""Slack's limit."""
_SECTIONS = 3
_NOTES, _NOTE_CHARS = 5, 300


def question_in(text: str, bot: str) -> str:
    """As it was typed, without the mention of `bot`."""

    def typed(match: re.Match[str]) -> str:
        target, _, label = match[1].partition("|")
        if target == f"@{bot}":
            return ""
        if target.startswith(("@", "#", "!")):
            return target[0].replace("!", "@") + (label.lstrip("@#") or target[1:])
        # Slack makes a link of anything like a host's name, and keeps what was typed as the label.
        return (
            label if label and target.rstrip("/").endswith(label.rstrip("/")) else f"{label} {target}".strip()
        )

    text = re.sub(r"<([^<>]*)>", typed, text)
    return (
        text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip().lstrip(",:，：").strip()
    )


def notice(text: str) -> Json:
    return _message(text, [])


def answer(run: Run, link: str, text: str = "") -> Json:
    """The answer leads, and what puts it in doubt follows however long it is."""
    doubts = []
    if run.unverified:
        doubts.append(f"Unverified, as no tool showed it: {', '.join(run.unverified)}")
    elif run.in_doubt:
        doubts.append("In doubt: the run shows why.")
    if run.status != "answered" and run.answer:
        doubts.append(f"This is incomplete. {run.error or ''}")
    doubts += run.warnings
    if len(doubts) > _NOTES:
        doubts[_NOTES - 1 :] = [f"The run has {len(doubts) - _NOTES + 1} more warnings."]
    about = [run.question] if run.kind == "investigate" else []
    if run.environment:
        about.append(f"Environment: {run.environment}")
    text = text or (run.answer or "").strip() or f"No answer. {run.error or ''}"
    return _message(text, [*doubts, *about], link)


def approval(request: Json, link: str, outcome: str = "") -> Json:
    """With no `outcome` it has the buttons. A change that does not fit cannot be approved from here."""
    parts = [f"Approve this change?\n{call_label(request['tool'], request['params'])}", request["preview"]]
    text = "\n\n".join(filter(None, parts))
    is_whole = len(_sections(text)) <= _SECTIONS
    notes = [f"The model's reason: {request['reason']}"] if request["reason"] else []
    if not is_whole:
        notes.append("It is too long to show here, so it can be approved only on the page.")
    body = _message(text, notes, link)
    if outcome:
        return decided(body, outcome)
    buttons = [_button("Approve", APPROVE, request["id"], "primary")] if is_whole else []
    body["blocks"].append(
        {"type": "actions", "elements": [*buttons, _button("Deny", DENY, request["id"], "danger")]}
    )
    return body


def decided(body: Json, outcome: str) -> Json:
    """`outcome` is our own words, so it may name a member."""
    blocks = [block for block in body["blocks"] if block["type"] != "actions"]
    return body | {"blocks": [*blocks, {"type": "section", "text": _markup(outcome)}]}


def _message(text: str, notes: list[str], link: str = "") -> Json:
    sections = _sections(text)
    if len(sections) > _SECTIONS:
        notes = [*notes, "The rest is in the run."]
    blocks: list[Json] = [{"type": "section", "text": _plain(section)} for section in sections[:_SECTIONS]]
    blocks += [
        {"type": "context", "elements": [_plain(_escaped(one_line(note, _NOTE_CHARS)))]} for note in notes
    ]
    if link:
        blocks.append({"type": "context", "elements": [_markup(f"<{_escaped(link)}|Open the run>")]})
    # The text is what a notification shows.
    return {"text": sections[0], "blocks": blocks}


def _sections(text: str) -> list[str]:
    """Escaped, and split between lines where it can be. One more than are shown means that there is more."""
    sections = [""]
    for piece in _pieces(text.strip()[: (_SECTIONS + 1) * _SECTION_CHARS]):
        if len(sections[-1]) + len(piece) > _SECTION_CHARS:
            sections.append("")
        sections[-1] += piece
    kept = [section.strip("\n") for section in sections if section.strip()]
    is_cut = len(text.strip()) > (_SECTIONS + 1) * _SECTION_CHARS
    return kept + ["..."] * (_SECTIONS + 1 - len(kept)) if is_cut else kept


def _pieces(text: str) -> Iterator[str]:
    for line in text.splitlines(keepends=True):
        if len(whole := _escaped(line)) <= _SECTION_CHARS:
            yield whole
        else:  # between words, so that neither a figure nor an escape is cut in two
            yield from map(_escaped, re.findall(r"\S{1,200}\s?|\s", line))


def _escaped(text: str) -> str:
    visible = CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    return visible.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _plain(escaped: str) -> Json:
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _markup(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _button(label: str, action: str, approval_id: str, style: str) -> Json:
    return {
        "type": "button",
        "text": _plain(label),
        "action_id": action,
        "value": approval_id,
        "style": style,
    }
