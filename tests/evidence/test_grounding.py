"""The names in a question, and whether a name in a call has a source."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.core.readings import Entity
from opsagent.core.records import Call, Step
from opsagent.evidence.grounding import Names, identifiers
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param

DB = Entity("host", "db-1", aliases=("10.0.0.1",))
KNOWN = [DB, Entity("service", "cart"), Entity("service", "cart-api"), Entity("metric", "up")]
NAMES = Names(KNOWN)
PARAMS = {"host": Param(), "queue_name": Param(), "of": Param(entity="service"), "text": Param()}
TOOL = Tool("look", "Looks.", PARAMS, command=["true"])
STEMS, NUMBERS = st.sampled_from(["db", "web", "cache", "eu-edge"]), st.integers(0, 120)


def unfounded(question, *steps, **params):
    found = NAMES.unfounded(Call("look", params), TOOL, question, steps)
    return found and found[1]


@pytest.mark.parametrize(
    ("question", "name"),
    [("restart cart-api", "cart"), ("db-1-replica", "db-1"), ("10.0.0.1", "10.0.0"), ("订单1", "支付1")],
)
def test_a_part_of_a_name_is_not_asked_about(question, name):
    assert unfounded(question, host=name) == name


@given(
    STEMS,
    NUMBERS,
    st.sampled_from(["-", "", " ", "_"]),
    st.booleans(),
    st.sampled_from(["is {} ok?", "{}的内存"]),
)
def test_a_name_is_found_however_it_is_spelt(stem, number, gap, is_upper, frame):
    host, spelt = Entity("host", f"{stem}-{number}"), f"{stem.upper() if is_upper else stem}{gap}{number}"
    assert Names([host]).within(frame.format(spelt)) == {spelt: host}
    assert unfounded(frame.format(spelt), host=host.name) is None


@given(STEMS, NUMBERS, NUMBERS)
def test_a_name_is_no_source_for_its_neighbour(stem, asked, called):
    name, question = f"{stem}-{called}", f"is {stem}-{asked} ok?"
    assert unfounded(question, host=name) == (None if asked == called else name)
    assert bool(Names([Entity("host", name)]).within(question)) == (asked == called)


@given(st.text(), st.text(min_size=1))
def test_any_text_is_a_source_for_what_stands_apart_in_it(text, name):
    assert NAMES.is_asked(f"{text} {name} {text}", name)


@given(st.lists(st.sampled_from(["db", "-", "1", " ", "cart", "api", ".", "up", "的", "é"])).map("".join))
def test_what_is_found_is_in_the_text_and_counts_as_named_by_it(text):
    for spelt, entity in NAMES.within(text).items():
        assert spelt in text and entity in KNOWN and NAMES.is_asked(text, entity.name)


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("is cart-api up", ["cart-api"]),
        ("cart and 10.0.0.1.", ["cart", "10.0.0.1"]),
        ("cart-worker, old-cart, /srv/cart, 10.0.0.10", []),
    ],
)
def test_the_longest_name_wins_and_a_part_of_another_is_none(question, found):
    assert list(NAMES.within(question)) == found


def test_an_alias_or_a_sound_result_is_a_source_and_an_error_is_not():
    assert unfounded("load of 10.0.0.1", host="db-1") is None
    assert unfounded("load", Step("", "other", {}, "ok", "web-2 is busiest"), host="web-2") is None
    assert unfounded("load", Step("", "other", {}, "invalid", "Try web-2."), host="web-2") == "web-2"


@pytest.mark.parametrize(
    ("params", "refused"),
    [
        ({"host": "db-1, web-2"}, "web-2"),
        ({"queue_name": "orders"}, "orders"),
        ({"of": "cart"}, "cart"),
        ({"host": "all"}, None),
        ({"text": "timeout"}, None),
    ],
)
def test_only_a_parameter_that_names_a_thing_needs_a_source(params, refused):
    assert unfounded("anything on db-1?", **params) == refused


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("kiln-7 or belt-a2, on api.example.com?", ["kiln-7", "belt-a2", "api.example.com"]),
        ("eu-west-1的流量", ["eu-west-1"]),
        ("p99 cpu-wise, e.g. 5xx in 2.15.0 since 2027-01-02", []),
        ("tail /var/log/app-1.log", []),
    ],
)
def test_an_identifier_is_known_by_its_shape(text, found):
    assert identifiers(text) == found
