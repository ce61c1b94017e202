import json

import pytest

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Entity, Finding
from opsagent.core.records import Call, Result
from opsagent.doctor.probes import examine
from opsagent.service import Service
from opsagent.tools.environments.merging import merged
from opsagent.tools.environments.overview import whole_map
from opsagent.tools.loader import load_tools
from opsagent.tools.toolbox import Grants
from tests.support.services import wait_for

pytestmark = pytest.mark.usefixtures("regions")
QUEUE = {
    "name": "queue",
    "description": "A queue's depth",
    "params": {"queue": {}},
    "promql": 'queue_depth{queue="{{ queue }}"}',
}


def used(step):
    return {
        reading.subject.label: round(reading.value)
        for reading in step.readings
        if (reading.quantity, reading.unit, reading.statistic) == ("memory_used", "percent", "now")
    }


def test_a_read_covers_all_with_the_worst_first(call):
    step = call("query_mem_usage", host="all")
    assert (step.status, step.partial) == ("ok", False)
    assert used(step) == {"eu:web-1": 20, "eu:web-2": 30, "us:web-1": 40, "us:db-9": 99}
    assert [line[:3] for line in step.lead.splitlines()] == ["us:", "eu:"]
    assert [step.values[f"{place}used_percent"] for place in ("", "us.", "eu.")] == [99, 99, 30]
    assert {finding.subject.label for finding in step.findings} == {"us:db-9"}


def test_a_call_may_name_one(call):
    assert used(call("query_mem_usage", host="web-1", environment="eu")) == {"eu:web-1": 20}
    assert len(used(call("query_mem_usage", host="web-1", environment="all"))) == 2
    assert "must be one of eu, us" in call("query_mem_usage", host="web-1", environment="ap").observation


def test_a_picked_one_is_never_left(call, cli, monkeypatch):
    done = cli("tools", "run", "query_mem_usage", "host=web-1", "--env", "us", "--json")
    assert json.loads(done.stdout)["values"]["used_percent"] == 40
    monkeypatch.setenv("OPSAGENT_ENV", "eu")
    assert used(call("query_mem_usage", host="web-1", environment="eu")) == {"web-1": 20}
    assert call("query_mem_usage", host="web-1", environment="us").status == "invalid"


@pytest.mark.parametrize(
    ("tool", "params"),
    [
        ("query_mem_usage", {"host": "db-9"}),
        ("metric", {"name": "memory", "subject": "db-9"}),
        ("queue", {"queue": "video"}),
    ],
)
def test_a_subject_of_one_is_no_failure_of_the_others(call, write, regions, servers, tool, params):
    write("tools.d/queue.yaml", QUEUE)
    step = call(tool, **params)
    assert (step.status, step.partial, step.lead[:3]) == ("ok", False, "us:")
    regions(ap=servers["blind"])
    step = call(tool, **params)
    assert step.partial and {gap.subject.lineage[0].name for gap in step.gaps} == {"ap"}


def test_values_with_no_known_direction_get_no_plain_name(call, write):
    write("tools.d/queue.yaml", QUEUE)
    values = call("queue", queue="mail").values
    assert (values["eu.value"], values["us.value"]) == (3, 900) and "value" not in values


@pytest.mark.parametrize("trouble", ["down", "hung"])
def test_one_that_does_not_answer_is_a_gap(call, regions, request, trouble):
    regions(ap=request.getfixturevalue(trouble))
    step = call("query_mem_usage", host="web-1")
    assert (step.status, step.partial, [gap.subject.name for gap in step.gaps]) == ("ok", True, ["ap"])
    assert used(step) == {"eu:web-1": 20, "us:web-1": 40}
    assert step.lead.startswith("ap: could not be read")
    assert ("still busy" in step.lead) == (trouble == "hung")


def test_not_found_beside_one_that_is_down_is_a_failure(call, regions, down):
    regions(us=down)
    assert call("query_mem_usage", host="db-9").status == "error"


def test_this_machine_and_a_shared_source_are_read_once(call, configure, servers):
    assert not any(entity.kind == "environment" for entity in call("query_mem_usage").entities)
    assert "environment" not in load_tools(load_config()).tools["calculator"].params
    configure(prometheus={"url": servers["eu"]}, environments={"a": {}, "b": {}})
    assert used(call("query_mem_usage", host="web-1")) == {"web-1": 20}


def test_each_gets_only_its_own_token(call, configure, web_api):
    eu, us = (
        web_api({"status": "success", "data": {"resultType": "vector", "result": []}}) for _ in range(2)
    )
    configure(
        prometheus={"url": eu.url, "token": "of-the-first"},
        environments={"eu": {}, "us": {"prometheus": {"url": us.url}}},
    )
    call("prometheus_query", query="up")
    assert {headers["Authorization"] for headers in eu.headers} == {"Bearer of-the-first"}
    assert {headers["Authorization"] for headers in us.headers} == {None}


def test_a_pack_is_read_and_changed_where_it_is_on(call, configure, write):
    write("tools.d/shop/orders.yaml", "{name: orders, description: d, command: [echo, 'orders: ${count}']}")
    write(
        "tools.d/shop/wipe.yaml", "{name: wipe, description: d, mutates: true, command: [echo, '${count}']}"
    )
    configure(
        environments={
            "eu": {"packs": {"shop": {"count": 1}}},
            "us": {"packs": {"shop": {"count": 2}}},
            "ap": {},
        }
    )
    assert {reading.subject.label: reading.value for reading in call("orders").readings} == {"eu": 1, "us": 2}
    asked = []
    grants = Grants(lambda change: asked.append(change) or True)
    for vague in ({}, {"environment": "all"}, {"environment": ""}, {"environment": "ap"}):
        assert call("wipe", grants, **vague).status == "invalid"
    assert call("wipe", grants, environment="us").observation == "us: 2"
    assert [(change.params, change.preview) for change in asked] == [
        ({"environment": "us"}, "Environment: us")
    ]


def test_a_tools_own_environment_parameter_stays_its_own(call, write):
    write(
        "tools.d/queue.yaml",
        QUEUE | {"params": {"environment": {}}, "promql": "queue_depth{queue={{ environment }}}"},
    )
    assert call("queue", environment="mail", in_environment="eu").values["value"] == 3


def test_calls_from_inside_a_tool_stay_in_its_environment(call, write):
    write(
        "tools.d/inner.yaml",
        {"name": "inner", "description": "d", "needs": "prometheus", "python": "inner:read"},
    )
    write(
        "tools.d/inner.py",
        """
        from opsagent.core.records import Call, Result
        from opsagent.tools.context import Context

        def read(context: Context):
            step = context.call(Call("query_mem_usage", {"host": "web-1"}), context.deadline)
            return Result("Read.", {"used": step.values["used_percent"]})
        """,
    )
    assert call("inner").values == {"eu.used": 20, "us.used": 40}


def test_the_surest_cause_gives_the_report():
    def found(name, confidence):
        cause = Finding(Entity("service", name), "down", f"{name} is down.", "cause").to_json()
        return Result(f"Cause: {name}.", report={"cause": cause, "confidence": confidence, "chain": [cause]})

    results = {
        "ap": Result("refused", status="error"),
        "eu": found("redis", "low"),
        "us": found("postgres", "high"),
    }
    result = merged(Call("targets"), results, load_tools(load_config()).tools, str, 3000)
    report = result.report
    assert result.text.startswith("us: Cause: postgres.")
    assert (report["environment"], Finding.from_json(report["chain"][0]).subject.label) == (
        "us",
        "us:postgres",
    )
    assert [rival["summary"] for rival in report["candidates"]] == ["eu: redis is down."]
    assert report["unchecked"] == ["ap: it could not be read: refused"]


def test_a_long_result_leaves_out_no_environment():
    results = {f"site{n}": Result(f"Lead {n}. {'word ' * 200}\n\n" + "detail\n" * 900) for n in range(10)}
    text = merged(Call("targets"), results, load_tools(load_config()).tools, str, 3000).text
    assert len(text) <= 3000 and all(f"site{n}: Lead {n}." in text for n in range(10))


def test_alerts_say_where_they_fire(call):
    step = wait_for(lambda: (step := call("alerts")).findings and step, "the alert")
    assert (step.values["firing"], step.values["eu.firing"]) == (1, 0)
    assert {finding.subject.lineage[0].name for finding in step.findings} == {"us"}


def test_the_map_knows_which_is_which(regions, down, cli):
    regions(ap=down)
    done = cli("map", "--json")
    found = json.loads(done.stdout)
    assert done.returncode == 1
    hosts = {(thing["environment"], thing["name"]) for thing in found["things"] if thing["kind"] == "host"}
    assert hosts == {("eu", "web-1"), ("eu", "web-2"), ("us", "web-1"), ("us", "db-9")}
    assert found["unread"] == ["ap"] and found["gaps"][-1]["name"] == "ap"
    again = whole_map(regions(), Deadline.after(60), "db-9")
    assert ({thing["environment"] for thing in again["things"]}, again["unread"]) == ({"us"}, [])


def test_doctor_tests_each(regions, down, script):
    script("ready")
    found = {part.part: part.status for part in examine(Service(regions(ap=down)), Deadline.after(60))}
    assert [found[f"{name}: prometheus"] for name in ("eu", "us", "ap")] == ["ok", "ok", "failed"]
    assert "model" in found and "eu: model" not in found and "prometheus" not in found
