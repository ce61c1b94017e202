import pytest

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.server.mcp.offering import Offering
from opsagent.service import Service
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
    ("question", "host", "is_down", "verdict"),
    [
        ("Is memory on web-1 under 50%?", "web-1", False, "ok"),
        ("Is memory on web-1 under 30%?", "web-1", False, "critical"),
        ("Is memory on web-1 under 50%?", "web-1", True, "unknown"),
        ("Is memory on web-1 in eu under 30%?", "web-1", False, "ok"),
        ("Is memory on web-2 under 50%?", "web-2", False, "ok"),
        ("Is memory ok on all hosts?", "all", False, "critical"),
    ],
)
def test_a_verdict_weighs_every_environment(script, regions, down, question, host, is_down, verdict):
    script(reading(host))
    config = regions(ap=down) if is_down else regions()
    run = Service(config).answer(Task(question, "check"))
    assert run.verdict == verdict, run.answer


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
