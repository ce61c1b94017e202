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
from opsagent.evidence.naming import best, wordings
from opsagent.evidence.readings import described, origins
from opsagent.evidence.verdicts import judge
from opsagent.tools.declaration import Health, Tool
from opsagent.tools.toolbox import Toolbox

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
CASES = yaml.safe_load(Path(__file__).with_name("verdict_cases.yaml").read_text(encoding="utf-8"))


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
    return lambda output, question, **keys: judge(question, *probe(output, **keys), datetime.now(UTC))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["prints"][:30])
def test_the_readings_decide(probe, case):
    steps, tools = probe(case["prints"])
    wrong = []
    for verdict in ("ok", "warning", "critical", "unknown"):
        for question in case.get(verdict, []):
            found = judge(question, steps, tools, datetime.now(UTC))
            if found.verdict != verdict or (found.condition is None) != (verdict == "unknown"):
                wrong.append(f"{question} is not {verdict} but {found.verdict}: {found.text}")
    assert not wrong, "\n".join(wrong)


def read(*readings, status="ok", **keys):
    return Step("", "probe", {}, status, "Some text.", readings=list(readings), **keys)


def test_the_condition_is_given_and_shown_with_enough_digits(ruling):
    found = ruling("orders lag 300.004 s\nusers lag 1 s", "Is the lag of orders under 5 min?")
    assert found.condition == {
        "subject": "orders",
        "quantity": "lag",
        "healthy": "below",
        "limit": 300,
        "unit": "seconds",
    }
    assert found.text == "lag of orders is 300.004 s; healthy is below 300 s."


def test_an_unclear_question_gets_the_check_that_settles_it(ruling, write, gauge, checks):
    found = ruling("widgets: 40", "Are there more than 10 widgets?", name="level")
    gauge("widgets: 40")
    write("checks.d/level.yaml", found.text[found.text.index("{") : found.text.rindex("}") + 1])
    assert [(one.status, one.summary) for one in checks().results] == [
        ("critical", "widgets is 40, above 10")
    ]


@pytest.mark.parametrize(
    ("output", "question", "verdict"),
    [
        ({"lag": 1, "swap": 1}, "Is it healthy?", "ok"),
        ({"lag": 11, "swap": 1}, "Is the lag fine?", "warning"),
        ({"lag": 99, "swap": 1}, "Is everything ok?", "critical"),
        ({"lag": 1, "swap": 1}, "Is swap ok?", "unknown"),
        ({"lag": 1}, "Is the disk ok?", "unknown"),
        ({"lag": None, "swap": 1}, "Is it healthy?", "unknown"),
        ({"swap": 1}, "Is it healthy?", "unknown"),
        ({"lag": 1, "status": "failed"}, "Is it healthy?", "critical"),
    ],
)
def test_without_a_limit_the_tools_health_decides(ruling, output, question, verdict):
    health = {"lag": Health(Limit(above=10), Limit(above=60))}
    assert ruling(json.dumps(output), question, health=health).verdict == verdict


def test_health_says_which_way_an_unknown_quantity_is_bad(ruling):
    health = {"widgets": Health(critical=Limit(below=1))}
    assert ruling("widgets: 40", "Are there fewer than 100 widgets?", health=health).verdict == "critical"


@pytest.mark.parametrize(("code", "verdict"), [(0, "ok"), (1, "warning"), (2, "critical"), (3, "unknown")])
def test_a_plugins_status_decides(ruling, code, verdict):
    command = ["sh", "-c", f"echo 'SMTP - 0.1 s | time=0.1s;1;2'; exit {code}"]
    found = ruling(
        "", "Is mail ok?", command=command, readings="nagios", description="Whether mail is taken."
    )
    assert found.verdict == verdict, found.text


def test_a_bare_number_is_what_its_tool_says(ruling):
    question = "Are there more than 100 failed logins?"
    assert ruling("400", question, description="Failed logins in the last hour.").verdict == "critical"
    assert ruling("4", question, name="failed_logins").verdict == "ok"
    assert ruling("4", question, description="The number of cores.").verdict == "unknown"


def test_a_failed_stage_is_no_zero(ruling):
    command = ["sh", "-c", "missing-command | wc -l"]
    found = ruling("", "Are there under 5 errors?", name="errors", command=command)
    assert (found.verdict, "missing-command" in found.text) == ("unknown", True)


def test_stale_partial_and_noted_readings():
    lag, question = Reading(None, "lag", 1, "seconds", at=NOW), "Is lag under 5 s?"
    stale = judge(question, [read(lag)], {}, NOW + timedelta(hours=3))
    assert (stale.verdict, "3 hours ago" in stale.text) == ("unknown", True)
    assert judge(question, [read(lag, partial=True)], {}, NOW).verdict == "unknown"
    assert judge("Is lag under 1 s?", [read(lag, partial=True)], {}, NOW).verdict == "critical"
    noted = judge(question, [read(lag, warnings=["It might not be a counter."])], {}, NOW)
    assert (noted.verdict, noted.text.endswith("It might not be a counter.")) == ("ok", True)


def test_a_threshold_or_an_earlier_value_is_not_judged():
    readings = [Reading(None, "lag", 1, "seconds", statistic) for statistic in ("limit", "before", "usual")]
    assert judge("Is lag under 5 s?", [read(*readings)], {}, NOW).verdict == "unknown"


def test_a_finding_counts_only_for_its_subject():
    api, web = Entity("service", "api"), Entity("service", "web")
    step = read(
        Reading(api, "state", "up"),
        Reading(web, "state", "up"),
        findings=[Finding(web, "errors_up", "web fails.")],
    )
    assert [judge(f"Is {name} ok?", [step], {}, NOW).verdict for name in ("api", "web")] == ["ok", "critical"]


def test_the_readings_that_a_wording_names():
    hosts = [Entity("host", f"db-{n}.example.com:9100") for n in (1, 2, 11)]
    readings = [
        Reading(host, quantity, 1, "percent") for host in hosts for quantity in ("cpu_used", "memory_used")
    ]
    known = described(origins([read(*readings)], {}))

    def named(wording):
        return [found.reading for _, part in wordings(wording, known) for found, _ in best(known, part)]

    assert named("RAM on db-1 and db-2") == [readings[1], readings[3]]
    assert named("which host uses the most cpu?") == readings[::2]
    assert named("cpu on db-3") == []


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
PHRASINGS = {
    operator.lt: ["under {}", "below {}", "less than {}", "< {}", "低于{}"],
    operator.le: ["at most {}", "no more than {}", "{} or less", "not above {}", "<= {}", "不超过{}"],
    operator.gt: ["over {}", "above {}", "more than {}", "> {}", "超过{}"],
    operator.ge: ["at least {}", "no less than {}", "{} or more", ">= {}", "至少{}"],
}


@given(st.sampled_from(QUANTITIES), st.sampled_from(list(PHRASINGS)), st.integers(2, 99), st.data())
def test_a_violated_condition_is_never_ok(quantity, said, number, data):
    name, words, more_is_worse, unit, written = quantity
    suffix, phrasing = data.draw(st.sampled_from(list(written))), data.draw(st.sampled_from(PHRASINGS[said]))
    limit = number * written[suffix]
    value = limit * data.draw(st.sampled_from([0, 0.5, 0.9999, 1, 1.0001, 1.01]))
    asked, other = Entity("host", "db-1"), Entity("host", "db-11")
    decoys = [
        Reading(other, name, limit * (0.1 if more_is_worse else 10), unit),
        Reading(asked, "port", number - 1),
    ]
    readings = data.draw(st.permutations([Reading(asked, name, value, unit), *decoys]))
    question = f"Is {words} on db-1 {phrasing.format(f'{number}{suffix}')}?"
    names_health = (said in (operator.lt, operator.le)) == more_is_worse
    found = judge(question, [read(*readings)], {}, NOW)
    assert found.verdict == ("ok" if said(value, limit) == names_health else "critical"), (
        question,
        found.text,
    )


def test_the_command_gives_the_condition_whatever_the_model_says(cli, shell_tool, script):
    shell_tool("lag", "echo 'orders lag 900 s'; echo 'users lag 1 s'")
    script({"tool": "lag"}, {"answer": "It is 17 s, which is fine.", "verdict": "ok"})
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
