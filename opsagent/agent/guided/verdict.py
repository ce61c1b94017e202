"""The verdict on a health question. A small model cannot compare figures, so it judges only words."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from opsagent.agent.guided.notes import note, notes_on, quote, speaks_for_itself
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.schemas import object_of
from opsagent.agent.guided.walk import Findings
from opsagent.core.records import Step, Verdict, to_json
from opsagent.evidence.mentions import Mention, mentions_in
from opsagent.language.units import Meaning, meanings, unit_in_name
from opsagent.models.base import Prompt, few_shot
from opsagent.tools.declaration import Tool

_WORST_FIRST: list[Verdict] = ["critical", "warning", "unknown", "ok"]
_SYSTEM = "Say whether the report shows a healthy system (ok) or a problem (critical). Reply with JSON."
_EXAMPLES: list[tuple[str, Verdict]] = [
    ("State of a pool (pool tank): tank ONLINE, scrub repaired 0B", "ok"),
    ("State of a pool (pool tank): tank FAULTED, insufficient replicas", "critical"),
    ('A job\'s last run (job export): {"result": "success", "minutes_ago": 40}', "ok"),
    ("Link state (port eth1): no carrier", "critical"),
    ("A daemon's state (name ntpd): ntpd active (running), synchronised", "ok"),
    ('Health of a cluster: {"status": "split brain", "members": 3}', "critical"),
]
_BAD = re.compile(
    r"(?i)(?<!\bno )(?<!\b0 )(?<!zero )\b(?:fail(?:ed|ing|ure)s?|errors?|inactive|dead|down|stopped|crash\w*|degraded"
    r"|expired|unhealthy|unreachable|refused|critical|red|yellow|stale|timed out|not (?:running|ready|ok|found))\b"
    r"""(?!["']?[:=] ?(?:0\b|false|null|none|\[\]))|(?:healthy|ok|up|ready|success)["']?[:=] ?false"""
)
_GOOD = re.compile(
    r"(?i)\b(?:ok|okay|active|running|healthy|succe\w+|up|online|ready|green|pass\w*|valid|complete\w*|pong|true)\b"
)
_BOUND = re.compile(r"(?i)\b(?:within|max(?:imum)?|min(?:imum)?|up to) ?$|[不没]到 ?$|至少(?:还?有)? ?$")
_MORE_IS_BETTER = re.compile(r"(?i)at least|至少|\bmin(?:imum)?\b|valid|expir|过期|有效")
_NO_MEASURE = (
    "Nothing says what is healthy here: put a limit in the question, or `health` in the tool's file."
)


@dataclass
class Judge:
    question: Phrase
    findings: Findings
    tools: Mapping[str, Tool]

    @cached_property
    def _measured(self) -> list[tuple[Step, Verdict | None]]:
        steps = [step for step in self.findings.steps if step not in self.findings.feeding]
        return [(step, _measured(step, self.tools.get(step.tool), self.question)) for step in steps]

    @cached_property
    def _unjudged(self) -> list[Step]:
        return [step for step, verdict in self._measured if verdict is None]

    @cached_property
    def _allowed(self) -> list[Verdict]:
        """Whatever the model makes of it, a report is not fine without a word that says so."""
        return [
            "critical",
            "ok" if all(_GOOD.search(step.observation) for step in self._unjudged) else "unknown",
        ]

    def prompt(self) -> Prompt | None:
        """None, where the limits have decided."""
        if not self._unjudged or any(verdict in ("critical", "warning") for _, verdict in self._measured):
            return None
        report = "\n".join(notes_on(self._unjudged, self.tools, self.question))
        shown = [(text, to_json({"verdict": verdict})) for text, verdict in _EXAMPLES]
        return Prompt(
            few_shot(_SYSTEM, shown, report), object_of({"verdict": {"enum": self._allowed}}), max_tokens=20
        )

    def verdict(self, reply: str) -> tuple[Verdict, str]:
        """With its grounds, the worst first."""
        said: Verdict = "unknown"
        with suppress(ValueError, KeyError, TypeError):
            said = next((one for one in self._allowed if one == json.loads(reply)["verdict"]), said)
        ranked = sorted(self._measured, key=lambda pair: _WORST_FIRST.index(pair[1] or said))
        worst = ranked[0][1] or said
        grounds = [quote(step, self.tools.get(step.tool), self.question) for step, _ in ranked]
        if worst == "unknown" and ranked[0][0].status == "ok":
            grounds.append(_NO_MEASURE)
        if worst == "ok" and (self.findings.unanswered or self.findings.doubtful):
            worst, grounds = "unknown", [*grounds, "No tool fits a part of the question."]
        return worst, " ".join(grounds)


def _measured(step: Step, tool: Tool | None, question: Phrase) -> Verdict | None:
    """By the question's limit, or else the tool's. None leaves it to the model."""
    if step.status != "ok":
        return "unknown"
    if limits := _limits(question.text):
        breaches = [found for limit in limits if (found := _breaks(limit, step, tool, question)) is not None]
        if breaches:
            return "critical" if any(breaches) else "ok"
    if declared := by_health(step, tool):
        # A limit that could not be applied is not known to hold.
        return "unknown" if limits and declared == "ok" else declared
    if not (speaks_for_itself(step, tool) or (tool and tool.promql)) and _BAD.search(step.observation):
        return "critical"
    is_bare = not re.search(r"[^\W\d_]{2}", step.observation) or bool(tool and tool.promql)
    return (
        "unknown"
        if limits or is_bare or speaks_for_itself(step, tool) or len(step.observation) > 1000
        else None
    )


def by_health(step: Step, tool: Tool | None) -> Verdict | None:
    """None, where the tool declares no limit on any of the step's values."""
    declared = [
        (health, step.values[name])
        for name, health in (tool.health if tool else {}).items()
        if name in step.values
    ]
    if any(health.critical and health.critical.excess(value) > 0 for health, value in declared):
        return "critical"
    if any(health.warning and health.warning.excess(value) > 0 for health, value in declared):
        return "warning"
    return "ok" if declared else None


def _limits(question: str) -> list[Mention]:
    def is_limit(mention: Mention) -> bool:
        start, end = mention.figure.span
        after = re.match(r" ?(?:or (?:more|less|fewer)|以[上下内])", question[end:])
        return not mention.figure.readings and bool(mention.limit or after or _BOUND.search(question[:start]))

    return list(filter(is_limit, mentions_in(question)))


def _breaks(limit: Mention, step: Step, tool: Tool | None, question: Phrase) -> bool | None:
    """Which side is bad follows from the quantity, so "under 80%?" and "over 80%?" get the same verdict."""
    for wanted in meanings(limit.figure.unit):
        if values := _comparable(limit, wanted, step, tool, question):
            bound = limit.figure.value * wanted.scale
            more_is_better = limit.spare or _MORE_IS_BETTER.search(question.text)
            return min(values) < bound if more_is_better else max(values) > bound
    return None


def _comparable(
    limit: Mention, wanted: Meaning, step: Step, tool: Tool | None, question: Phrase
) -> list[float]:
    """The step's values of the limit's kind, in the base unit."""
    found = []
    for mention in mentions_in(
        note(step, tool, question) if speaks_for_itself(step, tool) else step.observation
    ):
        for meaning in meanings(mention.figure.unit)[:1]:
            if meaning.dimension == wanted.dimension and meaning.dimension not in ("plain", "count"):
                value = mention.figure.value * meaning.scale
                if mention.spare == limit.spare or meaning.dimension == "seconds":
                    found.append(value)
                elif meaning.dimension == "percent":
                    found.append(100 - value)
    if found:
        # The first is the reading. What follows it is a total, or other hosts that are better off.
        return found[:1]
    values = {name: value for name, value in step.values.items() if name != "series"}
    asked = {
        name: value
        for name, value in values.items()
        if set(Phrase(name.replace("_", " "), ()).terms) & question.terms
    }
    chosen = asked or (
        {"value": values["value"]} if "value" in values else values if len(values) == 1 else {}
    )
    return [value * _scale(name, step, wanted) for name, value in chosen.items()]


def _scale(name: str, step: Step, wanted: Meaning) -> float:
    """A value's name, or its query's, may give its unit. Otherwise it is taken to be in the limit's."""
    unit = unit_in_name(name) or unit_in_name(str(step.params.get("query", "")))
    return next(
        (one.scale for one in meanings(unit) if unit and one.dimension == wanted.dimension), wanted.scale
    )
