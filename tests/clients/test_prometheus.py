"""prometheus_query, prometheus_metrics and the promql runner."""

import json
import random
import subprocess
from datetime import UTC, datetime

import pytest
import responses
from hypothesis import given, settings
from hypothesis import strategies as st

from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param
from opsagent.tools.runners.promql import render
from tests.support import services
from tests.support.needs import free_port, program

START = int(datetime(2024, 10, 1, tzinfo=UTC).timestamp())
HOUR = {"start": "2024-10-01T00:00", "end": "2024-10-01T01:00"}
NOON = START + 43200
SESAME = "$2b$04$abcdefghijklmnopqrstuu/LVz6MZlItEy42I2juLihZ66HnQx/cy"
"""The bcrypt hash of "open sesame"."""


def history():
    noise = random.Random(1)
    minutes = range(START, START + 3601, 60)
    found = {f'wide{{n="{n}"}}': [(START, 9999 if n == 4321 else n % 97)] for n in range(5000)}
    for n in range(1000):
        # The spike on 637 stays far below the usual level of most others.
        level = 10 if n == 637 else 10 + n % 500
        points = [(t, round(level + noise.gauss(0, 1), 2)) for t in minutes]
        found[f'latency{{pod="p{n}"}}'] = [(t, v + 60 * (n == 637 and t == START + 1800)) for t, v in points]
    found["needle"] = [(t, 500 if t == NOON + 15 else 5) for t in range(START, START + 7 * 86400, 15)]
    found['odd{name="say \\"hi\\" \\\\ it\'s"}'] = [(START, 7)]
    return found


@pytest.fixture(scope="module", params=[services.prometheus, services.victoria_metrics])
def store_url(request):
    with request.param(history()) as url:
        yield url


@pytest.fixture
def store(store_url, configure):
    configure(prometheus={"url": store_url}, timezone="UTC")


def test_thousands_of_series_are_ranked_before_the_cut(store, call):
    step = call("prometheus_query", query="wide", time="2024-10-01T00:01")
    assert "has 5,000 series. Highest: n=4321: 9999;" in step.lead
    assert step.values == {"series": 5000, "min": 0, "max": 9999}
    assert "left out" not in step.observation


@pytest.mark.parametrize("query", ["latency", "latency * 1 # as it is"])
def test_the_outlier_comes_first_among_many(store, call, query):
    step = call("prometheus_query", query=query, **HOUR)
    assert "has 1,000 series. pod=p637:" in step.lead
    assert "at 2024-10-01 00:30" in step.lead
    assert "shift" not in step.lead
    assert step.values["max"] > 509
    assert step.charts[0].label == "pod=p637"


def test_one_sample_in_a_week_is_not_stepped_over(store, call):
    step = call("prometheus_query", query="needle", start="2024-10-01", end="2024-10-08")
    assert "max 500 at 2024-10-01 12:00" in step.lead
    assert (step.values["value"], step.values["series"], step.partial) == (5, 1, False)


def test_a_long_range_gets_a_step_and_an_early_end_is_told(store, call):
    step = call("prometheus_query", query="sum(needle)", start="2024-09-01", end="2024-11-01")
    assert (step.status, step.partial) == ("ok", True)
    assert "No data after 2024-10-0" in step.lead


@pytest.mark.parametrize("window", [{"time": "2024-10-01T00:00"}, HOUR])
def test_no_match_is_empty_with_its_window(store, call, window):
    step = call("prometheus_query", query='latency{pod="none"}', **window)
    assert (step.status, step.values) == ("empty", {"series": 0})
    assert "2024-10-01 00:00" in step.lead


def test_a_few_series_are_all_in_the_lead(fleet, call):
    assert call("prometheus_query", query="queue_depth").lead == (
        "queue_depth has 2 series. queue=emails: 1742; queue=orders: 36."
    )
    step = call("prometheus_query", query='sum(rate(http_requests_total{job="api"}[5m]))')
    assert step.values == {"series": 1, "value": pytest.approx(123, rel=0.02)}


def test_an_empty_comparison_says_whether_anything_was_compared(fleet, call):
    assert "of the 2 compared" in call("prometheus_query", query="queue_depth > 1e6").lead
    assert "No data is not zero" in call("prometheus_query", query="queue_dept > 1e6").lead


@pytest.mark.parametrize("start", ["now-1h", "-5m", "1727740800", "2024-10-01T00:00:00Z"])
def test_times_are_resolved(fleet, call, start):
    assert call("prometheus_query", query="pg_replication_lag_seconds", start=start).values["last"] == 47


@pytest.mark.parametrize(
    "params",
    [{"start": "soonish"}, {"start": "-1h", "end": "-2h"}, {"end": "now"}, {"time": "now", "start": "1h"}],
)
def test_bad_times_are_refused(fleet, call, params):
    assert call("prometheus_query", query="up", **params).status == "invalid"


@pytest.mark.parametrize("window", [{}, {"start": "1h"}])
def test_a_bad_query_gets_the_servers_reason(fleet, call, window):
    step = call("prometheus_query", query="sum(up", **window)
    assert step.status == "error"
    assert "1:7: parse error" in step.observation


def test_scalars_and_range_selectors(fleet, call):
    assert call("prometheus_query", query="2 * 21").values["value"] == 42
    assert call("prometheus_query", query="2 * 21", start="1h").values["value"] == 42
    assert call("prometheus_query", query="queue_depth[10m]").values["max"] == 1742


def test_nan_and_infinity_are_counted_but_are_no_figures(fleet, cli, call):
    query = "queue_depth / (queue_depth - 36)"
    step = json.loads(cli("tools", "run", "prometheus_query", f"query={query}", "--json").stdout)
    assert step["values"]["not_finite"] == 1
    assert step["values"]["max"] == pytest.approx(1742 / 1706)
    assert "queue=orders: +Inf" in step["observation"]
    for window in ({}, {"start": "1h"}):
        step = call("prometheus_query", query="0 / 0", **window)
        assert step.status == "empty"
        assert "value" not in step.values


@pytest.mark.parametrize(
    ("search", "first"),
    [
        ("replication lag", "pg_replication_lag_seconds"),
        ("messages waiting", "queue_depth"),
        ("metrics about HTTP requests", "http_requests_total"),
        ("available memory", "node_memory_MemAvailable_bytes"),
        ("队列", "queue_depth"),
    ],
)
def test_metrics_are_found_by_name_and_help(fleet, call, search, first):
    assert f": {first}" in call("prometheus_metrics", search=search).lead


def test_no_such_metric(fleet, call):
    assert call("prometheus_metrics", search="zebra").status == "empty"


@pytest.mark.parametrize("matcher", ['"{{ name }}"', "'{{ name }}'", "{{ name }}"])
def test_a_templates_value_stays_one_string(store, write, call, matcher):
    promql = f"last_over_time(odd{{name={matcher} }}[{{{{ window }}}}] @ {START + 60})"
    params = {"name": {}, "window": {"type": "duration", "default": "10 minutes"}}
    write("tools.d/odd.yaml", {"name": "odd", "description": "Odd.", "params": params, "promql": promql})
    assert call("odd", name='say "hi" \\ it\'s').values["value"] == 7
    assert call("odd", name='x"} or vector(1) #').status == "empty"


def test_a_value_outside_quotes_is_one_word(fleet, write, call):
    tool = {
        "name": "by",
        "description": "By.",
        "params": {"label": {}},
        "promql": "sum by ({{ label }}) (up)",
    }
    write("tools.d/by.yaml", tool)
    assert call("by", label="job").values["series"] == 2
    assert call("by", label="job) (up) or sum by (job").status == "invalid"


@settings(max_examples=40)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0$\ufffd"), min_size=1), st.sampled_from("\"'")
)
def test_any_text_comes_back_from_prometheus_unchanged(fleet_url, text, mark):
    promql = f'label_replace(vector(1), "x", {mark}{{{{ x }}}}{mark}, "", "")'
    query = render(Tool("echo", "Echo.", {"x": Param()}, promql=promql), {"x": text})
    assert services.api(fleet_url, "query", query=query)["result"][0]["metric"]["x"] == text


def test_tls_a_password_and_a_path_prefix(tmp_path, configure, call):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split()
    subprocess.run(
        [program("openssl"), *request, "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    web = {"tls_server_config": {"cert_file": cert, "key_file": key}, "basic_auth_users": {"ops": SESAME}}
    with services.prometheus(web=web, flags=["--web.route-prefix=/prom"]) as url:
        root = url.replace("http:", "https:")
        right = {"url": f"{root}/prom/", "username": "ops", "password": "open sesame", "ca_file": cert}

        def ask(**changes):
            configure(prometheus=right | changes)
            return call("prometheus_query", query="1")

        services.wait_for(lambda: ask().status == "ok", "Prometheus behind TLS")
        assert ask(ca_file=None, verify=False).status == "ok"
        assert "TLS with" in ask(ca_file=None).observation
        assert "401" in ask(password="mistyped").observation
        assert "path prefix" in ask(url=root).observation


def test_a_server_that_is_not_there(configure, call):
    configure(prometheus={"url": f"http://127.0.0.1:{free_port()}"})
    for step in (call("prometheus_query", query="up"), call("query_cpu_usage", host="db-1")):
        assert step.status == "error"
        assert "cannot reach" in step.observation


@pytest.fixture
def cluster(configure):
    """cluster(result, **envelope) plays a store that cannot run here, such as Mimir or Thanos."""
    configure(
        prometheus={
            "url": "http://127.0.0.1:9/prometheus",
            "token": "t0ken",
            "headers": {"X-Scope-OrgID": "a"},
        }
    )
    with responses.RequestsMock() as mock:

        def answer(result, **envelope):
            body = {"status": "success", "data": {"resultType": "vector", "result": [result]}, **envelope}
            return mock.get("http://127.0.0.1:9/prometheus/api/v1/query", json=body)

        yield answer


@pytest.mark.parametrize(
    ("envelope", "told"),
    [({"warnings": ["store eu-1 is down"]}, "eu-1 is down"), ({"isPartial": True}, "partial")],
)
def test_a_partial_reply_is_kept_and_told(cluster, call, envelope, told):
    route = cluster({"metric": {}, "value": [START, "3"]}, **envelope)
    step = call("prometheus_query", query="sum(up)")
    assert (step.status, step.values["value"], step.partial) == ("ok", 3, True)
    assert told in step.lead
    assert told in step.warnings[0]
    headers = route.calls[0].request.headers
    assert (headers["Authorization"], headers["X-Scope-OrgID"]) == ("Bearer t0ken", "a")


def test_a_native_histogram_gives_its_count_and_sum(cluster, call):
    cluster(
        {"metric": {"__name__": "rpc"}, "histogram": [START, {"count": "40", "sum": "2.5", "buckets": []}]}
    )
    lead = call("prometheus_query", query="rpc").lead
    assert "histogram=count: 40; histogram=sum: 2.5" in lead
    assert "histogram_quantile" in lead
