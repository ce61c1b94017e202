import pytest

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.investigate import NothingFiringError, plan, report
from opsagent.server.mcp.offering import Offering
from opsagent.service import Service
from opsagent.shift.brief import gather
from tests.support.asking import healthy_if
from tests.support.services import wait_for
from tests.support.serving import until

pytestmark = pytest.mark.usefixtures("regions")


def reading(host):
    """A model that reads a host's memory, and then says what the tool said."""
    call = {"tool": "query_mem_usage", "params": {"host": host}}
    return lambda body: (
        "It was read." if "web-" in str(body["messages"][-1]) and "GiB" in str(body["messages"][-1]) else call
    )


def test_a_question_picks_one_and_its_follow_up_stays(script):
    script(reading("web-1"))
    service = Service(load_config())
    first = service.answer(Task("What is web-1's memory in us?"))
    second = service.answer(Task("And now?", follows=first.id))
    for run in (first, second):
        assert service.history.get(run.id).environment == "us"
        assert run.steps[0].values["used_percent"] == 40


@pytest.mark.parametrize(
    ("question", "condition", "is_down", "verdict"),
    [
        ("Is memory on web-1 under 50%?", {"subject": "web-1", "below": "50%"}, False, "ok"),
        ("Is memory on web-1 under 30%?", {"subject": "web-1", "below": "30%"}, False, "critical"),
        ("Is memory on web-1 under 50%?", {"subject": "web-1", "below": "50%"}, True, "unknown"),
        ("Is memory on web-1 in eu under 30%?", {"subject": "web-1 in eu", "below": "30%"}, False, "ok"),
        ("Is memory on web-2 under 50%?", {"subject": "web-2", "below": "50%"}, False, "ok"),
        ("Is memory ok on all hosts?", {"every": "host"}, False, "critical"),
    ],
)
def test_a_verdict_weighs_every_environment(script, regions, down, question, condition, is_down, verdict):
    host = condition.get("subject", "all").split()[0]
    script(healthy_if({"quantity": "memory"} | condition), reading(host))
    config = regions(ap=down) if is_down else regions()
    run = Service(config).answer(Task(question, "check"))
    assert run.verdict == verdict, run.answer


def test_the_worst_alert_is_investigated_where_it_fires(script, call, regions, down):
    script("No cause was found.")
    wait_for(lambda: call("alerts").findings, "the alert")
    service = Service(regions(ap=down))
    run = service.answer(plan(service))
    assert (run.environment, run.report["symptom"]["name"]) == ("us", "db-9")
    assert [gap.subject.name for gap in run.steps[0].gaps] == ["ap"]
    assert "- ap: its alerts could not be read" in report(run)


def test_quiet_beside_one_that_is_down_is_no_quiet_night(regions, down):
    with pytest.raises(NothingFiringError) as nothing:
        plan(Service(regions(us=down)))
    assert nothing.value.run.status == "incomplete"
    assert nothing.value.run.answer.startswith("us: its alerts could not be read")


def test_the_brief_adds_them_up(call, regions, servers, down):
    wait_for(lambda: call("alerts").findings, "the alert")
    firing = gather(Service(regions(twin=servers["us"], ap=down))).sections[0]
    assert (firing.status, firing.count) == ("attention", 2) and "ap" in firing.missing
    assert sorted(item.text.partition(":")[0] for item in firing.items) == ["twin", "us"]


def test_a_cause_is_sought_in_each(call):
    wait_for(lambda: call("alerts").findings, "the alert")
    step = call("find_cause")
    assert (step.report["environment"], step.lead[:3]) == ("us", "us:") and "eu: No cause" in step.lead


def test_a_request_picks_one(script, host):
    script(reading("web-1"))
    server = host()
    run = until(server.ask("What is web-1's memory?", environment="eu"), "final")
    assert (run["environment"], run["steps"][0]["values"]["used_percent"]) == ("eu", 20)
    assert server.get("/api/runs?summary=true").json()[0]["environment"] == "eu"
    assert server.open("Anything?", environment="ap").status_code == 400


def test_an_mcp_client_picks_one(write):
    write("checks.d/it.yaml", {"promql": "queue_depth", "critical": {"above": 90}})
    offering = Offering(Service(load_config()), None)
    assert offering.tools["targets"].json_schema()["properties"]["environment"]["enum"] == ["eu", "us"]
    replies = [offering.call("check", given, Deadline.after(60)) for given in ({}, {"environment": "eu"})]
    assert [reply.data["status"] for reply in replies] == ["critical", "ok"]


def test_the_webhook_tells_one_environments_alert_from_anothers(script, host, servers):
    script("No cause was found.")
    server = host()
    alert = {
        "labels": {"alertname": "HighMemory", "instance": "web-1:9100"},
        "startsAt": "2024-10-01T03:00:00Z",
    }

    def send(query="", **more):
        return server.post(f"/api/alertmanager{query}", {"alerts": [alert | more]})

    assert send("?environment=eu").json()["accepted"] == 1
    assert send(generatorURL=f"{servers['us']}/graph").json()["accepted"] == 1
    assert send("?environment=us").json()["repeated"] == 1
    assert send("?environment=ap").status_code == 400

    def ended():
        return [run for run in server.get("/api/runs").json() if run["status"] != "running"]

    wait_for(lambda: len(ended()) == 2, "both investigations")
    assert {run["environment"] for run in ended()} == {"eu", "us"}
