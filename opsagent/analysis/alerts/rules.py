"""The rule behind an alert, and the quantity that it watches."""

import re
from urllib.parse import parse_qs

from opsagent.analysis.alerts.evaluation import AlertingRules
from opsagent.analysis.alerts.firing import Alert
from opsagent.clients.prometheus.client import Prometheus

MAX_EXPRESSION_CHARS = 10_000

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`"""
_MATCHING = r"(?:\s*(?:on|ignoring|group_left|group_right)\b(?:\s*\(\0*\))?)*"
_OR = rf"(?<![\w:])or(?![\w:]){_MATCHING}"
_AND = rf"(?<![\w:])(?:and|unless)(?![\w:]){_MATCHING}"
_COMPARISON = rf"(?:[<>]=?|[=!]=)(?:\s*bool\b)?{_MATCHING}"
_CONSTANT = re.compile(r"(?:[\s\d.()*/+^%-]|(?<=\d)(?:e|ms|[smhdwy]))*", re.IGNORECASE)


def expression_of(alert: Alert, prometheus: Prometheus) -> str | None:
    """From the alert's link to its graph, which is exact, or else from the server's rules."""
    if linked := linked_expression(alert):
        return linked
    return AlertingRules.read(prometheus).behind(alert.labels).get("query")


def linked_expression(alert: Alert) -> str | None:
    return next(iter(parse_qs(alert.generator_url.partition("?")[2]).get("g0.expr", [])), None)


def threshold(expression: str) -> tuple[float, str | None] | None:
    """The number that a rule compares with, and `percent` where it is plainly a share. None for any other rule."""
    quantity = watched(expression)
    after = rf"[\s)]*{_COMPARISON}\s*(-?\d*\.?\d+(?:e[+-]?\d+)?)\s*(?:$|\)|and\b|unless\b)"
    if not (found := re.match(after, expression.partition(quantity)[2] if quantity else "", re.IGNORECASE)):
        return None
    limit, bare = float(found[1]), re.sub(_STRING, "", quantity)
    if "/" in bare or "ratio" in re.split(r"[\W_]", bare):
        if re.search(r"\*\s*100\b(?!\.)|\b100\s*\*", bare):
            return limit, "percent"
        # A mean duration is a quotient too.
        if 0 < limit < 1 and "_sum" not in bare:
            return round(100 * limit, 10), "percent"
    return limit, None


def watched(expression: str) -> str:
    """`used / size` for `used / size > 0.9 and writable`. The whole has no value until the alert begins.

    The text is cut and never rewritten, so that any server's dialect survives.
    """
    expression = re.sub(rf"({_STRING})|#.*", lambda match: match[1] or "", expression).strip()
    if len(expression) > MAX_EXPRESSION_CHARS:
        return expression
    try:
        return _watched(expression)
    except RecursionError:
        return expression


def _watched(expression: str) -> str:
    outline = _outline(expression)
    if re.fullmatch(r"\(\0+\)", outline):
        return _watched(expression[1:-1].strip())
    if (arms := _split(expression, outline, _OR))[1:]:
        # Where the arms watch different things, any one of them may not be the one that fired.
        quantities = set(map(_watched, arms))
        return quantities.pop() if len(quantities) == 1 else expression
    for operator in (_AND, _COMPARISON):
        if (operands := _split(expression, outline, operator))[1:]:
            return _watched(next((one for one in operands if not _CONSTANT.fullmatch(one)), operands[0]))
    return expression


def _outline(expression: str) -> str:
    """The same length, with all that is inside brackets or quotes blanked."""
    depth, outline = 0, []
    for char in re.sub(_STRING, lambda match: "\0" * len(match[0]), expression):
        depth -= char in ")]}"
        outline.append("\0" if depth else char)
        depth += char in "([{"
    return "".join(outline)


def _split(expression: str, outline: str, operator: str) -> list[str]:
    edges = [0, *(at for match in re.finditer(operator, outline, re.I) for at in match.span()), len(outline)]
    return [expression[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
