"""Errors that do not say ERROR in the usual place."""

import pytest

from opsagent.clients.logs import access
from opsagent.clients.logs.formats import DECLARED
from tests.clients.test_log_formats import WRAPPERS, searched, wrapped

REQUESTS = [form["sample"] for form in DECLARED["requests"]["status"]] + [
    'INFO:     10.0.0.1:5 - "GET /a HTTP/1.1" 502 Bad Gateway',
    '{"level":"info","DownstreamStatus":502,"RequestMethod":"GET","RequestPath":"/a","msg":""}',
    '{"method":"GET","path":"\\/a","response_code":502,"bytes":200}',
    '{"level":30,"request":"GET /a HTTP/1.1","upstream_status":"200","status":"502"}',
    "GET /a 502 12.5 ms - 200",
    "1772359200.123 5 10.0.0.1 TCP_MISS/502 200 GET http://shop/a - HIER_NONE/- text/html",
]
PANIC = """\
thread 'tokio-runtime-worker' panicked at src/main.rs:2:5:
no stock left
stack backtrace:
   0: rust_begin_unwind
             at /rustc/library/std/src/panicking.rs:645:5
note: Some details are omitted"""


@pytest.mark.parametrize("line", REQUESTS)
def test_a_5xx_is_an_error_and_a_size_of_502_is_not(line):
    assert (access.status(line), access.path(line)) == ("502", "/a")
    good = line.replace("502", "@").replace(" 200", " 502").replace("@", "200")
    assert searched("\n".join([good, good, line, good, line])).values["errors"] == 2


@pytest.mark.parametrize(
    "form",
    [
        '{"sev":"LEVEL","text":"done"}',
        '{"LogType":"LEVEL","msg":"done"}',
        '{"status":"LEVEL","message":"done"}',
        '{"record":{"level":{"name":"LEVEL"}},"text":"done"}',
        '{"page_on":"error","Severity":"LEVEL","msg":"done"}',
        '{"route":"info","k":"LEVEL","msg":"done"}',
        "sev=LEVEL msg=done",
    ],
)
def test_a_level_under_a_key_of_its_own(form):
    result = searched("\n".join(form.replace("LEVEL", name) for name in ["info"] * 3 + ["ERROR", "warn"]))
    assert (result.values["errors"], result.values["warnings"], result.partial) == (1, 1, False)


@pytest.mark.parametrize("crash", [PANIC, *(crash["sample"] for crash in DECLARED["crashes"])])
def test_a_crash_among_levelled_lines_is_one_fatal_error(crash):
    for name in WRAPPERS:
        for text in (crash, f"10:00:00 INFO up\n{crash}\n10:00:01 INFO up"):
            result = searched(wrapped(name, text))
            assert (result.values["errors"], result.values["fatal"]) == (1, 1), name
            assert crash != PANIC or "no stock left" in result.verbatim[0]


def test_a_status_in_a_remark_leaves_its_level():
    assert searched("INFO the last probe had status=503\nINFO took 500 ms").values["errors"] == 0
