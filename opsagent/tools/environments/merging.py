"""Makes one result of several environments' results, in which a good one hides nothing of a bad one."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import TypeVar

from opsagent.core.readings import Entity, Gap, Json
from opsagent.core.records import Call, Result, StepStatus
from opsagent.core.text import one_line, shorten
from opsagent.tools.declaration import Health, Tool
from opsagent.tools.environments.placing import placed

T = TypeVar("T")
_CONFIDENCE = {"high": 3, "medium": 2, "low": 1}
_FAILED: tuple[StepStatus, ...] = ("error", "denied", "timeout")
_SHORTEST_LEAD = 80


def merged(
    call: Call,
    results: dict[str, Result],
    tools: Mapping[str, Tool],
    mask: Callable[[str], str],
    room: int,
) -> Result:
    """`room` is how many characters the text may have. Each environment gets its share, and is masked first."""
    tool = tools[call.tool]
    order = sorted(results, key=lambda name: _urgency(results[name], tool), reverse=True)
    texts = {name: mask(results[name].text).strip() for name in order}
    statuses = {result.status for result in results.values()}
    if statuses == {"invalid"} and len(results) > 1 and len(set(texts.values())) == 1:
        return replace(results[order[0]], gaps=[])
    own = {name: placed(results[name], name, tools) for name in order}
    failed = [name for name in order if results[name].status in _FAILED]
    if len(results) == 1:
        [(name, result)] = own.items()
        return replace(result, text=f"{name}: {result.text}")
    unread = [
        Gap(Entity("source", name), f"it could not be read: {one_line(texts[name], 300)}") for name in failed
    ]
    gaps = [*unread, *_in_turn(result.gaps for result in own.values())]
    for name in order:
        if results[name].status in ("empty", "invalid"):
            texts[name] = " ".join(
                [*(f"{gap.subject.name}: {gap.why}." for gap in results[name].gaps[:1]), texts[name]]
            )
    texts |= {name: f"could not be read. {texts[name]}" for name in failed}
    again = [
        replace(
            call, params={**call.params, tool.variants[name].environment_key: name}, reason="It was too slow"
        )
        for name in failed
        if results[name].status == "timeout" and isinstance(call.params, dict)
    ]
    parts = list(own.values())
    return Result(
        _text(texts, [name for name in order if results[name].status == "ok"], room),
        _values({name: results[name].values for name in order if results[name].values}, tool),
        next(status for status in ("ok", "empty", *_FAILED, "invalid") if status in statuses),
        subject=one_line(
            "; ".join(part.subject for part in parts if part.subject and part.status == "ok"), 300
        ),
        warnings=[
            *(f"{gap.subject.name}: {gap.why}" for gap in unread),
            *(warning for part in parts for warning in part.warnings),
        ],
        partial=any(part.partial for part in parts),
        charts=_in_turn(part.charts for part in parts),
        skipped_bytes=sum(part.skipped_bytes for part in parts),
        readings=_in_turn(part.readings for part in parts),
        entities=_in_turn(part.entities for part in parts),
        findings=_in_turn(part.findings for part in parts),
        next_calls=[*_in_turn(part.next_calls for part in parts), *again],
        verbatim=list(dict.fromkeys(text for part in parts for text in part.verbatim)),
        gaps=gaps,
        report=_report(own, unread),
    )


def _in_turn(lists: Iterable[list[T]]) -> list[T]:
    """The first of each, then the second of each, so that a limit on their number leaves out no environment."""
    return [item for row in zip_longest(*lists) for item in row if item is not None]


def _urgency(result: Result, tool: Tool) -> tuple[object, ...]:
    """The surest cause comes first, then trouble, then what could not be read, and last a "not here"."""
    report = result.report or {}
    sureness = _CONFIDENCE.get(report.get("confidence", ""), 0) + 1 if report.get("cause") else 0
    breaches = [
        _breach(value, tool.health[key]) for key, value in result.values.items() if key in tool.health
    ]
    level, excess = max(breaches, default=(0, 0.0))
    troubles = sum(finding.role != "change" for finding in result.findings)
    is_unread = result.status in _FAILED or result.partial or bool(result.gaps)
    return (
        sureness,
        bool(report.get("symptom")),
        level,
        bool(troubles),
        is_unread,
        result.status == "ok",
        excess,
    )


def _breach(value: float, health: Health) -> tuple[int, float]:
    """2 past the critical limit, 1 past the warning and 0 inside both, and then how far."""
    excesses = [
        (level, limit.excess(value)) for level, limit in ((2, health.critical), (1, health.warning)) if limit
    ]
    return next(
        ((level, excess) for level, excess in excesses if excess > 0), (0, excesses[-1][1] if excesses else 0)
    )


def _values(values: dict[str, dict[str, float]], tool: Tool) -> dict[str, float]:
    """Each as `eu.name`. The plain name stays only where it can stand for all: as the worst, or as the only one."""
    plain = {}
    for key in dict.fromkeys(key for own in values.values() for key in own):
        found = [own[key] for own in values.values() if key in own]
        if not all(map(math.isfinite, found)):
            continue
        if health := tool.health.get(key):
            plain[key] = max((_breach(value, health), value) for value in found)[1]
        elif len(values) == 1:
            plain[key] = found[0]
    return plain | {f"{name}.{key}": value for name, own in values.items() for key, value in own.items()}


def _text(texts: dict[str, str], detailed: list[str], room: int) -> str:
    """The lead has a line for each environment. The details follow, the worst with the first claim on the room."""
    share = max(_SHORTEST_LEAD, room * 2 // 3 // len(texts))
    split = {name: text.partition("\n\n") for name, text in texts.items()}
    blocks = ["\n".join(f"{name}: {one_line(lead, share)}" for name, (lead, _, _) in split.items())]
    # A lead that was cut, or was a table, is given again as it was.
    details = {
        name: split[name][2] if one_line(split[name][0], share) == split[name][0] else texts[name]
        for name in detailed
    }
    waiting = [name for name in detailed if details[name]]
    left = room - len(blocks[0])
    for position, name in enumerate(waiting):
        heading, after = f"In {name}:\n", len(waiting) - position - 1
        allowed = (left // 2 if after else left) - len(heading) - 60
        if allowed < _SHORTEST_LEAD:
            blocks.append("Name an environment for more of it.")
            break
        blocks.append(heading + shorten(details[name], allowed))
        left -= len(blocks[-1]) + 2
    return "\n\n".join(blocks)


def _report(results: dict[str, Result], unread: list[Gap]) -> Json | None:
    """That of the most urgent, which also tells of the others' causes and of what they left unchecked."""
    reports = [result.report for result in results.values() if result.report]
    if not reports:
        return None
    best, *others = reports
    rivals = [report["cause"] for report in others if report.get("cause")]
    unchecked = [
        f"{report['environment']}: {line}" for report in reports for line in report.get("unchecked", [])
    ]
    return best | {
        "candidates": [*rivals, *best.get("candidates", [])],
        "unchecked": [*(f"{gap.subject.name}: {gap.why}" for gap in unread), *unchecked],
    }
