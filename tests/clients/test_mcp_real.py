"""Through two servers that others wrote. Each is installed in an environment of its own."""

import json

import pytest

from opsagent.agent.state import Task
from opsagent.clients.mcp.connection import close_all
from opsagent.service import Service
from tests.support.needs import program


@pytest.fixture(autouse=True)
def closed():
    yield
    close_all()


def test_a_question_is_answered_through_both(configure, script, live_prometheus):
    noon = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    calls = [
        {"tool": "time_convert_time", "params": noon},
        {"tool": "prom_execute_query", "params": {"query": "up"}},
    ]
    script(json.dumps(calls), "It is 21:00 in Tokyo, and up is 1.")
    env = {"PROMETHEUS_URL": live_prometheus, "FASTMCP_CHECK_FOR_UPDATES": "off"}
    servers = {
        "time": {"command": [program("mcp-server-time")], "read_only": True, "timeout": 90},
        "prom": {"command": [program("prometheus-mcp-server")], "env": env, "read_only": True, "timeout": 90},
    }
    run = Service(configure(mcp={"servers": servers})).answer(
        Task("What is 12:00 UTC in Tokyo, and what is up?")
    )
    assert (run.exit_code, run.warnings) == (0, [])
    assert "T21:00:00+09:00" in run.steps[0].observation
    [up] = [one for one in run.steps[1].readings if one.quantity == "up"]
    assert (up.subject.kind, up.value) == ("instance", 1)
