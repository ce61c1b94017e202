"""journald is read by the real journalctl. Elasticsearch and Loki are mocked; see also bench/opensearch.py."""

import json
import re
import struct
import subprocess
import time

import pytest
import responses

from opsagent.clients.logs import blocks, elastic, loki
from opsagent.core.errors import UsageError
from tests.support import needs
from tests.support.logs import KEY_BODY, KEY_LINES

URL = "http://127.0.0.1:1"
RANGE = f"{URL}/loki/api/v1/query_range"
SEARCH, SCROLL = f"{URL}/logs-*/_search", f"{URL}/_search/scroll"


@pytest.fixture
def source(configure):
    return lambda **keys: configure(logs={"sources": {"main": keys}}, timezone="UTC")


@pytest.fixture
def journal(tmp_path, source):
    """journal((age in seconds, priority, unit, text), ...) writes a journal file and makes it the source."""
    writer = needs.program(
        "systemd-journal-remote",
        "/usr/lib/systemd/systemd-journal-remote",
        "/lib/systemd/systemd-journal-remote",
    )
    needs.program("journalctl")

    def journal(*messages, **keys):
        export, now = bytearray(), time.time()
        for n, (age, priority, unit, text) in enumerate(messages, 1):
            data = text if isinstance(text, bytes) else text.encode()
            export += (
                f"__REALTIME_TIMESTAMP={int((now - age) * 1e6) + n}\n__MONOTONIC_TIMESTAMP={n}\n_BOOT_ID={'a' * 32}\n"
                f"PRIORITY={priority}\nSYSLOG_IDENTIFIER={unit}\n_SYSTEMD_UNIT={unit}.service\nMESSAGE\n"
            ).encode()
            export += struct.pack("<Q", len(data)) + data + b"\n\n"
        argv = [writer, "--output", tmp_path / "test.journal", "-"]
        subprocess.run(argv, input=bytes(export), check=True, capture_output=True)
        source(type="journald", directory=str(tmp_path), **keys)

    return journal


@pytest.fixture
def web():
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        yield mock


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"type": "loki", "url": URL}, "main.query: is missing"),
        ({"type": "opensearch", "index": "x"}, "main.url: is missing"),
        ({"type": "journald", "index": "x"}, "main.index: does not apply"),
        ({"type": "splunk"}, "main.type: must be one of"),
    ],
)
def test_a_source_is_checked_when_the_config_loads(source, keys, message):
    with pytest.raises(UsageError, match=message):
        source(**keys)


def test_an_unknown_source_lists_the_known(source, call):
    source(type="loki", url=URL, query="{}")
    step = call("search_logs", source="splunk")
    assert (step.status, "Choose from: journald, main" in step.observation) == ("invalid", True)


def test_the_journal_needs_no_source_only_where_its_folder_is_allowed(configure, call, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "journalctl was not found" in call("search_logs", source="journald").observation
    configure(logs={"allow": [str(tmp_path)]})
    assert call("search_logs", source="journald").status == "invalid"


def test_the_journal_is_judged_by_priority_and_by_text(journal, call):
    journal(
        (200_000, 3, "api", "before the default window"),
        (7200, 2, "raid", "array degraded"),
        *[(60, 3, "api", "no route to db")] * 3,
        (50, 6, "api", b"ERROR printed \xff token=abc123xyz"),
        (40, 6, "cron", "job done"),
    )
    step = call("search_logs", source="main")
    assert (step.values["lines"], step.values["errors"], step.partial) == (6, 5, False)
    assert '(3 times) is "api: no route to db". The most severe (once) is "raid: array degraded"' in step.lead
    assert "token=***" in step.observation
    assert call("search_logs", source="journald", since="1h", contains="API").values["lines"] == 4
    assert call("search_logs", source="main", since="10s").status == "empty"


@pytest.mark.parametrize(
    ("unit", "status", "text"), [("api", "ok", "1 line"), ("apii", "error", "no message of apii")]
)
def test_units_narrow_the_journal_and_a_misspelt_one_is_not_quiet(journal, call, unit, status, text):
    journal((9, 6, "api", "up"), (8, 6, "cron", "done"), units=[unit])
    step = call("search_logs", source="main")
    assert (step.status, text in step.lead) == (status, True)


@pytest.mark.parametrize("folder", [".", "absent"])
def test_a_missing_journal_is_an_error(source, call, tmp_path, folder):
    needs.program("journalctl")
    source(type="journald", directory=str(tmp_path / folder))
    step = call("search_logs", source="main")
    assert (step.status, "cannot read the journal" in step.lead) == ("error", True)


def test_a_key_logged_line_by_line_is_masked(journal, call):
    lines = KEY_LINES * (2 * blocks.BLOCK_BYTES // len("".join(KEY_LINES)))
    journal(*((9, 6, "api", line) for line in lines))
    step = call("search_logs", source="main")
    assert step.values["lines"] == len(lines)
    assert KEY_BODY[:10] not in step.observation


def hits(*documents, **reply):
    found = [{"_source": document, "sort": [int(time.time() * 1000) - 5000]} for document in documents]
    return {"_scroll_id": "s1", "_shards": {"total": 3, "failed": 0}, "hits": {"hits": found}} | reply


@pytest.fixture
def index(source, web, monkeypatch):
    monkeypatch.setattr(elastic, "_PAGE", 2)
    source(type="elasticsearch", url=URL, index="logs-*", token="s3cr3t-token")
    web.delete(SCROLL, json={})
    return web


def test_elasticsearch_is_read_page_by_page(index, call):
    timeout = {"message": "ReadTimeout", "log": {"level": "error"}, "service.name": "api"}
    index.post(SEARCH, json=hits(timeout, {"message": "out of time"}))
    index.post(SCROLL, json=hits(timeout, {"msg": "timeout set", "level": "info"}))
    index.post(SCROLL, json=hits())
    step = call("search_logs", source="elasticsearch", contains="timeout", since="1h")
    assert (step.values["lines"], step.values["errors"], step.partial) == (3, 2, False)
    assert '(2 times) is "api: ReadTimeout"' in step.lead
    first, last = index.calls[0].request, index.calls[-1].request
    assert first.headers["Authorization"] == "Bearer s3cr3t-token"
    assert first.params["allow_partial_search_results"] == first.params["allow_no_indices"] == "false"
    start = json.loads(first.body)["query"]["bool"]["filter"][0]["range"]["@timestamp"]["gte"]
    assert start / 1000 == pytest.approx(time.time() - 3600, abs=60)
    assert (last.method, json.loads(last.body)) == ("DELETE", {"scroll_id": ["s1"]})


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"json": hits({"message": "fine"}, timed_out=True)}, "stopped before"),
        ({"json": hits(_shards={"total": 3, "failed": 1})}, "1 of 3 shards"),
        ({"json": hits(_clusters={"total": 2, "skipped": 1})}, "1 of 2 clusters"),
        ({"json": hits(_clusters={"total": 3, "skipped": 0, "partial": 1, "failed": 1})}, "2 of 3 clusters"),
        ({"json": {"error": {"type": "index_not_found_exception"}}, "status": 404}, "index_not_found"),
        ({"body": "<html>Sign in</html>"}, "did not reply as elasticsearch"),
        ({"json": []}, "did not reply as elasticsearch"),
    ],
)
def test_a_partial_or_failed_search_is_an_error(index, call, reply, cause):
    index.post(SEARCH, **reply)
    step = call("search_logs", source="main")
    assert (step.status, step.values, cause in step.observation) == ("error", {}, True)


@pytest.mark.parametrize(
    ("reply", "cause"), [({"status": 503}, "HTTP 503"), ({"json": hits(*[{"message": "x"}] * 2)}, "limit")]
)
def test_a_later_failure_or_the_limit_keeps_what_was_read_as_a_part(index, call, monkeypatch, reply, cause):
    monkeypatch.setattr(elastic, "MAX_FETCHED", 2)
    index.post(SEARCH, json=hits({"message": "a"}, {"message": "b"}))
    index.post(SCROLL, **reply)
    step = call("search_logs", source="main")
    assert (step.partial, step.values["lines"]) == (True, 2)
    assert step.lead.startswith("The part of main that was read")
    assert re.search(f"{cause}.*only the newest 2 messages", step.warnings[0])


@pytest.fixture
def streams(source, web, monkeypatch):
    """streams((age in seconds, app, text), ...) answers as Loki's documentation says: start <= time < end."""
    monkeypatch.setattr(loki, "_PAGE", 4)
    source(type="loki", url=URL, query='{env="prod"}', headers={"X-Scope-OrgID": "team-a"})

    def streams(*lines, **extra):
        now = time.time_ns()

        def reply(request):
            start, end, limit = (int(request.params[key]) for key in ("start", "end", "limit"))
            timed = sorted(((now - age * 10**9, app, text) for age, app, text in lines), reverse=True)
            page = [line for line in timed if start <= line[0] < end][:limit]
            result = [
                {
                    "stream": {"app": name},
                    "values": [[str(at), text] for at, app, text in page if app == name],
                }
                for name in sorted({app for _, app, _ in page})
            ]
            return (
                200,
                {},
                json.dumps(
                    {"status": "success", "data": {"resultType": "streams", "result": result}} | extra
                ),
            )

        web.add_callback("GET", RANGE, reply)

    return streams


def test_loki_pages_lose_and_repeat_no_line(streams, web, call):
    streams(
        *((1 + n // 3, "api" if n % 2 else "web", f"ERROR job {n}") for n in range(20)), (9000, "api", "old")
    )
    step = call("search_logs", source="loki", since="1h")
    assert (step.values["lines"], step.values["errors"], step.partial) == (20, 20, False)
    assert web.calls[0].request.headers["X-Scope-OrgID"] == "team-a"


def test_more_lines_at_one_time_than_a_page_holds_are_a_part(streams, call):
    streams(*((5, "api", f"job {n}") for n in range(6)), (9, "api", "earlier"))
    step = call("search_logs", source="main")
    assert (step.values["lines"], step.partial) == (5, True)


def test_loki_lines_from_a_clock_that_is_ahead_are_read(streams, call):
    streams((-90, "api", "ERROR boom"), (5, "web", "INFO fine"))
    assert call("search_logs", source="main", since="15m").values["errors"] == 1


def test_contains_stays_text_in_logql(streams, web, call):
    streams()
    step = call("search_logs", source="main", contains='a.b" or `\\')
    assert web.calls[0].request.params["query"] == r'{env="prod"} |~ "(?i)a\\.b\" or `\\\\"'
    assert (step.status, " since 20" in step.lead) == ("empty", True)


@pytest.mark.parametrize(("lines", "status"), [([], "error"), ([(5, "api", "fine")], "ok")])
def test_a_loki_warning_is_never_a_whole_result(streams, call, lines, status):
    streams(*lines, warnings=["ingester unavailable"])
    step = call("search_logs", source="main")
    assert (step.status, step.partial) == (status, bool(lines))
    assert "ingester unavailable" in step.observation


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"body": "parse error at line 1", "status": 400}, "parse error"),
        ({"json": {"data": {"resultType": "matrix", "result": []}}}, "not compute a metric"),
        ({"body": "<html>"}, "did not reply as Loki"),
    ],
)
def test_loki_failures_are_named(streams, web, call, reply, cause):
    web.get(RANGE, **reply)
    step = call("search_logs", source="main")
    assert (step.status, cause in step.observation) == ("error", True)


def test_a_containers_own_level_wins_over_the_priority_of_stderr(journal, call):
    container = "3\nCONTAINER_NAME=cart"
    lines = ["INFO ready", "listening on :80", "level=error msg=boom"]
    journal(*((9, container, "a1b2", line) for line in lines), (8, 3, "raid", "array degraded"))
    assert call("search_logs", source="main").values["errors"] == 2
    step = call("search_logs", source="main", service="cart")
    assert (step.values["lines"], step.verbatim) == (3, ["cart: boom"])


def test_the_reason_at_the_end_of_a_long_complaint_is_shown(source, call, monkeypatch, tmp_path):
    program = tmp_path / "journalctl"
    hints = "echo 'Hint: You are currently not seeing messages from other users.' >&2\n" * 20
    program.write_text(f"#!/bin/sh\n{hints}echo 'No journal files were opened: no permission.' >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    source(type="journald")
    assert "opened: no permission" in call("search_logs", source="main").lead


@pytest.mark.parametrize(
    "document",
    [
        {"level": 50, "message": "declined"},
        {"severity_text": "ERROR", "body": "declined"},
        {"error": {"message": "declined"}},
        {"log": "E0301 10:00:00.100000 1 pay.go:8] declined\n"},
    ],
)
def test_a_documents_error_is_found_with_its_pod(index, call, document):
    index.post(SEARCH, json=hits(document | {"kubernetes": {"pod": {"name": "pay-0"}, "namespace": "shop"}}))
    step = call("search_logs", source="main")
    assert (step.values["errors"], step.verbatim, "in pod pay-0" in step.lead) == (1, ["declined"], True)
    assert step.entities[0].label == "shop:pay-0"
    assert json.loads(index.calls[0].request.body)["sort"][0]["@timestamp"]["unmapped_type"] == "date"


def loki_reply(*streams):
    at = time.time_ns() - 10**10
    result = [
        {"stream": labels, "values": [[str(at + 10 * n + k), line] for n, line in enumerate(lines)]}
        for k, (labels, *lines) in enumerate(streams)
    ]
    return {"data": {"resultType": "streams", "result": result}}


def test_a_service_is_found_in_a_shared_store_without_naming_it(logs, configure, web, call):
    store = {"type": "loki", "url": URL, "query": '{env="prod"}'}
    configure(logs={"allow": [str(logs)], "sources": {"main": store}})
    trace = ["no order", "java.io.EOFException", "\tat a.B.c(B.java:1)"]
    reply = loki_reply(
        ({"app": "cart", "pod": "cart-0", "detected_level": "error"}, *trace),
        (
            {"pod": "cart-7d9f8b6c5-x2k4q", "detected_level": "unknown"},
            "E0301 10:00:00.1 1 a.go:8] lease lost",
            "ok",
        ),
        ({"app": "cart-worker", "pod": "cart-worker-0"}, "FATAL not its own"),
    )
    web.get(RANGE, json=reply)
    step = call("search_logs", service="cart")
    assert (step.values["errors"], step.values["fatal"], step.partial) == (2, 0, False)
    assert {one.affected for one in step.findings} == {("cart-0",), ("cart-7d9f8b6c5-x2k4q",)}
    assert ' or app=~"(?i)(.*/)?(cart)' in web.calls[0].request.params["query"]
    assert call("search_logs").values["fatal"] == 1
    assert call("search_logs", service="basket").status == "invalid"


def test_a_store_that_fails_leaves_the_files_as_a_part(logs, configure, web, call):
    configure(logs={"allow": [str(logs)], "sources": {"main": {"type": "loki", "url": URL, "query": "{}"}}})
    (logs / "cart.log").write_text("INFO fine\n")
    web.get(RANGE, status=400)
    step = call("search_logs", service="cart")
    assert (step.values["lines"], step.partial, "HTTP 400" in step.warnings[0]) == (1, True, True)


def test_documents_are_counted_by_a_field_beside_the_message(index, call):
    documents = [{"message": "done", "http": {"response": {"status_code": code}}} for code in (200, 502, 200)]
    index.post(re.compile(".*/logs-.*/_search.*"), json=hits(*documents))
    index.post(SCROLL, json=hits())
    for by in ("status", "http.response.status_code"):
        assert call("search_logs", source="main", by=by).lead.endswith(": 200 (2), 502 (1).")
