"""The records that pass between the parts: call, observation, step, run and event."""

import json
import secrets
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

StepStatus = Literal["ok", "empty", "invalid", "denied", "timeout", "error"]
RunStatus = Literal["running", "answered", "incomplete", "error"]
Verdict = Literal["ok", "warning", "critical", "unknown"]
Kind = Literal["ask", "check", "investigate"]
EventName = Literal["start", "trace", "thought", "action", "observation", "final", "error"]


@dataclass(frozen=True)
class Call:
    tool: str
    params: dict[str, Any] | str = field(default_factory=dict)
    """Text, where the model gave a bare input. The tool's declaration decides what it binds to."""
    reason: str = ""


@dataclass(frozen=True)
class Chart:
    label: str
    points: list[tuple[float, float]]
    """Unix time and value, thinned to what a small chart can show."""


@dataclass(frozen=True)
class Result:
    """What a runner returns.

    `text` opens with its lead: a short sentence that names its subject and answers the usual question by
    itself. Any detail follows after a blank line. A small model is shown little more than the lead.
    """

    text: str
    values: dict[str, float] = field(default_factory=dict)
    status: StepStatus = "ok"
    subject: str = ""
    """What was looked at, such as "db-1 on 2024-10-01"."""
    warnings: list[str] = field(default_factory=list)
    partial: bool = False
    """Some of what was asked for is missing or stale, so the values cannot show that all is well."""
    charts: list[Chart] = field(default_factory=list)
    skipped_bytes: int = 0
    """Output that the runner already dropped from the middle of `text`."""


@dataclass(frozen=True)
class Step:
    reason: str
    tool: str
    params: dict[str, Any]
    status: StepStatus
    observation: str
    values: dict[str, float] = field(default_factory=dict)
    subject: str = ""
    warnings: list[str] = field(default_factory=list)
    partial: bool = False
    estimate: bool = False
    """A second model's guess, which is never evidence for a verdict."""
    charts: list[Chart] = field(default_factory=list)
    turn: int = 0
    """The model's turn that asked for it. 0 is evidence gathered before the first."""
    started: str = ""
    seconds: float = 0.0

    @property
    def succeeded(self) -> bool:
        return self.status in ("ok", "empty")

    @property
    def lead(self) -> str:
        return self.observation.strip().partition("\n\n")[0]

    @property
    def label(self) -> str:
        return call_label(self.tool, self.params)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Step":
        charts = [Chart(chart["label"], [(t, v) for t, v in chart["points"]]) for chart in data["charts"]]
        return cls(**{**data, "charts": charts})


@dataclass
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass
class Run:
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    question: str = ""
    status: RunStatus = "running"
    answer: str | None = None
    verdict: Verdict | None = None
    unverified: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    steps: list[Step] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    kind: Kind = "ask"
    model: str = ""
    started: str = field(default_factory=timestamp)
    follows: str | None = None
    """The run that this one is a follow-up to."""

    @property
    def in_doubt(self) -> bool:
        all_failed = bool(self.steps) and not any(step.succeeded for step in self.steps)
        return bool(self.unverified) or all_failed

    @property
    def exit_code(self) -> int:
        if self.status != "answered":
            return 1
        return 3 if self.in_doubt else 0

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Run":
        steps = [Step.from_json(step) for step in data["steps"]]
        return cls(**{**data, "steps": steps, "usage": Usage(**data["usage"])})


@dataclass(frozen=True)
class Event:
    """One item of the stream that the terminal draws, the server sends and the history stores.

    start        the run's fields so far, and system
    trace        turn, prompt, reply, wire, usage so far, and system where it has changed
    thought      turn, text
    action       turn, index, tool, params, reason, mutates; index is the step's place in the run
    observation  index, and the step's fields
    error        message; a final event still follows
    final        the run's fields; always the last
    """

    name: EventName
    data: dict[str, Any]

    @classmethod
    def final(cls, run: Run) -> "Event":
        return cls("final", asdict(run))


def by_name(params: dict[str, Any] | str) -> dict[str, Any]:
    """As a step holds them. A bare input that no declaration could bind is called `input`."""
    return params if isinstance(params, dict) else {"input": params}


def call_label(tool: str, params: dict[str, Any] | str) -> str:
    """A call on one line, for people: `query_cpu_usage(host=db-1)`."""
    if isinstance(params, str):
        return f"{tool}({params})"
    return f"{tool}({', '.join(f'{name}={as_text(value)}' for name, value in params.items())})"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)


def to_json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent)
