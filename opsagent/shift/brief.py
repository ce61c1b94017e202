"""What someone who takes over should know, gathered from the tools and the stored checks. It needs no model."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from opsagent.checks.standing import standing_checks
from opsagent.checks.subjects import Monitor
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import InvalidCallError, OpsagentError, UsageError
from opsagent.core.readings import Entity, Finding, Gap, Json, Reading
from opsagent.core.records import Call, Result, Verdict
from opsagent.core.text import one_line
from opsagent.evidence.clearance import Claim, blind_source, clear
from opsagent.language.amounts import span
from opsagent.language.times import format_duration, parse_time
from opsagent.service import Service
from opsagent.tools.context import Context

ITEMS = 6
"""Of each section, so that the whole fits a screen."""
LONGEST = timedelta(days=30)
_ITEM_CHARS = 300
_UNREAD = ("unread", "not_configured")

State = Literal["ok", "attention", "partial", "unread", "not_configured"]
_STATES: dict[Verdict, State] = {"ok": "ok", "unknown": "partial", "warning": "attention"}


@dataclass(frozen=True)
class Item:
    text: str
    subject: str
    at: datetime | None = None

    def to_json(self) -> Json:
        return {
            "text": self.text,
            "subject": self.subject,
            "time": self.at and self.at.isoformat(timespec="seconds"),
        }


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    status: State
    lead: str
    items: list[Item] = field(default_factory=list)
    count: int = 0
    """Of which `items` are the first."""
    missing: str = ""
    """What could not be read, and why."""
    muted: int = 0
    """Alerts that are firing too, but are silenced or inhibited."""
    findings: list[Finding] = field(default_factory=list)

    def to_json(self) -> Json:
        return {
            "name": self.name,
            "title": self.title,
            "status": self.status,
            "lead": self.lead,
            "items": [one.to_json() for one in self.items],
            "more": self.count - len(self.items),
        }


@dataclass(frozen=True)
class Brief:
    at: datetime
    since: datetime
    sections: list[Section]

    @property
    def status(self) -> Literal["ok", "attention", "unknown"]:
        states = {one.status for one in self.sections}
        if "attention" in states:
            return "attention"
        return "unknown" if self.failed or "partial" in states else "ok"

    @property
    def failed(self) -> bool:
        """A source that is configured gave nothing, or none is configured."""
        states = {one.status for one in self.sections}
        return "unread" in states or states == {"not_configured"}

    @property
    def headline(self) -> str:
        counts = [f"{one.title.lower()}: {one.count}" for one in self.sections if one.count]
        sentences = [f"{', '.join(counts).capitalize()}."] if counts else []
        for opening, is_whole in (("Could not check", True), ("Only partly checked", False)):
            lacking = (one for one in self.sections if one.missing and (one.status in _UNREAD) == is_whole)
            if titles := ", ".join(one.title.lower() for one in lacking):
                sentences.append(f"{opening}: {titles}.")
        return " ".join(sentences) or "Nothing needs attention."

    def to_json(self) -> Json:
        return {
            "time": self.at.isoformat(timespec="seconds"),
            "since": self.since.isoformat(timespec="seconds"),
            "status": self.status,
            "headline": self.headline,
            "unread": [{"source": one.name, "reason": one.missing} for one in self.sections if one.missing],
            "sections": [one.to_json() for one in self.sections],
        }

    @property
    def title(self) -> str:
        return f"Brief at {self.at:%Y-%m-%d %H:%M %Z}, for the last {span((self.at - self.since).total_seconds())}"

    @property
    def body(self) -> str:
        """What is unread comes first, since a chat service may cut the end."""
        reasons: dict[str, list[str]] = {}
        for one in self.sections:
            if one.missing:
                reasons.setdefault(one.missing, []).append(one.title)
        lines = [
            self.headline,
            *(f"! {', '.join(titles)}: {reason}" for reason, titles in reasons.items()),
            "",
        ]
        for one in self.sections:
            muted = f", and {one.muted} silenced or inhibited" if one.muted else ""
            lines.append(f"{one.title}: {f'{one.count}{muted}' if one.items else one.lead}")
            lines += [f"- {item.text}" for item in one.items]
            lines += [f"- and {one.count - len(one.items)} more"] * (one.count > len(one.items))
        return "\n".join(lines)


@dataclass(frozen=True)
class _Source:
    name: str
    title: str
    call: Call
    needs: tuple[str, ...]
    """The servers of which one must be configured."""
    counted: str = ""
    """The value that counts what it found. Without one, its findings are counted."""
    trouble: bool = True


def gather(
    service: Service, since: str = "12h", deadline: Deadline | None = None, most: int = ITEMS
) -> Brief:
    """The sources are read side by side. One that fails is a part of the brief, and no error."""
    now = service.config.now().replace(microsecond=0)
    start = _start(since, now)
    window = format_duration(round((now - start).total_seconds()))
    metrics, manager = ("prometheus",), ("alertmanager",)
    sources = [
        _Source("firing", "Firing", Call("alerts"), manager + metrics, "firing"),
        _Source("incidents", "Incidents", Call("alert_history", {"since": window}), metrics, "incidents"),
        _Source("silences", "Silences", Call("silences"), manager, "silences", trouble=False),
        _Source("changes", "Changes", Call("what_changed", {"window": window}), metrics, "changes", False),
        _Source("risks", "Risks", Call("risks"), metrics, "risks"),
    ]
    limit = deadline or Deadline.after(service.config.settings.timeout)
    # Alertmanager knows only what Prometheus tells it, so its quiet is no better than Prometheus' sight.
    blind = in_background(partial(Monitor(service.config).blind, limit))
    checks = _checks(service, most)
    sections = [
        one.result()
        for one in [in_background(partial(_read, service, one, blind, limit, most)) for one in sources]
    ]
    return Brief(now, start, [*sections[:-1], checks, sections[-1]])


def _start(since: str, now: datetime) -> datetime:
    try:
        start = parse_time(since, now)
    except ValueError as error:
        raise UsageError(f"since: {error}.") from None
    if not timedelta(minutes=1) <= now - start <= LONGEST:
        raise UsageError(f"since: must be from a minute to {LONGEST.days} days ago.")
    return start


def _read(
    service: Service, source: _Source, blind: Future[list[Gap]], deadline: Deadline, most: int
) -> Section:
    section = partial(Section, source.name, source.title)
    configs = service.config.environments.values() or [service.config]
    if not any(getattr(config.settings, server).url for config in configs for server in source.needs):
        reason = f"{' or '.join(f'{server}.url' for server in source.needs)} is not set."
        return section("not_configured", "Not configured.", missing=reason)
    if source.call.tool in service.config.settings.tools.disabled:
        return section(
            "not_configured", "Not configured.", missing=f"The tool {source.call.tool} is disabled."
        )
    step = service.toolbox.run(source.call, deadline)
    gaps = blind.result() if "prometheus" in source.needs else []
    if not step.succeeded:
        return section("unread", "Could not check.", missing=one_line(step.lead, _ITEM_CHARS))
    # What has resolved is the news: what still fires has a section of its own.
    findings = sorted(step.findings, key=lambda one: one.cause != "alert_resolved")
    items = [Item(one_line(one.summary, _ITEM_CHARS), one.subject.label, one.at) for one in findings]
    # Over several environments the plain value is the worst one's, and here they are added up.
    counts = [value for key, value in step.values.items() if key.endswith(f".{source.counted}")]
    counts = counts or [value for key, value in step.values.items() if key == source.counted]
    count = max(len(items), int(sum(counts)))
    # Having counted, and come to nought, is good news. Having nothing to count is not.
    claim = Claim([step], gaps=gaps, empty_is_well=bool(counts))
    ruled = clear("warning" if count and source.trouble else "ok", claim)
    # A tool's own warnings say it more briefly.
    reasons = step.warnings if ruled.objections and not (gaps or step.gaps) else []
    missing = one_line(" ".join(reasons or ruled.objections), _ITEM_CHARS)
    if blind_source([step], gaps) and not count:
        return section("unread", "Could not check.", missing=one_line(ruled.objections[0], _ITEM_CHARS))
    muted = sum(int(one.value) for one in step.readings if one.quantity == "alerts_silenced")
    return section(_STATES[ruled.verdict], step.lead, items[:most], count, missing, muted, findings[:most])


def _checks(service: Service, most: int) -> Section:
    section = partial(Section, "checks", "Failing checks")
    try:
        standing = standing_checks(service.config, service.catalogue)
    except OpsagentError as error:
        return section("unread", "Could not check.", missing=one_line(str(error), _ITEM_CHARS))
    order = ["critical", "warning", "unknown", None]
    failing = sorted(
        (one for one in standing if one.needs_attention), key=lambda one: order.index(one.status)
    )
    passing = sum(one.status == "ok" for one in standing)
    if not (failing or passing):
        return section("not_configured", "No check has run.")
    items = [
        Item(
            one_line(f"{one.name} is {one.status.upper()}: {one.summary}", _ITEM_CHARS)
            if one.status
            else f"{one.name} has never run.",
            one.name,
            one.since,
        )
        for one in failing[:most]
    ]
    lead = f"{len(failing) or 'None'} of {len(failing) + passing}."
    return section("attention" if failing else "ok", lead, items, len(failing))


def as_tool(context: Context, since: str = "12h") -> Result:
    try:
        brief = gather(
            Service(context.config), since, context.deadline.within(0.9 * context.deadline.remaining)
        )
    except UsageError as error:
        raise InvalidCallError(str(error)) from None
    read = [section for section in brief.sections if section.status not in _UNREAD]
    return Result(
        f"{brief.body}\n\n{brief.title}.",
        status="ok" if read else "empty",
        readings=[Reading(None, section.name, section.count, statistic="count") for section in read],
        findings=[
            finding
            for section in brief.sections
            if section.status == "attention"
            for finding in section.findings
        ],
        gaps=[
            Gap(Entity("section", section.title), section.missing.rstrip("."))
            for section in brief.sections
            if section.status in ("unread", "partial")
        ],
    )
