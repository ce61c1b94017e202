"""Tells what was not read in a result's lead, which may be all that a model reads."""

from collections.abc import Sequence
from dataclasses import replace

from opsagent.core.readings import Gap
from opsagent.core.records import Result
from opsagent.core.text import first_few


def with_gaps(result: Result, gaps: Sequence[Gap]) -> Result:
    """A blind source is the reason for every other gap, so only it is told."""
    names_by_reason: dict[str, dict[str, None]] = {}
    for gap in [gap for gap in gaps if gap.subject.kind == "source"] or gaps:
        names_by_reason.setdefault(gap.why, {})[gap.subject.label] = None
    told = [f"Could not check {first_few(list(names), 4)}: {why}." for why, names in names_by_reason.items()]
    lead, blank, details = result.text.partition("\n\n")
    return replace(
        result,
        text=" ".join([lead, *told]) + blank + details,
        warnings=[*result.warnings, *told],
        partial=result.partial or bool(gaps),
        gaps=[*result.gaps, *dict.fromkeys(gaps)],
    )
