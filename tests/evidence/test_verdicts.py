"""Health questions, put to real command tools and judged by their readings."""

import json
import operator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.limits import Limit
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Call, Step
from opsagent.evidence.naming import best, read_wording
from opsagent.evidence.readings import described, origins
from opsagent.evidence.verdicts import judge
from opsagent.tools.declaration import Health, Tool
from opsagent.tools.toolbox import Toolbox
from tests.support.asking import healthy_if, stated

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
CASES = yaml.safe_load(Path(__file__).with_name("verdict_cases.yaml").read_text(encoding="utf-8"))


LAG = {"quantity": "lag", "below": "5 s"}


def judged(conditions, steps, tools=None, now=NOW, question=None):
    """By one condition or a list. The question is by default their own words."""
    conditions = conditions if isinstance(conditions, list) else [conditions]
    question = question or "; ".join(str(value) for one in conditions for value in one.values())
    return judge(question, stated(question, now, *conditions), steps, tools or {}, now)


@pytest.fixture
def probe(tmp_path):
    """probe("lag: 3 s", **keys) runs a tool that prints the text, and gives the steps and the tools."""

    def probe(output, **keys):
        (file := tmp_path / "output").write_text(output, encoding="utf-8")
        tool = Tool(**{"name": "probe", "description": "For a test.", "command": ["cat", str(file)]} | keys)
        tools = {tool.name: tool}
        return [Toolbox(tools, load_config(), None).run(Call(tool.name), Deadline.after(30))], tools

    return probe


@pytest.fixture
def ruling(probe):
    def ruling(output, conditions, question=None, **keys):
        return judged(conditions, *probe(output, **keys), datetime.now(UTC), question)

    return ruling


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["prints"][:30])
def test_the_readings_decide(probe, case):
    steps, tools = probe(case["prints"])
    wrong = []
    for verdict in ("ok", "warning", "critical", "unknown"):
        for conditions in case.get(verdict, []):
            found = judged(conditions, steps, tools, datetime.now(UTC))
            if found.verdict != verdict or (found.condition is None) != (verdict == "unknown"):
                wrong.append(f"{conditions} is not {verdict} but {found.verdict}: {found.text}")
    assert not wrong, "\n".join(wrong)


def read(*readings, status="ok", **keys):
    return Step("", "probe", {}, status, "Some text.", readings=list(readings), **keys)


def test_the_condition_is_given_and_shown_with_enough_digits(ruling):
    found = ruling(
        "orders lag 300.004 s\nusers lag 1 s", {"subject": "orders", "quantity": "lag", "below": "5 min"}
    )
    assert found.condition == {
        "subject": "orders",
        "quantity": "lag",
        "healthy": "below",
        "limit": 300,
        "unit": "seconds",
    }
    assert found.text == "lag of orders is 300.004 s; healthy is below 300 s."


def test_a_side_that_is_usually_the_trouble_gets_the_check_that_settles_it(ruling, write, gauge, checks):
    found = ruling("errors: 40", {"quantity": "errors", "above": "10"}, name="level")
    gauge("errors: 40")
    write("checks.d/level.yaml", found.text[found.text.index("{") : found.text.rindex("}") + 1])
    assert [(one.status, one.summary) for one in checks().results] == [("critical", "errors is 40, above 10")]


@pytest.mark.parametrize(
    ("output", "quantity", "verdict"),
    [
        ({"lag": 1, "swap": 1}, "", "ok"),
        ({"lag": 11, "swap": 1}, "lag", "warning"),
        ({"lag": 99, "swap": 1}, "", "critical"),
        ({"lag": 1, "swap": 1}, "swap", "unknown"),
        ({"lag": 1}, "disk", "unknown"),
        ({"lag": None, "swap": 1}, "", "unknown"),
        ({"swap": 1}, "", "unknown"),
        ({"lag": 1, "status": "failed"}, "", "critical"),
    ],
)
def test_without_a_limit_the_tools_health_decides(ruling, output, quantity, verdict):
    health = {"lag": Health(Limit(above=10), Limit(above=60))}
    assert ruling(json.dumps(output), {"quantity": quantity}, health=health).verdict == verdict


def test_health_says_which_way_an_unknown_quantity_is_bad(ruling):
    health = {"widgets": Health(critical=Limit(below=1))}
    assert (
        ruling("widgets: 40", {"quantity": "widgets", "at_least": 100}, health=health).verdict == "critical"
    )
    assert ruling("widgets: 40", {"quantity": "widgets", "below": 100}, health=health).verdict == "unknown"


@pytest.mark.parametrize(("code", "verdict"), [(0, "ok"), (1, "warning"), (2, "critical"), (3, "unknown")])
def test_a_plugins_status_decides(ruling, code, verdict):
    command = ["sh", "-c", f"echo 'SMTP - 0.1 s | time=0.1s;1;2'; exit {code}"]
    found = ruling(
        "", {"subject": "mail"}, command=command, readings="nagios", description="Whether mail is taken."
    )
    assert found.verdict == verdict, found.text


def test_a_bare_number_is_what_its_tool_says(ruling):
    asked = {"quantity": "failed logins", "at_most": "100"}
    assert ruling("400", asked, description="Failed logins in the last hour.").verdict == "critical"
    assert ruling("4", asked, name="failed_logins").verdict == "ok"
    assert ruling("4", asked, description="The number of cores.").verdict == "unknown"


def test_a_bare_statistic_is_of_what_its_tool_says(ruling):
    output, asked = "p50: 1 s\np99: 3 s", {"quantity": "p99 latency", "below": "2 s"}
    assert ruling(output, asked, description="The latency of requests.").verdict == "critical"
    assert ruling(output, asked, description="The age of files.").verdict == "unknown"


def test_a_subject_in_plain_words_must_be_somewhere_for_an_ok(ruling):
    asked = {"subject": "gateway", "quantity": "memory", "below": "90%"}
    assert "that of gateway" in ruling("memory: 40%", asked).text
    assert ruling("memory: 40%", asked, description="The memory of the gateway.").verdict == "ok"
    assert ruling("memory: 95%", asked).verdict == "critical"


def test_a_failed_stage_is_no_zero(ruling):
    command = ["sh", "-c", "missing-command | wc -l"]
    found = ruling("", {"quantity": "errors", "below": "5"}, name="errors", command=command)
    assert (found.verdict, "missing-command" in found.text) == ("unknown", True)


def test_stale_partial_and_noted_readings():
    lag = Reading(None, "lag", 1, "seconds", at=NOW)
    stale = judged(LAG, [read(lag)], {}, NOW + timedelta(hours=3))
    assert (stale.verdict, "3 hours ago" in stale.text) == ("unknown", True)
    assert judged(LAG, [read(lag, partial=True)]).verdict == "unknown"
    assert judged(LAG | {"below": "1 s"}, [read(lag, partial=True)]).verdict == "critical"
    noted = judged(LAG, [read(lag, warnings=["It might not be a counter."])])
    assert (noted.verdict, noted.text.endswith("It might not be a counter.")) == ("ok", True)


def test_a_threshold_or_an_earlier_value_is_not_judged():
    readings = [Reading(None, "lag", 1, "seconds", statistic) for statistic in ("limit", "before", "usual")]
    assert judged(LAG, [read(*readings)]).verdict == "unknown"


def test_a_finding_counts_only_for_its_subject():
    api, web = Entity("service", "api"), Entity("service", "web")
    step = read(
        Reading(api, "state", "up"),
        Reading(web, "state", "up"),
        findings=[Finding(web, "errors_up", "web fails.")],
    )
    assert [judged({"subject": name}, [step]).verdict for name in ("api", "web")] == ["ok", "critical"]


def test_the_readings_that_a_wording_names():
    hosts = [Entity("host", f"db-{n}.example.com:9100") for n in (1, 2, 11)]
    readings = [
        Reading(host, quantity, 1, "percent") for host in hosts for quantity in ("cpu_used", "memory_used")
    ]
    known = described(origins([read(*readings)], {}))

    def named(wording):
        return [found.reading for found, _ in best(known, read_wording(wording, known))]

    assert named("db-1 RAM") == [readings[1]]
    assert named("host cpu used") == readings[::2]
    assert named("db-3 cpu") == []


# A quantity, its words, whether more is worse, and the ways to write its unit.
QUANTITIES = [
    ("queue_age", "the queue age", True, "seconds", {" s": 1, " min": 60, "ms": 0.001, " hours": 3600}),
    ("disk_used", "disk usage", True, "percent", {"%": 1, " percent": 1}),
    ("disk_free", "free disk space", False, "bytes", {" GB": 10**9, " GiB": 2**30, "MB": 10**6}),
    ("cache_hit_rate", "the cache hit rate", False, "percent", {"%": 1}),
    ("invalid_logins", "the number of invalid logins", True, None, {"": 1}),
    ("ready_replicas", "the count of ready replicas", False, None, {"": 1}),
    ("latency", "延迟", True, "seconds", {"秒": 1, "毫秒": 0.001}),
]
SIDES = {"below": operator.lt, "at_most": operator.le, "above": operator.gt, "at_least": operator.ge}


@given(st.sampled_from(QUANTITIES), st.sampled_from(list(SIDES)), st.integers(2, 99), st.data())
def test_a_violated_condition_is_never_ok_nor_one_on_the_wrong_side(quantity, side, number, data):
    name, words, more_is_worse, unit, written = quantity
    suffix = data.draw(st.sampled_from(list(written)))
    limit = number * written[suffix]
    value = limit * data.draw(st.sampled_from([0, 0.5, 0.9999, 1, 1.0001, 1.01]))
    asked, other = Entity("host", "db-1"), Entity("host", "db-11")
    decoys = [
        Reading(other, name, limit * (0.1 if more_is_worse else 10), unit),
        Reading(asked, "port", number - 1),
    ]
    readings = data.draw(st.permutations([Reading(asked, name, value, unit), *decoys]))
    found = judged({"subject": "db-1", "quantity": words, side: f"{number}{suffix}"}, [read(*readings)])
    if (side in ("below", "at_most")) != more_is_worse:
        assert found.verdict == "unknown"
    else:
        assert found.verdict == ("ok" if SIDES[side](value, limit) else "critical"), found.text


@pytest.mark.parametrize(
    ("question", "lacking"),
    [
        ("lag under 5 s on db-9?", "db-9"),
        ("lag under 5 s and fewer than 30 errors?", "30"),
        ("lag under 5 s for the last hour?", "last hour"),
        ("lag under 5 s for 5 hours?", "5 hours"),
        ("was lag under 5 s yesterday?", "yesterday"),
        ("was lag under 5 s overnight?", "overnight"),
        ("was lag under 5 s at 03:00?", "03:00"),
    ],
)
def test_what_the_conditions_leave_out_withholds_an_ok_but_no_alarm(question, lacking):
    low, high = (judged(LAG, [read(Reading(None, "lag", n, "seconds"))], question=question) for n in (1, 9))
    assert (low.verdict, high.verdict) == ("unknown", "critical")
    assert lacking in low.text.partition("leave out")[2].partition(".")[0]


def test_the_command_gives_the_condition_whatever_the_model_says(cli, shell_tool, script):
    shell_tool("lag", "echo 'orders lag 900 s'; echo 'users lag 1 s'")
    conditions = healthy_if({"subject": "orders", "quantity": "lag", "below": "5 min"})
    script(conditions, {"tool": "lag"}, {"answer": "It is 17 s, which is fine.", "verdict": "ok"})
    done = cli("check", "--json", "--ask", "Is the lag of orders under 5 min?")
    [check] = json.loads(done.stdout)["checks"]
    assert (done.returncode, check["summary"]) == (
        2,
        "lag of orders is 15 minutes; healthy is below 5 minutes.",
    )
    assert check["condition"] == {
        "subject": "orders",
        "quantity": "lag",
        "healthy": "below",
        "limit": 300,
        "unit": "seconds",
    }


def test_a_very_long_question_is_refused_before_any_model_is_asked(script, checks):
    server = script("It is fine.")
    [result] = checks(ask="Is it under 5 min? " * 5000).results
    assert (result.status, "over the limit" in result.summary, server.requests) == ("unknown", True, [])
