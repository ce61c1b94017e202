"""Walks a syntax tree. Integers stay exact, and nothing is computed that could grow without bound."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import reduce
from typing import Any

from opsagent.core.errors import InvalidCallError
from opsagent.tools.builtin.calculator import quantities

MAX_BITS = 8192


@dataclass(frozen=True)
class Percent:
    points: float

    def __neg__(self) -> "Percent":
        return type(self)(-self.points)


class Multiple(Percent):
    """A percentage times a bare number: three times 21.9%, or else a share of that number, as in 15% * 240."""

    @property
    def share(self) -> Any:
        return _divide(self.points, 100)

    @property
    def is_likely_a_share(self) -> bool:
        return abs(self.points) > 100


def _divide(left: Any, right: Any) -> Any:
    exact = isinstance(left, int) and isinstance(right, int) and left % right == 0
    return left // right if exact else left / right


def _power(base: Any, exponent: Any) -> Any:
    exponent = quantities.plain(exponent)
    # A unit's factor is raised too.
    size = 1 << 64 if quantities.is_quantity(base) else abs(base)
    if size > 1 and exponent * math.log2(size) > MAX_BITS:
        raise OverflowError
    return base**exponent


def _factorial(n: int) -> int:
    if n > 1000:
        raise OverflowError
    return math.factorial(n)


def _round(value: Any, places: int = 0) -> Any:
    """Halves go away from zero, as people round."""
    if quantities.is_quantity(value):
        value = quantities.simplified(value)
        return _round(value.magnitude, places) * value.units
    if abs(places) > 100:
        raise OverflowError
    from decimal import ROUND_HALF_UP, Context, Decimal

    rounded = Decimal(str(value)).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, Context(prec=MAX_BITS))
    return float(rounded) if places > 0 else int(rounded)


def _sum(*values: Any) -> Any:
    return reduce(operator.add, values)


def _mean(*values: Any) -> Any:
    return _divide(_sum(*values), len(values))


def _median(*values: Any) -> Any:
    return _mean(*sorted(values)[(len(values) - 1) // 2 : len(values) // 2 + 1])


def _of_numbers(function: Callable[..., float]) -> Callable[..., float]:
    return lambda *values: function(*map(quantities.plain, values))


_KEEPING_PERCENT: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "round": _round,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": _sum,
    "median": _median,
    **dict.fromkeys(("mean", "avg", "average"), _mean),
}
FUNCTIONS = _KEEPING_PERCENT | {
    "pow": _power,
    "factorial": _of_numbers(_factorial),
    "ln": _of_numbers(math.log),
    **{
        name: _of_numbers(getattr(math, name))
        for name in "sqrt cbrt floor ceil exp log log2 log10 gcd sin cos tan asin acos atan radians degrees".split()
    },
}
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.MatMult: operator.mul,
    ast.Div: _divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}


def evaluate(node: ast.expr, operands: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name) if name in operands:
            result = operands[name]
        case ast.UnaryOp(ast.UAdd(), operand):
            result = evaluate(operand, operands)
        case ast.UnaryOp(ast.USub(), operand):
            result = -evaluate(operand, operands)
        case ast.BinOp(left, symbol, right):
            result = _apply(type(symbol), evaluate(left, operands), evaluate(right, operands))
        case ast.Call(ast.Name(name), [ast.List([_, *_] as arguments)] | ([_, *_] as arguments), []) if (
            name in FUNCTIONS
        ):
            result = _call(name, [evaluate(argument, operands) for argument in arguments])
        case _:
            raise InvalidCallError("Write one expression, with * to multiply and a point for decimals.")
    return _bounded(result)


def _bounded(result: Any) -> Any:
    number = result.points if isinstance(result, Percent) else getattr(result, "magnitude", result)
    if isinstance(number, complex):
        raise ValueError("the result is not a real number")
    if isinstance(number, int) and number.bit_length() > MAX_BITS:
        raise OverflowError
    if isinstance(number, float) and not math.isfinite(number):
        raise OverflowError
    return result


def _ratio(value: Any) -> Any:
    return value.points / 100 if isinstance(value, Percent) else value


def _settled(value: Any, beside: Any) -> Any:
    """A multiple becomes its share where it meets a plain number, or has passed 100%."""
    if isinstance(value, Multiple) and (value.is_likely_a_share or not isinstance(beside, Percent)):
        return value.share
    return value


def _call(name: str, values: list[Any]) -> Any:
    plain = [] if name == "round" else [value for value in values if not isinstance(value, Percent)]
    values = [_settled(value, (plain or values)[0]) for value in values]
    if name in _KEEPING_PERCENT and isinstance(values[0], Percent):
        return Percent(FUNCTIONS[name](*(getattr(value, "points", value) for value in values)))
    return FUNCTIONS[name](*map(_ratio, values))


def _apply(symbol: type, left: Any, right: Any) -> Any:
    operate, additive = _OPERATORS[symbol], symbol in (ast.Add, ast.Sub)
    if isinstance(left, datetime) or isinstance(right, datetime):
        return _with_dates(symbol, left, right)
    if isinstance(left, Percent) and symbol is ast.Mult and isinstance(right, int | float):
        return Multiple(left.points * right)
    if additive and not (isinstance(left, Percent) and isinstance(right, Multiple)):
        left, right = _settled(left, right), _settled(right, left)
    if isinstance(left, Percent) and (additive or (symbol is ast.Div and isinstance(right, int | float))):
        return type(left)(
            operate(left.points, right.points if isinstance(right, Percent) else quantities.plain(right))
        )
    if isinstance(right, Percent) and additive:
        # As on a desk calculator: 200 + 10% is 220.
        return operate(left, _divide(left * right.points, 100))
    if symbol in (ast.Mult, ast.MatMult) and isinstance(left, Percent) != isinstance(right, Percent):
        return _divide(getattr(left, "points", left) * getattr(right, "points", right), 100)
    if symbol in (ast.Add, ast.Sub, ast.FloorDiv, ast.Mod):
        quantities.require_alike(left, right)
    return operate(_ratio(left), _ratio(right))


def _with_dates(symbol: type, left: Any, right: Any) -> Any:
    if symbol is ast.Sub and isinstance(left, datetime) and isinstance(right, datetime):
        # Whole days go by the calendar; anything else by the time that passed, daylight saving included.
        whole_days = left.time() == right.time() == time()
        gap = left - right if whole_days else left.astimezone(UTC) - right.astimezone(UTC)
        return quantities.duration(gap.total_seconds())
    if (
        symbol not in (ast.Add, ast.Sub)
        or not isinstance(left, datetime)
        or not quantities.is_quantity(right)
    ):
        raise ValueError("subtract one date from another, or write one like 2024-10-01 + 30 days")
    right = -right if symbol is ast.Sub else right
    if str(right.units) in ("month", "year"):
        from dateutil.relativedelta import relativedelta

        return left + relativedelta(months=round(right.m_as("month"), 9))
    return left + timedelta(seconds=right.m_as("second"))
