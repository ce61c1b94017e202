"""The formulas, queries and cuts that code offers the small model."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.agent.guided.combining import combined
from opsagent.agent.guided.conversions import conversions
from opsagent.agent.guided.drafts import tidied
from opsagent.agent.guided.metrics import Metrics
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.superlatives import asked_end


@pytest.mark.parametrize(
    ("question", "seen", "formulas"),
    [
        ("how many hours to copy 2 TB at 150 MB/s", "", ["2 TB / (150 MB/second) to hours"]),
        ("40 requests per second is how many a day", "", ["40/second * 1 day"]),
        ("90 minutes in seconds", "", ["90 minutes to seconds"]),
        ("how long to drain it at 20 a minute", "The queue holds 900 jobs.", ["900 / (20/minute)"]),
        ("half of 3 hours in minutes", "", []),
        ("2 TB in hours", "", []),
    ],
)
def test_units_decide_the_formula(question, seen, formulas):
    assert conversions(question, seen) == formulas


WORDS = "how many long in to per a at 2 0 1.5 1,000 TB MB/s Mbps hours day rps mph m 每 秒 多少 天 /".split()
TEXTS = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)


@given(TEXTS, TEXTS)
def test_a_formula_from_any_words_is_whole(question, seen):
    for formula in conversions(question, seen):
        assert formula.count("(") == formula.count(")")
        assert not formula.startswith(("*", "/"))


NOTES = ["a-1 uses 30% of memory: 7 GiB free of 10 GiB.", "b-1 uses 75% of memory: 5 GiB free of 20 GiB."]


@pytest.mark.parametrize(
    ("question", "formula"),
    [
        ("free memory on a-1 and b-1 together", "7 GiB + 5 GiB"),
        ("total memory of a-1 and b-1", "10 GiB + 20 GiB"),
        ("average memory usage of a-1 and b-1", "(30% + 75%) / 2"),
        ("difference in memory usage between a-1 and b-1", "75% - 30%"),
        ("how much more free memory has a-1 than b-1", "7 GiB - 5 GiB"),
        ("memory on a-1 and b-1", None),
    ],
)
def test_the_figures_that_are_asked_for_are_combined(question, formula):
    assert combined(Phrase.of(question), NOTES) == formula


@pytest.mark.parametrize(
    ("question", "kept"),
    [("which host has the highest cpu", ["a-1"]), ("the idlest host", ["b-1"]), ("rank cpu", ["a-1", "b-1"])],
)
def test_a_ranking_keeps_the_end_that_is_asked_for(question, kept):
    lead = "Of 2 hosts, a-1 has the highest CPU usage (90%). The lowest CPU usage is on b-1 (2%)."
    assert [host for host in ("a-1", "b-1") if host in asked_end(lead, question)] == kept


@pytest.mark.parametrize(
    ("words", "hosts", "query"),
    [
        ("", [], "hits_total"),
        ("on a-1", ["a-1"], 'hits_total{instance="a-1:80"}'),
        ("per second by code", [], "sum by (code) (rate(hits_total[5m]))"),
        ("rate of 500s", [], 'sum(rate(hits_total{code="500"}[5m]))'),
        ("over 500", [], "hits_total"),
        ("top 3", [], "topk(3, hits_total)"),
    ],
)
def test_words_about_a_metric_become_its_query(words, hosts, query):
    index = SimpleNamespace(
        labels=lambda _: {"code": ["200", "500"]}, instances=lambda _, host: [f"{host}:80"]
    )
    phrase = Phrase.of(f"hits_total {words}", hosts)
    assert Metrics(index, frozenset({"hits_total"})).query("hits_total", phrase, hosts) == query


def test_a_draft_that_goes_round_in_circles_is_dropped():
    assert tidied("It has 2 cores. " + "How full is the disk? " * 4) == ""
    assert tidied("a-1 is at 5%. a-2 is at 5%. a-3 is at 5%.") == "a-1 is at 5%. a-2 is at 5%. a-3 is at 5%."
