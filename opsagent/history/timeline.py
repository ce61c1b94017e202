"""A run as a Markdown timeline, for a post-mortem. What people, models and tools wrote stays literal text."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from opsagent.core.records import Run, Step
from opsagent.core.text import one_line
from opsagent.language.amounts import span

# What Markdown or HTML could act on. An underscore inside a word is inert.
_MARKUP = re.compile(
    r"[\\`*<\[\]#|~$@]|&\w+;|(?<!\w)_|://|www\.|^\s*(?:[-+>=]|\d+[.)]\s)|^[ \t]", re.MULTILINE
)


def timeline(runs: Sequence[Run], zone: tzinfo) -> str:
    """The last of `runs`, after those that it follows."""
    run = runs[-1]
    facts = {
        "Run": run.id,
        "Started": f"{local_time(run.started, zone):%Y-%m-%d %H:%M:%S %Z}",
        "Took": span(run.usage.seconds) if run.usage.seconds else None,
        "Status": standing(run),
        "Conditions": "; ".join(run.stated),
        "Verdict": run.verdict,
        "Model": run.model,
    }
    parts = [
        f"# {inline(one_line(run.question, 200))}",
        "\n".join(f"- **{name}:** {inline(fact)}" for name, fact in facts.items() if fact),
        "## Timeline",
    ]
    for one in runs:
        parts += [f"### {_when(one.started, zone)} Asked", _block(one.question)]
        for step in one.steps:
            parts += _step(step, zone)
        if one is not run:
            parts += [f"### Outcome: {standing(one)}", *_outcome(one)]
    return "\n\n".join([*parts, "## Conclusion", *_outcome(run)])


def standing(run: Run) -> str:
    return "answered, in doubt" if run.status == "answered" and run.in_doubt else run.status


def local_time(timestamp: str, zone: tzinfo) -> datetime:
    return datetime.fromisoformat(timestamp).astimezone(zone)


def _when(timestamp: str, zone: tzinfo) -> str:
    return f"{local_time(timestamp, zone):%Y-%m-%d %H:%M:%S}" if timestamp else "Time unknown:"


def _step(step: Step, zone: tzinfo) -> list[str]:
    parts = [f"### {_when(step.started, zone)} {code(step.label)}: {step.status}"]
    if step.reason:
        parts.append(f"The model's reason: {inline(step.reason)}")
    return [*parts, _fenced(step.observation)]


def _outcome(run: Run) -> list[str]:
    notes = [f"- **Warning:** {inline(warning)}" for warning in run.warnings]
    if run.unverified:
        notes.insert(0, f"- **Unverified, as no tool showed it:** {inline(', '.join(run.unverified))}")
    if run.error:
        notes.insert(0, f"- **Error:** {inline(run.error)}")
    return [_block(run.answer or "There is no answer."), *(["\n".join(notes)] if notes else [])]


def inline(text: str) -> str:
    return code(text) if _MARKUP.search(text) else " ".join(text.split())


def _block(text: str) -> str:
    return _fenced(text) if _MARKUP.search(text) or not text.isprintable() else text


def code(text: str) -> str:
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{' '.join(text.split())}{pad}{ticks}"


def _fenced(text: str) -> str:
    ticks = _ticks(text, 3)
    return f"{ticks}text\n{text.strip()}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
