"""The tools read the same through each managed store's sign-in, address and limits as from Prometheus itself."""

import re

import pytest

from tests.support.fleet import HOSTS
from tests.support.gateways import is_signed

TOKEN = "a-made-up-access-token"
_READS = ("query", "query_range", "series", "labels")


def bearer(asked):
    return None if asked.headers["Authorization"] == f"Bearer {TOKEN}" else (401, "unauthorized")


def amazon(asked):
    if not is_signed(asked.method, asked.target, asked.headers, asked.body, "eu-west-1/aps"):
        return 403, "The request signature we calculated does not match"
    return (
        None if asked.path in (*_READS, "metadata") or asked.path.startswith("label/") else (404, "unknown")
    )


def google(asked):
    if any(re.search(r"__name__\s*(=~|!~|!=)", query) for query in asked.queries):
        return 400, "=~ is an unsupported matchop for the __name__ label"
    is_served = asked.path in (*_READS, "metadata") or asked.path.startswith("label/")
    return bearer(asked) or (None if is_served else (404, "unknown"))


def azure(asked):
    if asked.path not in (*_READS, "label/__name__/values"):
        return 404, "not supported"
    if any(
        re.search(r"__name__\s*(=~|!~|!=)|(^|[(,])\s*\{(?!__name__=|\")", query) for query in asked.queries
    ):
        return 400, "a query must be scoped to one metric"
    times = {key: float(value) for key, value in asked.params if key in ("start", "end")}
    if asked.path == "series" and times["end"] - times["start"] > 12 * 3600:
        # Azure cuts the range to its last 12 hours and says nothing, so no tool may ask for more.
        return 500, "more than 12 hours of /series"
    return bearer(asked)


STORES = {
    "amazon": ("/workspaces/ws-1", amazon, {"sigv4": {"region": "eu-west-1"}}),
    "google": ("/v1/projects/shop/location/global/prometheus", google, {"token_command": ["echo", TOKEN]}),
    "azure": ("", azure, {"token_file": "token"}),
    "grafana": ("/api/datasources/proxy/uid/prom-1", bearer, {"token": TOKEN}),
}


@pytest.mark.parametrize("store", STORES)
def test_a_managed_store(store, fleet_url, gateway, configure, write, call, aws):
    prefix, check, keys = STORES[store]
    write("token", f"{TOKEN}\n")
    front = gateway(fleet_url, prefix, check)
    configure(prometheus={"url": front.url, **keys}, timezone="UTC")

    steps = [
        call("prometheus_query", query='queue_depth{queue!="a b+c/é~*"} > 1000'),
        call("prometheus_query", query=f'queue_depth{{queue!="{"long " * 500}"}} > 1000'),
        call("query_mem_usage", host="batch-7"),
        call("query_cpu_usage", host="batch-7", date="2024-10-01"),
        call("metric", name="requests", subject="checkout"),
        call("service_health", service="checkout"),
        call("targets"),
        call("risks"),
    ]
    assert [step.observation for step in steps if not step.succeeded] == []
    assert [step.readings[0].value for step in steps[:3]] == pytest.approx(
        [1742, 1742, HOSTS["batch-7"].memory], 0.01
    )
    assert "POST" in {asked.method for asked in front.asked}
    assert [refusal for refusal in front.refused if refusal[0] in (401, 403, 500)] == []
