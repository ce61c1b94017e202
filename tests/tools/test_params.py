import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.core.errors import InvalidCallError
from opsagent.tools.parameters import Param, bind, validate
from opsagent.tools.placeholders import fill, names_in

NOW = datetime(2025, 3, 14, 12, tzinfo=UTC)
INTEGER = Param("integer", minimum=1, maximum=500)


@pytest.mark.parametrize(
    ("param", "given", "value"),
    [
        (INTEGER, "5", 5),
        (INTEGER, 5.0, 5),
        (Param("number"), "2.50", 2.5),
        (Param("boolean"), "yes", True),
        (Param("string"), 8080, "8080"),
        (Param("integer", enum=["1", "5"]), 5, 5),
        (Param("date"), "yesterday", "2025-03-13"),
        (Param("time"), "now-1h", "2025-03-14T11:00:00+00:00"),
        (Param("duration", maximum=7200), "90 minutes", "1h30m"),
        (Param("integer", default="50"), None, 50),
        (Param("boolean", default="false"), "", False),
    ],
)
def test_values_arrive_in_their_type(param, given, value):
    got = validate({"n": param}, {"n": given}, NOW)["n"]
    assert (got, type(got)) == (value, type(value))


@pytest.mark.parametrize(
    ("param", "given", "why"),
    [
        (INTEGER, "five", "must be a whole number"),
        (INTEGER, 2.5, "must be a whole number"),
        (INTEGER, True, "must be of type integer"),
        (INTEGER, [5], "must be a single integer"),
        (INTEGER, 501, "must be at most 500"),
        (INTEGER, None, "is missing"),
        (Param("integer", maximum=10_000_000), 10**8, "must be at most 10000000"),
        (Param("number"), float("nan"), "must be a plain number"),
        (Param(pattern="[a-z]+"), "abc\n", "must match"),
        (Param(enum=["cpu", "memory"]), "disk", "must be one of cpu, memory"),
        (Param("time"), "soonish", "is not a time"),
        (Param("duration", maximum=3600), "2h", "must be at most 3600"),
        (Param(), "a\0b", "NUL"),
        (Param(), "a" * 20_001, "over the limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_value_is_refused_by_name(param, given, why):
    with pytest.raises(InvalidCallError, match=f"'n'.*{why}"):
        validate({"n": param}, {"n": given}, NOW)


def test_every_fault_is_named_at_once():
    with pytest.raises(InvalidCallError, match=r"'line'\. Did you mean lines\? Parameter 'lines' is missing"):
        validate({"lines": INTEGER}, {"line": 5}, NOW)


def test_a_bare_input_is_bound_only_where_that_is_obvious():
    optional = Param(required=False)
    assert bind({"query": Param(), "limit": optional}, "a, b") == {"query": "a, b"}
    assert bind({"a": Param(), "b": Param()}, '"Paris, TX", Boston') == {"a": "Paris, TX", "b": "Boston"}
    with pytest.raises(InvalidCallError, match="It takes: host, date"):
        bind({"host": optional, "date": optional}, "db-1")


braces = st.lists(
    st.sampled_from(["{{", "}}", "{", "}", " ", "a", "b", ".Names", "\\1", "$"]), max_size=10
).map("".join)


@given(braces, braces, braces | st.text())
def test_a_value_is_put_in_once_and_unchanged(before, after, value):
    before, after = before.replace("a", "c"), after.replace("a", "c")
    assert fill(f"{before}{{{{ a }}}}{after}", ["a", "x"], {"a": value, "x": "no"}) == before + value + after


@given(braces)
def test_only_declared_names_are_filled(template):
    filled = fill(template, ["a"], {"a": "#"})
    assert filled.count("#") == len(names_in(template, ["a"]))
    assert filled == re.sub(r"\{\{ *a *\}\}", "#", template)
