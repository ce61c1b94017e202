"""What a small model is shown of a step: its lead, and the lines of detail that the question points at."""

import re
from collections.abc import Mapping, Sequence

from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.superlatives import asked_end
from opsagent.core.records import Step, as_text
from opsagent.core.text import one_line
from opsagent.language.amounts import number
from opsagent.language.words import terms
from opsagent.tools.declaration import Tool

_ROOM = 700
_LINE = 240
_EXTRA_LINES = 3
_ROOM_FOR_INPUT = 1500


def notes_on(steps: Sequence[Step], tools: Mapping[str, Tool], question: Phrase) -> list[str]:
    return [note(step, tools.get(step.tool), question) for step in steps]


def note(step: Step, tool: Tool | None, question: Phrase) -> str:
    """A user's tool may print a bare number, so its description goes with it."""
    if tool is None or tool.is_built_in:
        return quote(step, tool, question)
    about = ", ".join(f"{name} {as_text(value)}" for name, value in step.params.items())
    return f"{tool.description.rstrip('.')}{f' ({about})' if about else ''}: {_output(step, tool, question)}"


def quote(step: Step, tool: Tool | None, question: Phrase) -> str:
    """For people."""
    if speaks_for_itself(step, tool):
        return _lead_and_more(step, question)
    if tool is None:
        return f"{step.subject}:\n{_likest(step.observation, question, _ROOM_FOR_INPUT)}"
    return f"{step.label}: {_output(step, tool, question)}"


def _output(step: Step, tool: Tool, question: Phrase) -> str:
    if tool.promql:
        return number(step.values["value"]) if "value" in step.values else _lead_and_more(step, question)
    return _likest(step.observation, question, _ROOM)


def _lead_and_more(step: Step, question: Phrase) -> str:
    lead, _, detail = step.observation.strip().partition("\n\n")
    # Words that the question has and the lead lacks, such as "swap" or "inodes".
    missing = _words(question.text) - _words(f"{lead} {step.label}")
    lines = [line for line in _sentences(detail) if missing & _words(line) and not line.endswith(":")]
    lines.sort(key=lambda line: -len(missing & _words(line)))
    wanted = [int(text) for text in question.named("number") if text.isdigit() and 1 < int(text) <= 10]
    if wanted and re.search(r"(?i)\btop\b|前|最|est\b", question.text):
        lines = [line for line in detail.splitlines() if re.search(r"\d", line)][: wanted[0]]
    else:
        lines = lines[:_EXTRA_LINES]
    lead = asked_end(lead, question.text)
    return "\n".join([_likest(lead, question, _ROOM), *(one_line(line, _LINE) for line in lines)])


def speaks_for_itself(step: Step, tool: Tool | None) -> bool:
    """Whether the observation opens with a sentence, as those of the built-in tools do."""
    if tool is None:
        return "\n\n" in step.observation and step.lead.endswith(".")
    return tool.is_built_in


def _words(text: str) -> set[str]:
    return {*terms(text), *re.findall(r"\b\d{2,}\b|\b[a-z]+-\d+\b|(?<!\w)/[\w/.-]+", text.lower())}


def _sentences(text: str) -> list[str]:
    return [
        part for line in text.splitlines() for part in re.split(r"(?<=[a-z\d)]{2}\.) (?=[A-Z])", line) if part
    ]


def _likest(text: str, question: Phrase, room: int) -> str:
    """All of a short text. Of a long one, its heading and the lines that share most with the question."""
    if len(text) <= room:
        return text.strip()
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        lines = re.split(r'(?<=[,.}]) (?=["{A-Z])', text)
    asked = _words(question.text)
    order = sorted(range(len(lines)), key=lambda n: (n > 0, -len(asked & _words(lines[n]))))
    kept: dict[int, str] = {}
    for n in order:
        line = one_line(lines[n], _LINE if kept else 2 * _LINE)
        if kept and sum(map(len, kept.values())) + len(line) > room:
            break
        kept[n] = line
    left_out = ["(other lines are left out)"] if len(kept) < len(lines) else []
    return "\n".join([*(kept[n] for n in sorted(kept)), *left_out])
