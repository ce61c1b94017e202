"""A report as a monitoring plugin writes it, and as JSON."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from opsagent.checks.declaration import Check
from opsagent.checks.judgement import Judgement, worst, worst_first
from opsagent.checks.loader import Checks
from opsagent.checks.run import Report
from opsagent.core.limits import Limit
from opsagent.core.masking import names_a_secret
from opsagent.core.records import Verdict
from opsagent.core.text import one_line


def first_line(status: Verdict, text: str) -> str:
    return f"OPSAGENT {status.upper()}: {_plain(text)}"


def plugin_text(results: Sequence[Judgement], checks: Checks, *, with_ok: bool) -> str:
    """The status line with its perfdata, then a line for each of several checks, worst first."""
    ranked = worst_first(results)
    lines = [first_line(ranked[0].status, _overview(ranked))]
    items = [
        _perfdata(result, check) for result in results if isinstance(check := checks[result.name], Check)
    ]
    if any(items):
        lines[0] += f" | {' '.join(filter(None, items))}"
    for result in ranked:
        if len(ranked) > 1 and (with_ok or result.status != "ok"):
            lines.append(f"{result.status.upper():8} {_plain(_told(result))}")
        if result.explanation:
            lines.append(f"{'':8} The agent's finding: {_plain(result.explanation)}")
    return "\n".join(lines)


def as_json(report: Report) -> dict[str, Any]:
    keys = ("name", "status", "summary", "value", "explanation", "run", "seconds", "condition")
    return {
        "status": worst(result.status for result in report.results),
        "checks": [
            {key: getattr(result, key) for key in keys}
            | ({"environment": result.environment} if result.environment else {})
            for result in report.results
        ],
        "warnings": report.warnings,
        "error": None,
    }


def _overview(ranked: list[Judgement]) -> str:
    if len(ranked) == 1:
        return _told(ranked[0])
    if ranked[0].status == "ok":
        return f"all {len(ranked)} checks are OK"
    tally = ", ".join(f"{count} {status}" for status, count in Counter(r.status for r in ranked).items())
    return f"{tally}; {one_line(_told(ranked[0]), 300)}"


def _told(result: Judgement) -> str:
    return f"{result.name} - {result.summary}"


def _plain(text: str) -> str:
    """On any line, a bar starts perfdata."""
    return " ".join(text.split()).replace("|", "¦")


def _perfdata(result: Judgement, check: Check) -> str:
    if check.question:
        return ""
    label = re.sub(r"['=|]", "_", result.name)
    if names_a_secret(label):
        label += "_value"  # so that no reader of the output takes the figure after 'api-token'= for a secret
    value = "U" if result.value is None else _decimal(result.value) + result.unit
    negative = (result.value or 0) < 0
    return f"'{label}'={value};{_range(check.warning, negative)};{_range(check.critical, negative)}"


def _range(limit: Limit | None, negative: bool) -> str:
    if not limit:
        return ""
    end = "" if limit.above is None else _decimal(limit.above)
    if limit.below is not None:
        return f"{_decimal(limit.below)}:{end}"
    # A bare 80, which every grapher reads, means 0 to 80.
    return f"~:{end}" if negative or end.startswith("-") else end


def _decimal(number: float) -> str:
    """Never with an exponent."""
    return format(Decimal(f"{number:.15g}"), "f")
