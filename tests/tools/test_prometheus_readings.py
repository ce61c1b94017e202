"""What prometheus_query gives as data, and how the client speaks to other stores."""

import math
import time

import pytest
import responses
from hypothesis import given
from hypothesis import strategies as st

from opsagent.clients.prometheus.promql import Outline, equals, select
from opsagent.map.meaning import Measure, measure_of_query
from tests.support import services

URL = "http://127.0.0.1:9"
NOON = 1727784000
HINT = "PromQL info: metric might not be a counter, name does not end in _total"


@pytest.fixture(scope="module", params=[services.prometheus, services.victoria_metrics])
def store_url(request):
    history = {
        'lag_seconds{instance="db-1.example.com:9187"}': [(t, 3) for t in range(NOON - 3600, NOON + 1, 60)],
        'lag_seconds{instance="db-2:9187"}': [(t, 5) for t in range(NOON - 3600, NOON - 1799, 60)],
    }
    with request.param(history) as url:
        yield url


def test_each_reading_has_its_subject_unit_and_sample_time(store_url, configure, call):
    configure(prometheus={"url": store_url}, timezone="UTC")
    step = call("prometheus_query", query="max_over_time(lag_seconds[1h])", time="2024-10-01T12:00:20")
    assert [(one.subject.label, one.quantity, one.value, one.unit) for one in step.readings] == [
        ("db-2", "lag", 5, "seconds"),
        ("db-1", "lag", 3, "seconds"),
    ]
    assert [one.at.timestamp() for one in step.readings] == [NOON - 1800, NOON]
    assert "30.3 minutes old" in step.lead
    step = call(
        "prometheus_query", query='sum(lag_seconds{instance="db-2:9187"}) * 0 / 0', time="2024-10-01T11:20"
    )
    assert all(math.isnan(one.value) and one.subject.name == "db-2" for one in step.readings)


@pytest.mark.parametrize(
    ("query", "measure"),
    [
        ("sum by (job) (rate(sent_bytes_total[5m]))", Measure("sent_rate", "bytes_per_second")),
        ("histogram_quantile(0.9, sum(rate(rpc_ms_bucket[5m])) by (le))", Measure("rpc", "milliseconds")),
        ('{"queue.size", job="a-b"} > 1e-3', Measure("queue_size", None)),
        ("free_bytes / 1024", Measure("value", None)),
        ("count(free_bytes)", Measure("value", None)),
    ],
)
def test_a_unit_is_given_only_where_the_query_keeps_it(query, measure):
    assert measure_of_query(Outline.of(query), {}) == measure


@given(*[st.text(st.characters(min_codepoint=32, codec="utf-8"), min_size=1)] * 3)
def test_a_written_selector_is_read_back(metric, label, value):
    [selector] = Outline.of(f"sum(rate({select(metric, equals('x' + label, value))}[5m]))").selectors
    assert (selector.metric, selector.fixed, selector.window) == (metric, {"x" + label: value}, "5m")


@pytest.fixture
def server(configure):
    configure(prometheus={"url": URL})
    with responses.RequestsMock() as mock:
        yield mock


def reply(kind="vector", envelope=None, **samples):
    result = {"metric": {}, **(samples or {"value": [time.time(), "3"]})}
    return {"status": "success", "data": {"resultType": kind, "result": [result]}, **(envelope or {})}


@pytest.mark.parametrize("key", ["infos", "warnings"])
def test_a_hint_is_shown_and_is_not_partial(server, call, key):
    server.get(f"{URL}/api/v1/query", json=reply(envelope={key: [HINT]}))
    step = call("prometheus_query", query="rate(x[5m])")
    assert (step.partial, step.warnings) == (False, [f"Prometheus notes: {HINT}"])


def test_a_long_or_refused_url_is_posted(server, call):
    refused = server.get(f"{URL}/api/v1/query", status=414)
    server.post(f"{URL}/api/v1/query", json=reply())
    assert call("prometheus_query", query="1" + " + 0" * 1000).values["value"] == 3
    assert not refused.calls
    assert call("prometheus_query", query="3").values["value"] == 3


def test_only_documented_parameters_are_sent_and_mixed_samples_are_kept(server, call):
    mixed = reply("matrix", values=[[NOON, "1"]], histograms=[[NOON + 60, {"count": "4", "sum": "2"}]])
    server.get(f"{URL}/api/v1/query_range", json=mixed)
    step = call("prometheus_query", query="sum(rpc)", start="1h")
    assert {one.quantity for one in step.readings} == {"rpc", "rpc_count", "rpc_sum"}
    assert {key for one in server.calls for key in one.request.params} == {
        "query",
        "start",
        "end",
        "step",
        "timeout",
    }
