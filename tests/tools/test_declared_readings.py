import json
import math
from datetime import UTC, datetime

import pytest

from opsagent.config.loading import load_config
from opsagent.core.records import Call
from opsagent.tools.loader import load_tools

QUEUES = {
    "queues": [{"name": "orders", "messages": 120, "age": 1500}, {"name": "mail", "messages": 3, "age": 20}]
}
DEPTH = {"each": "queues", "subject": "{name}", "kind": "queue", "quantity": "depth", "value": "messages"}
LAG = {
    "pattern": r"(?P<subject>\S+) lag (?P<value>[\d.]+)s",
    "quantity": "replication_lag",
    "unit": "seconds",
}


@pytest.fixture
def printed(write, call):
    """printed(output, readings=...) is the step of a tool that prints this."""

    def printed(output, code=0, given=None, **keys):
        file = write("output.txt", "")
        file.write_text(output if isinstance(output, str) else json.dumps(output), encoding="utf-8")
        params = {name: {} for name in given or {}}
        command = ["sh", "-c", f'cat "$1"; exit {code}', "sh", str(file)]
        write(
            "tools.d/mine.yaml",
            {"name": "mine", "description": "Mine.", "params": params, "command": command, **keys},
        )
        return call("mine", **given or {})

    return printed


def facts(step):
    return [
        (one.subject.label if one.subject else "", one.quantity, one.value, one.unit) for one in step.readings
    ]


def test_each_walks_a_list_and_the_text_gets_a_lead(printed):
    step = printed(QUEUES, readings=[DEPTH, {"each": "queues", "value": "age", "unit": "ms"}])
    assert facts(step) == [
        ("orders", "depth", 120, None),
        ("mail", "depth", 3, None),
        ("orders", "age", 1.5, "seconds"),
        ("mail", "age", 0.02, "seconds"),
    ]
    assert step.lead == "orders: depth is 120, age is 1.5 s. mail: depth is 3, age is 20 ms."
    assert [(one.kind, one.name) for one in step.entities] == [("queue", "orders"), ("queue", "mail")]
    assert not any(one.inferred for one in step.readings)


def test_a_pattern_reads_every_line(printed):
    step = printed("orders lag 12.5s\r\nusers lag 400s\r\n", readings=[LAG])
    assert facts(step) == [
        ("orders", "replication_lag", 12.5, "seconds"),
        ("users", "replication_lag", 400, "seconds"),
    ]


def test_templates_take_the_row_and_the_call_and_a_time_is_kept(printed):
    row = {"what": "disk", "size": "2 GiB", "seen": "2024-10-01T08:00:00Z", "build": "1.10"}
    within = {"kind": "host", "name": "{{ box }}"}
    size = {"subject": "{what}", "within": within, "quantity": "{what}_size", "value": "size", "time": "seen"}
    step = printed([row], given={"box": "db-1"}, readings=[size, {"quantity": "version", "value": "build"}])
    assert facts(step) == [("db-1:disk", "disk_size", 2 << 30, "bytes"), ("", "version", "1.10", None)]
    assert step.readings[0].at == datetime(2024, 10, 1, 8, tzinfo=UTC)


def test_an_object_of_rows_is_walked_by_its_keys(printed):
    step = printed(
        {"dbs": {"a": {"hits": 0.07}}}, readings=[{"each": "dbs", "value": "hits", "unit": "ratio"}]
    )
    assert facts(step) == [("a", "hits", 7, "percent")]


@pytest.mark.parametrize("row", [{"messages": None}, {"messages": "NaN"}, {"messages": "n/a"}, {}])
def test_a_row_without_a_number_is_nan_and_never_zero(printed, row):
    step = printed({"queues": [{"name": "a", "messages": 1}, {"name": "b", **row}]}, readings=[DEPTH])
    assert math.isnan(step.readings[1].value)
    assert "b: depth is unknown" in step.lead


@pytest.mark.parametrize(
    ("output", "spec", "status", "said"),
    [
        ({"queues": []}, DEPTH, "empty", "found nothing"),
        ("", DEPTH, "empty", "found nothing"),
        ("all quiet", LAG, "empty", "No line of the output gives replication_lag"),
        ({"queue": []}, DEPTH, "empty", "no 'queues' to select. Did you mean queue?"),
        (QUEUES, DEPTH | {"value": "mesages"}, "empty", "Did you mean messages"),
        (QUEUES, DEPTH | {"subject": "{nmae}"}, "error", "Did you mean name?"),
        (QUEUES, DEPTH | {"time": "name"}, "error", "is not a time"),
        (QUEUES, {"each": "queues"}, "error", "set `value`"),
        ("<html>", DEPTH, "error", "mine.yaml: readings[0]: the output is not JSON"),
    ],
)
def test_output_that_lacks_the_reading_is_not_ok(printed, output, spec, status, said):
    step = printed(output, readings=[spec])
    assert (step.status, step.readings) == (status, [])
    assert said in step.observation


def test_one_missing_reading_makes_it_partial_unless_it_is_optional(printed):
    assert printed(QUEUES, readings=[DEPTH, {"value": "total"}]).partial
    assert not printed(QUEUES, readings=[DEPTH, {"value": "total", "optional": True}]).partial


def test_a_limit_gives_a_finding_that_leads_and_fills_the_next_call(printed):
    rows = {"queues": [{"name": f"q{n}", "messages": n * 10} for n in range(9)]}
    health = {"depth": {"warning": {"above": 60}, "critical": {"above": 75}}}
    follow = [
        {"tool": "runbook", "params": {"query": "{queue} backlog"}, "when": "trouble"},
        {"tool": "absent"},
    ]
    step = printed(rows, readings=[DEPTH], health=health, next=follow)
    assert [(one.subject.name, one.cause) for one in step.findings] == [
        ("q8", "limit_critical"),
        ("q7", "limit_warning"),
    ]
    assert step.lead.startswith("q8: depth is 80, above the critical limit of 75.")
    assert step.readings[0].value == 80
    assert len(step.readings) == 9
    assert step.next_calls == [Call("runbook", {"query": f"{name} backlog"}) for name in ("q8", "q7")]
    assert (
        printed({"queues": rows["queues"][:2]}, readings=[DEPTH], health=health, next=follow).next_calls == []
    )


@pytest.mark.parametrize(("code", "state"), [(0, "ok"), (1, "warning"), (2, "critical")])
def test_a_plugin_is_judged_by_its_exit_status(printed, code, state):
    output = "DISK - checked | /=2GiB;3;4;0;5 'round trip'=250ms;;1:500 loss=U\nmore\n| hits=7c"
    step = printed(output, code, {"host": "db-1"}, readings="nagios")
    now = [fact for fact, one in zip(facts(step), step.readings, strict=True) if one.statistic == "now"]
    assert step.status == "ok"
    assert now[:3] == [
        ("db-1", "status", state, None),
        ("db-1:/", "disk_used", 2 << 30, "bytes"),
        ("db-1", "round_trip", 0.25, "seconds"),
    ]
    assert math.isnan(now[3][2])
    assert now[4] == ("db-1", "hits", 7, None)
    assert [one.value for one in step.readings if one.statistic == "limit"] == [3 << 30, 4 << 30, 0.001, 0.5]
    assert step.lead == f"db-1: {state.upper()}: DISK - checked"
    assert [one.cause for one in step.findings] == [f"plugin_{state}"] * bool(code)


@pytest.mark.parametrize(("output", "code"), [("UNKNOWN - no route", 3), ("", 1), ("", 0), ("OK", 127)])
def test_a_plugin_that_cannot_tell_has_failed(printed, output, code):
    assert printed(output, code, readings="nagios").status == "error"


@pytest.mark.parametrize(
    ("readings", "said"),
    [
        ("icinga", "readings: must be one of nagios"),
        ([], "readings: is empty"),
        ({"value": "x"}, "readings: must be a list"),
        ([{"patern": "x"}], "readings[0].patern: unknown key. Did you mean pattern?"),
        ([{"pattern": "(x"}], "readings[0].pattern: is not a regular expression"),
        ([{"pattern": r"(\d+)"}], "needs a group named value"),
        ([LAG | {"each": "rows"}], "keep one of them"),
        ([LAG | {"subject": "{db}"}], "readings[0].subject: {db} is no parameter"),
        ([DEPTH | {"statistic": "median"}], "readings[0].statistic"),
    ],
)
def test_a_wrong_declaration_names_its_key(write, readings, said):
    write(
        "tools.d/mine.yaml",
        {"name": "mine", "description": "Mine.", "command": ["true"], "readings": readings},
    )
    [problem] = load_tools(load_config()).problems
    assert "mine.yaml:" in problem
    assert said in problem


def test_a_query_takes_the_name_of_its_tool_or_what_it_declares(configure, write, call, live_prometheus):
    configure(prometheus={"url": live_prometheus})
    tool = {"name": "share_percent", "description": "Mine.", "promql": "up / 4"}
    write("tools.d/mine.yaml", tool)
    assert facts(call("share_percent"))[0][1:] == ("share", 0.25, "percent")
    health = {"wait": {"warning": {"above": 10}}}
    write("tools.d/mine.yaml", tool | {"readings": [{"quantity": "wait", "unit": "min"}], "health": health})
    step = call("share_percent")
    assert facts(step)[0][1:] == ("wait", 15, "seconds")
    assert step.readings[0].at
    assert "wait is 15 s, above the warning limit of 10 s." in step.lead
