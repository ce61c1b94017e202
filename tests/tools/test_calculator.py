import json
from datetime import datetime
from fractions import Fraction
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.core.errors import ToolError
from opsagent.tools.builtin.calculator import calculate

CONTEXT = SimpleNamespace(config=SimpleNamespace(now=datetime.fromisoformat("2025-03-14T12:00Z").astimezone))
RESULTS = {
    "2*3^2": "18",
    "2**100": "1267650600228229401496703205376",
    "-2^2": "-4",
    "2^3^2": "512",
    "0.1 + 0.2": "0.3",
    "1/3": "0.333333",
    "1,000,000 / 3": "333333.33",
    "max(100,200)": "200",
    "1e6 * 2.5e-3": "2500",
    "1.5k * 2": "3000",
    "2 million / 4": "500000",
    "2(3+4)": "14",
    "(1+2)(3+4)": "21",
    "2pi": "6.28319",
    "log10(1000) + log2(8)": "6",
    "007 + 0xff": "262",
    "12x12": "144",
    "5!": "120",
    "round(2.5)": "3",
    "10 % 3": "1",
    "10 % -3": "-2",
    "15% of 240": "36",
    "200 + 10%": "220",
    "100% - 41.2%": "58.8%",
    "avg(10%, 20%)": "15%",
    "7.5 GB / 16 GB to %": "46.875%",
    "2 TB / (150 MB/s) to hours": "3.7037 hours",
    "3.88 hours + 5.54 hours": "9.42 hours",
    "308 miles / 60 mph": "5.13333 hours",
    "8589934592 bytes to GiB": "8 GiB",
    "8.589934592e9 bytes to Gi": "8 GiB",
    "100 Mb/s to MB/s": "12.5 MB/s",
    "1 Gbps to MB/s": "125 MB/s",
    "58 GiB / 2 GiB per day": "29 days",
    "21.9% * 3": "65.7%",
    "21.9% / 2": "10.95%",
    "240 * 15%": "36",
    "50% of 2": "1",
    "15% * 240": "36 (as a percentage, 3600%)",
    "60% * 2 to %": "120%",
    "100% - 21.9% * 3": "34.3%",
    "10 + 5% * 10": "10.5",
    "5% * 10 + 10": "10.5",
    "15% * 240 + 10%": "39.6",
    "round(15% * 241)": "36",
    "round(21.9% * 3)": "66%",
    "max(5% * 10, 2)": "2",
    "15% * 200 GB": "30 GB",
    "3,776 m / 4": "944 m",
    "90m to hours": "1.5 hours",
    "30m + 1h": "90 minutes",
    "now - 5m": "2025-03-14 11:55:00",
    "1250/s * 1 hour": "4500000",
    "7 tps * 1 min": "420",
    "18 out of 450 to %": "4%",
    "0.1% of 30 days in minutes": "43.2 minutes",
    "1h30m to minutes": "90 minutes",
    "1 m to ft": "3.28084 ft",
    "100 C to F": "212 °F",
    "2024-10-01 - 2024-03-01": "214 days",
    "2024-10-01 + 30 days": "2024-10-31",
    "2025-1914": "111",
    "17:30 - 09:15": "8.25 hours",
    "（1+2）×3": "9",
    "128 乘以 36": "4608",
}
REFUSALS = {
    "9**9**9": "too large",
    "100000!": "too large",
    "0.5 ** -100000": "too large",
    "9 km ** 9999": "too large",
    "round(5, 10**9)": "too large",
    "1e9999": "too large",
    "1/0": "division by zero",
    "(-8)^(1/3)": "not a real number",
    "5 GB + 3": "do not go together",
    "5 GB to hours": "do not go together",
    "5 huors * 60": "Did you mean hours",
    "2 GBB / 4": "Did you mean gb",
    "80 GB / (5 GB/dya)": "not a known unit",
    "5 squared": "not a known unit",
    "3 millions / 2": "not a known unit",
    "10 over 2 hosts": "Put an operator",
    "5 foos + 3 GB": "do not go together",
    "5 foos to GB": "no unit to convert from",
    "sqr(4)": "Did you mean sqrt",
    "1,5 + 2": "a point for decimals",
    "__import__('os')": "is not a number",
    "[1] * 9": "Write one expression",
    "": "Cannot read",
    "1+" * 600 + "1": "over the limit",
    "(" * 400 + "1" + ")" * 400: "Cannot read",
}


@pytest.mark.parametrize(("expression", "result"), RESULTS.items())
def test_results(expression, result):
    assert calculate(CONTEXT, expression).text == f"{expression} = {result}"


@pytest.mark.parametrize(("expression", "why"), REFUSALS.items(), ids=lambda text: text[:20])
def test_refusals(expression, why):
    with pytest.raises(ToolError, match=why):
        calculate(CONTEXT, expression)


@pytest.mark.parametrize(
    ("expression", "result", "words"),
    [
        ("1250 req/s * 1 hour", "4500000", "req"),
        ("1250 requests/s to /hour", "4500000/h", "requests"),
        ("20 jobs per second to jobs per minute", "1200/min", "jobs"),
        ("42 errors / 5600 requests to %", "0.75%", "errors, requests"),
        ("5 units * 3", "15", "units"),
        ("8 servers * 64 GB", "512 GB", "servers"),
        ("12 shards * 5 GB/shard", "60 GB", "shards, shard"),
        ("300 queries/s * 2 ms/query", "0.6", "queries, query"),
    ],
)
def test_counted_nouns_have_no_unit_and_are_named(expression, result, words):
    lines = calculate(CONTEXT, expression).text.splitlines()
    assert lines[0] == f"{expression} = {result}"
    assert lines[-1].endswith(f"with no unit: {words}.")


def test_what_may_be_a_misspelt_unit_is_named_in_the_lead(call):
    assert call("calculator", expression="3 dyas * 2").lead.endswith("Taken as a count, with no unit: dyas.")


def test_the_value_of_a_percentage_times_a_number():
    assert [calculate(CONTEXT, text).values["value"] for text in ("21.9% * 3", "15% * 240")] == [65.7, 36]


def test_a_large_value_is_exact_in_json(cli):
    result = cli("tools", "run", "calculator", "expression=2**100", "--json")
    assert json.loads(result.stdout)["values"] == {"value": 2**100}


def _joined(parts):
    (left, a), symbol, (right, b) = parts
    return f"({left} {symbol} {right})", {"+": a + b, "-": a - b, "*": a * b}[symbol]


sums = st.recursive(
    st.integers(-(10**12), 10**12).map(lambda n: (f"{n:,}", n)),
    lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(_joined),
    max_leaves=8,
)


@given(sums, st.integers(1, 999))
def test_whole_numbers_are_exact(case, divisor):
    expression, value = case
    assert calculate(CONTEXT, expression).values == {"value": value}
    quotient = calculate(CONTEXT, f"{expression} / {divisor}").values["value"]
    assert quotient == pytest.approx(float(Fraction(value, divisor)), rel=1e-14)


PIECES = (
    "0 1 9 2.5 1e308 + - * / // % ^ ( ) , ! GB s C m to of max( round( pi now 2024-10-01 12:30 年".split()
)
PIECES += ["jobs", "/s", "per"]


@given(st.lists(st.sampled_from([*PIECES, " "]), max_size=10).map("".join) | st.text(max_size=20))
def test_any_text_gives_a_finite_result_or_a_refusal(expression):
    try:
        json.dumps(calculate(CONTEXT, expression).values, allow_nan=False)
    except ToolError as error:
        assert str(error)
