"""Every format in formats.yaml, and real programs' lines in every envelope."""

import json
import random
from datetime import UTC, datetime, timedelta, timezone
from io import BytesIO
from zoneinfo import ZoneInfo

import pytest

from opsagent.clients.logs import blocks, entries, window
from opsagent.clients.logs.formats import DECLARED, Level
from opsagent.clients.logs.search import Search
from opsagent.clients.logs.stamps import Clock
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.tools.logs.digest import digest
from opsagent.tools.logs.report import report
from tests.support.logs import stamped

WRAPPERS = {
    name: one["sample"].replace("ERROR boom", "{}").format for name, one in DECLARED["envelopes"].items()
}
WRAPPERS["bare"] = str
WRAPPERS["docker"] = lambda line: json.dumps(
    {"log": f"{line}\n", "stream": "stdout", "time": "2026-03-01T10:00:00.1Z"}, separators=(",", ":")
)
SAMPLES = [one["sample"] for one in (*DECLARED["levels"].values(), *DECLARED["numbers"])] + [
    {"line": '{"severity_text":"ERROR","body":"no stock"}', "level": "error", "message": "no stock"},
    {"line": '{"log":{"level":"warn"},"message":"failed once"}', "level": "warning"},
    {"line": '{"error":{"message":"no stock"}}', "level": "error", "message": "no stock"},
    {"line": '{"level":30,"msg":"ERROR page failed"}', "level": "other"},
    {"line": "2026-03-01 10:00:00 info job failed with an error", "level": "other"},
    {"line": "INFO:root:ERROR count is level=error", "level": "other"},
    {"line": "10:00AM FTL cannot bind", "level": "fatal"},
    {"line": "fail: Shop.Cart[0]", "level": "error"},
    {"line": "2026-03-01 10:00:00.1 UTC [7] LOG:  archive command failed", "level": "other"},
    {"line": "2026-03-01T10:00:00.1Z 0 [Note] Access denied for user", "level": "other"},
    {"line": "2026.03.01 10:00:00.1 [ 7 ] {} <Error> no table", "level": "error"},
]
JAVA = """\
2026-03-01 10:00:00 WARN no order
java.lang.IllegalStateException: x
\tat a.B.c(B.java:1)
Caused by: org.pg.PSQLException: FATAL: too many clients
\t... 3 more"""
PYTHON = 'Traceback (most recent call last):\n  File "a.py", line 1\n    x()\n'
TRACES = [
    (JAVA, "warnings"),
    (f"ERROR job died\n{PYTHON}Warning: INFO only", "errors"),
    (
        f"2026-03-01 10:00:00 WARNING slow\n{PYTHON}db.OperationalError: no\nFATAL:  too many clients",
        "warnings",
    ),
    (
        f"ERROR a\n{PYTHON}KeyError: 1\n\nDuring handling of the above exception:\n\n{PYTHON}OSError: 2",
        "errors",
    ),
    (f"INFO retrying\n{PYTHON}ValueError: ERROR bad", None),
    (f"INFO listening\n{PYTHON}KeyError: 7", "errors"),
    (f"{PYTHON}KeyboardInterrupt", "errors"),
    ("PHP Fatal error: x\nStack trace:\n#0 /a.php(1): f()", "errors"),
    ("2026-03-01 10:00:00 INFO thread main\n\tat a.B.failed(B.java:1)", None),
    ("TypeError: x is undefined\n    at f (/app/a.js:1:2)\n    at /app/b.js:3:4", "errors"),
    (
        "panic: nil map\n\ngoroutine 1 [running]:\nmain.failed()\n\t/a.go:1 +0x1\nmain.main()\n\t/a.go:9",
        "errors",
    ),
    ("fail: Shop.Cart[0]\n      warning sent", "errors"),
]


def searched(text):
    search = Search(load_config(), Deadline.after(30))
    for block in blocks.forwards([text.encode()]):
        search.add(block)
    return report(search, "log")


def wrapped(name, text):
    return "".join(WRAPPERS[name](line) + "\n" for line in text.split("\n"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["line"][:40])
def test_a_format_reads_the_same_in_every_envelope(sample):
    for name in WRAPPERS:
        entry = entries.read(blocks.clean(wrapped(name, sample["line"]).encode()).decode())
        assert (entry.level, entry.stated) == (Level[sample["level"].upper()], True), name
        assert entry.parts[0] == sample.get("message", entry.parts[0]), name


@pytest.mark.parametrize("figure", DECLARED["figures"], ids=lambda figure: figure["other"])
def test_a_figure_that_decides_the_level_is_kept(figure):
    assert searched("\n".join([figure["same"], figure["other"], figure["same"]])).values["errors"] == 1


@pytest.mark.parametrize(
    "line",
    [
        "E260301 10:00:00.100000 12 a/b.go:12 [n1] 3 lease moved",
        "E20260301 10:00:00.100000 12 sync.cc:88] lease moved",
        "2026-03-01T10:00:00.1+00:00 heroku[router]: at=error code=H12 method=GET",
    ],
)
def test_a_variant_of_a_level_format(line):
    assert searched(line).values["errors"] == 1


@pytest.mark.parametrize("form", DECLARED["days"], ids=lambda form: form["sample"])
def test_a_time_format(form):
    moment = datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert Clock(moment + timedelta(minutes=5)).time(form["sample"].encode()) == moment.timestamp()


@pytest.mark.parametrize(("trace", "counted_as"), TRACES, ids=range(len(TRACES)))
def test_a_trace_is_one_record_in_every_envelope(trace, counted_as):
    expected = {"errors": 0, "warnings": 0} | ({counted_as: 2} if counted_as else {})
    for name in WRAPPERS:
        values = searched(wrapped(name, f"{trace}\n2026-03-01 10:00:01 INFO fine") * 2).values
        assert {key: values[key] for key in (*expected, "patterns")} == expected | {"patterns": 2}, name


def test_parts_are_joined_across_the_other_stream():
    lines = ['stdout P {"level":50,"ms', "stderr F INFO fine", 'stdout P g":"payment dec', 'stdout F lined"}']
    result = searched("".join(f"2026-03-01T10:00:00.1Z {line}\n" for line in lines))
    assert (result.values["lines"], result.verbatim) == (2, ["payment declined"])


@pytest.mark.parametrize("name", ["cri", "docker", "syslog"])
def test_no_trace_is_torn_where_a_block_ends(name, logs, call, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    (logs / "a.log").write_text(wrapped(name, f"{JAVA}\n2026-03-01 10:00:01 INFO fine") * 200)
    values = call("search_logs", path="a.log").values
    assert (values["warnings"], values["errors"], values["patterns"]) == (200, 0, 2)


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_secret_on_its_own_line_is_masked_in_every_envelope(name, logs, call):
    text = wrapped(
        name, "ERROR bad\n- name: DB_PASSWORD\n  value: hunter2x\npassword: |\n  hunter2y\nINFO fine"
    )
    (logs / "a.log").write_text(text)
    assert "hunter2" not in str(call("search_logs", path="a.log").to_json())
    assert call("search_logs", path="a.log", contains="hunter2").status == "empty"
    assert "hunter2" not in str(digest(BytesIO(text.encode()), "input", load_config(), Deadline.after(9)))


@pytest.mark.parametrize(
    ("form", "hours", "assumed"),
    [
        ("%F %T PST", -8, ""),
        ("%a %b %d %Y %T GMT-0800", -8, ""),
        ("%a %b %e %T JST %Y", 9, ""),
        ("%F %T UTC+05:30", 5.5, ""),
        ("%F %T CST", 8, "CST names several zones, and was taken as UTC+08:00"),
        ("%F %T CST", -6, "taken as UTC-06:00"),
        ("%F %T XYT", 0, "no known zone were taken as UTC"),
        ("%T.123", 0, "no date"),
    ],
)
def test_since_keeps_fresh_lines_in_any_zone(logs, call, form, hours, assumed):
    now = datetime.now(timezone(timedelta(hours=hours)))
    lines = [f"{now - timedelta(minutes=age):{form}} ERROR x\n" for age in (14 * 60 + 5, 60, 5, 1)]
    (logs / "a.log").write_text("".join(lines))
    step = call("search_logs", path="a.log", since="15m")
    assert (step.values["errors"], step.partial, assumed in step.observation) == (2, False, True)


def test_the_configured_zone_settles_an_ambiguous_name():
    now = datetime(2026, 3, 1, 18, tzinfo=ZoneInfo("Asia/Shanghai"))
    assert Clock(now).time(b"2026-03-01 01:00:00 CST x") == now.replace(hour=1).timestamp()


@pytest.mark.parametrize("wholly_read", [0, 1 << 30])
@pytest.mark.parametrize("hosts", [1, 3])
def test_since_finds_every_fresh_line_of_a_joined_file(logs, call, monkeypatch, hosts, wholly_read):
    monkeypatch.setattr(window, "WHOLLY_READ_BYTES", wholly_read)
    now = datetime.now(UTC)
    one_host = stamped(["INFO old"] * 20_000, now - timedelta(hours=9))
    (logs / "a.log").write_text((one_host + stamped(["ERROR new"] * 7, now - timedelta(minutes=3))) * hosts)
    step = call("search_logs", path="a.log", since="15m")
    assert (step.values["lines"], step.values["errors"]) == (7 * hosts, 7 * hosts)


@pytest.mark.parametrize("form", ["%FT%T%z x", '{"n":N,"time":"%FT%T%z"}', "10.0.0.N - - [%d/%b/%Y:%T %z] x"])
def test_the_quick_filter_agrees_with_each_line_read_alone(form):
    rng, now = random.Random(form), datetime(2026, 3, 1, 10, 0, 30, tzinfo=UTC)
    zones = [UTC, timezone(timedelta(hours=1))]
    times = [
        (now - timedelta(seconds=rng.randrange(7200))).astimezone(rng.choice(zones)) for _ in range(4000)
    ]
    lines = [time.strftime(form.replace("N", str(rng.randrange(200)))).encode() for time in times]
    since = now - timedelta(minutes=15)
    kept = window.Window(since.timestamp(), Clock(now)).recent(lines)
    assert kept == [line for line, time in zip(lines, times, strict=True) if time >= since]


@pytest.mark.parametrize(
    ("text", "params"),
    [("7|a7|replica lost\n", {}), ("INFO fine\n", {"since": "15m"})],
    ids=["levels", "times"],
)
def test_a_check_is_unknown_where_levels_or_times_cannot_be_read(logs, cli, write, text, params):
    (logs / "a.log").write_text(text)
    check = {
        "tool": "search_logs",
        "params": {"path": "a.log", **params},
        "value": "errors",
        "critical": {"above": 0},
    }
    write("checks.d/quiet.yaml", {"name": "quiet", **check})
    done = cli("check", "quiet")
    assert (done.returncode, "can be read" in done.stdout) == (3, True), done
