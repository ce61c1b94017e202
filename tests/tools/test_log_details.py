"""search_logs with `by` and `show`."""

import gzip
import json

import pytest

from opsagent.clients.logs import second_core
from tests.support.logs import stamped

TRACE = "ERROR no order\njava.lang.IllegalStateException: x\n" + "\tat a.B.c(B.java:1)\n" * 3 + "\t... 3 more"


def request(path, status, size=502):
    return f'10.0.0.1 - - [01/Oct/2024:12:00:00 +0000] "GET {path} HTTP/1.1" {status} {size} "-" "curl"\n'


def counts(step):
    return {r.subject.name: r.value for r in step.readings if r.quantity == "records"}


@pytest.fixture
def search(logs, call):
    def search(text, **params):
        (logs / "a.log").write_text(text)
        return call("search_logs", path=str(logs / "a.log"), **params)

    return search


ACCESS = (
    request("/", 200) * 9 + request("/pay?id=1", 502, 7) * 3 + request("/cart", 502) + request("/cart", 503)
)


def test_requests_are_counted_by_status_and_by_path(search):
    assert search(ACCESS, by="status").lead.endswith(
        "5 of them errors. By status: 200 (9), 502 (4), 503 (1)."
    )
    assert counts(search(ACCESS, by="path", contains="502")) == {"/pay": 3, "/cart": 1}
    assert counts(search(ACCESS, by="path", contains="5xx")) == {"/pay": 3, "/cart": 2}
    assert "Most errors: /pay (3), /cart (2)." in search(ACCESS, by="path").lead


def test_a_status_is_not_found_in_a_size_but_is_in_a_remark(search):
    assert search(ACCESS + "ERROR the upstream gave 502\n", contains="502").values["lines"] == 5


def test_many_paths_are_one_where_they_differ_in_an_id(search):
    text = "".join(request(f"/orders/{n}/items", 200) for n in range(900)) + request("/v2/pay", 500)
    assert counts(search(text, by="path")) == {"/orders/{id}/items": 900, "/v2/pay": 1}


@pytest.mark.parametrize(
    ("by", "form"),
    [
        ("tenant", "level=info tenant=NAME subtenant=c"),
        ("tenant", '{"msg":"x","tenant":"NAME"}'),
        ("user.id", '{"id":"c","user":{"id":"NAME"}}'),
        ("upstream", '[error] refused, client: c, upstream: "NAME", host: "d"'),
        ("host", "Oct  1 12:00:00 NAME app[7]: done"),
        ("host", '{"msg":"x","hostname":"NAME"}'),
    ],
)
def test_by_a_field(search, by, form):
    step = search("\n".join([*(form.replace("NAME", name) for name in "aab"), "INFO up"]), by=by)
    assert counts(step) == {"a": 2, "b": 1}
    assert f"With no {by}: 1 record." in step.observation


def test_by_level_and_by_what_no_line_has(search):
    text = stamped(["INFO a", "DEBUG a", "INFO b", "WARN c", TRACE])
    assert counts(search(text, by="level")) == {"info": 2, "debug": 1, "warning": 1, "error": 1}
    assert "None of them has a colour" in search(text, by="colour").lead


@pytest.mark.parametrize("by", ["password", "dsn"])
def test_counting_by_a_secret_shows_none(search, by):
    step = search("INFO password=hunter2 dsn=postgres://app:hunter2@db/shop\n", by=by, show=1)
    assert "hunter2" not in json.dumps(step.to_json())


def test_show_gives_the_newest_records_and_the_last_trace(search):
    step = search(stamped([TRACE.replace("order", "cart"), TRACE, "ERROR late", "INFO a", "INFO b"]), show=2)
    assert [text.partition(" ")[2] for text in step.verbatim] == ["INFO b", "INFO a", "ERROR late", TRACE]
    assert TRACE in step.observation


def test_a_record_longer_than_the_observation_is_cut_there_only(search):
    long = "ERROR " + "word " * 2000 + "end"
    step = search(stamped([long]), show=1)
    assert (step.verbatim[0].endswith(long), "do not all fit" in step.observation) == (True, True)
    assert step.observation.count("left out") == 1


@pytest.mark.parametrize("way", ["plain", "packed", "halves"])
@pytest.mark.parametrize("stamp", ["", "2024-10-01T12:00:00Z "])
def test_large_files_keep_their_order_and_their_counts(logs, call, monkeypatch, way, stamp):
    monkeypatch.setattr(second_core, "is_worth_it", lambda size: way == "halves")
    data = "".join(f"{stamp}INFO shard={n % 2} the job is done, number {n}\n" for n in range(20_000)).encode()
    (logs / "a.log").write_bytes(gzip.compress(data) if way == "packed" else data)
    step = call("search_logs", path=str(logs / "a.log"), show=2, by="shard")
    assert [text.split()[-1] for text in step.verbatim] == ["19999", "19998"]
    assert counts(step) == {"0": 10_000, "1": 10_000}


def test_the_last_trace_is_told_by_its_place_where_there_are_no_times(search):
    first, last = (TRACE.replace("order", name) for name in ("cart 1", "cart 2"))
    text = "\n".join([first, *["INFO the job is done"] * 30_000, TRACE, last, "INFO up"])
    assert search(text, show=1).verbatim == ["INFO up", last]
