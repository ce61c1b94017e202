"""Conditions as a model states them, held to the question."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.evidence.stated import KEYS, Comparison, left_out, read_condition

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("question", "limit", "read"),
    [
        ("lag under ten minutes?", "10 min", (10, "minutes", 0)),
        ("lag under half an hour?", "30 min", (1800, "s", 0)),
        ("under half full?", "50%", (50, "%", 0)),
        ("good for 14 more days?", "14 days", (14, "days", 0)),
        ("expiring in the next week?", "1 week", (1, "week", 0)),
        ("使用率低于百分之九十吗", "90%", (90, "%", 0)),
        ("any errors?", 0, (0, "", 0)),
        # The question's unit stands, and none is guessed.
        ("lag under 5 s?", "5 min", (5, "s", 0)),
        ("latency under 500?", "500 ms", (500, "", 0)),
        ("under 60 errors per minute?", "60", (60, "count", 60)),
        ("每分钟少于60次吗", "60/min", (60, "", 60)),
    ],
)
def test_a_limit_is_the_questions_own_figure(question, limit, read):
    [bound] = read_condition({"healthy": "low", "below": limit}, question, NOW).bounds
    assert (bound.figure.value, bound.figure.unit.replace("count", ""), bound.per) == (
        read[0],
        read[1].replace("count", ""),
        read[2],
    )


@pytest.mark.parametrize(
    ("healthy", "asked", "expected"),
    [
        ("low", "below", "below"),
        ("low", "above", "at_most"),
        ("low", "at_least", "below"),
        ("High", "below", "at_least"),
        ("high", "at_most", "above"),
        ("high", "equal", "equal"),
    ],
)
def test_a_limit_that_names_the_trouble_is_turned_round(healthy, asked, expected):
    stated = read_condition({"healthy": healthy, asked: "5"}, "5?", NOW)
    assert (stated.given, [one.healthy for one in stated.bounds]) == ({expected: "5"}, [expected])


@pytest.mark.parametrize(
    ("params", "why"),
    [
        ({"healthy": "low", "below": "80%"}, "80% is not in the question"),
        ({"healthy": "low", "below": "1%"}, "1% is not in the question"),
        ({"healthy": "low", "below": "usual"}, "takes a figure"),
        ({"below": "0"}, 'needs "healthy"'),
        ({"below": "0", "at_most": "0"}, "a limit on each side"),
        ({"below": "0", "above": "1"}, "healthy inside"),
        ({"subject": "db-1"}, "'db-1' is not in the question"),
        ({"subject": "db-2"}, "'db-2' is not in the question"),
        ({"under": "5"}, "no parameter 'under'"),
        ({"since": "lately"}, "not a time"),
        ({"at": "now+1h"}, "still to come"),
    ],
)
def test_what_the_question_does_not_have_is_refused(params, why):
    with pytest.raises(ValueError, match=why):
        read_condition(params, "is the disk on db-11 ok?", NOW)


@pytest.mark.parametrize(
    ("params", "hours", "moment"),
    [
        ({"since": "6h"}, (6, 0), None),
        ({"since": "09:00"}, (3, 0), None),
        ({"since": "5m"}, None, None),
        ({"at": "yesterday"}, (36, 12), None),
        ({"at": "today"}, None, None),
        ({"at": "03:00"}, None, NOW - timedelta(hours=9)),
        ({"since": None, "at": "", "steady": False}, None, None),
    ],
)
def test_the_time_that_is_asked_about(params, hours, moment):
    stated = read_condition(params, "ok?", NOW)
    assert stated.period == (hours and tuple(NOW - timedelta(hours=back) for back in hours))
    assert (stated.moment, stated.is_steady) == (moment, False)


PIECES = st.sampled_from(
    "db-1 /data 5 0 1e999 -3 min % GB /s half an hour 03:00 yesterday 9999y 五 分钟 \n".split(" ")
)
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=5).map(" ".join)


@given(TEXTS, st.dictionaries(st.sampled_from(KEYS), TEXTS | st.integers() | st.lists(TEXTS), max_size=3))
def test_any_call_is_read_or_refused(question, params):
    stated, params = None, params | {"healthy": "low"}
    with suppress(ValueError):
        stated = read_condition(params, question, NOW)
    if stated:
        assert len(stated.bounds) == len(stated.given.keys() & get_args(Comparison))
        assert all(lacking.lower() in question.lower() for lacking in left_out(question, [stated], NOW))
