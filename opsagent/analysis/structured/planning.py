"""Chooses the operation that suits a metric, where the caller left it open. A counter is never read raw."""

import re

from opsagent.analysis.structured.selecting import Selection, Selector
from opsagent.analysis.structured.writing import Operation
from opsagent.core.errors import InvalidCallError
from opsagent.map import conventions

_USUAL = {"counter": "rate", "gauge": "value", "histogram": "quantile", "summary": "quantile"}


def plan(
    selector: Selector, selection: Selection, op: str, quantile: float | None, of: str, by: str, ranks: bool
) -> Operation:
    if op == "auto":
        op = (
            "ratio"
            if of or selection.errors
            else "quantile"
            if quantile is not None
            else _USUAL[selection.metric.type]
        )
    if of and op != "ratio":
        raise InvalidCallError(f"`of` is a ratio's numerator, and does not go with op={op}.")
    if op != "ratio" and selection.errors:
        selection.matchers.append(selection.errors)
    if quantile is None:
        quantile = float(selection.statistic[1:] or 95)
    grouped, version_from = [], None
    for word in re.findall(r"[^\s,]+", by):
        try:
            grouped.append(selector.label(selection, word))
        except InvalidCallError:
            if word != "version" or not (version_from := selector.version_source(selection)):
                raise
            grouped.append(version_from[1])
    # The series of a gauge are separate things, such as queues. Those of a counter are parts of one total.
    is_gauge = selection.metric.type == "gauge"
    apart = not grouped and op != "ratio" and (is_gauge or (ranks and op != "quantile"))
    if ranks and not (grouped or apart):
        raise InvalidCallError("Say what to rank with `by`, such as by=service or by=route.")
    numerator = _numerator(selector, selection, of) if op == "ratio" else []
    # People write 95 as often as 0.95.
    share = quantile / 100 if quantile > 1 else quantile
    return Operation(selection, op, None if apart else grouped, share, numerator, version_from)


def _numerator(selector: Selector, selection: Selection, of: str) -> list[str]:
    """Without `of`, the failures."""
    if of:
        return selector.matchers(selection, of, may_be_absent=True)
    rules = {service.errors for service, family in selector.families(selection) if family is service.requests}
    if len(rules) == 1 and (rule := rules.pop()):
        return [rule]
    statuses = filter(conventions.is_status_label, selector.labels(selection))
    if rule := conventions.failures({label: selector.values(selection, label) for label in statuses})[1]:
        return [rule]
    raise InvalidCallError(
        f"No label of {selection.name} tells failures. Say what to count, such as of=code=5xx."
    )
