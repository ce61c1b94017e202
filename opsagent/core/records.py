"""The records that pass between the parts: call, result, step, run and event.

Stored and printed JSON is written key by key, so that renaming a field cannot change a format. A key that an
earlier release did not write is optional when it is read.

Of a Result, code reads only the data:

- `readings`: subject, quantity, value, unit, statistic and time.
- `named`: the readings that become the step's `values`, so the two cannot differ.
- `findings`: a symptom, a change or a cause, with any remedy.
- `gaps`: what was asked about and not read. Any makes the result partial.
- `report`: a search for a cause, summed up. It becomes the run's.
- `entities`, `next_calls`, `verbatim`: the things seen; reads that would say more; text never to reword.
"""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from opsagent.core.readings import Entity, Finding, Gap, Json, Reading

StepStatus = Literal["ok", "empty", "invalid", "denied", "timeout", "error"]
RunStatus = Literal["running", "answered", "incomplete", "error"]
Verdict = Literal["ok", "warning", "critical", "unknown"]
Kind = Literal["ask", "check", "investigate"]
EventName = Literal["start", "trace", "delta", "thought", "action", "observation", "final", "error"]


@dataclass(frozen=True)
class Call:
    tool: str
    params: dict[str, Any] | str = field(default_factory=dict)
    """Text, where the model gave a bare input. The tool's declaration decides what it binds to."""
    reason: str = ""
    preview: str = ""
    """What a change would do, for whoever is asked to approve it. Only the dispatcher sets it."""
    effect: str = ""
    """Likewise, the `effect` of that preview's plan."""
    native: Json | None = None
    """For a native tool call: its `id`, and the fields of the model's message that the server wants back."""

    def to_json(self) -> Json:
        return {"tool": self.tool, "params": self.params, "reason": self.reason}

    @classmethod
    def from_json(cls, data: Json) -> "Call":
        return cls(data["tool"], data["params"], data["reason"])


@dataclass(frozen=True)
class Chart:
    label: str
    points: list[tuple[float, float]]
    """Unix time and value, thinned to what a small chart can show."""
    unit: str | None = None

    def to_json(self) -> Json:
        return {"label": self.label, "points": [list(point) for point in self.points], "unit": self.unit}

    @classmethod
    def from_json(cls, data: Json) -> "Chart":
        return cls(data["label"], [(time, value) for time, value in data["points"]], data.get("unit"))


@dataclass(frozen=True)
class Plan:
    """What a preview worked out. The change is given it, so that it works nothing out again."""

    effect: str
    """Names the change, and is the same however the call spelt it."""
    detail: object


@dataclass(frozen=True)
class Result:
    """What a tool returns. Code decides by its readings, entities and findings, and never by its text.

    `text` is for people and models, and opens with its lead: a short sentence that names its subject and
    answers the usual question by itself. Any detail follows after a blank line.
    """

    text: str
    values: dict[str, float] = field(default_factory=dict)
    """The numbers in a user's tool's output. A tool that has readings gives `named` instead."""
    status: StepStatus = "ok"
    subject: str = ""
    """What was looked at, such as "db-1 on 2024-10-01"."""
    warnings: list[str] = field(default_factory=list)
    partial: bool = False
    """Some of what was asked for is missing or stale, so the values cannot show that all is well."""
    charts: list[Chart] = field(default_factory=list)
    skipped_bytes: int = 0
    """Output that the runner already dropped from the middle of `text`."""
    readings: list[Reading] = field(default_factory=list)
    """The one that the lead is about comes first."""
    entities: list[Entity] = field(default_factory=list)
    """What it saw, the most notable first. The subjects of its readings and findings are added for it."""
    findings: list[Finding] = field(default_factory=list)
    """The best explanation first. None where all is well."""
    next_calls: list[Call] = field(default_factory=list)
    """Read-only calls that would say more about what it found, the most telling first, each with its reason."""
    verbatim: list[str] = field(default_factory=list)
    """Commands and quotes that an answer must not paraphrase."""
    gaps: list[Gap] = field(default_factory=list)
    """What was asked about and could not be read. A result with any is partial."""
    report: Json | None = None
    """A search for a cause, summed up. It becomes its run's."""
    plan: Plan | None = None
    """Only from a preview."""
    named: InitVar[Mapping[str, Reading | None] | None] = None
    """The readings that `values` shows, by their keys there. Any that `readings` lacks are added at its end."""

    def __post_init__(self, named: Mapping[str, Reading | None] | None) -> None:
        if given := {key: reading for key, reading in (named or {}).items() if reading}:
            numbers = {
                key: reading.value for key, reading in given.items() if not isinstance(reading.value, str)
            }
            lacking = [reading for reading in dict.fromkeys(given.values()) if reading not in self.readings]
            object.__setattr__(self, "values", self.values | numbers)
            object.__setattr__(self, "readings", [*self.readings, *lacking])


@dataclass(frozen=True)
class Step:
    """A call with its result, masked and cut to size. `observation` is the result's text."""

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
    readings: list[Reading] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    next_calls: list[Call] = field(default_factory=list)
    verbatim: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    mutates: bool = False
    """It asked for a change, other than by repeating an earlier step."""
    report: Json | None = None
    approval: Json | None = None
    """For a change: the `decision`, its `time` and `source`, and the `params`, `preview` and `effect` decided on."""
    native: Json | None = None
    """For a native tool call: its `id`, and the fields of the model's message that the server wants back."""

    @property
    def succeeded(self) -> bool:
        return self.status in ("ok", "empty")

    @property
    def may_have_run(self) -> bool:
        # A change with no approval ended at its preview. An earlier release recorded none, nor `mutates`.
        never_asked = self.mutates and not (self.approval or self.partial)
        return self.status not in ("invalid", "denied") and not never_asked

    def makes_good(self, failed: "Step") -> bool:
        """Whether this later change does what that one did not."""
        if self.tool != failed.tool or not self.succeeded:
            return False
        if failed.status == "invalid":  # a later turn has seen why, and corrected it
            return self.turn > failed.turn
        ours, theirs = self.approval or {}, failed.approval or {}
        return self.params == failed.params or any(
            theirs.get(key) and theirs[key] == ours.get(key) for key in ("params", "effect")
        )

    @property
    def lead(self) -> str:
        return self.observation.strip().partition("\n\n")[0]

    @property
    def label(self) -> str:
        return call_label(self.tool, self.params)

    def to_json(self) -> Json:
        return {
            "reason": self.reason,
            "tool": self.tool,
            "params": self.params,
            "status": self.status,
            "observation": self.observation,
            "values": self.values,
            "subject": self.subject,
            "warnings": self.warnings,
            "partial": self.partial,
            "estimate": self.estimate,
            "charts": [one.to_json() for one in self.charts],
            "turn": self.turn,
            "started": self.started,
            "seconds": self.seconds,
            "readings": [one.to_json() for one in self.readings],
            "entities": [one.to_json() for one in self.entities],
            "findings": [one.to_json() for one in self.findings],
            "next_calls": [one.to_json() for one in self.next_calls],
            "verbatim": self.verbatim,
            "gaps": [gap.to_json() for gap in self.gaps],
            "mutates": self.mutates,
            **({"report": self.report} if self.report else {}),
            "approval": self.approval,
            **({"native": self.native} if self.native else {}),
        }

    @classmethod
    def from_json(cls, data: Json) -> "Step":
        return cls(
            reason=data["reason"],
            tool=data["tool"],
            params=data["params"],
            status=data["status"],
            observation=data["observation"],
            values=data["values"],
            subject=data["subject"],
            warnings=data["warnings"],
            partial=data["partial"],
            estimate=data["estimate"],
            charts=[Chart.from_json(one) for one in data["charts"]],
            turn=data["turn"],
            started=data["started"],
            seconds=data["seconds"],
            readings=[Reading.from_json(one) for one in data.get("readings", [])],
            entities=[Entity.from_json(one) for one in data.get("entities", [])],
            findings=[Finding.from_json(one) for one in data.get("findings", [])],
            next_calls=[Call.from_json(one) for one in data.get("next_calls", [])],
            verbatim=data.get("verbatim", []),
            gaps=[Gap.from_json(gap) for gap in data.get("gaps", [])],
            mutates=data.get("mutates", bool(data.get("approval"))),
            report=data.get("report"),
            approval=data.get("approval"),
            native=data.get("native"),
        )


@dataclass
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0

    def to_json(self) -> Json:
        return {
            "prompt_tokens": self.prompt_tokens,
            "cached_tokens": self.cached_tokens,
            "completion_tokens": self.completion_tokens,
            "seconds": self.seconds,
        }

    @classmethod
    def from_json(cls, data: Json) -> "Usage":
        return cls(data["prompt_tokens"], data["cached_tokens"], data["completion_tokens"], data["seconds"])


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
    advice: str | None = None
    """The end of `error`, where that is advice for someone with a terminal and the config."""
    steps: list[Step] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    kind: Kind = "ask"
    model: str = ""
    started: str = field(default_factory=timestamp)
    follows: str | None = None
    """The run that this one is a follow-up to."""
    condition: Json | None = None
    """What a health question was judged by."""
    healthy_if: list[dict[str, str]] = field(default_factory=list)
    """Its conditions, as the model stated them."""
    report: Json | None = None
    """An investigation's conclusion: `cause`, `evidence`, `timeline`, `ruled_out`, `unchecked` and `next_steps`."""
    environment: str | None = None
    """The one that the run was limited to."""
    confidence: float | None = None
    """How likely a guided model found its own choices, where its backend tells."""
    unsure: bool = False
    """The answer may not be to what was asked, and says why."""

    @property
    def never_began(self) -> bool:
        """It was stored while it was queued, or with the reason why it could not begin."""
        return not (self.model or self.steps or self.answer)

    @property
    def stated(self) -> list[str]:
        """Its conditions, as calls."""
        return [call_label("healthy_if", one) for one in self.healthy_if]

    @property
    def unmade(self) -> list[Step]:
        """The changes that were asked for, and are not known to have been made."""
        return [
            step
            for index, step in enumerate(self.steps)
            if step.mutates and not step.succeeded
            if not any(later.makes_good(step) for later in self.steps[index + 1 :])
        ]

    @property
    def in_doubt(self) -> bool:
        all_failed = bool(self.steps) and not any(step.succeeded for step in self.steps)
        # A model that went on from there may have found its answer elsewhere.
        rests_on_a_search = self.kind == "investigate" or bool(self.steps and self.steps[-1].report)
        has_no_cause = (
            rests_on_a_search and "confidence" in (self.report or {}) and not (self.report or {})["cause"]
        )
        return bool(self.unverified or self.unmade or self.unsure) or all_failed or has_no_cause

    @property
    def exit_code(self) -> int:
        if self.status != "answered":
            return 1
        return 3 if self.in_doubt else 0

    def to_json(self) -> Json:
        return {
            "id": self.id,
            "question": self.question,
            "status": self.status,
            "answer": self.answer,
            "verdict": self.verdict,
            "unverified": list(self.unverified),
            "in_doubt": self.in_doubt,
            "warnings": list(self.warnings),
            "error": self.error,
            **({"advice": self.advice} if self.advice else {}),
            "steps": [one.to_json() for one in self.steps],
            "usage": self.usage.to_json(),
            "kind": self.kind,
            "model": self.model,
            "started": self.started,
            "follows": self.follows,
            "condition": self.condition,
            **({"healthy_if": self.healthy_if} if self.healthy_if else {}),
            "report": self.report,
            **({"environment": self.environment} if self.environment else {}),
            **({"confidence": self.confidence} if self.confidence is not None else {}),
            **({"unsure": True} if self.unsure else {}),
        }

    @classmethod
    def from_json(cls, data: Json) -> "Run":
        return cls(
            id=data["id"],
            question=data["question"],
            status=data["status"],
            answer=data["answer"],
            verdict=data["verdict"],
            unverified=data["unverified"],
            warnings=data["warnings"],
            error=data["error"],
            advice=data.get("advice"),
            steps=[Step.from_json(one) for one in data["steps"]],
            usage=Usage.from_json(data["usage"]),
            kind=data["kind"],
            model=data["model"],
            started=data["started"],
            follows=data["follows"],
            condition=data.get("condition"),
            healthy_if=data.get("healthy_if", []),
            environment=data.get("environment"),
            confidence=data.get("confidence"),
            unsure=data.get("unsure", False),
            report=data.get("report"),
        )


@dataclass(frozen=True)
class Event:
    """One item of the stream that the terminal draws, the server sends and the history stores.

    start        the run's fields so far, system, and calls: those to be made before the model's turn
    trace        turn, prompt, reply, wire, usage so far, and system where it has changed
    delta        turn, text: more of a draft answer. With `withdrawn`, which may say why, the draft is void. Not stored
    thought      turn, text
    action       turn, index, tool, params, reason, mutates; index is the step's place in the run
    observation  index, and the step's fields
    error        message; a final event still follows
    final        the run's fields; always the last
    """

    name: EventName
    data: dict[str, Any]

    @classmethod
    def start(cls, run: Run, system: str = "", calls: Sequence[Call] = ()) -> "Event":
        return cls("start", {**run.to_json(), "system": system, "calls": [call.to_json() for call in calls]})

    @classmethod
    def final(cls, run: Run) -> "Event":
        return cls("final", run.to_json())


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
