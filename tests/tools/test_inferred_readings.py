import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.limits import Limit
from opsagent.core.records import Call
from opsagent.tools.context import Context
from opsagent.tools.declaration import Health, Tool
from opsagent.tools.parameters import Param
from opsagent.tools.readings.interpret import interpret
from opsagent.tools.toolbox import Toolbox
from tests.tools.test_declared_readings import facts

DF = """\
Filesystem 1K-blocks Used Available Use% Mounted on
/dev/sda1 1000 900 100 90% /my data
"""


@pytest.fixture
def read():
    config = load_config()
    context = Context(config, Deadline.after(60), lambda: None)

    def read(output, health=None, **arguments):
        params = dict.fromkeys(arguments, Param())
        tool = Tool("mine", "Mine.", params, health=health or {}, command=["true"])
        text = output if isinstance(output, str) else json.dumps(output)
        return Toolbox({}, config, lambda: None).record(
            Call("mine"), interpret(tool, arguments, context, text)
        )

    return read


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("queue age: 900 s", [("", "queue_age", 900, "seconds")]),
        ("disk: 95% full", [("", "disk_full", 95, "percent")]),
        ("invalid logins: 1,400", [("", "invalid_logins", 1400, None)]),
        ("not ready: 3", [("", "not_ready", 3, None)]),
        ("80.04%", [("", "mine", 80.04, "percent")]),
        ("/ 40 GB free\n/data 1 GB free", [("/", "free", 4e10, "bytes"), ("/data", "free", 1e9, "bytes")]),
        ("/ has 40 GB free, /data has 1 GB", [("/", "free", 4e10, "bytes"), ("/data", "free", 1e9, "bytes")]),
        ("tank-a: 9%\ntank-b: 8%", [("tank-a", "mine", 9, "percent"), ("tank-b", "mine", 8, "percent")]),
        ("level: 9%\ntank-1: 8%", [("", "level", 9, "percent"), ("tank-1", "mine", 8, "percent")]),
        ("QUEUE FAILED\nmail 0", [("mail", "failed", 0, None)]),
        (
            "a.service active (running)\nb.service active (running)",
            [(f"{name}.service", "state", state, None) for name in "ab" for state in ("active", "running")],
        ),
        ("free on /data: 1G", [("/data", "free", 2**30, "bytes")]),
        ("port 5432, 12 connections, id 77", [("", "connections", 12, None)]),
        ("db-1 cpu=91% port=80", [("db-1", "cpu", 91, "percent")]),
        ("host=a lag_ms=5 pid=3", [("a", "lag", 0.005, "seconds")]),
        (
            "orders lag 12s\nusers lag 1h30m",
            [("orders", "lag", 12, "seconds"), ("users", "lag", 5400, "seconds")],
        ),
        ("3 errors in the last 5 minutes", [("", "errors", 3, None)]),
        ("sent: 120 msg/min", [("", "sent", 2, "per_second")]),
        ("延迟：5 秒", [("", "延迟", 5, "seconds")]),
        ("name,depth\norders,5\nmail,7", [("orders", "depth", 5, None), ("mail", "depth", 7, None)]),
        ("See you at 10:30 on 2024-01-02, on version 1.2.3", []),
        ("Oct  1 10:00:00 db-1 backup failed\nOct  1 10:00:01 db-1 retries: 3", []),
        ('Report\n"name";"depth"\n"a b";"5"', [("a b", "depth", 5, None)]),
        (" db | lag_s\n----+---\n a  | 5\n(1 row)", [("a", "lag", 5, "seconds")]),
        ("12\n900", []),
        ("queue age: 5m", [("", "queue_age", 300, "seconds")]),
        (
            "orders: the backup succeeded 1 hour ago",
            [("orders", "backup", "succeeded", None), ("orders", "backup_succeeded", 3600, "seconds")],
        ),
        ("", []),
        ({"domain": "a.org", "days_left": 2, "id": 7}, [("a.org", "time_left", 172800, "seconds")]),
        ({"queues": [{"name": "a", "usedPercent": "5"}]}, [("a", "used", 5, "percent")]),
        ({"a": {"depth": 1}, "b": {"depth": 2}}, [("a", "depth", 1, None), ("b", "depth", 2, None)]),
        ({"heap": {"free_bytes": 5}, "up": True}, [("", "heap_free", 5, "bytes"), ("", "up", "true", None)]),
        (
            '{"Names":"a","CPU":"5%"}\n{"Names":"b","CPU":"6%"}',
            [("a", "cpu", 5, "percent"), ("b", "cpu", 6, "percent")],
        ),
    ],
)
def test_the_shape_of_the_output_gives_readings(read, output, expected):
    step = read(output)
    assert facts(step) == expected
    assert all(one.inferred for one in step.readings)
    assert step.observation == (output if isinstance(output, str) else json.dumps(output)) or not output


def test_a_table_of_disks_lies_within_the_host_that_was_asked_about(read):
    assert facts(read(DF, host="db-1"))[2:] == [
        ("db-1:/my data", "used", 900 * 1024, "bytes"),
        ("db-1:/my data", "available", 100 * 1024, "bytes"),
        ("db-1:/my data", "use", 90, "percent"),
    ]


def test_the_call_names_the_subject_and_a_key_names_a_kind(read):
    step = read({"host": "web-1", "owner": "heron"}, service="checkout")
    assert facts(step) == [("checkout", "host", "web-1", None), ("checkout", "owner", "heron", None)]
    assert {(one.kind, one.name) for one in step.entities} == {
        ("host", "web-1"),
        ("owner", "heron"),
        ("service", "checkout"),
    }


@pytest.mark.parametrize("output", ["NaN", "lag: nan s", '{"lag": NaN}', '{"lag": null}', "lag: n/a"])
def test_nan_stays_nan(read, output):
    [reading] = read(output).readings
    assert math.isnan(reading.value)


@pytest.mark.parametrize(
    ("output", "subjects"),
    [
        (
            "orders: the last backup succeeded 5 hours ago\nbilling: the last backup FAILED, and it is late",
            ["billing"],
        ),
        ("nginx is active (running)\nmailer is failed (exit code 1), after 14 restarts", ["mailer"]),
        ("backup: FAILED", ["mine"]),
        ("cron is not running", ["cron"]),
        ([{"name": "a", "status": "up"}, {"name": "b", "status": "DOWN"}], ["b"]),
        ({"healthy": False}, ["mine"]),
        ("Last backup: failed 3 hours ago", ["mine"]),
        ("backup of orders failed: disk full", ["mine"]),
        ("the backup failed at 02:00", ["mine"]),
        ("last failed: 3 days ago", []),
        ("jobs that failed: none so far", []),
        ("no backups failed", []),
        ("failed: 0", []),
        ("nginx is not down", []),
        ({"log_level": "error", "severity": "critical", "failed": False}, []),
    ],
)
def test_only_a_state_that_is_plainly_bad_is_a_finding(read, output, subjects):
    assert [one.subject.name for one in read(output).findings] == subjects


def test_a_limit_is_in_the_unit_of_its_key(read):
    health = {"days_left": Health(Limit(below=21), Limit(below=7))}
    rows = [
        {"domain": name, "days_left": days} for name, days in (("a.org", 30), ("b.org", 20), ("c.org", 2))
    ]
    assert [one.summary for one in read(rows, health).findings] == [
        "c.org: time left is 2 days, below the critical limit of 7 days.",
        "b.org: time left is 20 days, below the warning limit of 21 days.",
    ]
    assert read("9", {"value": Health(Limit(above=5))}).findings


def test_what_the_text_masks_is_in_no_reading(configure, request):
    configure(redact={"patterns": [r'"pin": "(?P<v>\w+)"', r"pin=(?P<v>\d+)"]})
    read = request.getfixturevalue("read")
    for output in ({"pin": "hunter2", "password": 4, "n": 1}, "pin=98765 n=1"):
        step = json.dumps(read(output).to_json())
        assert '"quantity": "n"' in step
        assert "hunter2" not in step
        assert "98765" not in step


def test_too_many_rows_give_no_readings_rather_than_some(read):
    step = read([{"name": f"q{n}", "depth": n} for n in range(2500)])
    assert (step.readings, step.partial) == ([], False)


def test_any_output_is_read_without_an_error(read):
    words = [
        "1",
        "-2.5",
        "1e999",
        "NaN",
        "%",
        "ms",
        "GB",
        "/a",
        "db-1",
        "name",
        "value",
        "unit",
        "time",
        "failed",
        "of",
    ]
    texts = st.lists(st.sampled_from([*words, *" \n\t:=,|()"]) | st.text(max_size=2), max_size=25).map(
        "".join
    )
    leaves = st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(words)
    nested = st.recursive(
        leaves,
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(words), inner, max_size=4)
        ),
    )

    @given(texts | nested)
    def check(output):
        assert json.dumps(read(output).to_json(), allow_nan=False)

    check()


def test_a_cell_without_a_figure_is_nan(read):
    assert math.isnan(read("NAME LAG\na 5\nb -").readings[1].value)


def test_a_sentence_may_end_by_naming_a_team(read):
    assert facts(read("cart is owned by team shop", service="cart")) == [("cart", "team", "shop", None)]


def test_a_limit_beside_a_figure_is_no_measurement(read):
    readings = read("error rate: 0.5% (limit 3%)").readings
    assert [(one.quantity, one.statistic) for one in readings] == [
        ("error_rate", "now"),
        ("error_rate", "limit"),
    ]


@pytest.mark.parametrize(
    ("output", "failures"),
    [
        ("QUEUE SENT FAILED\nemails 120 0\nsms 4 0", []),
        ("Deliveries today\nqueue | sent | FAILED\n------+------+---\nemails | 120 | 0", []),
        ("NAME  LAG  ERROR\nr1  1  <none>\nr2  0  no quorum", ["r2: ERROR is no quorum."]),
        ("FATAL - half is missing\nQUEUE SENT FAILED\nemails 120 0", ["mine: FATAL - half is missing."]),
        ("CRITICAL replica lost\nlag 1 s", ["mine: CRITICAL replica lost."]),
        ("backup FAILED\nretries 3", ["mine: backup is FAILED."]),
    ],
)
def test_a_tables_header_reports_no_failure(read, output, failures):
    assert [finding.summary for finding in read(output).findings] == failures
