"""The tools that list, make and end silences, and what an approver is shown of a change."""

from dataclasses import replace
from datetime import UTC, datetime

from opsagent.analysis.alerts import silences as store
from opsagent.analysis.alerts.drafting import current_alerts, draft
from opsagent.analysis.alerts.firing import Alert
from opsagent.analysis.alerts.report import headline
from opsagent.analysis.alerts.silences import Silence
from opsagent.core.errors import DeniedError, InvalidCallError, suggest
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Call, Plan, Result
from opsagent.core.text import first_few, one_line
from opsagent.language.amounts import span
from opsagent.tools.context import Context

_LEAD_SILENCES, _DETAIL_SILENCES = 2, 50
_SHORTEST_ID = 4


def silences(context: Context, name: str = "") -> Result:
    now, name = context.config.now(), name.strip()
    every = [one for one in _read_all(context) if one.state != "expired"]
    alerts = current_alerts(context.config, context.deadline) if every else []
    kept = [one for one in every if not name or _is_for(name, one, alerts)]
    active = [one for one in kept if one.state == "active"]
    scope = f" for {one_line(name, 100)}" if name else ""
    lead = f"No silence is in force{scope}."
    if active:
        told = [
            f"{one_line(one.selector, 300)} {_until(one, now)}, id {one.id}"
            for one in active[:_LEAD_SILENCES]
        ]
        more = f"; and {len(active) - len(told)} more" if active[len(told) :] else ""
        lead = f"{len(active)} silence{'s are' if active[1:] else ' is'} in force{scope}: {'; '.join(told)}{more}."
    for count, which in (
        (len(kept) - len(active), "Not yet begun"),
        (len(every) - len(kept), "For other alerts"),
    ):
        lead += f" {which}: {count}." if count else ""
    shown = kept[:_DETAIL_SILENCES]
    stories = [_story(one, alerts, now) for one in shown]
    details = [f"- {story}" for story in stories] + [f"... and {len(kept) - len(shown)} more"] * (
        kept != shown
    )
    total = Reading(None, "silences", len(active), None, "count", now)
    return Result(
        "\n".join([lead, "", *details]).strip(),
        named={"silences": total},
        readings=[
            total,
            *(reading for one in shown for reading in _readings(one, one.covered(alerts), now)),
        ],
        findings=[
            Finding(_entity(one), "silenced", story, "change", one.starts)
            for one, story in zip(shown, stories, strict=True)
        ],
        next_calls=[Call("alerts", {"silenced": True}, "the alerts that they cover")] if active else [],
        verbatim=[one.id for one in shown],
    )


def preview_silence(context: Context, **asked: str) -> Result:
    wanted, covered = draft(context.config, context.deadline, **asked)
    lines = [
        f"Silence {wanted.selector} {_until(wanted, wanted.starts)}, counted from its approval.",
        f"Author: {wanted.author}. Comment: {wanted.comment}",
    ]
    matchers = sorted(map(str, wanted.matchers))
    plan = Plan(f"silence {', '.join(matchers)} for {_seconds_left(wanted, wanted.starts)} s", wanted)
    return Result("\n".join([*lines, *_listed(covered, "It would cover")]), plan=plan)


def silence_alert(context: Context, **asked: str) -> Result:
    shown = context.plan
    if not isinstance(shown, Silence):  # a copy of the tool's YAML may have no preview
        shown, _ = draft(context.config, context.deadline, **asked)
    now = context.config.now().replace(microsecond=0)
    # In UTC, since local clocks jump.
    wanted = replace(shown, starts=now, ends=now.astimezone(UTC) + (shown.ends - shown.starts))
    covered = wanted.matching(current_alerts(context.config, context.deadline))
    made = store.create(context.config.settings.alertmanager, context.deadline, wanted)
    time_left, alerts_covered = _readings(made, covered, wanted.starts)
    return Result(
        f"Silenced {made.selector} {_until(made, wanted.starts)}, with the id {made.id}. {_covers(covered)}."
        f"\n\nRead back from Alertmanager: {made.state}, by {made.author}: {made.comment}",
        readings=[time_left],
        named={"covered": alerts_covered},
        verbatim=[made.id],
    )


def preview_expiry(context: Context, id: str) -> Result:
    silence = _find(context, id)
    alerts = current_alerts(context.config, context.deadline)
    story = f"End this silence now: {_story(silence, alerts, context.config.now())}"
    lines = [story, *_listed(silence.covered(alerts), "It would no longer cover")]
    return Result("\n".join(lines), plan=Plan(f"expire {silence.id}", silence))


def expire_silence(context: Context, id: str) -> Result:
    shown = context.plan if isinstance(context.plan, Silence) else _find(context, id)
    silence = _find(context, shown.id)
    if (silence.matchers, silence.ends) != (shown.matchers, shown.ends):
        raise DeniedError(
            f"Silence {shown.id} was edited while this waited for approval, so it was left. Ask again."
        )
    ended = store.expire(context.config.settings.alertmanager, context.deadline, silence)
    return Result(
        f"Silence {ended.id} of {one_line(ended.selector, 300)} has expired.",
        readings=[Reading(_entity(ended), "silence_state", "expired", at=ended.ends)],
        next_calls=[Call("alerts", {}, "what fires now that it is gone")],
    )


def _read_all(context: Context) -> list[Silence]:
    return store.read_all(context.config.settings.alertmanager, context.deadline)


def _find(context: Context, typed: str) -> Silence:
    every, typed = _read_all(context), typed.strip().lower()
    fitting = [one for one in every if len(typed) >= _SHORTEST_ID and one.id.startswith(typed)]
    if len(fitting) != 1:
        known = [one.id for one in fitting or every if one.state != "expired"]
        problem = "Several silences have an id that starts with" if fitting else "No silence has the id"
        raise InvalidCallError(f"{problem} {one_line(typed, 60)!r}. {suggest(typed, known)}")
    if fitting[0].state == "expired":
        raise InvalidCallError(f"Silence {fitting[0].id} has already expired.")
    return fitting[0]


def _is_for(name: str, silence: Silence, alerts: list[Alert]) -> bool:
    """It names the alert, or covers one of that name by other labels."""
    by_name = [one for one in silence.matchers if one.label == "alertname"]
    named = [
        one.matches({"alertname": name}) or str(one).casefold() == f'alertname="{name}"'.casefold()
        for one in by_name
    ]
    covered = silence.covered(alerts) if silence.state == "active" else silence.matching(alerts)
    return bool(named and all(named)) or any(one.is_named(name) for one in covered)


def _entity(silence: Silence) -> Entity:
    names = [one.value for one in silence.matchers if (one.label, one.operator) == ("alertname", "=")]
    return Entity("silence", silence.id, Entity("alert", one_line(names[0], 100)) if names else None)


def _until(silence: Silence, now: datetime) -> str:
    starts, ends = (
        f"{one.astimezone(now.tzinfo):%Y-%m-%d %H:%M %Z}" for one in (silence.starts, silence.ends)
    )
    if silence.state == "pending":
        return f"from {starts} until {ends}"
    return f"until {ends} ({span(_seconds_left(silence, now))})"


def _seconds_left(silence: Silence, now: datetime) -> int:
    return max(0, round((silence.ends - now).total_seconds()))


def _covers(covered: list[Alert]) -> str:
    if not covered:
        return "It covers no alert now"
    names = list(dict.fromkeys(headline([one]) for one in covered))
    return f"It covers {len(covered)} alert{'s' * (len(covered) > 1)}: {first_few(names, 3)}"


def _story(silence: Silence, alerts: list[Alert], now: datetime) -> str:
    who = f"{one_line(silence.author, 60)}: {one_line(silence.comment, 200).rstrip('.')}"
    return (
        f"{one_line(silence.selector, 300)} is silenced {_until(silence, now)}, by {who}. "
        f"{_covers(silence.covered(alerts))}. Its id is {silence.id}."
    )


def _listed(covered: list[Alert], opening: str) -> list[str]:
    """Every one, by the labels that tell them apart."""
    if not covered:
        return ["No alert that is firing now matches it."]
    common = set.intersection(*(set(one.labels.items()) for one in covered))
    lines = [f"{opening} {len(covered)} alert{'s' * (len(covered) > 1)} now:"]
    for one in covered:
        own = ", ".join(
            f"{key}={text}" for key, text in sorted(one.labels.items() - common) if text != one.instance
        )
        lines.append(f"- {headline([one])}" + (f": {one_line(own, 200)}" if own else ""))
    return lines


def _readings(silence: Silence, covered: list[Alert], now: datetime) -> list[Reading]:
    return [
        Reading(
            _entity(silence), "time_left", _seconds_left(silence, now), "seconds", "forecast", silence.ends
        ),
        Reading(_entity(silence), "alerts_covered", len(covered), None, "count", now),
    ]
