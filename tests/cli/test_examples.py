import json
import os

import pytest

from opsagent.tools.toolbox import Grants
from tests.support.needs import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def examples(configure):
    configure(tools={"dirs": [str(EXAMPLES / "tools.d")]})


@pytest.fixture
def systemd(examples, write, monkeypatch):
    """Stand-ins that print their arguments, so that no test restarts anything."""
    for name in ("journalctl", "systemctl"):
        program = write(f"bin/{name}", f'#!/bin/sh\necho {name} "$@"\n')
        program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)


@pytest.mark.parametrize("config", ["config.yaml", "travel/config.yaml"])
def test_the_examples_are_valid_where_they_are(cli, config):
    result = cli("--config", EXAMPLES / config, "tools", "check")
    assert result.returncode == 0, result.stderr


def test_the_travel_set_answers_how_long_a_drive_takes(cli, script):
    server = script(
        {"tool": "lookup_distance", "params": {"origin": "Montreal", "destination": "Boston"}},
        "308 miles",
        {"tool": "calculate_travel_time", "params": {"distance": 308, "speed": 60}},
        "It is about 308 miles, so at 60 mph the drive takes 5.13 hours (5 hours 8 minutes).",
    )
    question = "How long to drive from Montreal to Boston at 60 mph?"
    env = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_MODEL": "large"}
    result = cli("ask", "--config", EXAMPLES / "travel/config.yaml", "--json", question, env=env)
    run = json.loads(result.stdout)
    assert (result.returncode, run["status"], run["unverified"]) == (0, "answered", [])
    assert run["steps"][0]["observation"] == "A model's estimate, not a measurement: 308 miles"
    assert run["steps"][1]["values"] == {"hours": 5.13}
    assert [request["model"] for request in server.requests] == ["large", "gpt-5-mini", "large", "large"]
    assert "estimate" in run["warnings"][0]


def test_the_travel_set_adds_two_legs_in_the_line_form(cli, script, configure):
    configure(tools={"dirs": [str(EXAMPLES / "travel/tools.d")]})
    script(
        "Thought: the first leg\nAction: calculate_travel_time: 233, 60\nPAUSE",
        "Action: calculate_travel_time: 332.4, 60\nPAUSE",
        "Action: calculate_sum: 3.88, 5.54\nPAUSE",
        "Answer: 9.42 hours in all.",
    )
    result = cli("ask", "-q", "How long do 233 miles and then 332.4 miles take at 60 mph?")
    assert (result.returncode, result.stdout) == (0, "9.42 hours in all.\n")


def test_the_command(systemd, call):
    assert call("unit_logs", unit="nginx").observation == "journalctl --no-pager -u nginx -n 50"


def test_the_mutating_tool(systemd, call):
    assert call("restart_unit", unit="nginx").status == "denied"
    step = call("restart_unit", Grants(lambda _: True), unit="nginx")
    assert step.observation == "systemctl restart nginx"


def test_the_http_api(web_api, write, call):
    server = web_api({"indices": {"logs.2024": {"status": "yellow", "unassigned_shards": 3}}})
    text = (EXAMPLES / "tools.d/index_health.yaml").read_text(encoding="utf-8")
    write("tools.d/index_health.yaml", text.replace("http://localhost:9200", server.url))
    assert call("index_health", index="logs.2024").values == {"unassigned_shards": 3}
    assert server.requests[0].path == "/_cluster/health/logs.2024"


def test_the_promql_template(examples, fleet, call):
    assert call("error_rate", service="checkout").values["value"] == pytest.approx(100 * 9 / 54, rel=0.05)
    assert call("error_rate", service="nothing").status == "empty"
